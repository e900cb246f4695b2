import type { ChangeRequest } from '../schema/revise.ts';
import type { ReviseState } from '../state.ts';

export const INSTRUCTION_KEY = 'instruction';

export interface ChangeRequestResult extends ChangeRequest {
  commit?: string;
  /** The run ended before it could deliver a result for this request, so a later run tries again. */
  isUnfinished?: boolean;
}

function getResult(request: ChangeRequest, state: ReviseState): ChangeRequestResult {
  const { key, status, paths = [] } = request;
  const { conclusion, savepoints, commitIds, commitSummaries, change } = state;
  const markNotDone = (reply: string) => ({ ...request, status: 'not-done' as const, reply });
  if (status === 'answered' || status === 'not-done') return request;
  const isPushed = status === 'fixed' && !savepoints?.some((savepoint) => savepoint.key === key);
  if (isPushed && !commitIds?.[key]) return markNotDone('The change was rejected before it was committed.');
  if (!isPushed) {
    if (!conclusion || conclusion.outcome === 'needs-person') return { ...request, status: 'open' };
    if (conclusion.outcome !== 'delivered' || status === 'open')
      return { ...markNotDone(`No change was delivered. ${conclusion.reason}`), isUnfinished: true };
  }
  if (!change?.files.some(({ path }) => paths.includes(path))) return markNotDone('A later edit undid the change.');
  return { ...request, reply: commitSummaries?.[key]?.changes ?? request.reply, commit: commitIds?.[key] };
}

/** Returns each request with its current status. A fix counts only once it is delivered, and while it is in the change. */
export const listChangeRequests = (state: ReviseState): ChangeRequestResult[] =>
  (state.changeRequests ?? []).map((request) => getResult(request, state));

/** Returns the proof of the whole pull request, unless the staged change has been edited since. */
export const getWholeChange = ({ wholeChange, change }: ReviseState) =>
  !change || wholeChange?.tree === change.tree ? wholeChange : undefined;

/** Whether the run was started by a message that led to no change. Such a run publishes nothing. */
export function isUnactionedMessage({ request, changeRequests }: ReviseState): boolean {
  const status = changeRequests?.find(({ key }) => key === INSTRUCTION_KEY)?.status;
  return !!request.revises && (status === 'answered' || status === 'not-done');
}
