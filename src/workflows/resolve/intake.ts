import { redactSecrets } from '../../common/secrets/redact.ts';
import { splitHiddenText } from '../../common/text/untrusted.ts';
import type { Ticket } from '../../common/ticket.ts';
import { GUARDRAIL } from '../../guard/guardrails.ts';
import type { IntegrationContext } from '../../integrations/context.ts';
import { fetchTicket, isFromOtherRepository } from '../../integrations/tickets/tickets.ts';
import { checkCodeHost } from '../code-host/check-access.ts';
import { appendGuidance } from '../engine/guidance.ts';
import { defineResolveStep } from './define-step.ts';

/** Fetches the current version of the ticket `reference`, and redacts secrets such as keys in pasted logs. */
export async function readTicket(
  reference: string,
  services: IntegrationContext,
): Promise<{ ticket: Ticket; hiddenText: string[] }> {
  const ticket = await fetchTicket(reference, services);
  const comments = await Promise.all(
    ticket.comments.map(async (comment) => ({ ...comment, body: await redactSecrets(comment.body) })),
  );
  const [title, body] = [await redactSecrets(ticket.title), await redactSecrets(ticket.body)];
  const texts = [title, body, ...comments.map((comment) => comment.body)];
  return {
    ticket: { ...ticket, title, body, comments },
    hiddenText: texts.flatMap((text) => splitHiddenText(text).hidden),
  };
}

export const intakeStep = defineResolveStep({
  name: 'intake',
  gatedAt: ['guided'],
  async run({ journal, frontend, signal, gates, loadProject, getHost }) {
    const { services } = await loadProject();
    let { ticket } = journal.state;
    if (!ticket) {
      const data = await readTicket(journal.state.request.ticket, services);
      journal.record(data);
      ticket = data.ticket;
    }
    if (isFromOtherRepository(ticket, services.remoteUrl)) {
      await gates.requireConsent(
        'work on this ticket here',
        GUARDRAIL.ticketRepository,
        `${ticket.url} belongs to another repository.`,
      );
    }
    await checkCodeHost({ journal, frontend, signal, getHost }, ticket);
    const decision = await gates.confirmStep({ title: 'Work on this ticket?', offers: ['continue-to-diff'] });
    return { data: appendGuidance(journal.state, decision) };
  },
});
