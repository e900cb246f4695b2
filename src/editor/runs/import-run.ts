import * as vscode from 'vscode';
import { formatCount } from '../../common/text/format.ts';
import { requireInput, registerCommand, log, showNotification } from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import type { Panel } from '../panel/panel.ts';
import type { RunTracker } from './run-tracker.ts';
import { pickRepository } from '../host/workspace.ts';

export function registerImportRun(frontends: FrontendFactory, runs: RunTracker, panel: Panel): vscode.Disposable[] {
  async function importRun(): Promise<void> {
    const root = await pickRepository();
    const dialog = { title: 'The unpacked artifact of a CI job', openLabel: 'Import' };
    const [directory] = await requireInput(
      vscode.window.showOpenDialog({ ...dialog, canSelectFiles: false, canSelectFolders: true }),
    );
    if (!directory) return;
    const [{ importRuns }, frontend] = await Promise.all([
      import('../../operations/transfer/import-runs.ts'),
      frontends.createFrontend(),
    ]);
    const { journals, skipped } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: 'Importing' },
      () => importRuns(directory.fsPath, root, frontend),
    );
    const imported = journals.map(({ id }) => runs.get(id));
    for (const { reason } of skipped) log.info(`Not imported: ${reason}`);
    if (skipped.length || imported.length > 1) {
      const level = skipped.some(({ isError }) => isError) ? 'Warning' : 'Information';
      const message = `Imported ${imported.length} of ${formatCount(imported.length + skipped.length, 'run')}.`;
      showNotification(level, message, ['Show Log', 'fixproof.showLog']);
    }
    // An imported run is only shown, so that the user can inspect it before resuming it.
    if (imported[0]) await panel.showRun(imported[0]);
  }

  return [registerCommand('importRun', importRun)];
}
