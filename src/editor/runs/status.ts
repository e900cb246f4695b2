import * as vscode from 'vscode';
import { formatUsageCost } from '../../presentation/format.ts';
import { canStop, formatTicketId, STEP_LABELS, getRunStatus, getRunTitle } from '../../presentation/labels.ts';
import { addUsage, type RunState } from '../../journal/state.ts';
import { log, showNotification, setContext } from '../host/commands.ts';
import type { Panel } from '../panel/panel.ts';
import type { RunQueue } from './run-queue.ts';
import type { TrackedRun, RunTracker } from './run-tracker.ts';

/** A backlog opens many gates at once. Only the first gets a notification; the status bar counts them all. */
const MIN_NOTIFICATION_INTERVAL_MS = 5000;

function describeStateChange(state: RunState, before: RunState): string | undefined {
  const { gate, ending } = state;
  if (gate && gate.id !== before.gate?.id) return gate.title;
  return ending && !before.ending ? `${getRunStatus(state, false).text}. ${ending.reason}` : undefined;
}

/** Reports runs in the status bar, the log and, when the panel does not show them, notifications. */
export function registerRunStatus(runs: RunTracker, queue: RunQueue, panel: Panel): vscode.Disposable[] {
  const status = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left, 1);
  const stop = vscode.window.createStatusBarItem('stop', vscode.StatusBarAlignment.Left, 0.99);
  status.name = 'Fixproof';
  Object.assign(stop, {
    name: 'Fixproof: Stop',
    text: '$(debug-stop) Stop',
    tooltip: 'Stop Fixproof',
    command: 'fixproof.stop',
  });
  stop.accessibilityInformation = { label: 'Stop Fixproof' };
  let renderTimer: NodeJS.Timeout | undefined;
  let notifiedAt = 0;

  function renderStatusBar(): void {
    renderTimer = undefined;
    const active = runs.list().filter(({ state, owned }) => canStop(state) && (owned || state.gate));
    const waiting = runs.listWaiting();
    const first = waiting[0] ?? active[0];
    setContext('hasActiveRuns', !!first);
    for (const item of [status, stop]) item[first ? 'show' : 'hide']();
    if (!first) return;
    const cost = formatUsageCost(active.map(({ state }) => state.usage).reduce(addUsage), { compact: true });
    const counts = { working: active.length - waiting.length, waiting: waiting.length, queued: queue.queuedCount };
    const countLabels = Object.entries(counts).flatMap(([label, count]) => (count ? [`${count} ${label}`] : []));
    const statusText =
      active.length + queue.queuedCount === 1 ? getRunStatus(first.state, first.owned).text : countLabels.join(', ');
    status.text = `$(${waiting.length ? 'bell-dot' : 'loading~spin'}) Fixproof: ${statusText} · ${cost}`;
    status.tooltip = getRunTitle(first.state);
    status.backgroundColor = waiting.length ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    status.command = { title: 'Show', command: 'fixproof.showRun', arguments: [{ run: first.state.id }] };
  }

  function reportStateChange(run: TrackedRun, before: RunState): void {
    const { id, visit, ticket, ending } = run.state;
    if (visit && visit.number !== before.visit?.number) log.info(`${id}: ${STEP_LABELS[visit.step].activity}`);
    const message = describeStateChange(run.state, before);
    if (!message) return;
    log.info(`${id}: ${message}`);
    if (
      panel.isShowing(run) ||
      panel.isShowingOverview ||
      ending?.outcome === 'cancelled' ||
      Date.now() - notifiedAt < MIN_NOTIFICATION_INTERVAL_MS
    )
      return;
    notifiedAt = Date.now();
    const name = ticket?.url ? formatTicketId(ticket.id) : `“${getRunTitle(run.state).slice(0, 60)}”`;
    showNotification(ending?.error ? 'Error' : 'Information', `${name}: ${message}`, [
      'Show',
      'fixproof.showRun',
      { run: id },
    ]);
  }

  return [
    status,
    stop,
    { dispose: () => clearTimeout(renderTimer) },
    runs.onDidChangeList(renderStatusBar),
    runs.onDidChange(({ run, before }) => {
      renderTimer ??= setTimeout(renderStatusBar, 100);
      if (before) reportStateChange(run, before);
    }),
  ];
}
