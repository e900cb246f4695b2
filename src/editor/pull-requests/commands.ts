import * as vscode from 'vscode';
import { formatCount } from '../../common/text/format.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import {
  requireInput,
  registerCommand,
  logError,
  showNotification,
  showStatusMessage,
  escapeIcons,
} from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import type { Panel } from '../panel/panel.ts';
import type { RunQueue } from '../runs/run-queue.ts';
import type { RunTracker } from '../runs/run-tracker.ts';
import { getDefaultAutonomy } from '../tickets/resolve.ts';
import { pickRepository } from '../host/workspace.ts';
import { type PullRequestRow, listPullRequestRows } from './pull-request-tree.ts';

const LINK_PROMPTS = {
  review: 'A pull request’s number or URL, or a local branch',
  heal: 'A pull request’s number or URL, or the URL of a failed CI run',
  revise: 'A pull request’s number or URL, or a local branch',
};

type BranchWorkflowName = keyof typeof LINK_PROMPTS;

const REVIEW_OPTIONS = [
  { key: 'dryRun', label: 'Dry run', detail: 'Only list the findings, and write nothing anywhere' },
  { key: 'localState', label: 'Local state', detail: 'Store the review state on this machine instead of in a comment' },
  { key: 'afresh', label: 'From scratch', detail: 'Ignore earlier reviews' },
  { key: 'autoMerge', label: 'Auto-merge', detail: 'Merge when the reviewed head is green and no finding is left' },
] as const;

async function pickReviewOptions(title: string): Promise<RunRequest['review']> {
  const hint = 'Choose any options, then press Enter';
  const chosen = await requireInput(
    vscode.window.showQuickPick(REVIEW_OPTIONS, { title, placeHolder: hint, canPickMany: true }),
  );
  return Object.fromEntries(chosen.map(({ key }) => [key, true]));
}

const CHECKOUT_ITEM = {
  label: '$(git-branch) The checked-out branch',
  description: 'with your uncommitted work',
  target: '',
};

const askForInstruction = () =>
  vscode.window.showInputBox({
    title: 'Revise the pull request',
    prompt: 'Fixproof merges the base branch and works on the open comments. Add an instruction, or leave this empty.',
  });

async function pickTarget(frontends: FrontendFactory, root: string, workflow: BranchWorkflowName): Promise<string> {
  const items = listPullRequestRows(frontends, root, { quiet: true })
    .catch((error: unknown) => (logError(error), []))
    .then((pulls) => [
      ...(workflow === 'revise' ? [] : [CHECKOUT_ITEM]),
      ...pulls.map(({ number, title, author, url }) => ({
        label: `$(git-pull-request) #${number} ${escapeIcons(title)}`,
        description: escapeIcons(author),
        target: url,
      })),
      { label: '$(link) Another…', description: LINK_PROMPTS[workflow], target: undefined },
    ]);
  const title = `What should Fixproof ${workflow}?`;
  const { target } = await requireInput(vscode.window.showQuickPick(items, { title, matchOnDescription: true }));
  return target ?? (await requireInput(vscode.window.showInputBox({ title, prompt: LINK_PROMPTS[workflow] }))).trim();
}

export function registerPullRequestCommands(
  frontends: FrontendFactory,
  runs: RunTracker,
  queue: RunQueue,
  panel: Panel,
): vscode.Disposable[] {
  async function startWorkflow(
    workflow: BranchWorkflowName,
    row: Partial<PullRequestRow> | undefined,
    overrides?: Partial<RunRequest>,
  ) {
    const root = row?.root ?? (await pickRepository());
    const ticket = row?.url ?? (await pickTarget(frontends, root, workflow));
    const instruction = workflow === 'revise' ? await askForInstruction() : undefined;
    if (workflow === 'revise' && instruction === undefined) return;
    const { buildTargetRequests } = await import('../../operations/requests/run-requests.ts');
    const requests = await buildTargetRequests(
      { workflow, targets: [ticket] },
      { autonomy: getDefaultAutonomy(), instruction, ...overrides },
      { frontend: await frontends.createFrontend(), repoPath: root, signal: runs.signal },
    );
    for (const request of requests) {
      if (queue.isQueued(request)) showStatusMessage('This is already queued');
      else await panel.showRun(await runs.start(request));
    }
  }

  async function reviewAll(): Promise<void> {
    const root = await pickRepository();
    const review = await pickReviewOptions('Review every open pull request that is not a draft');
    const [{ buildReviewQueue }, frontend] = await Promise.all([
      import('../../workflows/review/queue.ts'),
      frontends.createFrontend(),
    ]);
    const request = { workflow: 'review', autonomy: getDefaultAutonomy(), deliver: 'pr', review } as const;
    const { requests, postponed } = await buildReviewQueue([root], request, {}, frontend);
    if (postponed)
      showNotification('Information', `Postponed to the next review: ${formatCount(postponed, 'pull request')}.`);
    if (requests.length) await queue.start(requests);
    else showNotification('Information', 'There is no pull request to review.');
  }

  return [
    registerCommand('review', (row?: PullRequestRow) => startWorkflow('review', row)),
    registerCommand('reviewWithOptions', async (row?: PullRequestRow) =>
      startWorkflow('review', row, { review: await pickReviewOptions('How should Fixproof review?') }),
    ),
    registerCommand('reviewAll', reviewAll),
    registerCommand('revise', (row?: PullRequestRow) => startWorkflow('revise', row)),
    registerCommand('heal', (row?: PullRequestRow) => startWorkflow('heal', row)),
    registerCommand('healWithComments', (row: PullRequestRow) => startWorkflow('heal', row, { comments: true })),
  ];
}
