import path from 'node:path';
import * as vscode from 'vscode';
import { normalizeError } from '../../common/errors.ts';
import type { PullRequest } from '../../integrations/hosts/pull-request.ts';
import { registerCommand, logError } from '../host/commands.ts';
import type { EditorCredentials } from '../host/credentials.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import type { RunTracker } from '../runs/run-tracker.ts';
import { createListErrorItem } from '../tickets/issue-tree.ts';
import { listRepositoryRoots } from '../host/workspace.ts';

export interface PullRequestRow extends PullRequest {
  root: string;
}

type TreeNode = PullRequestRow | vscode.TreeItem;

async function loadCodeHost(frontends: FrontendFactory, root: string, options?: { quiet: boolean }) {
  const [{ createCodeHost }, context] = await Promise.all([
    import('../../integrations/hosts/hosts.ts'),
    frontends.createServiceContext(root, options),
  ]);
  return createCodeHost(context);
}

/** Returns no rows if the repository at `root` has no known code host. */
export async function listPullRequestRows(
  frontends: FrontendFactory,
  root: string,
  options?: { quiet: boolean },
): Promise<PullRequestRow[]> {
  const host = await loadCodeHost(frontends, root, options);
  return ((await host?.listPullRequests()) ?? []).map((pull) => ({ ...pull, root }));
}

export function registerPullRequestTree(
  frontends: FrontendFactory,
  credentials: EditorCredentials,
  runs: RunTracker,
): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  let isOneRepository = true;

  async function loadRows(root: string): Promise<TreeNode[]> {
    try {
      return await listPullRequestRows(frontends, root, { quiet: true });
    } catch (error) {
      logError(error);
      const host = await loadCodeHost(frontends, root, { quiet: true }).catch(() => undefined);
      const site = host && { service: host.service, origin: host.origin };
      return [createListErrorItem(normalizeError(error), 'Sign in to see the pull requests', site)];
    }
  }

  async function getChildren(): Promise<TreeNode[]> {
    const roots = vscode.workspace.isTrusted ? await listRepositoryRoots().catch(() => []) : [];
    isOneRepository = roots.length === 1;
    return (await Promise.all(roots.map(loadRows))).flat();
  }

  function getTreeItem(node: TreeNode): vscode.TreeItem {
    if (node instanceof vscode.TreeItem) return node;
    const { root, number, title, author, labels, draft, branch, base } = node;
    const label = `${isOneRepository ? '' : path.basename(root)}#${number} ${title}`;
    return {
      label,
      accessibilityInformation: { label: `${label}, by ${author}` },
      description: [author, ...labels].join(', '),
      tooltip: `${title}\n${branch} into ${base}, by ${author}`,
      iconPath: new vscode.ThemeIcon(draft ? 'git-pull-request-draft' : 'git-pull-request'),
      contextValue: 'pullRequest',
      command: { title: 'Open', command: 'fixproof.showPullRequest', arguments: [node] },
    };
  }

  const refresh = () => changed.fire();
  return [
    changed,
    vscode.window.registerTreeDataProvider<TreeNode>('fixproof.pullRequests', {
      onDidChangeTreeData: changed.event,
      getChildren,
      getTreeItem,
    }),
    credentials.onDidChange(refresh),
    runs.onDidChange(
      ({ run: { state }, before }) => before && !before.ending && state.ending && state.pullRequest && refresh(),
    ),
    vscode.workspace.onDidGrantWorkspaceTrust(refresh),
    vscode.workspace.onDidChangeWorkspaceFolders(refresh),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('fixproof.services') && refresh()),
    registerCommand('refreshPullRequests', refresh),
  ];
}
