import { writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Trees } from '../../git/trees.ts';
import type { Journal } from '../../journal/journal.ts';
import type { RunRepository, StagedChange } from '../../journal/schema/shared.ts';
import type { SharedState } from '../../journal/state.ts';

/** Throws before the workflow's first step has recorded the repository. */
export function getRunRepository({ repository }: Pick<SharedState, 'repository'>): RunRepository {
  if (!repository) throw new Error('The run has not recorded its repository.');
  return repository;
}

/** Opens the run's private git object store. */
export async function openTrees(
  { state, directory }: Pick<Journal, 'state' | 'directory'>,
  baseCommit = getRunRepository(state).baseCommit,
): Promise<Trees> {
  const { root, foreign: isFork } = getRunRepository(state);
  const { Trees } = await import('../../git/trees.ts');
  // A fork has its own cache key, so that files cached by its code never run with the user's code.
  return Trees.open(root, baseCommit, path.join(directory, 'git'), isFork ? `${root} ${state.head?.forkUrl}` : root);
}

export async function describeStagedChange(trees: Trees, tree: string): Promise<StagedChange> {
  const changes = await trees.listChanges(tree);
  return {
    tree,
    files: changes.map(({ path, status, additions, deletions }) => ({ path, status, additions, deletions })),
  };
}

/** Writes the change to `change.patch`, in the format of `git apply`. Called for every outcome. */
export async function savePatch(journal: Journal, getTrees: () => Promise<Trees>): Promise<void> {
  const { change, patchPath: recordedPath } = journal.state;
  if (!change?.files.length && !recordedPath) return;
  const patchPath = path.join(journal.directory, 'change.patch');
  writeFileSync(patchPath, change ? await (await getTrees()).createPatch(change.tree) : '');
  if (!recordedPath) journal.record({ patchPath });
}
