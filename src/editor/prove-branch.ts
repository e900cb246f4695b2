import * as vscode from 'vscode';
import type { BranchProof, PanelCommands } from '../presentation/protocol.ts';
import { VERDICT_STATUS } from '../presentation/labels.ts';
import { normalizeError } from '../common/errors.ts';
import { requireInput, registerCommand, logError, showNotification } from './host/commands.ts';
import type { FrontendFactory } from './host/frontend.ts';
import type { Panel } from './panel/panel.ts';
import { pickRepository } from './host/workspace.ts';

const MAX_PROGRESS_LINES = 100;

const runGit = async (root: string, args: string[]) => (await import('../git/command.ts')).runGit(root, args);

const createApprovalPrompt = (question: string, buttonLabel: string) => async (commands: string[], reason: string) => {
  const detail = `${reason}\n\n${commands.join('\n')}`;
  return !!(await vscode.window.showWarningMessage(question, { modal: true, detail }, buttonLabel));
};

const APPROVALS = {
  approveUnsandboxed: createApprovalPrompt('Run these without a sandbox?', 'Run'),
  approveInstall: createApprovalPrompt(
    'Install the dependencies that this branch declares? That uses the network.',
    'Install',
  ),
};

async function pickBase(root: string): Promise<string> {
  const listRefsArgs = [
    'for-each-ref',
    '--sort=-committerdate',
    '--format=%(refname:short)',
    'refs/heads',
    'refs/remotes',
  ];
  const names = (await runGit(root, listRefsArgs)).split('\n');
  return requireInput(vscode.window.showQuickPick(names, { title: 'Which branch did yours start from?' }));
}

export function registerProveBranch(frontends: FrontendFactory, panel: Panel): vscode.Disposable[] {
  let running: { branch: BranchProof; controller: AbortController } | undefined;

  async function runProof(branch: BranchProof, signal: AbortSignal): Promise<void> {
    const onProgress = (text: string) => {
      branch.lines = [...branch.lines, text].slice(-MAX_PROGRESS_LINES);
      panel.refresh();
    };
    const [{ proveChange }, { settings, unsavedFiles }] = await Promise.all([
      import('../operations/prove-change.ts'),
      frontends.createFrontend(),
    ]);
    const onStatus = (progress: BranchProof['progress']) => {
      branch.progress = progress;
      panel.refresh();
    };
    const context = { settings, unsavedFiles, signal, onProgress, onStatus, ...APPROVALS };
    const proof = await proveChange({ repoPath: branch.root, base: branch.base, full: branch.full }, context);
    branch.proof = proof;
    if (!panel.isShowing(branch)) {
      showNotification('Information', `${VERDICT_STATUS[proof.verdict].text}: ${proof.summary}`, [
        'Show',
        'fixproof.showProof',
        branch,
      ]);
    }
  }

  async function proveBranch(target: PanelCommands['proveBranch']): Promise<void> {
    if (running) return panel.showBranchProof(running.branch);
    const root = target.root ?? (await pickRepository());
    const base = target.askForBase ? await pickBase(root) : target.base;
    const name = (await runGit(root, ['branch', '--show-current'])) || 'HEAD';
    const branch: BranchProof = { root, base, full: target.full, title: `Proof of ${name}`, lines: [] };
    const controller = new AbortController();
    running = { branch, controller };
    try {
      await Promise.all([panel.showBranchProof(branch), runProof(branch, controller.signal)]);
    } catch (error) {
      branch.error = controller.signal.aborted ? 'Stopped.' : normalizeError(error).message;
      logError(error);
    }
    running = undefined;
    panel.refresh();
  }

  return [
    // A view's title button passes the selected row, or undefined.
    registerCommand('proveBranch', (target?: PanelCommands['proveBranch']) => proveBranch(target ?? {})),
    registerCommand('showProof', (branch: BranchProof) => panel.showBranchProof(branch)),
    registerCommand('stopProof', () => running?.controller.abort()),
    { dispose: () => running?.controller.abort() },
  ];
}
