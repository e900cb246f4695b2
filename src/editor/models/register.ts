import * as vscode from 'vscode';
import { hashContent } from '../../common/text/format.ts';
import type { TeamFile } from '../../team/find-team.ts';
import { registerCommand, logError, showNotification } from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import { listRepositoryRoots } from '../host/workspace.ts';

async function findTeamFiles(): Promise<{ root: string; file?: TeamFile }[]> {
  if (!vscode.workspace.isTrusted) return [];
  const [roots, { findTeamFile }] = await Promise.all([
    listRepositoryRoots().catch(() => []),
    import('../../team/find-team.ts'),
  ]);
  return roots.map((root) => {
    try {
      return { root, file: findTeamFile(root) };
    } catch (error) {
      logError(error);
      return { root };
    }
  });
}

async function notifyOfUntrustedTeamFiles(): Promise<void> {
  for (const { root, file } of await findTeamFiles()) {
    if (file?.isTrusted !== false) continue;
    const message = 'This repository’s team file is new or has changed. Its members run only once you trust it.';
    showNotification('Information', message, ['Review It', 'fixproof.trustTeam', root]);
  }
}

/** Registers "Choose Model", the team file trust prompt, and Fixproof's MCP server for the editor's agents. */
export function registerModels(
  { extension, extensionUri }: vscode.ExtensionContext,
  frontends: FrontendFactory,
): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  const watcher = vscode.workspace.createFileSystemWatcher('**/.fixproof/team.toml');
  const handleTeamFileChange = () => (changed.fire(), notifyOfUntrustedTeamFiles().catch(logError));
  const cli = vscode.Uri.joinPath(extensionUri, 'dist', 'cli.js').fsPath;

  async function provideMcpServerDefinitions() {
    const found = await findTeamFiles();
    const settings = vscode.workspace.getConfiguration().get('fixproof');
    return found.map(({ root, file }) => {
      const label = found.length > 1 ? `Fixproof (${vscode.workspace.asRelativePath(root, true)})` : 'Fixproof';
      // A new version makes the editor restart the server and list its tools again.
      const version = `${(extension.packageJSON as { version: string }).version}+${hashContent([file?.isTrusted && file.text, settings])}`;
      const args = [cli, 'mcp', '--repo-path', root];
      return new vscode.McpStdioServerDefinition(label, process.execPath, args, { ELECTRON_RUN_AS_NODE: '1' }, version);
    });
  }

  async function resolveMcpServerDefinition(server: vscode.McpStdioServerDefinition) {
    const { createServerEnvironment } = await import('./mcp-server.ts');
    server.env = { ...server.env, ...(await createServerEnvironment(await frontends.createFrontend({ quiet: true }))) };
    return server;
  }

  // Check for a team file first, so that activation loads no further module without one.
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    vscode.workspace.fs.stat(vscode.Uri.joinPath(uri, '.fixproof', 'team.toml')).then(handleTeamFileChange, () => {});
  }
  return [
    changed,
    watcher,
    watcher.onDidCreate(handleTeamFileChange),
    watcher.onDidChange(handleTeamFileChange),
    watcher.onDidDelete(handleTeamFileChange),
    vscode.workspace.onDidGrantWorkspaceTrust(handleTeamFileChange),
    vscode.workspace.onDidChangeWorkspaceFolders(handleTeamFileChange),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('fixproof') && changed.fire()),
    vscode.lm.registerMcpServerDefinitionProvider('fixproof', {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions,
      resolveMcpServerDefinition,
    }),
    registerCommand('chooseModel', async () =>
      (await import('./choose-model.ts')).chooseModel(await frontends.createFrontend()),
    ),
    registerCommand('trustTeam', async (root?: unknown) => {
      await (await import('./team-trust.ts')).trustTeam(typeof root === 'string' ? root : undefined);
      changed.fire();
    }),
  ];
}
