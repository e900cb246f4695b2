import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { listRunIds, readRunRequest, getRunDirectory } from '../../journal/journal.ts';
import { logError } from '../host/commands.ts';
import { isWithin, getWorkspaceDirectories } from '../host/workspace.ts';
import type { RunRequest } from '../../journal/schema/request.ts';

const getWindowKey = () => String(vscode.workspace.workspaceFile ?? vscode.workspace.workspaceFolders?.[0]?.uri ?? '');
const getWindowFilePath = (id: string) => path.join(getRunDirectory(id), 'window');

export const markExecutedInWindow = (id: string): void => fs.writeFileSync(getWindowFilePath(id), getWindowKey());

export const wasExecutedInWindow = (id: string): boolean =>
  fs.existsSync(getWindowFilePath(id)) && fs.readFileSync(getWindowFilePath(id), 'utf8') === getWindowKey();

export const isSampleOutsideWorkspace = ({ replay, repoPath }: RunRequest): boolean =>
  !!replay && !getWorkspaceDirectories().some((directory) => isWithin(directory, repoPath));

/** Selects the stored runs that belong to this window: those of its repositories, and those that it has executed. */
export class RunHistory {
  private readonly membership = new Map<string, boolean>();
  private directories: string[] = [];

  /** Newest first. */
  async *listIds(): AsyncGenerator<string> {
    const directories = getWorkspaceDirectories();
    if (directories.join() !== this.directories.join()) this.membership.clear();
    this.directories = directories;
    for (const id of listRunIds()) {
      if (!this.membership.has(id)) this.membership.set(id, await this.belongsToWindow(id));
      if (this.membership.get(id)) yield id;
    }
  }

  /** Logs `error` and excludes a run whose journal cannot be opened. */
  exclude(id: string, error: unknown): undefined {
    logError(error);
    this.membership.set(id, false);
  }

  private async belongsToWindow(id: string): Promise<boolean> {
    const request = await readRunRequest(id).catch(logError);
    const isInWorkspace = (root: string) =>
      this.directories.some((directory) => isWithin(directory, root) || isWithin(root, directory));
    return !!request && (isInWorkspace(request.repoPath) || wasExecutedInWindow(id));
  }
}
