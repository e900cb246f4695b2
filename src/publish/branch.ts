import fs from 'node:fs';
import path from 'node:path';
import type { GitCredential } from '../common/secrets/credentials.ts';
import { FixproofError, getErrorMessage } from '../common/errors.ts';
import { runGit, readGitBytes, tryGit } from '../git/command.ts';
import type { RepositoryWithBase } from '../git/types.ts';
import { assertGitActionAllowed } from './guardrails.ts';
import { type HookFailure, Hooks } from './hooks.ts';
import { resolveRevision } from '../git/objects.ts';
import { normalizeRemoteUrl } from '../git/remote/url.ts';
import { listRemotes } from '../git/remote/remotes.ts';
import type { Shell } from '../sandbox/shell.ts';
import type { Trees } from '../git/trees.ts';
import { type RemoteAccess, listRemoteBranches, withUserGit } from '../git/remote/client.ts';

interface PushDestination extends RemoteAccess {
  /** The URL of a fork to push to instead of the remote. */
  url?: string;
}

/**
 * Pushes only the given refspec, regardless of the user's git configuration. The pre-push hook has already run on the
 * stage.
 */
const PUSH_FLAGS = ['--progress', '--no-follow-tags', '--recurse-submodules=no'];

const resolveBranchTip = (root: string, branch: string) => resolveRevision(root, `refs/heads/${branch}`, 'commit');

/** Returns a packfile of the objects that `commit` adds to the base commit. */
const packCommit = (trees: Trees, commit: string) =>
  trees.runGit(['pack-objects', '-q', '--revs', '--stdout'], { input: `${commit}\n^${trees.baseCommit}\n` });

export async function copyCommitToRepository(trees: Trees, commit: string): Promise<void> {
  await readGitBytes(trees.root, ['unpack-objects', '-q'], { input: await packCommit(trees, commit) });
}

/** Whether `branch` still points to `commit` and is not checked out in any worktree. */
export const isUntouched = async (root: string, branch: string, commit: string) =>
  (await runGit(root, ['for-each-ref', '--format=%(objectname)%(worktreepath)', `refs/heads/${branch}`])) === commit;

