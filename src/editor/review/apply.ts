import path from 'node:path';
import * as vscode from 'vscode';
import { formatCount } from '../../common/text/format.ts';
import { applyChange, isCurrentChangeApplied, revertChange } from '../../workflows/apply/apply-change.ts';
import { describeMergeProblems, type WorkingTreeMerge } from '../../workflows/apply/merge-edits.ts';
import { showNotification, showStatusMessage } from '../host/commands.ts';
import type { TrackedRun } from '../runs/run-tracker.ts';
import { getUnsavedText } from '../host/unsaved-files.ts';

async function reportMerge(summary: string, merge: WorkingTreeMerge): Promise<void> {
  const { root, conflicted } = merge;
  const problems = describeMergeProblems(merge);
  if (problems.length) showNotification('Warning', [summary, ...problems].join(' '));
  else showStatusMessage(summary);
  for (const file of conflicted) {
    await vscode.window.showTextDocument(vscode.Uri.file(path.join(root, file)), { preview: false });
  }
}

export async function applyToWorkingTree({ journal }: TrackedRun): Promise<void> {
  if (isCurrentChangeApplied(journal)) {
    const message = 'This run has been applied already.';
    return showNotification('Information', message, ['Undo', 'fixproof.undoApply', { run: journal.id }]);
  }
  const merge = await applyChange(journal, getUnsavedText);
  await reportMerge(`Changed ${formatCount(merge.undo.length, 'file')} in your working tree.`, merge);
}

export async function undoApply({ journal }: TrackedRun): Promise<void> {
  const merge = await revertChange(journal, getUnsavedText);
  await reportMerge(`Reverted the change in ${formatCount(merge.undo.length, 'file')}.`, merge);
}
