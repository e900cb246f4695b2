import { getErrorMessage } from '../../common/errors.ts';
import { listCommitsBefore } from '../../git/ancestry.ts';
import { CodeHost } from '../../integrations/hosts/code-host.ts';
import type { PullRequest } from '../../integrations/hosts/pull-request.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { ReviewState } from '../../journal/state.ts';
import { requireAllChecks, requireFailedChecks, waitForCi } from '../code-host/ci.ts';
import type { Services } from '../engine/step-context.ts';
import { defineReviewStep, PREFLIGHT_KEYS, type StartedReviewState } from './define-step.ts';
import { getOpenFindings, isBehindBase } from './open-work.ts';
import { canWriteToHost, getExclusionReason, loadReviewSettings, type ReviewSettings } from './settings.ts';

/** The number of earlier commits whose failed checks must pass before an automatic merge. */
const MAX_HISTORY_COMMITS = 20;

/** Returns why the run's own results do not allow a merge, if they do not. */
function findMergeBlocker(state: ReviewState): string | undefined {
  // A fork's text can manipulate the model, so its review is not sufficient to merge the fork's code.
  if (state.repository?.foreign) return 'it comes from a fork';
  if (getOpenFindings(state).length) return 'findings remain';
  if (isBehindBase(state)) return 'it is behind its base';
  return state.ci?.state === 'green' ? undefined : 'CI is not green';
}

/** Returns a change to `pull` during the review that rules out a merge. The host's merge checks only the head commit. */
function findPullRequestChange(
  pull: PullRequest,
  baseBranch: string | undefined,
  settings: ReviewSettings,
): string | undefined {
  if (pull.draft) return 'it is a draft';
  if (pull.base !== baseBranch) return 'its base branch has changed';
  return getExclusionReason(pull, settings) && 'it has been excluded from review';
}

/** Merges pull request `number` if its head is `sha`, and returns the state update for the result. */
async function mergePullRequest(host: CodeHost, number: number, sha: string, signal: AbortSignal): Promise<RunData> {
  try {
    return (await host.merge(number, sha)) === 'merged' ? { merged: true } : { notMerged: 'its head has moved' };
  } catch (error) {
    signal.throwIfAborted();
    return { notMerged: getErrorMessage(error) };
  }
}

/** Requires the checks that failed on recent commits, and every check that ran before a commit by Fixproof. */
async function requireEarlierChecks(services: Services<'journal' | 'getHost', StartedReviewState>): Promise<void> {
  const { repository, reviewing, memory, published } = services.journal.state;
  const { root, trustedCommit } = repository;
  if (!trustedCommit) return;
  await requireFailedChecks(
    services,
    await listCommitsBefore(root, reviewing.head, trustedCommit, MAX_HISTORY_COMMITS),
  );
  const [authorHead, fixproofHead] = memory.heads;
  if (authorHead && fixproofHead === reviewing.head) await requireAllChecks(services, authorHead);
  if (published) await requireAllChecks(services, reviewing.head);
}

/** Waits for CI on the pull request's head, then merges it if `autoMerge` is set. */
export const watchStep = defineReviewStep({
  name: 'watch',
  requires: PREFLIGHT_KEYS,
  async run(context) {
    const { journal, signal, getHost } = context;
    const { request, repository, reviewing, head, published, pull, pullRequest, conclusion } = journal.state;
    // Fixes that were not pushed to the pull request have no CI result.
    if (!canWriteToHost(journal.state) || !head || head.branch !== pull?.branch || (conclusion && !published)) return;
    const settings = await loadReviewSettings(context);
    const shouldMerge = settings.autoMerge || request.review?.autoMerge;
    // If CI ran on the reviewed head, it is expected on the new one.
    if (published && !journal.state.ci) await waitForCi(context, reviewing.head, 0);
    if (shouldMerge) await requireEarlierChecks(context);
    await waitForCi(context, head.sha, settings.ciMinutes);

    const host = await getHost();
    if (!shouldMerge || !host || !pullRequest) return;
    const { number } = pullRequest;
    const notMerged =
      findMergeBlocker(journal.state) ??
      findPullRequestChange(await host.getPullRequest(number), repository.baseBranch, settings);
    journal.record(notMerged ? { notMerged } : await mergePullRequest(host, number, head.sha, signal));
  },
});
