import type * as vscode from 'vscode';
import { maskKnownSecrets } from '../../common/secrets/known-secrets.ts';
import { hasUnhandledMessages, isResumable } from '../../journal/state.ts';
import type { PanelCommands } from '../../presentation/protocol.ts';
import { registerCommand, showError } from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import type { Panel, RunTarget } from '../panel/panel.ts';
import { decideGate } from '../review/decisions.ts';
import type { RunTracker, TrackedRun } from '../runs/run-tracker.ts';

const MAX_PARTIAL_TEXT_CHARS = 12_000;

const loadMessages = () => import('../../operations/conversation/messages.ts');

/** Registers the commands of the panel's message box, and forwards streamed text to the panel. */
export function registerMessages(frontends: FrontendFactory, runs: RunTracker, panel: Panel): vscode.Disposable[] {
  async function continueIfFinished(run: TrackedRun): Promise<void> {
    const { continueFinishedRun } = await loadMessages();
    const handle = await continueFinishedRun(run.journal, await frontends.createFrontend(), runs.signal);
    const isShown = panel.isShowing(run);
    const continuation = handle && runs.trackHandle(handle);
    runs.refresh(run);
    if (continuation && continuation !== run && isShown) await panel.showRun(continuation);
  }

  async function sendMessage(
    run: TrackedRun,
    { text, gate, edits, interrupts, isQuestion }: PanelCommands['sendMessage'],
  ): Promise<void> {
    const message = { text, attachments: run.attachments };
    run.attachments = undefined;
    panel.refresh();
    try {
      if (isQuestion) {
        run.isAnswering = true;
        const { askQuestion } = await import('../../operations/conversation/question.ts');
        await askQuestion(run.journal, await frontends.createFrontend(), message, runs.signal).finally(
          () => (run.isAnswering = false),
        );
      } else if (gate) await decideGate(runs, run, gate, { choice: 'reply', ...message, edits });
      else await (await loadMessages()).queueMessage(run.journal, message, { interrupts });
    } catch (error) {
      run.attachments = message.attachments;
      panel.postMessage({ type: 'message-refused', run: run.state.id, text });
      throw error;
    } finally {
      panel.refresh();
    }
    if (isQuestion || gate) return;
    if (!isResumable(run.journal.state)) await continueIfFinished(run);
    else await runs.ensureRunning(run);
  }

  return [
    registerCommand('sendMessage', (target: RunTarget & PanelCommands['sendMessage']) =>
      sendMessage(panel.getTargetRun(target), target),
    ),
    registerCommand('sendQueuedMessages', (target: RunTarget) => continueIfFinished(panel.getTargetRun(target))),
    frontends.onDidChangePartialText(({ runId, text }) => {
      const run = runs.get(runId);
      run.partialText = maskKnownSecrets(text).slice(-MAX_PARTIAL_TEXT_CHARS);
      if (panel.isShowing(run)) panel.refresh();
    }),
    runs.onDidChange(({ run, before }) => {
      // A message that arrives after the delivery has begun is acted on when the run ends.
      const hasJustEnded = before && !before.ending && run.state.ending && runs.isRunningInWindow(run);
      if (hasJustEnded && hasUnhandledMessages(run.state)) continueIfFinished(run).catch(showError);
    }),
  ];
}
