import fs from 'node:fs';
import * as vscode from 'vscode';
import { formatUsageCost } from '../../presentation/format.ts';
import { AUTONOMY_LABELS, canStop, getRunStatus, getRunTitle } from '../../presentation/labels.ts';
import { FixproofError } from '../../common/errors.ts';
import type { Autonomy } from '../../journal/constants.ts';
import { requireInput, registerCommand, escapeIcons } from '../host/commands.ts';
import type { Panel, RunTarget } from '../panel/panel.ts';
import type { RunQueue } from './run-queue.ts';
import type { TrackedRun, RunTracker } from './run-tracker.ts';

const MAX_SEARCHABLE_FILES = 20;

export async function pickAutonomy(): Promise<Autonomy> {
  const items = Object.entries(AUTONOMY_LABELS).map(([level, labels]) => ({ ...labels, level: level as Autonomy }));
  return (await requireInput(vscode.window.showQuickPick(items, { title: 'Where should Fixproof stop and ask?' })))
    .level;
}

function createRunItem({ state, owned }: Pick<TrackedRun, 'state' | 'owned'>) {
  const { startedAt, proof, usage, branch, change } = state;
  const files = change?.files.slice(0, MAX_SEARCHABLE_FILES).map(({ path }) => path);
  const details = [
    new Date(startedAt).toLocaleString(),
    proof?.verdict,
    formatUsageCost(usage, { compact: true }),
    branch,
    files?.join(', '),
  ];
  return {
    label: escapeIcons(getRunTitle(state)),
    description: getRunStatus(state, owned).text,
    detail: escapeIcons(details.filter(Boolean).join(' · ')),
    run: state.id,
  };
}

const pickRun = <Item extends vscode.QuickPickItem>(title: string, items: Item[] | Promise<Item[]>) =>
  requireInput(vscode.window.showQuickPick(items, { title, matchOnDescription: true, matchOnDetail: true }));

export function registerRunControls(runs: RunTracker, queue: RunQueue, panel: Panel): vscode.Disposable[] {
  async function stopRuns(target?: RunTarget): Promise<void> {
    const listActiveRuns = () => runs.list().filter(({ state }) => canStop(state));
    if (!listActiveRuns().length) throw new FixproofError('usage', 'There is no run to stop.');
    const allRunsItem = {
      label: 'All runs',
      description: queue.queuedCount ? `and the ${queue.queuedCount} queued` : '',
      run: '',
    };
    const mustAsk = !target?.run && listActiveRuns().length + queue.queuedCount > 1;
    const id = mustAsk
      ? (await pickRun('Stop which run?', [allRunsItem, ...listActiveRuns().map(createRunItem)])).run
      : target?.run;
    if (!id) queue.cancelQueued();
    const selectedRuns = listActiveRuns().filter(({ state }) => !id || state.id === id);
    await Promise.all(selectedRuns.map((run) => runs.submitEvent(run, { type: 'stop-requested' })));
  }

  async function listRunItems() {
    const items = [];
    for await (const run of runs.iterateAll()) items.push(createRunItem(run));
    return items;
  }

  async function searchRuns(): Promise<void> {
    const { run } = await pickRun('Search runs by title, outcome, branch or file', listRunItems());
    await panel.showRun(runs.get(run));
  }

  function openStage(target?: RunTarget): void {
    const { state } = panel.getTargetRun(target);
    if (!state.stagePath || !fs.existsSync(state.stagePath)) {
      throw new FixproofError('usage', 'This run has no stage now. Apply its change to the working tree to try it.');
    }
    const message =
      'This is Fixproof’s stage, and this shell is not sandboxed. Edits here do not become part of the fix.';
    vscode.window.createTerminal({ name: `Stage: ${state.ticket?.id}`, cwd: state.stagePath, message }).show();
  }

  return [
    registerCommand('stop', stopRuns),
    registerCommand('resume', (target?: RunTarget) => runs.ensureRunning(panel.getTargetRun(target))),
    registerCommand('changeAutonomy', async (target?: RunTarget & { autonomy?: Autonomy }) => {
      const run = panel.getTargetRun(target);
      run.journal.append({ type: 'autonomy-changed', autonomy: target?.autonomy ?? (await pickAutonomy()) });
      runs.refresh(run);
    }),
    registerCommand('dismissRun', (target: RunTarget) => {
      const run = panel.getTargetRun(target);
      run.journal.append({ type: 'dismissed' });
      runs.refresh(run);
    }),
    registerCommand('searchRuns', searchRuns),
    registerCommand('openStage', openStage),
  ];
}
