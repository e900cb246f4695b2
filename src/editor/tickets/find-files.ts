import path from 'node:path';
import * as vscode from 'vscode';
import { requireInput, escapeIcons } from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import { showAtLine } from '../host/workspace.ts';
import { type SelectedTicket, registerTicketCommand } from './ticket-picker.ts';

async function rankFiles(frontends: FrontendFactory, { root, reference }: SelectedTicket, signal: AbortSignal) {
  const [{ locateTicket }, frontend] = await Promise.all([
    import('../../operations/locate-ticket.ts'),
    frontends.createFrontend(),
  ]);
  const files = await locateTicket(root, reference, frontend, { top: 15, signal, workingTree: true });
  return files.map(({ path: file, score, why }) => ({
    label: escapeIcons(file),
    description: `${Math.round(score * 100)}%`,
    detail: escapeIcons(why),
    iconPath: vscode.ThemeIcon.File,
    resourceUri: vscode.Uri.file(path.join(root, file)),
  }));
}

export function registerFindFiles(frontends: FrontendFactory): vscode.Disposable[] {
  return [
    registerTicketCommand(frontends, ['findFiles', 'Find the files for an issue'], async ([ticket]) => {
      const progress = { title: 'Finding files', location: vscode.ProgressLocation.Notification, cancellable: true };
      const items = await vscode.window.withProgress(progress, (_progress, token) => {
        const controller = new AbortController();
        token.onCancellationRequested(() => controller.abort(new vscode.CancellationError()));
        return rankFiles(frontends, ticket, controller.signal);
      });
      const hint = items.length ? 'Most likely first. No model was used.' : 'No file matches this issue.';
      const selected = await requireInput(
        vscode.window.showQuickPick(items, { title: 'Files for this issue', placeHolder: hint }),
      );
      await showAtLine(selected.resourceUri);
    }),
  ];
}
