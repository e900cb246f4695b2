import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { applyEdits, modify, type ParseError, parse } from 'jsonc-parser';
import { decodeText } from '../../common/text/decode.ts';
import { getSystemErrorCode, FixproofError } from '../../common/errors.ts';
import { runProcess } from '../../common/process.ts';
import { toSingleLine } from '../../common/text/format.ts';
import { type HomeFile, isEmpty, type JsonRecord } from './adapter.ts';
import { renamePath } from '../../common/files/rename.ts';

export const resolveHomePath = (...segments: string[]): string => path.join(os.homedir(), ...segments);

export const readOptionalText = (file: string): string | undefined =>
  fs.existsSync(file) ? decodeText(fs.readFileSync(file), 'bad-config', file) : undefined;

/** Comments and trailing commas are allowed. Returns `{}` if `file` does not exist. */
export function readJsonConfig<Shape = JsonRecord>(file: string): Partial<Shape> {
  const errors: ParseError[] = [];
  const value = parse(readOptionalText(file) ?? '', errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  }) as unknown;
  if (errors.length) throw new FixproofError('bad-config', `${file} is not valid JSON. Correct it and try again.`);
  return value ?? {};
}

export type JsonLeaf = [keys: string[], value: unknown];

export const listJsonLeaves = (value: unknown, keys: string[] = []): JsonLeaf[] =>
  typeof value === 'object' && value && !Array.isArray(value)
    ? Object.entries(value).flatMap(([key, inner]) => listJsonLeaves(inner, [...keys, key]))
    : [[keys, value]];

/**
 * Returns the part of the JSON file `source` that `select` keeps, as a file at `targetPath`; or no file if that part is
 * empty.
 */
export function copyUserConfig(
  source: string,
  targetPath: string,
  select: (all: JsonRecord) => JsonRecord = (all) => all,
): HomeFile[] {
  const content = select(readJsonConfig(source));
  return isEmpty(content) ? [] : [{ path: targetPath, source, content }];
}

/** If `file` is a symbolic link, its target is replaced. The file mode is preserved. */
export function replaceFileAtomically(file: string, text: string): void {
  const existing = fs.statSync(file, { throwIfNoEntry: false });
  const target = existing ? fs.realpathSync(file) : file;
  fs.mkdirSync(path.dirname(target), { recursive: true });
  const temporaryPath = `${target}.${process.pid}.tmp`;
  fs.writeFileSync(temporaryPath, text, { mode: existing?.mode ?? 0o600 });
  renamePath(temporaryPath, target);
}

/** Sets `values` in `file`, preserving its comments and other content. Returns `file`. */
export function updateJsonFile(file: string, values: JsonLeaf[]): string {
  readJsonConfig(file);
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  let text = readOptionalText(file) ?? '';
  for (const [keys, value] of values) text = applyEdits(text, modify(text, keys, value, { formattingOptions }));
  replaceFileAtomically(file, text);
  return file;
}

/** Runs a subcommand of `program` that edits its configuration. Throws if it fails. */
export async function runConfigCommand(program: string, args: string[]): Promise<void> {
  const { exitCode, stdout, stderr } = await runProcess(program, args, { timeoutMs: 60_000 }).catch((error) => {
    throw getSystemErrorCode(error) === 'ENOENT'
      ? new FixproofError('not-found', `${program} is not on the PATH.`)
      : error;
  });
  const output = toSingleLine(`${stderr.toString()} ${stdout.toString()}`, 500);
  if (exitCode !== 0) throw new FixproofError('service', `${program} ${args.slice(0, 2).join(' ')} failed: ${output}`);
}
