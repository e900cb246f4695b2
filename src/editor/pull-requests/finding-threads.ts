import * as vscode from 'vscode';
import type { PanelCommands } from '../../presentation/protocol.ts';
import { isChoosingFindings, FINDING_STATUS } from '../../presentation/labels.ts';
import { FixproofError } from '../../common/errors.ts';
import type { ReviewFinding, FindingChoice } from '../../journal/schema/review.ts';
import { listFindings } from '../../journal/selectors/findings.ts';
import type { RunState } from '../../journal/state.ts';
import { registerCommand, logError } from '../host/commands.ts';
import type { Panel, RunTarget } from '../panel/panel.ts';
import { createStagedUri } from '../review/staged-files.ts';
import type { TrackedRun, RunTracker } from '../runs/run-tracker.ts';
import { showAtLine } from '../host/workspace.ts';

type FindingTarget = vscode.CommentThread | (RunTarget & PanelCommands['fixFinding']);

function updateThread(thread: vscode.CommentThread, state: RunState, finding: ReviewFinding): void {
  const { id, severity, title, problem, remedy, status, note } = finding;
  const choice = state.remarkChoices?.[id];
  const isSelectable = isChoosingFindings(state) && status === 'open';
  const isUndecided = isSelectable && !choice;
  // Not a MarkdownString, so that model output cannot render as a link or an image.
  const body = [problem, `Remedy: ${remedy}`, note].filter(Boolean).join('\n');
  Object.assign(thread, {
    label: `${severity}${isUndecided ? '' : ` · ${FINDING_STATUS[(isSelectable && choice) || status].text}`}`,
    comments: [{ author: { name: title }, body, mode: vscode.CommentMode.Preview }],
    canReply: false,
    contextValue: isSelectable ? (choice ?? 'undecided') : 'settled',
    // Together with the manifest's default for `comments.openView`, this stops the Comments view from opening.
    state: vscode.CommentThreadState.Resolved,
    collapsibleState: vscode.CommentThreadCollapsibleState[isUndecided ? 'Expanded' : 'Collapsed'],
  });
}

/** Shows a review's findings as comment threads on the reviewed code until the run ends. */
export function registerFindingThreads(runs: RunTracker, panel: Panel): vscode.Disposable[] {
  let controller: vscode.CommentController | undefined;
  const threads = new Map<vscode.CommentThread, { run: TrackedRun; finding: string }>();

  function renderThreads(run: TrackedRun): void {
    const { state } = run;
    const staleThreads = new Map(
      [...threads].flatMap(([thread, owner]) => (owner.run === run ? [[owner.finding, thread]] : [])),
    );
    for (const finding of state.ending && !state.gate ? [] : listFindings(state)) {
      const uri = createStagedUri('base', run, finding.path);
      const range = new vscode.Range(finding.line - 1, 0, finding.line - 1, 0);
      controller ??= vscode.comments.createCommentController('fixproof-findings', 'Fixproof findings');
      // After a reply, the same id may refer to a finding in another file.
      const existingThread =
        staleThreads.get(finding.id)?.uri.path === uri.path ? staleThreads.get(finding.id) : undefined;
      const thread = existingThread ?? controller.createCommentThread(uri, range, []);
      if (existingThread) staleThreads.delete(finding.id);
      updateThread(Object.assign(thread, { range }), state, finding);
      threads.set(thread, { run, finding: finding.id });
    }
    for (const thread of staleThreads.values()) {
      threads.delete(thread);
      thread.dispose();
    }
  }

  /** Reveals the next open finding that has no choice yet. Returns false if there is none. */
  function showUndecidedFinding(run: TrackedRun): boolean {
    const { remarks: findings = [], remarkChoices: findingChoices = {} } = run.journal.state;
    const next = findings.find(({ id, status }) => status === 'open' && !findingChoices[id]);
    if (next) void showAtLine(createStagedUri('base', run, next.path), next.line).catch(logError);
    return !!next;
  }

  async function recordChoice(target: FindingTarget, choice: FindingChoice): Promise<void> {
    const selected =
      'finding' in target ? { run: panel.getTargetRun(target), finding: target.finding } : threads.get(target);
    if (selected) runs.refresh(selected.run);
    const gate = selected?.run.state.gate;
    if (!selected || !gate || !isChoosingFindings(selected.run.state)) {
      throw new FixproofError('usage', 'The review is no longer waiting for that choice.');
    }
    const { run, finding } = selected;
    run.journal.record({ remarkChoices: { ...run.state.remarkChoices, [finding]: choice } });
    runs.refresh(run);
    if (!showUndecidedFinding(run))
      await runs.submitEvent(run, { type: 'gate-decided', gate: gate.id, decision: { choice: 'approve' } });
  }

  return [
    { dispose: () => controller?.dispose() },
    runs.onDidChange(({ run, before }) => {
      const { state } = run;
      const renderedKeys = ['remarks', 'remarkChoices', 'gate', 'ending'] as const;
      if (!state.remarks || renderedKeys.every((key) => state[key] === before?.[key])) return;
      renderThreads(run);
      if (before && state.gate !== before.gate && isChoosingFindings(state) && panel.isShowing(run))
        showUndecidedFinding(run);
    }),
    registerCommand('fixFinding', (target: FindingTarget) => recordChoice(target, 'fix')),
    registerCommand('dismissFinding', (target: FindingTarget) => recordChoice(target, 'dismiss')),
  ];
}
