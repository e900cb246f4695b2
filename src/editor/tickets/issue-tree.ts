import path from 'node:path';
import * as vscode from 'vscode';
import { type ErrorCode, type ErrorInfo, FixproofError, normalizeError } from '../../common/errors.ts';
import { getIntegration } from '../../integrations/registry.ts';
import type { TicketFilter } from '../../integrations/tickets/tracker.ts';
import { requireInput, registerCommand, logError, setContext, showError } from '../host/commands.ts';
import type { EditorCredentials } from '../host/credentials.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import { listRepositoryRoots } from '../host/workspace.ts';
import { IssueList, type IssueRow } from './issue-list.ts';
import { formatTicketId, getRunStatus } from '../../presentation/labels.ts';
import type { StatusLabel } from '../../presentation/protocol.ts';
import type { SecretSlot } from '../host/stored-keys.ts';
import type { RunQueue } from '../runs/run-queue.ts';
import type { RunTracker } from '../runs/run-tracker.ts';
import { createStatusIcon } from '../runs/run-tree.ts';

type TreeNode = IssueList | IssueRow | vscode.TreeItem;

const SIGN_IN_LABEL = 'Sign in to see the issues';
const TOKEN_ERROR_CODES: ErrorCode[] = ['auth', 'no-key', 'not-found', 'rate-limited'];

export function createMessageItem(label: string, icon: string, name?: string, ...args: unknown[]): vscode.TreeItem {
  const item = Object.assign(new vscode.TreeItem(label), { tooltip: label, iconPath: new vscode.ThemeIcon(icon) });
  return Object.assign(item, name && { command: { title: label, command: `fixproof.${name}`, arguments: args } });
}

/** A row is too narrow for the whole message, so clicking it shows a notification. */
const createErrorItem = (error: ErrorInfo, prefix = '') =>
  createMessageItem(prefix + error.message, 'warning', 'explainIssuesFault', error);

/** Returns a row that offers to sign in if a token may resolve `error`, and otherwise a row that shows it. */
export function createListErrorItem(error: ErrorInfo, label: string, site: SecretSlot | undefined): vscode.TreeItem {
  if (!TOKEN_ERROR_CODES.includes(error.code)) return createErrorItem(error);
  return Object.assign(createMessageItem(label, 'sign-in', 'setApiKey', site), {
    tooltip: `${label}. ${error.message}`,
  });
}

function toTreeItem(node: TreeNode, getStatus: (row: IssueRow) => StatusLabel | undefined): vscode.TreeItem {
  if (node instanceof vscode.TreeItem) return node;
  if (node instanceof IssueList) {
    const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    return { label: node.name, collapsibleState: node.filter.query ? Collapsed : Expanded };
  }
  const { id, title, labels, assignees } = node;
  const label = `${formatTicketId(id)} ${title}`;
  const status = getStatus(node);
  const notes = [...(status ? [status.text] : []), ...labels];
  return {
    label,
    accessibilityInformation: { label: [label, ...notes].join(', ') },
    description: notes.join(', '),
    tooltip: [title, notes.join(', '), assignees.length && `Assigned to ${assignees.join(', ')}`]
      .filter(Boolean)
      .join('\n'),
    iconPath: status ? createStatusIcon(status) : new vscode.ThemeIcon('issues', new vscode.ThemeColor('charts.green')),
    command: { title: 'Open', command: 'fixproof.showIssue', arguments: [node] },
    contextValue: 'issue',
  };
}

async function loadRows(list: IssueList): Promise<TreeNode[]> {
  await list.ensureLoaded();
  const { rows, error, nextPage } = list;
  if (!error && nextPage) return [...rows, createMessageItem('Load more', 'ellipsis', 'loadMoreIssues', list)];
  if (!error) return rows.length ? rows : [createMessageItem('No open issues', 'check')];
  return [...rows, createListErrorItem(error, SIGN_IN_LABEL, await list.getSite())];
}

async function createIssueLists(
  frontends: FrontendFactory,
  root: string,
  prefix: string,
  filter: TicketFilter,
): Promise<TreeNode[]> {
  try {
    const [{ listConfiguredTrackers, listSavedQueries }, context] = await Promise.all([
      import('../../integrations/tickets/tickets.ts'),
      frontends.createServiceContext(root, { quiet: true }),
    ]);
    const trackers = listConfiguredTrackers(context).map((source) => ({ source, name: getIntegration(source).label }));
    return [...trackers, ...listSavedQueries(context)].map(
      ({ name, ...query }) => new IssueList(prefix + name, root, { ...filter, ...query }, context),
    );
  } catch (error) {
    logError(error);
    return [createErrorItem(normalizeError(error), prefix)];
  }
}

