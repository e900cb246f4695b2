import { formatCount, formatList } from '../../common/text/format.ts';
import type { PendingResult } from '../../journal/schema/shared.ts';
import {
  getWholeChange,
  INSTRUCTION_KEY,
  isUnactionedMessage,
  listChangeRequests,
} from '../../journal/selectors/change-requests.ts';
import type { RunState } from '../../journal/state.ts';

const STATUS_LABELS = { fixed: 'fixed', answered: 'answered', 'not-done': 'not done' };

/** Returns a sentence such as "3 comments: 2 fixed and 1 answered.", or undefined if the run had no comment. */
export function summarizeComments(state: RunState): string | undefined {
  const comments = listChangeRequests(state).filter(({ key }) => key !== INSTRUCTION_KEY);
  const counts = Object.entries(STATUS_LABELS).flatMap(([status, label]) => {
    const { length } = comments.filter((comment) => comment.status === status);
    return length ? `${length} ${label}` : [];
  });
  return counts.length ? `${formatCount(comments.length, 'comment')}: ${formatList(counts, 'and')}.` : undefined;
}

/** Returns the result of a `revise` run whose earlier steps ended with `result`. */
export function summarizeRevision(state: RunState, result: PendingResult): PendingResult {
  const { update, ignoredAuthors = [] } = state;
  const requests = listChangeRequests(state);
  const instruction = requests.find(({ key }) => key === INSTRUCTION_KEY);
  const hasFailed = requests.some(({ status }) => status === 'not-done');
  const answer = instruction?.status === 'fixed' || instruction?.isUnfinished ? undefined : instruction?.reply;
  if (isUnactionedMessage(state))
    return { outcome: hasFailed ? 'blocked' : 'nothing-to-do', reason: answer ?? result.reason, step: 'report' };
  const verdict = getWholeChange(state)?.proof.verdict;
  const sentences = [
    answer,
    summarizeComments(state),
    (update?.status === 'failed' || result.outcome === 'delivered') && update?.note,
    result.reason,
    verdict && `The verdict for the whole change is “${verdict}”.`,
    ignoredAuthors.length && `Comments by ${formatList(ignoredAuthors, 'and')} were not acted on: no write access.`,
  ];
  const isBlocked = result.outcome === 'nothing-to-do' && (hasFailed || update?.status === 'failed');
  return {
    outcome: isBlocked ? 'blocked' : result.outcome,
    reason: sentences.filter(Boolean).join(' '),
    step: 'report',
  };
}
