import { getErrorMessage } from '../../common/errors.ts';
import { splitHiddenText } from '../../common/text/untrusted.ts';
import type { Ticket } from '../../common/ticket.ts';
import { Journal, listRunIds } from '../../journal/journal.ts';
import type { ReviseState } from '../../journal/state.ts';
import type { Services } from '../engine/step-context.ts';
import { readTicket } from '../resolve/intake.ts';

const LINK_PATTERN =
  /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?|refs?|part of):? +((?:[\w./-]*#|[A-Z][A-Z\d]*-)\d+|https?:\/\/[^\s)>]+\w)(?: \((https?:\S+)\))?/i;

function findTicketOfRun(id: string | undefined): Ticket | undefined {
  if (!id || !listRunIds().includes(id)) return undefined;
  const { request, ticket, linkedTicket } = Journal.open(id).state;
  return request.workflow === 'resolve' ? ticket : linkedTicket;
}

/** Returns the ticket of the run that is being revised, or else the one that the pull request links, if it can be read. */
export async function findLinkedTicket({
  journal,
  signal,
  reportProgress,
  loadProject,
}: Services<'journal' | 'signal' | 'reportProgress' | 'loadProject', ReviseState>): Promise<Ticket | undefined> {
  const { request, ticket, repository } = journal.state;
  const known = findTicketOfRun(request.revises);
  const [, shortForm, reference = shortForm] = LINK_PATTERN.exec(splitHiddenText(ticket?.body ?? '').visible) ?? [];
  if (known || !reference) return known;
  // The author of a fork could otherwise have a private ticket quoted in a public reply.
  if (repository?.foreign && !/^#\d+$/.test(reference)) return undefined;
  try {
    const linked = (await readTicket(reference, (await loadProject()).services)).ticket;
    return linked.url ? linked : undefined;
  } catch (error) {
    signal.throwIfAborted();
    reportProgress(`The ticket ${reference} could not be read: ${getErrorMessage(error)}`);
    return undefined;
  }
}
