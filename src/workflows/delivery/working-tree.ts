import { formatCount } from '../../common/text/format.ts';
import { getRunDirectory } from '../../journal/journal.ts';
import type { PendingResult } from '../../journal/schema/shared.ts';
import { applyChange, isCurrentChangeApplied } from '../apply/apply-change.ts';
import { describeMergeProblems } from '../apply/merge-edits.ts';
import type { Frontend } from '../engine/frontend.ts';
import type { DeliveryState } from './state.ts';
import type { StepJournal } from '../engine/step-journal.ts';

/** Merges the staged change into the user's files and unsaved documents. It commits and stages nothing. */
export async function deliverToWorkingTree(
  journal: StepJournal<DeliveryState>,
  { unsavedFiles }: Frontend,
): Promise<PendingResult> {
  const { state } = journal;
  const run = { state, directory: getRunDirectory(state.id), record: journal.record.bind(journal) };
  if (isCurrentChangeApplied(run)) return { outcome: 'delivered', reason: 'The change is in your working tree.' };
  const merge = await applyChange(run, unsavedFiles?.getText ?? (async () => undefined));
  const problems = describeMergeProblems(merge);
  const summary = `Changed ${formatCount(merge.undo.length, 'file')} in your working tree.`;
  return { outcome: problems.length ? 'blocked' : 'delivered', reason: [summary, ...problems].join(' ') };
}
