import * as vscode from 'vscode';
import type { PanelCommands } from '../../presentation/protocol.ts';
import { listGateActions } from '../../presentation/gate-actions.ts';
import { formatCount } from '../../presentation/format.ts';
import { FixproofError } from '../../common/errors.ts';
import type { Gate, GateDecision } from '../../journal/schema/events.ts';
import { isProofStale } from '../../journal/state.ts';
import { requireInput, registerCommand } from '../host/commands.ts';
import type { Panel, RunTarget } from '../panel/panel.ts';
import type { TrackedRun, RunTracker } from '../runs/run-tracker.ts';
import { resolveDiffTarget, type DiffTarget } from './target.ts';
import { saveEdits } from './staged-files.ts';

function waitForNextGate(runs: RunTracker, run: TrackedRun): Promise<string | undefined> {
  return new Promise((resolve) => {
    const check = () => {
      if (!run.state.ending && (!run.state.gate || isProofStale(run.state))) return;
      listener.dispose();
      resolve(run.state.gate?.id);
    };
    const listener = runs.onDidChange(check);
    check();
  });
}

async function confirmUnsentComments({ state }: TrackedRun): Promise<void> {
  if (!state.hunkComments?.length) return;
  const question = `${formatCount(state.hunkComments.length, 'comment')} on the diff will not be sent to the model.`;
  await requireInput(vscode.window.showWarningMessage(question, { modal: true }, 'Discard Comments and Continue'));
}

/**
 * Submits `decision` for `gateId`. Unsaved edits in the diff are saved first, and proven before they can be approved.
 */
export async function decideGate(
  runs: RunTracker,
  run: TrackedRun,
  gateId: string | undefined,
  decision: GateDecision,
): Promise<void> {
  runs.refresh(run);
  const { gate } = run.state;
  if (!gate || gate.id !== gateId) throw new FixproofError('usage', 'The run is no longer waiting for that answer.');
  const prepared = await (await import('../../operations/conversation/messages.ts')).prepareDecision(gate, decision);
  let targetGateId: string | undefined = gate.id;
  if (gate.step === 'approve' && decision.choice !== 'reject' && (await saveEdits(run))) {
    const isReply = decision.choice === 'reply';
    const title = `Testing your edits. ${isReply ? 'Your reply is sent afterwards.' : 'Then approve again.'}`;
    const waitForProof = () => waitForNextGate(runs, run);
    targetGateId = await vscode.window.withProgress({ title, location: vscode.ProgressLocation.Window }, waitForProof);
    if (!isReply) return;
  }
  if (gate.step === 'approve' && decision.choice === 'approve') await confirmUnsentComments(run);
  if (decision.delivery === 'patch') await (await import('./apply.ts')).applyToWorkingTree(run);
  if (targetGateId) await runs.submitEvent(run, { type: 'gate-decided', gate: targetGateId, decision: prepared });
}

/** Registers the commands that accept, reject, apply or revert the whole change. */
export function registerDecisions(runs: RunTracker, panel: Panel): vscode.Disposable[] {
  function requireDiffGate(target: DiffTarget): { run: TrackedRun; gate: Gate } {
    const { run } = resolveDiffTarget(panel, target);
    const { gate } = run.state;
    if (!gate?.offers.includes('choose-delivery'))
      throw new FixproofError('usage', 'The run is not waiting for approval of its change.');
    return { run, gate };
  }

  async function acceptAll(target: DiffTarget): Promise<void> {
    const { run, gate } = requireDiffGate(target);
    const { approve, alternatives, publicEffect } = listGateActions(gate, run.state);
    const choices = [{ ...approve, detail: publicEffect }, ...alternatives];
    const { decision } = await requireInput(vscode.window.showQuickPick(choices, { title: 'Accept everything' }));
    await decideGate(runs, run, gate.id, decision);
  }

  const registerWorkingTreeCommand = (action: 'applyToWorkingTree' | 'undoApply') =>
    registerCommand(action, async (target?: RunTarget) => {
      await (await import('./apply.ts'))[action](panel.getTargetRun(target));
      panel.refresh();
    });

  return [
    registerCommand('acceptAll', acceptAll),
    registerCommand('rejectAll', (target: DiffTarget) => {
      const { run, gate } = requireDiffGate(target);
      return decideGate(runs, run, gate.id, { choice: 'reject' });
    }),
    registerCommand('decide', (target: RunTarget & PanelCommands['decide']) =>
      decideGate(runs, panel.getTargetRun(target), target.gate, target.decision),
    ),
    registerWorkingTreeCommand('applyToWorkingTree'),
    registerWorkingTreeCommand('undoApply'),
  ];
}
