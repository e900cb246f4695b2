import { tryGit } from '../../git/command.ts';
import { ScratchBuffer } from '../scratch-buffer.ts';
import { scanTerms } from '../terms.ts';
import { createBag } from './term-bags.ts';
import { OFFLINE_GIT_ENVIRONMENT, type ObjectSource } from './git-objects.ts';
import { packRows, type PackedRows, getRow } from './rows.ts';

const MAX_COMMITS = 10_000;
/** A commit that changes more files is a bulk change, such as a reformatting, and its paths are ignored. */
const MAX_CHANGED_FILES = 30;
const MAX_MESSAGE_LENGTH = 1000;

/** The latest ancestors of a commit, newest first. */
export interface CommitHistory {
  messages: PackedRows;
  /** Each commit's id and the paths that it changed, as JSON, because only the next update reads it. */
  log: Buffer;
}

export type CommitLog = [id: string, paths: string[]][];

interface Commit {
  message: Uint32Array;
  paths: string[];
}

/** Ignores the exit code: history is optional, so in an incomplete clone the partial output is used. */
async function readGitOutput({ root, signal }: ObjectSource, args: string[], input?: string): Promise<string> {
  return (await tryGit(root, args, { signal, input, env: OFFLINE_GIT_ENVIRONMENT })).stdout.toString();
}

/** Compares only trees, so it needs no old blobs. Omits parentless commits, such as a shallow clone's boundary. */
async function readCommits(source: ObjectSource, ids: string[]): Promise<Map<string, Commit>> {
  const commits = new Map<string, Commit>();
  if (ids.length === 0) return commits;
  const args = ['diff-tree', '--stdin', '-r', '-z', '--name-only', '--no-renames', '--encoding=UTF-8'];
  const output = await readGitOutput(source, [...args, '--format=%x00%H %B'], `${ids.join('\n')}\n`);
  const [termBuffer, bagBuffer] = [new ScratchBuffer(), new ScratchBuffer()];
  for (const record of `\0${output}\0`.split('\0\0').slice(1, -1)) {
    const [header = '', ...paths] = record.replace('\0\n', '\0').split('\0');
    const space = header.indexOf(' ');
    const message = createBag(
      scanTerms(Buffer.from(header.slice(space, space + MAX_MESSAGE_LENGTH)), termBuffer),
      bagBuffer,
    );
    commits.set(header.slice(0, space), { message, paths: paths.length > MAX_CHANGED_FILES ? [] : paths });
  }
  return commits;
}

/** Reads from git only the commits that `previous` lacks. */
export async function readHistory(
  source: ObjectSource,
  commit: string,
  previous?: CommitHistory,
): Promise<{ messages: PackedRows; log: CommitLog }> {
  const listed = await readGitOutput(source, ['rev-list', '--no-merges', `--max-count=${MAX_COMMITS}`, commit, '--']);
  const ids = listed.split('\n').slice(0, -1);
  const previousLog = JSON.parse(previous?.log.toString() ?? '[]') as CommitLog;
  const cachedCommits = new Map(
    previousLog.map(([id, paths], index) => [id, { paths, message: getRow(previous!.messages, index) }]),
  );
  const newCommits = await readCommits(
    source,
    ids.filter((id) => !cachedCommits.has(id)),
  );
  const commits = ids.flatMap((id) => {
    const found = newCommits.get(id) ?? cachedCommits.get(id);
    return found ? [{ id, ...found }] : [];
  });
  return {
    messages: packRows(commits.map(({ message }) => message)),
    log: commits.map(({ id, paths }) => [id, paths]),
  };
}
