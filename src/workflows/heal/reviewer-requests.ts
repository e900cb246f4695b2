import { toSingleLine } from '../../common/text/format.ts';
import type { HealFailure } from '../../journal/schema/heal.ts';
import type { HealState } from '../../journal/state.ts';
import type { Services } from '../engine/step-context.ts';
import { listOpenRequests } from '../revise/address-requests.ts';
import { findLinkedTicket } from '../revise/linked-ticket.ts';
import { fetchChangeRequests } from '../revise/threads.ts';

/** With `--comments`, records the pull request's new comments as change requests. */
export async function recordReviewerRequests(
  services: Services<'journal' | 'getHost' | 'signal' | 'reportProgress' | 'loadProject', HealState>,
): Promise<void> {
  const { journal, getHost } = services;
  const { request, pullRequest, changeRequests: known } = journal.state;
  const host = request.comments && pullRequest && (await getHost());
  if (!host) return;
  const fetched = await fetchChangeRequests(host, pullRequest.number, known);
  const needsTicket = fetched.changeRequests.length > 0 && !known?.length;
  journal.record({ ...fetched, ...(needsTicket && { linkedTicket: await findLinkedTicket(services) }) });
}

/** Returns the open requests as the failures of a round. Such a round follows the rounds for the failing checks. */
export const listReviewerFailures = (state: HealState): HealFailure[] =>
  listOpenRequests(state).map(({ key, author, text, path, line }) => ({
    type: 'logic',
    source: 'reviewer',
    name: `${author}: ${toSingleLine(text, 60)}`,
    path,
    line,
    message: text,
    requestKey: key,
  }));

export const isCommentRound = (failures: HealFailure[]): boolean => failures.some(({ requestKey }) => requestKey);