/** Returns `requestedName`, or a variant of it if a local or remote branch conflicts with it. */
export async function findFreeBranchName(
  { root, remote }: RepositoryWithBase,
  requestedName: string,
  access: { credential?: GitCredential } = {},
): Promise<string> {
  const [validity, local, branches] = await Promise.all([
    tryGit(root, ['check-ref-format', `refs/heads/${requestedName}`]),
    runGit(root, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads/']),
    remote && listRemoteBranches(root, remote.name, access),
  ]);
  if (validity.exitCode !== 0)
    throw new FixproofError('bad-config', `Git does not accept "${requestedName}" as a branch name.`);
  // Many file systems are case-insensitive, and a branch `fix` conflicts with every `fix/*`.
  const taken = [...local.split('\n'), ...(branches?.tips.keys() ?? [])].map((name) => `${name.toLowerCase()}/`);
  const stem = taken.some((name) => requestedName.toLowerCase().startsWith(name))
    ? requestedName.replaceAll('/', '-')
    : requestedName;
  for (let count = 1; ; count++) {
    const candidate = count === 1 ? stem : `${stem}-${count}`;
    if (!taken.some((name) => name.startsWith(`${candidate.toLowerCase()}/`))) return candidate;
  }
}

/** Copies `commit` to the user's repository and creates `branch` at it. Never moves an existing branch. */
export async function createBranch(
  trees: Trees,
  repository: RepositoryWithBase,
  branch: string,
  commit: string,
): Promise<void> {
  const { root, baseBranch } = repository;
  assertGitActionAllowed({ kind: 'commit', branch, defaultBranch: baseBranch });
  const tip = await resolveBranchTip(root, branch);
  if (tip === commit) return;
  if (tip)
    throw new FixproofError(
      'git',
      `The branch ${branch} already exists and points to another commit. Rename it, then resume the run.`,
    );
  await copyCommitToRepository(trees, commit);
  await withUserGit(root, `create the branch ${branch}`, {}, (client) =>
    client.branch(['--no-track', '--', branch, commit]),
  );
}

async function runPrePushHook(
  shell: Shell,
  repository: RepositoryWithBase,
  branch: string,
  commit: string,
  to: PushDestination,
) {
  const { stage } = shell;
  const name = to.url ?? repository.remote?.name ?? '';
  const ref = `refs/heads/${branch}`;
  // Hooks select the commits to check by comparing with the remote-tracking ref.
  const tracking = `refs/remotes/${repository.remote?.name}/${repository.baseBranch ?? 'HEAD'}`;
  const setupScript =
    'git unpack-objects -q && git update-ref "$3" HEAD && git update-ref "$1" "$2" && git symbolic-ref HEAD "$1" && git reset -q';
  const before = await stage.snapshot();
  try {
    return await Hooks.withInstalled(shell, { tree: commit, names: ['pre-push'], signal: to.signal }, async (hooks) => {
      await hooks.runScript(setupScript, [ref, commit, tracking], await packCommit(stage.trees, commit));
      const update = `${ref} ${commit} ${ref} ${'0'.repeat(commit.length)}\n`;
      return hooks.run('pre-push', [name, to.url ?? repository.remote?.url ?? ''], update);
    });
  } finally {
    await stage.restore(before);
  }
}

function getPushTarget({ remote }: RepositoryWithBase, { url }: PushDestination) {
  if (!remote) throw new FixproofError('git', 'The repository has no remote. Add one with: git remote add origin URL');
  return { target: url ?? remote.name, config: [`remote.${remote.name}.mirror=false`] };
}

/** Whether pushing `commit` may require uploading Git LFS objects. */
async function hasLfsObjects(trees: Trees, { unpushed }: RepositoryWithBase, commit: string): Promise<boolean> {
  if (unpushed && fs.existsSync(path.join(trees.commonDir, 'lfs', 'objects'))) return true;
  const changes = await trees.listChanges(commit);
  const contents = await trees.readMany(
    commit,
    changes.map((change) => change.path),
  );
  return [...contents.values()].some((content) =>
    content.toString('latin1', 0, 40).startsWith('version https://git-lfs'),
  );
}

/** Pushes `commit` to `branch`, never with force. If the pre-push hook fails, returns its output and pushes nothing. */
export async function pushBranch(
  shell: Shell,
  repository: RepositoryWithBase,
  { branch, commit }: { branch: string; commit: string },
  to: PushDestination,
): Promise<HookFailure | undefined> {
  const { root, baseBranch } = repository;
  const { trees } = shell.stage;
  assertGitActionAllowed({ kind: 'push', branch, defaultBranch: baseBranch });
  const { target, config } = getPushTarget(repository, to);
  const hookFailure = await runPrePushHook(shell, repository, branch, commit, to);
  if (hookFailure) return hookFailure;
  await copyCommitToRepository(trees, commit);
  const needsLfsUpload = await hasLfsObjects(trees, repository, commit);
  await withUserGit(root, `push ${branch}`, { ...to, config, env: { GIT_LFS_FORCE_PROGRESS: '1' } }, async (client) => {
    if (needsLfsUpload) await client.raw(['lfs', 'push', target, commit]);
    await client.raw(['push', ...PUSH_FLAGS, '--', target, `${commit}:refs/heads/${branch}`]);
  });
  return undefined;
}

/** Queries the remote for the current tip of `branch`. */
export async function getRemoteTip(
  repository: RepositoryWithBase,
  branch: string,
  to: PushDestination,
): Promise<string | undefined> {
  return (await listRemoteBranches(repository.root, getPushTarget(repository, to).target, to)).tips.get(branch);
}

/** Updates the local `branch` from `from` to `to`, unless the user has moved it or checked it out. */
export async function advanceBranch(root: string, branch: string, from: string, to: string): Promise<void> {
  if (!(await isUntouched(root, branch, from))) return;
  await withUserGit(root, `update the branch ${branch}`, {}, (client) =>
    client.raw(['update-ref', `refs/heads/${branch}`, to, from]),
  );
}

/**
 * Deletes `branch` locally and, if `pushed`, on the remote. A branch that is checked out or no longer points to
 * `commit` is kept.
 */
export async function removeBranch(
  repository: RepositoryWithBase,
  branch: string,
  commit: string,
  { pushed, ...to }: PushDestination & { pushed: boolean },
): Promise<void> {
  const { root, baseBranch } = repository;
  const ref = `refs/heads/${branch}`;
  assertGitActionAllowed({ kind: 'push', branch, defaultBranch: baseBranch });
  if (await isUntouched(root, branch, commit)) {
    await withUserGit(root, `remove the branch ${branch}`, {}, (client) =>
      client.raw(['update-ref', '-d', ref, commit]),
    );
  }
  if (!pushed) return;
  const { target, config } = getPushTarget(repository, to);
  // With the lease, the remote deletes the branch only if it still points to `commit`.
  const args = ['push', ...PUSH_FLAGS, `--force-with-lease=${ref}:${commit}`, '--', target, `:${ref}`];
  await withUserGit(root, `remove ${branch} from the remote`, { ...to, config }, (client) =>
    client.raw(args).catch((error: unknown) => {
      if (!getErrorMessage(error).includes('stale info')) throw error;
    }),
  );
}

/**
 * Returns the URL that a push to `remoteName` would use. A push URL that differs only in protocol is reported as the
 * fetch URL.
 */
export async function getPushUrl(root: string, remoteName: string): Promise<string | undefined> {
  const remote = (await listRemotes(root)).find(({ name }) => name === remoteName);
  return (
    remote && (remote.pushUrls.find((url) => normalizeRemoteUrl(url) !== normalizeRemoteUrl(remote.url)) ?? remote.url)
  );
}
