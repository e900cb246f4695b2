import { readGitBytes, tryGit } from './command.ts';
import { withLock } from '../common/files/lock.ts';
import { type RemoteAccess, withUserGit } from './remote/client.ts';

export const SUBMODULE_MODE = '160000';

export interface TreeEntry {
  mode: string;
  id: string;
}

/** Returns `a`, `a/b` and `a/b/c` for `a/b/c`. */
export const listPathPrefixes = (file: string): string[] =>
  file.split('/').map((_, depth, parts) => parts.slice(0, depth + 1).join('/'));

/** Parses the output of `ls-tree -r -z`. */
export function parseTreeEntries(listing: Buffer): Map<string, TreeEntry> {
  const entries = new Map<string, TreeEntry>();
  for (const record of listing.toString().split('\0').slice(0, -1)) {
    const tab = record.indexOf('\t');
    entries.set(record.slice(tab + 1), { mode: record.slice(0, 6), id: record.slice(record.indexOf(' ', 7) + 1, tab) });
  }
  return entries;
}

type BatchRunner = (args: string[], options: { input: string }) => Promise<Buffer>;
type BlobRequest = [key: string, object: string];

const formatBatchInput = (requests: BlobRequest[]) => requests.map(([, object]) => `${object}\n`).join('');

/** Returns the size in bytes of each requested blob, by key, without reading it. Non-blobs are omitted. */
export async function readBlobSizes(git: BatchRunner, requests: BlobRequest[]): Promise<Map<string, number>> {
  if (!requests.length) return new Map();
  const lines = (await git(['cat-file', '--batch-check'], { input: formatBatchInput(requests) }))
    .toString()
    .split('\n');
  return new Map(
    requests.flatMap(([key], index): [string, number][] => {
      const size = /^\w+ blob (\d+)$/.exec(lines[index] ?? '')?.[1];
      return size ? [[key, Number(size)]] : [];
    }),
  );
}

/** Reads blobs with one `cat-file --batch`. `requests` pairs result keys with object names. Non-blobs are omitted. */
export async function readBlobs(git: BatchRunner, requests: BlobRequest[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (!requests.length) return blobs;
  const output = await git(['cat-file', '--batch'], { input: formatBatchInput(requests) });
  let offset = 0;
  for (const [key] of requests) {
    const start = output.indexOf('\n', offset) + 1;
    const [, type, size] = /^\w+ (\w+) (\d+)\n$/.exec(output.toString('latin1', offset, start)) ?? [];
    offset = size === undefined ? start : start + Number(size) + 1;
    if (type === 'blob') blobs.set(key, output.subarray(start, offset - 1));
  }
  return blobs;
}

/** Returns the id of `revision` peeled to `type`, or undefined if it does not exist. */
export async function resolveRevision(
  root: string,
  revision: string,
  type: 'commit' | 'tree',
): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(root, [
    'rev-parse',
    '-q',
    '--verify',
    '--end-of-options',
    `${revision}^{${type}}`,
  ]);
  return exitCode === 0 ? stdout.toString().trim() : undefined;
}

/** Fetches, in batches, the objects of `commit` that are missing from a partial clone. */
export async function fetchMissingObjects(
  root: string,
  commit: string,
  remote: string,
  access: RemoteAccess,
): Promise<void> {
  const options = { ...access, config: ['fetch.negotiationAlgorithm=noop'] };
  const flags = ['--progress', '--no-tags', '--no-write-fetch-head', '--recurse-submodules=no', '--filter=blob:none'];
  const fetchRound = async () => {
    const listing = await readGitBytes(root, [
      'rev-list',
      '--objects',
      '--no-object-names',
      '--missing=print',
      '--no-walk',
      commit,
    ]);
    const input = listing
      .toString()
      .match(/(?<=^\?)\w+\n/gm)
      ?.join('');
    if (!input) return false;
    await withUserGit(root, 'fetch the files that this partial clone lacks', { ...options, input }, (git) =>
      git.raw(['fetch', ...flags, '--stdin', '--', remote]),
    );
    return true;
  };
  // A treeless clone needs two rounds: the first fetches the trees that list the missing blobs.
  await withLock(`fetch ${root}`, async () => (await fetchRound()) && fetchRound(), access.signal);
}
