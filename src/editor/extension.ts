import type * as vscode from 'vscode';
import { log } from './host/commands.ts';
import { EditorCredentials } from './host/credentials.ts';
import { FrontendFactory } from './host/frontend.ts';
import { registerHelp } from './help.ts';
import { registerModels } from './models/register.ts';
import { registerImportRun } from './runs/import-run.ts';
import { Panel } from './panel/panel.ts';
import { registerProveBranch } from './prove-branch.ts';
import { registerPullRequestCommands } from './pull-requests/commands.ts';
import { registerFindingThreads } from './pull-requests/finding-threads.ts';
import { registerFollowUp } from './pull-requests/follow-up.ts';
import { registerPullRequestTree } from './pull-requests/pull-request-tree.ts';
import { registerReview } from './review/diffs.ts';
import { registerRunStatus } from './runs/status.ts';
import { RunQueue } from './runs/run-queue.ts';
import { registerRunControls } from './runs/controls.ts';
import { registerRunTree } from './runs/run-tree.ts';
import { RunTracker } from './runs/run-tracker.ts';
import { registerRunDocuments } from './runs/documents.ts';
import { registerSetUpEnvironment } from './set-up-environment.ts';
import { registerFindFiles } from './tickets/find-files.ts';
import { registerTicketsFromCode } from './tickets/from-code.ts';
import { registerIssueTree } from './tickets/issue-tree.ts';
import { registerResolve } from './tickets/resolve.ts';
import { registerSample } from './tickets/sample.ts';
import { registerAttachments } from './conversation/attachments.ts';
import { registerMessages } from './conversation/messages.ts';
import { registerTicketDocuments } from './tickets/ticket-document.ts';

let runs: RunTracker | undefined;

/** Only registers commands and views. Each feature imports the core on first use, to keep activation fast. */
export function activate(context: vscode.ExtensionContext): void {
  const credentials: EditorCredentials = new EditorCredentials(context.secrets, () => frontends.loadSettings());
  const frontends = new FrontendFactory(context, credentials);
  runs = new RunTracker(frontends);
  const panel = new Panel(context.extensionUri, runs);
  const queue = new RunQueue(context.workspaceState, frontends, runs);
  context.subscriptions.push(
    log,
    runs,
    ...credentials.register(),
    frontends.watchModels(),
    ...registerTicketDocuments(frontends),
    ...panel.register(),
    ...registerIssueTree(frontends, credentials, runs, queue),
    ...queue.register(),
    ...registerResolve(frontends, runs, queue, panel),
    ...registerSample(runs, panel),
    ...registerTicketsFromCode(),
    ...registerFindFiles(frontends),
    ...registerRunTree(runs, queue),
    ...registerRunControls(runs, queue, panel),
    ...registerRunStatus(runs, queue, panel),
    ...registerRunDocuments(runs, panel),
    ...registerMessages(frontends, runs, panel),
    ...registerAttachments(frontends, panel),
    ...registerReview(frontends, runs, panel),
    ...registerPullRequestTree(frontends, credentials, runs),
    ...registerPullRequestCommands(frontends, runs, queue, panel),
    ...registerFindingThreads(runs, panel),
    registerFollowUp(frontends, runs, panel),
    ...registerProveBranch(frontends, panel),
    ...registerModels(context, frontends),
    ...registerImportRun(frontends, runs, panel),
    registerSetUpEnvironment(frontends),
    ...registerHelp(context),
  );
}

export async function deactivate(): Promise<void> {
  await runs?.suspend();
}
