import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { FixproofError } from '../../common/errors.ts';
import { requireInput, escapeIcons } from './commands.ts';

export function isWithin(directory: string, file: string): boolean {
  const relative = path.relative(directory, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

/** Returns the real paths of the workspace folders, which is the form that git reports. */
export const getWorkspaceDirectories = (): string[] =>
  (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file' && fs.existsSync(uri.fsPath))
    .map(({ uri }) => fs.realpathSync.native(uri.fsPath));

export async function findRepositoryRoot(directory: string): Promise<string> {
  const { openRepository } = await import('../../git/repository.ts');
  return (await openRepository(directory)).root;
}

/** Returns the distinct repository roots of the workspace folders. Throws the first error if there is none. */
export async function listRepositoryRoots(): Promise<string[]> {
  const results = await Promise.allSettled(getWorkspaceDirectories().map(findRepositoryRoot));
  const roots = new Set(results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : [])));
  if (roots.size) return [...roots];
  const [first] = results;
  throw first?.status === 'rejected'
    ? first.reason
    : new FixproofError('no-repository', 'No workspace folder is open. Open a git repository, or try the sample.');
}

export async function pickRepository(): Promise<string> {
  const roots = await listRepositoryRoots();
  if (roots.length === 1) return roots[0] as string;
  const items = roots.map((root) => ({ label: escapeIcons(path.basename(root)), description: root, root }));
  return (await requireInput(vscode.window.showQuickPick(items, { title: 'Which repository?' }))).root;
}

export async function showAtLine(uri: vscode.Uri, line?: number): Promise<void> {
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand('vscode.open', uri, { selection });
}
