import { tryOrUndefined } from '../../common/files/paths.ts';

export interface SyntaxProblem {
  line: number;
  /** A noun phrase or a clause, without a full stop. */
  message: string;
}

/** JSON files whose readers accept comments and trailing commas. */
const JSONC_FILE_PATTERN =
  /\.jsonc$|(^|\/)([jt]sconfig[^/]*|\.[^/]+|devcontainer|deno|turbo|biome|rush|appsettings[^/]*|\.vscode\/[^/]+)\.json$/;
/** The YAML library takes seconds per megabyte. */
const MAX_YAML_LENGTH = 1_000_000;

export const isDataFile = (path: string): boolean => /\.(jsonc?|ipynb|ya?ml|toml)$/.test(path);

const getLine = (text: string, offset: number) => text.slice(0, offset).split('\n').length;

const parseStrictJson = (text: string) => tryOrUndefined(() => JSON.parse(text.replace(/^\uFEFF/, '')) as unknown);

async function findJsonError(path: string, text: string, oldText?: string): Promise<SyntaxProblem | undefined> {
  const value = parseStrictJson(text);
  const isNotebook = path.endsWith('.ipynb');
  if (value !== undefined) {
    const hasCells = Array.isArray((value as { cells?: unknown } | null)?.cells);
    return isNotebook && !hasCells ? { line: 1, message: 'the list "cells" is missing' } : undefined;
  }
  const isLenient =
    !isNotebook && (JSONC_FILE_PATTERN.test(path) || (oldText !== undefined && parseStrictJson(oldText) === undefined));
  const { printParseErrorCode, visit } = await import('jsonc-parser');
  let problem: SyntaxProblem | undefined;
  visit(
    text.replace(/^\uFEFF/, ''),
    {
      onError(code, offset) {
        const name = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        problem ??= { line: getLine(text, offset), message: `invalid JSON (${name.toLowerCase()})` };
      },
    },
    { disallowComments: !isLenient, allowTrailingComma: isLenient, allowEmptyContent: isLenient },
  );
  return problem ?? (isLenient ? undefined : { line: 1, message: 'invalid JSON' });
}

async function findYamlError(text: string): Promise<SyntaxProblem | undefined> {
  if (text.length > MAX_YAML_LENGTH) return undefined;
  // The bundle exposes a CommonJS package only as its default export.
  const { parseAllDocuments } = (await import('yaml')).default;
  const [error] = parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false }).flatMap(({ errors }) => errors);
  return (
    error && {
      line: getLine(text, error.pos[0]),
      message: `invalid YAML (${error.code.toLowerCase().replaceAll('_', ' ')})`,
    }
  );
}

async function findTomlError(text: string): Promise<SyntaxProblem | undefined> {
  const { parse, TomlError } = await import('smol-toml');
  try {
    parse(text, { integersAsBigInt: true });
    return undefined;
  } catch (error) {
    return error instanceof TomlError ? { line: error.line, message: 'invalid TOML' } : undefined;
  }
}

/** Returns the first error in `text`. If `oldText` is JSON with comments, `text` may have comments too. */
export async function findDataError(path: string, text: string, oldText?: string): Promise<SyntaxProblem | undefined> {
  try {
    if (/\.ya?ml$/.test(path)) return await findYamlError(text);
    return await (path.endsWith('.toml') ? findTomlError(text) : findJsonError(path, text, oldText));
  } catch (error) {
    // The parsers are recursive, so deep nesting overflows the stack.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
