// A fix pull request targets the branch of another pull request, when the run cannot push to that branch.
import type { Ticket } from '../../common/ticket.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import type { BranchState } from '../../journal/state.ts';
import { createSyntheticTicket } from '../code-host/pull-request-target.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { Halt } from '../engine/transition.ts';
import { getDeliveryMode } from '../../journal/selectors/delivery-mode.ts';
import { draftPullRequest } from './pull-request.ts';
import type { DeliveryState } from './state.ts';

type LookupServices = Services<'journal' | 'getHost', StateWith<BranchState, 'ticket'>>;

/** The ticket has no URL, because a closing link would close the original pull request. */
const createFixTicket = ({ ticket, request }: { ticket: Ticket; request: RunRequest }) =>
  createSyntheticTicket(ticket.id, request.workflow);

/** Opens a pull request from `branch` into `base`, and returns its URL. */
export async function openFixPullRequest(
  services: Services<'journal' | 'getHost' | 'models' | 'loadProject', DeliveryState>,
  branch: string,
  base: string,
): Promise<string | undefined> {
  const { journal, getHost } = services;
  const host = await getHost();
  const { pullRequest: original } = journal.state;
  if (!host || !original) return undefined;
  const draft = await draftPullRequest(services, journal.state, host, { ticket: await createFixTicket(journal.state) });
  const fixPullRequest = await host.openPullRequest({
    ...draft,
    body: `${draft.body}\n\nFor ${original.url}`,
    branch,
    base,
  });
  journal.record({ fixPullRequest });
  return fixPullRequest.url;
}

export async function findFixPullRequest({ journal: { state }, getHost }: LookupServices) {
  if (!state.pull || getDeliveryMode(state) !== 'pr') return undefined;
  return (await getHost())?.findPullRequest({ ticket: await createFixTicket(state) });
}

/** Halts if a fix pull request is open. CI fails until that is merged, and each failure would otherwise open another. */
export async function assertNoFixPullRequest(services: LookupServices): Promise<void> {
  const existing = await findFixPullRequest(services);
  if (!existing) return;
  const { url, number } = existing;
  services.journal.record({ fixPullRequest: { url, number } });
  throw new Halt({ outcome: 'nothing-to-do', reason: `A pull request with fixes is open already: ${url}` });
}
