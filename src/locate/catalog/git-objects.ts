import { FixproofError } from '../../common/errors.ts';
import { runGit, readGitRecords, tryGit } from '../../git/command.ts';

/** Keeps a partial clone from fetching each missing object. Older git versions support only the second variable. */
export const OFFLINE_GIT_ENVIRONMENT = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' };

const MAX_BLOB_SIZE = '4m';

export interface ObjectSource {
  root: string;
  signal?: AbortSignal;
}

export interface BlobEntry {
  path: string;
  blob: string;
  isLink: boolean;
}

export async function listTree({ root, signal }: ObjectSource, commit: string): Promise<BlobEntry[]> {
  const records = await readGitRecords(root, ['ls-tree', '-r', '-z', '--full-tree', commit], {
    signal,
    env: OFFLINE_GIT_ENVIRONMENT,
  });
  return records
    .filter((record) => record.startsWith('blob', 7))
    .map((record) => {
      const tab = record.indexOf('\t');
      return { path: record.slice(tab + 1), blob: record.slice(12, tab), isLink: record.startsWith('120000') };
    });
}

/** Finds the objects of `commit` that are present and within `MAX_BLOB_SIZE`, and those that a partial clone lacks. */
export async function checkObjectAvailability({ root, signal }: ObjectSource, commit: string) {
  const options = ['--objects', '--no-object-names', '--missing=print', `--filter=blob:limit=${MAX_BLOB_SIZE}`];
  const lines = await runGit(root, ['rev-list', ...options, `${commit}^{tree}`, '--'], {
    signal,
    env: OFFLINE_GIT_ENVIRONMENT,
  });
  const ids = new Set(lines.split('\n'));
  return { isReadable: (id: string) => ids.has(id), isMissing: (id: string) => ids.has(`?${id}`) };
}

/** Calls `onBlob` as each blob arrives, so that only one is in memory while git decompresses the next. */
export async function streamBlobs(
  { root, signal }: ObjectSource,
  ids: string[],
  onBlob: (content: Buffer, index: number) => void,
): Promise<void> {
  if (ids.length === 0) return;
  let index = 0;
  let pending: Buffer[] = [];
  let bufferedBytes = 0;
  let requiredBytes = 0;
  const onOutput = (chunk: Buffer, stream: string) => {
    if (stream !== 'stdout') return;
    pending.push(chunk);
    bufferedBytes += chunk.length;
    if (bufferedBytes < requiredBytes) return;
    let rest = pending.length === 1 ? chunk : Buffer.concat(pending);
    for (;;) {
      const start = rest.indexOf('\n') + 1;
      const size = Number(rest.toString('latin1', 0, start));
      // A missing object has a non-numeric header and no content.
      requiredBytes = Number.isNaN(size) ? start : start + size + 1;
      if (start === 0 || rest.length < requiredBytes) break;
      if (!Number.isNaN(size)) onBlob(rest.subarray(start, start + size), index);
      index++;
      rest = rest.subarray(requiredBytes);
    }
    pending = [rest];
    bufferedBytes = rest.length;
  };
  const options = { input: `${ids.join('\n')}\n`, maxBytes: 4096, env: OFFLINE_GIT_ENVIRONMENT, signal, onOutput };
  const { exitCode, stderr } = await tryGit(root, ['cat-file', '--batch=%(objectsize)', '--buffer'], options);
  if (exitCode !== 0) throw new FixproofError('git', `git cat-file failed: ${stderr.toString().trim()}`);
}
