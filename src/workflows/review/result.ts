// Pure functions from a review's state to its result, its next memory and its status label.
import { redactSecrets } from '../../common/secrets/redact.ts';
import { formatCount, toSingleLine } from '../../common/text/format.ts';
import type { RunOutcome } from '../../journal/constants.ts';
import type { ReviewMemory, StoredFinding } from '../../journal/schema/review.ts';
import type { PendingResult } from '../../journal/schema/shared.ts';
import { listFindings } from '../../journal/selectors/findings.ts';
import type { ReviewState } from '../../journal/state.ts';
import { describeCiStatus } from '../code-host/ci.ts';
import type { StartedReviewState } from './define-step.ts';
import { getSeverityRank, toStoredText } from './filter-findings.ts';
import type { ReviewLabelStatus } from './labels.ts';
import { getOpenFindings, isBehindBase } from './open-work.ts';

/** These two limits keep the comment below every host's maximum size. */
const MAX_STORED_FINDINGS = 40;
const MAX_LOG_ENTRIES = 10;

/** False if the fixes went to another branch, so that the pull request still has the findings. */
const areFixesOnBranch = ({ pull, published, head }: ReviewState) =>
  !pull || (!!published && head?.branch === pull.branch);

export function summarizeReview(state: ReviewState): PendingResult {
  const { conclusion, inspection, update, reviewing, request, ci, merged, notMerged } = state;
  const findings = listFindings(state);
  const fixedCount = findings.filter(({ status }) => status === 'fixed').length;
  const earlierCount = state.memory?.remarks.filter(({ status }) => status === 'unfixed').length;
  const unchangedText = reviewing?.since
    ? 'Nothing has changed since the last review.'
    : 'The branch does not differ from its base.';
  const findingsText = findings.length
    ? `${formatCount(findings.length, 'finding')}, ${fixedCount} fixed.`
    : 'The review found nothing.';
  const sentences = [
    inspection ? findingsText : !update && !conclusion && unchangedText,
    earlierCount && `${formatCount(earlierCount, 'earlier finding')} still open.`,
    (update?.status === 'failed' || conclusion?.outcome === 'delivered') && update?.note,
    !update && isBehindBase(state) && 'The base branch could not be merged in last time.',
    conclusion?.reason,
    ci && ci.state !== 'none' && `${describeCiStatus(ci)}.`,
    merged && 'The pull request is merged.',
    notMerged && `It was not merged: ${notMerged}`.replace(/\.?$/, '.'),
    request.review?.dryRun && 'This was a dry run.',
  ];
  const isBlocked = (getOpenFindings(state).length || isBehindBase(state)) && !request.review?.dryRun;
  const isDelivered = merged || conclusion?.outcome === 'delivered';
  const outcome = isDelivered ? 'delivered' : isBlocked ? 'blocked' : (conclusion?.outcome ?? 'nothing-to-do');
  return { outcome, reason: sentences.filter(Boolean).join(' '), step: 'report' };
}

export async function buildUpdatedMemory(
  state: StartedReviewState,
  { outcome, reason }: PendingResult,
): Promise<ReviewMemory> {
  const { memory: previous, reviewing, repository, commit, update } = state;
  const { head } = reviewing;
  const startTime = new Date(state.startedAt).toISOString().slice(0, 16).replace('T', ' ');
  const logEntry = await redactSecrets(`${startTime} UTC, ${head.slice(0, 7)}: ${toSingleLine(reason)}`);
  const log = [logEntry, ...previous.log].slice(0, MAX_LOG_ENTRIES);
  // The head does not count as reviewed if it has moved, or if the model refused to inspect it.
  const wasReviewed = !!state.inspection || state.steps.some(({ name, visits }) => name === 'watch' && visits);
  if (state.headMoved || !wasReviewed) return { ...previous, log, stoppedAt: head };

  const newFindings = await Promise.all(
    listFindings(state).map(async ({ severity, path, line, quote, title, status }) => ({
      severity,
      path,
      line,
      ...(await toStoredText({ quote, title })),
      status: status === 'open' || (status === 'fixed' && !areFixesOnBranch(state)) ? ('unfixed' as const) : status,
    })),
  );
  const getStatusRank = ({ status }: StoredFinding) => (status === 'unfixed' ? 0 : 1);
  return {
    heads: outcome === 'delivered' && commit ? [head, commit.id] : [head],
    base: previous.base,
    // A merge that succeeded but was not delivered is not stored, so that the next review repeats it.
    baseTip: update && (outcome === 'delivered' || isBehindBase(state)) ? repository.trustedCommit : previous.baseTip,
    updateFailed: isBehindBase(state),
    remarks: [...newFindings, ...previous.remarks]
      .sort((a, b) => getStatusRank(a) - getStatusRank(b) || getSeverityRank(a) - getSeverityRank(b))
      .slice(0, MAX_STORED_FINDINGS),
    log,
  };
}

/** Returns undefined if the pull request should have no status label. */
export function getLabelStatus(state: ReviewState, outcome: RunOutcome): ReviewLabelStatus | undefined {
  if (state.merged) return 'merged';
  if (outcome === 'failed' || outcome === 'cancelled' || state.headMoved) return undefined;
  const isDiverted = !!state.commit && !areFixesOnBranch(state);
  const isBlocked = getOpenFindings(state).length || isDiverted || isBehindBase(state) || state.ci?.state === 'red';
  if (outcome === 'needs-person' || outcome === 'blocked' || isBlocked) return 'needs-person';
  return state.ci?.state === 'green' ? 'done' : 'reviewed';
}
