import { FixproofError } from '../../common/errors.ts';
import type { Journal } from '../../journal/journal.ts';
import { openTrees } from '../change/staged-change.ts';
import { type FileEdit, mergeIntoWorkingTree, type UnsavedTextProvider, type WorkingTreeMerge } from './merge-edits.ts';
import { isApplied, readUndoRecord, writeUndoRecord } from './undo-record.ts';
import { getCurrentBranch, isAncestor } from '../../git/ancestry.ts';
import type { RunState } from '../../journal/state.ts';

type StoredRun = Pick<Journal, 'state' | 'directory'>;

/** Splits the staged change into edits of regular files, and `links`: the paths of symbolic links and submodules. */
async function collectEdits(journal: StoredRun): Promise<{ edits: FileEdit[]; links: string[] }> {
  const { change } = journal.state;
  if (!change?.files.length) throw new FixproofError('usage', 'This run has no change to apply.');
  const trees = await openTrees(journal);
  const paths = change.files.map((file) => file.path);
  const readTree = (tree: string) => Promise.all([trees.readEntries(tree), trees.readMany(tree, paths)]);
  const [[oldEntries, oldContents], [newEntries, newContents]] = await Promise.all([
    readTree(trees.baseTree),
    readTree(change.tree),
  ]);
  const getModes = (file: string) => [oldEntries, newEntries].map((entries) => entries.get(file)?.mode ?? '100644');
  const links = paths.filter((file) => getModes(file).some((mode) => !mode.startsWith('100')));
  const edits = paths
    .filter((file) => !links.includes(file))
    .map((file) => {
      const [before, after] = getModes(file);
      const executable = before === after ? undefined : after === '100755';
      return { path: file, from: oldContents.get(file), to: newContents.get(file), executable };
    });
  return { edits, links };
}

/** The fixes of a review or a heal belong to one branch, and would damage another. */
async function assertBranchCheckedOut({ request, repository, reviewing, head }: RunState): Promise<void> {
  if (!repository || request.workflow === 'resolve' || request.workingTree) return;
  const { root } = repository;
  const commit = reviewing?.head ?? repository.baseCommit;
  if ((await isAncestor(root, commit, 'HEAD')) || (head && (await getCurrentBranch(root)) === head.branch)) return;
  const target = head?.branch ?? `the branch of commit ${commit.slice(0, 7)}`;
  throw new FixproofError(
    'usage',
    `This change is for ${target}, which is not checked out. Check it out, then apply the change.`,
  );
}

type RecordingRun = StoredRun & Pick<Journal, 'record'>;

function recordApplication(journal: RecordingRun, { isUndone }: { isUndone: boolean }): void {
  const { change } = journal.state;
  if (change) journal.record({ appliedChange: { tree: change.tree, isUndone } });
}

/** False if the run has revised its change since it was applied. */
export const isCurrentChangeApplied = ({ directory, state: { appliedChange, change } }: StoredRun): boolean =>
  isApplied(directory) && (!appliedChange || appliedChange.tree === change?.tree);

/** Merges the run's staged change into the user's working tree, in place of an earlier version, and records how to undo it. */
export async function applyChange(
  journal: RecordingRun,
  getUnsavedText: UnsavedTextProvider,
): Promise<WorkingTreeMerge> {
  const { request, repository } = journal.state;
  await assertBranchCheckedOut(journal.state);
  const { edits, links } = await collectEdits(journal);
  if (isApplied(journal.directory)) await revertChange(journal, getUnsavedText);
  const merge = await mergeIntoWorkingTree(repository?.root ?? request.repoPath, edits, getUnsavedText);
  writeUndoRecord(journal.directory, merge.undo);
  recordApplication(journal, { isUndone: false });
  return { ...merge, skipped: [...merge.skipped, ...links] };
}

/** Reverts `applyChange`, and keeps the edits that the user has made since. */
export async function revertChange(
  journal: RecordingRun,
  getUnsavedText: UnsavedTextProvider,
): Promise<WorkingTreeMerge> {
  const { repository } = journal.state;
  if (!repository || !isApplied(journal.directory)) throw new FixproofError('usage', 'There is nothing to undo.');
  const merge = await mergeIntoWorkingTree(repository.root, readUndoRecord(journal.directory), getUnsavedText);
  writeUndoRecord(journal.directory, []);
  recordApplication(journal, { isUndone: true });
  return merge;
}
