import * as vscode from 'vscode';
import { formatUsageCost, formatDuration } from '../../presentation/format.ts';
import type { StatusLabel } from '../../presentation/protocol.ts';
import {
  canResume,
  canStop,
  getRunStatus,
  listRunsNeedingAttention,
  TONE_ICONS,
  getRunTitle,
} from '../../presentation/labels.ts';
import { registerCommand } from '../host/commands.ts';
import type { RunQueue } from './run-queue.ts';
import type { TrackedRun, RunTracker } from './run-tracker.ts';

const TONE_COLORS: Record<StatusLabel['tone'], string> = {
  working: 'textLink.foreground',
  waiting: 'editorWarning.foreground',
  good: 'charts.green',
  bad: 'errorForeground',
  idle: 'descriptionForeground',
};

/** Menus pass the row to their command, so a row has the shape of `RunTarget`. */
type Row = { run: string } | { item: vscode.TreeItem } | 'older';

export const createStatusIcon = ({ tone }: StatusLabel): vscode.ThemeIcon =>
  new vscode.ThemeIcon(
    tone === 'working' ? 'loading~spin' : TONE_ICONS[tone],
    new vscode.ThemeColor(TONE_COLORS[tone]),
  );

function createRunTreeItem({ state, owned }: TrackedRun): vscode.TreeItem {
  const { tone, text } = getRunStatus(state, owned);
  const details = [
    text,
    state.proof?.verdict,
    formatUsageCost(state.usage, { compact: true }),
    formatDuration(state.ms),
  ].filter(Boolean);
  const capabilities = [
    canStop(state) && 'stoppable',
    canResume(state, owned) && 'resumable',
    state.change && 'changed',
  ];
  return {
    id: state.id,
    // The status comes first, because a narrow sidebar cuts off the end of a row.
    label: text,
    description: getRunTitle(state),
    tooltip: `${getRunTitle(state)}\n${details.join(' · ')}\n${new Date(state.startedAt).toLocaleString()}`,
    accessibilityInformation: { label: `Run: ${getRunTitle(state)}, ${text}` },
    iconPath: createStatusIcon({ tone, text }),
    contextValue: ['run', ...capabilities].filter(Boolean).join(' '),
    command: { title: 'Show', command: 'fixproof.showRun', arguments: [{ run: state.id }] },
  };
}

function createQueuedItem({ request, isLeftOver }: ReturnType<RunQueue['list']>[number]): vscode.TreeItem {
  const [status, title] = [isLeftOver ? 'Not started' : 'Queued', request.title ?? request.ticket];
  return {
    label: status,
    description: title,
    tooltip: title,
    accessibilityInformation: { label: `${status}: ${title}` },
    iconPath: new vscode.ThemeIcon('watch'),
    command: isLeftOver ? { title: 'Start or discard', command: 'fixproof.startBacklog' } : undefined,
  };
}

const SHOW_OLDER_ITEM: vscode.TreeItem = {
  label: 'Show older runs',
  iconPath: new vscode.ThemeIcon('ellipsis'),
  command: { title: 'Show older runs', command: 'fixproof.showOlderRuns' },
};

export function registerRunTree(runs: RunTracker, queue: RunQueue): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  const renderedKeys = new WeakMap<TrackedRun, string>();
  const view = vscode.window.createTreeView<Row>('fixproof.runs', {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: () => [
        ...queue.list().map((entry) => ({ item: createQueuedItem(entry) })),
        ...runs.list().map(({ state }) => ({ run: state.id })),
        ...(runs.hasOlder ? ['older' as const] : []),
      ],
      getTreeItem: (row) =>
        row === 'older' ? SHOW_OLDER_ITEM : 'item' in row ? row.item : createRunTreeItem(runs.get(row.run)),
    },
  });

  function refreshView(): void {
    const [waitingCount, failedCount] = [runs.listWaiting().length, listRunsNeedingAttention(runs.list()).length];
    const labels = [waitingCount && `${waitingCount} waiting for you`, failedCount && `${failedCount} did not finish`];
    view.badge = { value: waitingCount + failedCount, tooltip: labels.filter(Boolean).join(', ') };
    view.description = queue.queuedCount ? `${queue.queuedCount} queued` : '';
    changed.fire();
  }

  return [
    changed,
    view,
    registerCommand('showOlderRuns', () => runs.showOlder()),
    queue.onDidChange(refreshView),
    runs.onDidChangeList(refreshView),
    runs.onDidChange(({ run }) => {
      // Refresh only when the row's content changes, because a refresh closes its hover.
      const renderKey = `${getRunTitle(run.state)} ${getRunStatus(run.state, run.owned).text} ${run.owned} ${run.state.isDismissed}`;
      if (renderedKeys.get(run) !== renderKey) refreshView();
      renderedKeys.set(run, renderKey);
    }),
  ];
}
