import { listFindings } from '../../journal/selectors/findings.ts';
import type { ReviewState } from '../../journal/state.ts';

/** Returns the findings of this review and of earlier ones that are neither fixed nor dismissed. */
export const getOpenFindings = (state: ReviewState) =>
  [...(state.memory?.remarks ?? []), ...listFindings(state)].filter(
    ({ status }) => status === 'unfixed' || status === 'open',
  );

/** Whether merging the base branch failed, in this run or in an earlier review of the same head. */
export const isBehindBase = ({
  update,
  memory,
  reviewing,
}: Pick<ReviewState, 'update' | 'memory' | 'reviewing'>): boolean =>
  update ? update.status === 'failed' : !!memory?.updateFailed && reviewing?.since === reviewing?.head;
