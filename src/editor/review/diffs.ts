import path from 'node:path';
import * as vscode from 'vscode';
import type { PanelCommands } from '../../presentation/protocol.ts';
import { getRunTitle } from '../../presentation/labels.ts';
import { FixproofError } from '../../common/errors.ts';
import { toSingleLine } from '../../common/text/format.ts';
import { registerCommand, logError, setContext } from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import type { Panel, RunTarget } from '../panel/panel.ts';
import type { TrackedRun, RunTracker } from '../runs/run-tracker.ts';
import { showAtLine } from '../host/workspace.ts';
import { registerDecisions } from './decisions.ts';
import { registerHunkCommands } from './hunk-commands.ts';
import { HunkThreads } from './hunk-threads.ts';
import { isStaged, StagedFileSystem, createStagedUri } from './staged-files.ts';

async function openChanges(run: TrackedRun, filePath?: string): Promise<void> {
  const { change } = run.state;
  const getSideUris = (file: string) =>
    [createStagedUri('base', run, file), createStagedUri('proposed', run, file)] as const;
  if (!change?.files.length) throw new FixproofError('usage', 'This run has changed nothing yet.');
  if (filePath)
    return vscode.commands.executeCommand(
      'vscode.diff',
      ...getSideUris(filePath),
      `${path.basename(filePath)} (proposed)`,
    );
  const rows = change.files.map(({ path: file, status }) => {
    const [base, proposed] = getSideUris(file);
    return [proposed, status === 'added' ? undefined : base, proposed];
  });
  await vscode.commands.executeCommand('vscode.changes', `Proposed: ${toSingleLine(getRunTitle(run.state), 40)}`, rows);
}

const updateDiffContext = (editor?: vscode.TextEditor) =>
  setContext('inDiff', !!editor && isStaged(editor.document.uri));

export function registerReview(frontends: FrontendFactory, runs: RunTracker, panel: Panel): vscode.Disposable[] {
  const files = new StagedFileSystem(frontends, runs);
  const threads = new HunkThreads(runs, files);
  updateDiffContext(vscode.window.activeTextEditor);

  async function markAcceptedFiles(run: TrackedRun): Promise<void> {
    const changes = await files.listChangedFiles(run);
    const accepted = new Set(run.state.acceptedHunks);
    run.acceptedFiles = changes
      .filter(({ hunks }) => hunks.every(({ id }) => accepted.has(id)))
      .map((file) => file.path);
    panel.refresh();
  }

  return [
    ...files.register(),
    ...threads.register(),
    ...registerHunkCommands(panel, files, threads),
    ...registerDecisions(runs, panel),
    // In the multi-file diff editor, `resourceScheme` is not the scheme of the focused file.
    vscode.window.onDidChangeActiveTextEditor(updateDiffContext),
    runs.onDidChange(({ run, before }) => {
      const { acceptedHunks, change, gate } = run.state;
      const hasChanged = acceptedHunks !== before?.acceptedHunks || change !== before?.change || gate !== before?.gate;
      if (!hasChanged || gate?.step !== 'approve') return;
      threads.ensureController();
      if (acceptedHunks) void markAcceptedFiles(run).catch(logError);
    }),
    registerCommand('openChanges', async (target?: RunTarget & { path?: string }) => {
      const run = panel.getTargetRun(target);
      threads.ensureController();
      if (run.state.change) await files.listChangedFiles(run);
      await openChanges(run, target?.path);
    }),
    registerCommand('openCode', (target: RunTarget & PanelCommands['openCode']) =>
      showAtLine(createStagedUri(target.side, panel.getTargetRun(target), target.path), target.line),
    ),
  ];
}
