import { FixproofError } from '../../common/errors.ts';
import { toSingleLine } from '../../common/text/format.ts';
import type { IntegrationContext } from '../../integrations/context.ts';
import { parseReference } from '../../integrations/tickets/references.ts';
import { listTicketsByLabel } from '../../workflows/backlog.ts';
import type { Frontend } from '../../workflows/engine/frontend.ts';

/** GitHub limits a job's outputs, which list the tickets, to 1 MB of UTF-16. */
const MAX_TICKETS = 3000;

/** Returns `tickets` and the open tickets with `label`, without duplicates. A bare number is read as `#number`. */
export async function listBacklogTickets(
  { tickets, label }: { tickets: string[]; label?: string },
  repoPath: string,
  frontend: Frontend,
  context: IntegrationContext,
): Promise<string[]> {
  const listed = tickets.map((ticket) => (/^\d+$/.test(ticket) ? `#${ticket}` : ticket));
  const labelled = label ? await listTicketsByLabel(label, repoPath, frontend) : [];
  const ticketsByKey = new Map<string, string>();
  for (const ticket of [...listed, ...labelled]) {
    const reference = parseReference(ticket, context);
    if (!reference) {
      throw new FixproofError(
        'bad-ticket',
        `"${toSingleLine(ticket, 80)}" in the list of tickets is not a URL or a short form.`,
      );
    }
    ticketsByKey.set([reference.site.url, reference.path, reference.key].join(' ').toLowerCase(), ticket);
  }
  if (ticketsByKey.size > MAX_TICKETS) {
    throw new FixproofError(
      'too-large',
      `The backlog has ${ticketsByKey.size} tickets. The maximum is ${MAX_TICKETS}.`,
    );
  }
  return [...ticketsByKey.values()];
}
