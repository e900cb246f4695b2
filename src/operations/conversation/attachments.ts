import fs from 'node:fs';
import path from 'node:path';
import { FixproofError } from '../../common/errors.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import type { Settings } from '../../config/schema.ts';
import { evaluateAction } from '../../guard/policy.ts';
import { isSecretOnDisk } from '../../guard/secret-files.ts';
import type { Attachment } from '../../journal/schema/events.ts';
import type { RunState } from '../../journal/state.ts';
import { decodeFile } from '../../stage/files/text-file.ts';
import { loadProjectContext } from '../../workflows/project/project-context.ts';

const MAX_ATTACHMENT_BYTES = 100_000;

export interface AttachmentSource {
  /** An absolute path. */
  file: string;
  /** The editor's text, which may be unsaved. By default `file` is read. */
  text?: string;
  /** The 1-based range that `text` covers, if it is a selection. */
  lines?: [first: number, last: number];
}

const createSizeError = (name: string, size: number) =>
  new FixproofError(
    'usage',
    `${name} has ${size} bytes; an attachment can have ${MAX_ATTACHMENT_BYTES}. Attach a part of it.`,
  );

function readTextFile(file: string, name: string): string {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new FixproofError('usage', `${name} cannot be attached: it is not a file.`);
  if (stats.size > MAX_ATTACHMENT_BYTES) throw createSizeError(name, stats.size);
  const decoded = decodeFile(fs.readFileSync(file));
  if (!decoded) throw new FixproofError('usage', `${name} cannot be attached: it is a binary file.`);
  return decoded.text;
}

/** Reads `source` for a message to the run with `state`. Throws for a file that the guardrails keep from the model. */
export async function createAttachment(
  { file, text, lines }: AttachmentSource,
  state: RunState,
  settings: Settings,
): Promise<Attachment> {
  const repository = state.repository ?? { root: state.request.repoPath, baseCommit: 'HEAD' };
  const { policy } = await loadProjectContext(repository, { settings });
  const toName = (absolutePath: string) => {
    const segments = path.relative(repository.root, absolutePath).split(path.sep);
    return segments[0] === '..' || path.isAbsolute(segments[0] ?? '')
      ? path.basename(absolutePath)
      : segments.join('/');
  };
  const name = toName(file);
  const isDenied = (each: string) =>
    isSecretOnDisk(each, repository.root, policy) ||
    evaluateAction({ kind: 'read', path: toName(each) }, policy).verdict === 'deny';
  if ([file, ...(fs.existsSync(file) ? [fs.realpathSync.native(file)] : [])].some(isDenied))
    throw new FixproofError('guardrail', `${name} cannot be attached: the guardrails keep it from the model.`);
  if (text && Buffer.byteLength(text) > MAX_ATTACHMENT_BYTES) throw createSizeError(name, Buffer.byteLength(text));
  const range = lines ? `:${[...new Set(lines)].join('-')}` : '';
  return { name: name + range, text: await redactSecrets(text ?? readTextFile(file, name)) };
}
