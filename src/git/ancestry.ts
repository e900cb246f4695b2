import { FixproofError } from '../common/errors.ts';
import { runGit, readGitRecords, tryGit } from './command.ts';
import { FETCH_FLAGS } from './base-commit.ts';
import { withLock } from '../common/files/lock.ts';
import { resolveRevision } from './objects.ts';
import { type RemoteAccess, withUserGit } from './remote/client.ts';
import type { Repository } from './types.ts';

function fetchObjects(
  { root, remote }: Repository,
  refs: string[],
  flags: string[],
  access: RemoteAccess,
): Promise<unknown> {
  const args = ['fetch', ...FETCH_FLAGS, ...flags, '--', remote?.name ?? '', ...refs];
  const fetch = () => withUserGit(root, `fetch ${refs.join(' and ')}`, access, (client) => client.raw(args));
  return withLock(`fetch ${root}`, fetch, access.signal);
}

/** Fetches `ref`, a pull request's head, unless the repository already has `sha`. Creates and updates no ref. */
export async function fetchHead(
  repository: Repository,
  { ref, sha }: { ref: string; sha: string },
  access: RemoteAccess,
) {
  const resolveHead = () => resolveRevision(repository.root, sha, 'commit');
  if (await resolveHead()) return;
  await fetchObjects(repository, [ref], [], access);
  if (!(await resolveHead())) throw new FixproofError('git', `The remote no longer has ${sha.slice(0, 7)}. Try again.`);
}

export async function findMergeBase(root: string, one: string, other: string): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(root, ['merge-base', one, other]);
  return exitCode === 0 ? stdout.toString().trim() : undefined;
}

/** Returns the commit at which `baseCommit`, the tip of a branch, left `trustedCommit`, the tip of its base branch. */
export async function requireMergeBase({
  root,
  baseCommit,
  trustedCommit = baseCommit,
}: {
  root: string;
  baseCommit: string;
  trustedCommit?: string;
}): Promise<string> {
  const mergeBase = await findMergeBase(root, trustedCommit, baseCommit);
  if (mergeBase) return mergeBase;
  throw new FixproofError('usage', 'The branch shares no history with its base. Name another with --base.');
}

/** Returns false if the repository lacks either commit. */
export const isAncestor = async (root: string, ancestor: string, commit: string): Promise<boolean> =>
  (await findMergeBase(root, ancestor, commit)) === ancestor;

/** Unshallows the repository. CI checks out a single commit, which is not enough to compute a merge base. */
export async function fetchFullHistory(repository: Repository, refs: string[], access: RemoteAccess): Promise<void> {
  const isShallow = (await runGit(repository.root, ['rev-parse', '--is-shallow-repository'])) === 'true';
  if (isShallow && repository.remote) await fetchObjects(repository, refs, ['--unshallow'], access);
}

export const listPathsBetween = (root: string, from: string, to: string): Promise<string[]> =>
  readGitRecords(root, ['diff-tree', '-r', '-z', '--name-only', from, to]);

/** Returns an empty string if HEAD is detached. */
export const getCurrentBranch = (root: string): Promise<string> => runGit(root, ['branch', '--show-current']);

/** Returns up to `count` first-parent ancestors of `commit` that are not reachable from `base`, newest first. */
export const listCommitsBefore = (root: string, commit: string, base: string, count: number): Promise<string[]> =>
  readGitRecords(root, [
    'log',
    '-z',
    '--no-show-signature',
    '--first-parent',
    '--skip=1',
    `-${count}`,
    '--format=%H',
    commit,
    `^${base}`,
    '--',
  ]);

/** Returns up to `count` messages of `commit` and its first-parent ancestors, newest first. */
export const listRecentMessages = (root: string, commit: string, count: number): Promise<string[]> =>
  readGitRecords(root, [
    'log',
    '-z',
    '--no-show-signature',
    '--first-parent',
    `-${count}`,
    '--format=%B',
    commit,
    '--',
  ]);

export const DEFAULT_BRANCH_NAMES = ['main', 'master', 'develop', 'trunk'];

/**
 * Returns the newest commit of HEAD that a default branch has, locally or on any remote, since one of them is often stale.
 * On a branch without commits of its own, that is HEAD.
 */
export async function findForkPoint(root: string): Promise<string> {
  const localNames = DEFAULT_BRANCH_NAMES.includes(await getCurrentBranch(root)) ? [] : DEFAULT_BRANCH_NAMES;
  const patterns = [
    ...['HEAD', 'main', 'master'].map((name) => `refs/remotes/*/${name}`),
    ...localNames.map((name) => `refs/heads/${name}`),
  ];
  const tips = await runGit(root, ['for-each-ref', '--format=%(objectname)', ...patterns]);
  const { exitCode, stdout } = await tryGit(root, ['merge-base', 'HEAD', ...tips.split('\n').filter(Boolean)]);
  return exitCode === 0 ? stdout.toString().trim() : 'HEAD';
}
