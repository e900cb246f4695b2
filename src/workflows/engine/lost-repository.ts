import { FixproofError } from '../../common/errors.ts';
import { tryGit } from '../../git/command.ts';
import type { SharedState } from '../../journal/state.ts';

/** Returns an error that names the cause if the run's repository or base commit is gone, and otherwise undefined. */
export async function diagnoseLostRepository({
  repository,
  patchPath,
}: Pick<SharedState, 'repository' | 'patchPath'>): Promise<FixproofError | undefined> {
  if (!repository) return undefined;
  const { root, baseCommit } = repository;
  const isSuccessful = async (...args: string[]) => (await tryGit(root, args).catch(() => undefined))?.exitCode === 0;
  if (await isSuccessful('cat-file', '-e', `${baseCommit}^{tree}`)) return undefined;
  const cause = (await isSuccessful('rev-parse', '--git-dir'))
    ? `The run's base commit ${baseCommit} is no longer in ${root}; git has probably pruned it. If a remote still has it, fetch it and resume the run.`
    : `The repository is no longer at ${root}. Move it back and resume the run.`;
  const patchNote = patchPath ? ` The change is saved in ${patchPath}; apply it with "git apply".` : '';
  return new FixproofError('no-repository', cause + patchNote);
}