async function pickFilter(filter: TicketFilter): Promise<TicketFilter> {
  const promptForText = async (prompt: string, value?: string) =>
    (await requireInput(vscode.window.showInputBox({ prompt, value }))).trim() || undefined;
  const items = [
    { label: '$(account) Assigned to me', choose: () => ({ ...filter, assignee: '@me' }) },
    {
      label: '$(mention) Assigned to…',
      choose: async () => ({ ...filter, assignee: await promptForText('Assignee', filter.assignee) }),
    },
    {
      label: '$(tag) With the label…',
      choose: async () => ({ ...filter, label: await promptForText('Label', filter.label) }),
    },
    { label: '$(clear-all) All open issues', choose: () => ({}) },
  ];
  return (await requireInput(vscode.window.showQuickPick(items, { title: 'Filter issues' }))).choose();
}

export function registerIssueTree(
  frontends: FrontendFactory,
  credentials: EditorCredentials,
  runs: RunTracker,
  queue: RunQueue,
): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  let filter: TicketFilter = {};
  let lists: Promise<TreeNode[]> | undefined;

  async function findLists(): Promise<TreeNode[]> {
    if (!vscode.workspace.isTrusted) return [];
    try {
      const roots = await listRepositoryRoots();
      const prefix = (root: string) => (roots.length > 1 ? `${path.basename(root)}: ` : '');
      const found = (
        await Promise.all(roots.map((root) => createIssueLists(frontends, root, prefix(root), filter)))
      ).flat();
      setContext('noIssuesBecause', 'no-tracker');
      return found;
    } catch (error) {
      setContext('noIssuesBecause', normalizeError(error).code === 'no-git' ? 'no-git' : 'no-repository');
      return [];
    }
  }

  async function getChildren(parent?: TreeNode): Promise<TreeNode[]> {
    if (parent instanceof IssueList) return loadRows(parent);
    const top = await (lists ??= findLists());
    return top.length === 1 && top[0] instanceof IssueList ? loadRows(top[0]) : top;
  }

  function getIssueStatus({ root, reference }: IssueRow): StatusLabel | undefined {
    const request = { workflow: 'resolve', repoPath: root, ticket: reference } as const;
    if (queue.isQueued(request)) return { tone: 'idle', text: 'Queued' };
    const run = runs.findRun(request);
    const status = run && getRunStatus(run.state, run.owned);
    // One text for all steps, because each refresh closes the list's hover and context menu.
    return status?.tone === 'working' ? { ...status, text: 'In progress' } : status;
  }

  const view = vscode.window.createTreeView<TreeNode>('fixproof.issues', {
    canSelectMany: true,
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren,
      getTreeItem: (node) => toTreeItem(node, getIssueStatus),
    },
  });

  function refresh(): void {
    lists = undefined;
    view.description = [filter.assignee, filter.label].filter(Boolean).join(', ');
    changed.fire();
  }

  return [
    changed,
    view,
    credentials.onDidChange(refresh),
    queue.onDidChange(() => changed.fire()),
    runs.onDidChange(({ run: { state }, before }) => {
      if (!before || before.gate?.id !== state.gate?.id || !before.ending !== !state.ending) changed.fire();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(refresh),
    vscode.workspace.onDidChangeWorkspaceFolders(refresh),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (['fixproof.services', 'github-enterprise'].some((section) => event.affectsConfiguration(section))) refresh();
    }),
    registerCommand('refreshIssues', refresh),
    registerCommand('explainIssuesFault', ({ code, message }: ErrorInfo) =>
      showError(new FixproofError(code, message)),
    ),
    registerCommand('filterIssues', async () => {
      filter = await pickFilter(filter);
      refresh();
    }),
    registerCommand('loadMoreIssues', (list: IssueList) => {
      void list.loadMore();
      changed.fire();
    }),
    registerCommand(
      'openIssue',
      ({ url }: IssueRow) => /^https?:/.test(url) && vscode.env.openExternal(vscode.Uri.parse(url)),
    ),
  ];
}
