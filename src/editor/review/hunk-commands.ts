import * as vscode from 'vscode';
import { FixproofError } from '../../common/errors.ts';
import { getCommentId } from '../../journal/selectors/hunk-comments.ts';
import type { Hunk } from '../../git/diff/hunks.ts';
import { requireInput, registerCommand } from '../host/commands.ts';
import type { Panel, RunTarget } from '../panel/panel.ts';
import type { TrackedRun } from '../runs/run-tracker.ts';
import type { HunkCommentTarget, HunkThreads } from './hunk-threads.ts';
import { resolveDiffTarget, type DiffTarget } from './target.ts';
import { PROPOSED_SCHEME, type StagedFileSystem, saveEdits } from './staged-files.ts';

/** Registers the commands that accept or reject a hunk or a file, and that comment on a hunk. */
export function registerHunkCommands(panel: Panel, files: StagedFileSystem, threads: HunkThreads): vscode.Disposable[] {
  async function getFileHunks(target: DiffTarget): Promise<{ run: TrackedRun; hunks: Hunk[] }> {
    const { run, path: file } = resolveDiffTarget(panel, target);
    await saveEdits(run);
    const hunks = (await files.listChangedFiles(run)).find((change) => change.path === file)?.hunks;
    if (!hunks) throw new FixproofError('usage', 'Put the cursor in a file that the run has changed.');
    return { run, hunks };
  }

  async function getSelectedHunk(target: DiffTarget): Promise<{ run: TrackedRun; hunks: [Hunk] }> {
    const threadHunk = target && 'canReply' in target ? threads.getHunk(target) : undefined;
    const editor = vscode.window.activeTextEditor;
    const { run, hunks } = await getFileHunks(target);
    const line = (editor?.selection.active.line ?? 0) + 1;
    const getCursorDistance = (hunk: Hunk) => {
      const isProposedSide = editor?.document.uri.scheme === PROPOSED_SCHEME;
      const [start, lines] = isProposedSide ? [hunk.newStart, hunk.newLines] : [hunk.oldStart, hunk.oldLines];
      return Math.max(start - line, line - (start + Math.max(lines, 1) - 1), 0);
    };
    const hunk = threadHunk
      ? hunks.find(({ id }) => id === threadHunk.id)
      : hunks.toSorted((a, b) => getCursorDistance(a) - getCursorDistance(b))[0];
    if (!hunk) throw new FixproofError('usage', 'Your edit has changed that hunk. Review it again.');
    return { run, hunks: [hunk] };
  }

  const createHunkHandler =
    (action: 'accept' | 'reject', selectHunks: typeof getFileHunks) => async (target: DiffTarget) => {
      const { run, hunks } = await selectHunks(target);
      await files.editProposal(run, (proposal) => proposal[`${action}Hunks`](hunks.map(({ id }) => id)));
    };

  async function commentOnHunk(target: DiffTarget): Promise<void> {
    const { run, hunks } = await getSelectedHunk(target);
    const prompt = 'What should the model change here? Send all comments from the panel when you are done.';
    const text = (
      await requireInput(vscode.window.showInputBox({ title: 'Comment', prompt, ignoreFocusOut: true }))
    ).trim();
    const [hunk] = hunks;
    if (text) await files.editProposal(run, (proposal) => proposal.addComment(hunk, text));
  }

  async function editComment(target: HunkCommentTarget): Promise<void> {
    const run = panel.getTargetRun(target);
    const value = run.state.hunkComments?.find((comment) => getCommentId(comment) === target.comment)?.text;
    const text = await requireInput(vscode.window.showInputBox({ title: 'Edit comment', value, ignoreFocusOut: true }));
    await files.editProposal(run, (proposal) => proposal.editComment(target.comment, text.trim()));
  }

  async function undoRejection(target?: RunTarget & { rejection?: string }): Promise<void> {
    const { run } = resolveDiffTarget(panel, target);
    await saveEdits(run);
    await files.editProposal(run, (proposal) => proposal.undoRejection(target?.rejection));
  }

  return [
    registerCommand('acceptHunk', createHunkHandler('accept', getSelectedHunk)),
    registerCommand('rejectHunk', createHunkHandler('reject', getSelectedHunk)),
    registerCommand('acceptFile', createHunkHandler('accept', getFileHunks)),
    registerCommand('rejectFile', createHunkHandler('reject', getFileHunks)),
    registerCommand('commentOnHunk', commentOnHunk),
    registerCommand('editHunkComment', editComment),
    registerCommand('deleteHunkComment', (target: HunkCommentTarget) =>
      files.editProposal(panel.getTargetRun(target), (proposal) => proposal.editComment(target.comment, '')),
    ),
    registerCommand('undoRejection', undoRejection),
  ];
}
