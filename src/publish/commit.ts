import { FixproofError } from '../common/errors.ts';
import { tryGit } from '../git/command.ts';
import { listChangedPaths } from '../stage/files/evaluate-change.ts';
import { assertGitActionAllowed } from './guardrails.ts';
import { type HookFailure, Hooks } from './hooks.ts';
import type { Shell } from '../sandbox/shell.ts';
import { addSignOff } from './sign-off.ts';
import { convertToStoredForm, getObjectStoreEnvironment } from './stored-form.ts';
import type { Trees } from '../git/trees.ts';

/** Allows the user time to connect a hardware key or enter a passphrase. */
const SIGNING_TIMEOUT_MS = 5 * 60_000;

const UPDATE_INDEX_COMMAND = 'git update-index --add --remove --replace -z --stdin';

interface CommitDraft {
  tree: string;
  message: string;
}

/**
 * Some hooks stage the files that they reformat. Others leave them unstaged and fail, so the hook is rerun if it
 * changed the tree.
 */
async function runPreCommitHook(
  hooks: Hooks,
  { stage }: Shell,
  proposed: string,
): Promise<HookFailure | { tree: string }> {
  const { trees } = stage;
  const runOnce = async (before: string) => {
    const paths = await listChangedPaths(trees, before, trees.baseTree);
    await hooks.runScript(`git reset -q && ${UPDATE_INDEX_COMMAND}`, [], paths.map((file) => `${file}\0`).join(''));
    const hookFailure = await hooks.run('pre-commit', []);
    const [staged, snapshot] = await Promise.all([
      hooks.runScript('git diff-index --cached --name-only -z HEAD', []),
      stage.snapshot(),
    ]);
    return {
      objection: hookFailure,
      tree: await trees.copyPaths(before, snapshot, [...paths, ...staged.split('\0').slice(0, -1)]),
    };
  };
  const first = await runOnce(proposed);
  const { objection: hookFailure, tree } =
    first.objection && first.tree !== proposed ? await runOnce(first.tree) : first;
  return hookFailure ?? { tree };
}

async function runCommitHooks(
  hooks: Hooks,
  shell: Shell,
  draft: CommitDraft,
  branch: string,
): Promise<HookFailure | CommitDraft> {
  const setupScript =
    'git checkout -q -B "$1" && m=$(git rev-parse --git-path COMMIT_EDITMSG) && cat >"$m" && printf %s "$m"';
  const file = await hooks.runScript(setupScript, [branch], draft.message);
  const checked = await runPreCommitHook(hooks, shell, draft.tree);
  if ('hookOutput' in checked) return checked;
  const hookFailure =
    (await hooks.run('prepare-commit-msg', [file, 'message'])) ?? (await hooks.run('commit-msg', [file]));
  if (hookFailure) return hookFailure;
  const message = await hooks.runScript('git stripspace <"$1"', [file]);
  if (!message) return { hookOutput: 'A hook left the commit message empty.' };
  return checked.tree === shell.stage.trees.baseTree && checked.tree !== draft.tree
    ? { hookOutput: 'The pre-commit hook undid the whole change.' }
    : { tree: checked.tree, message };
}

async function assertGitIdentity(root: string): Promise<void> {
  const identities = await Promise.all(
    ['AUTHOR', 'COMMITTER'].map((role) => tryGit(root, ['var', `GIT_${role}_IDENT`])),
  );
  if (identities.every(({ exitCode }) => exitCode === 0)) return;
  const steps = 'git config --global user.name "Your Name"\n  git config --global user.email you@example.com';
  throw new FixproofError('git', `Git has no user.name or user.email. Set them, then resume the run:\n  ${steps}`);
}

interface CommitMetadata {
  parents: string[];
  /** The `GIT_AUTHOR_*` variables, if the author is not the user. */
  author?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** Writes a commit to the run's object store, signed if `commit.gpgSign` is set. `tree` must be in stored form. */
export async function signCommit(
  trees: Trees,
  { tree, message }: CommitDraft,
  { parents, author, signal }: CommitMetadata,
) {
  const signing = await tryGit(trees.root, ['config', '--type=bool', 'commit.gpgSign']);
  const shouldSign = signing.stdout.toString().trim() === 'true';
  const flags = [...(shouldSign ? ['-S'] : []), ...parents.flatMap((parent) => ['-p', parent])];
  const args = ['-c', 'i18n.commitEncoding=UTF-8', 'commit-tree', ...flags, tree];
  const options = {
    env: { ...getObjectStoreEnvironment(trees), ...author },
    input: message,
    timeoutMs: SIGNING_TIMEOUT_MS,
    signal,
  };
  const { exitCode, stdout, stderr } = await tryGit(trees.root, args, options);
  if (exitCode === 0) return stdout.toString().trim();
  const nextStep = shouldSign ? '\ncommit.gpgSign is set. Unlock your signing key, then resume the run.' : '';
  throw new FixproofError(
    'git',
    `Could not commit: ${stderr.toString().trim() || `git commit-tree exited with code ${exitCode}.`}${nextStep}`,
  );
}

interface CommitOptions {
  branch: string;
  /** Defaults to the base commit. */
  parents?: string[];
  /** For a merge commit, the tree that git produced. Its files are already in stored form. */
  merged?: string;
  signal?: AbortSignal;
}

/**
 * Runs the user's commit hooks, then commits `tree` with the user's identity. Creates no branch. The returned tree
 * includes the hooks' edits; if any hook ran, the stage is restored to it.
 */
export async function commitTree(
  shell: Shell,
  tree: string,
  message: string,
  { branch, parents = [shell.stage.trees.baseCommit], merged, signal }: CommitOptions,
): Promise<{ id: string; tree: string } | HookFailure> {
  const { stage } = shell;
  const { trees } = stage;
  assertGitActionAllowed({ kind: 'commit', branch });
  await assertGitIdentity(trees.root);
  const draft = { tree, message: await addSignOff(trees.root, trees.baseCommit, `${message.trim()}\n`) };
  const checked = await Hooks.withInstalled(
    shell,
    { tree, names: ['pre-commit', 'prepare-commit-msg', 'commit-msg'], signal },
    (hooks) => runCommitHooks(hooks, shell, draft, branch),
  );
  if (checked) await stage.restore('tree' in checked ? checked.tree : tree);
  if (checked && 'hookOutput' in checked) return checked;
  const final = checked ?? draft;
  const stored = await convertToStoredForm(trees, final.tree, await trees.listChanges(final.tree, merged));
  return { id: await signCommit(trees, { ...final, tree: stored }, { parents, signal }), tree: final.tree };
}
