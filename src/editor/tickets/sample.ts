import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { getHomePath } from '../../common/files/home.ts';
import { registerCommand, logError } from '../host/commands.ts';
import type { Panel } from '../panel/panel.ts';
import type { RunTracker } from '../runs/run-tracker.ts';
import { isWithin, getWorkspaceDirectories } from '../host/workspace.ts';
import { createResolveRequest } from './resolve.ts';

function findOpenSample(): string | undefined {
  const samples = getHomePath('samples');
  return fs.existsSync(samples)
    ? getWorkspaceDirectories().find((directory) => isWithin(fs.realpathSync(samples), directory))
    : undefined;
}

export function registerSample(runs: RunTracker, panel: Panel): vscode.Disposable[] {
  async function trySample(): Promise<void> {
    const { createSample } = await import('../../operations/sample.ts');
    const openSampleRoot = findOpenSample();
    const { root, ticket } = openSampleRoot
      ? { root: openSampleRoot, ticket: path.join(openSampleRoot, 'ISSUE.md') }
      : await createSample();
    // Always a replay, so that trying Fixproof costs nothing.
    await panel.showRun(await runs.start(createResolveRequest({ root, reference: ticket }, { replay: true })));
  }

  /** Starts the sample run if the workspace is a sample with no runs yet. The run waits at its first gate. */
  async function startSampleIfNew(): Promise<void> {
    if (findOpenSample() && (await runs.iterateAll().next()).done)
      await vscode.commands.executeCommand('fixproof.trySample');
  }
  const startTimer = setTimeout(() => void startSampleIfNew().catch(logError));

  return [registerCommand('trySample', trySample), { dispose: () => clearTimeout(startTimer) }];
}
