import { formatNewComments } from '../../agent/prompts.ts';
import { getErrorMessage } from '../../common/errors.ts';
import type { Ticket } from '../../common/ticket.ts';
import { commentOnTicket } from '../../integrations/tickets/tickets.ts';
import type { ResolveState } from '../../journal/state.ts';
import { formatTicketComment } from '../delivery/ticket-comment.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { approveComment, askOpenQuestions } from '../steps/report.ts';
import { defineResolveStep } from './define-step.ts';
import { readTicket } from './intake.ts';

type ReportState = StateWith<ResolveState, 'conclusion'>;

/** Whether the run has a link, a finding or a question for the ticket, and may make it public. */
function shouldCommentOnTicket(state: ReportState): boolean {
  const { ticket, classification, conclusion, request, delivery = request.deliver, pullRequest } = state;
  if (!ticket?.url || !classification || classification.type === 'security' || delivery !== 'pr') return false;
  if (conclusion.outcome === 'delivered') return !!pullRequest;
  // A finding or a question can quote uncommitted code.
  if (state.repository?.uncommitted) return false;
  // A git hook failure concerns only this machine.
  return conclusion.step !== 'deliver';
}

async function postTicketComment(
  {
    journal,
    execution,
    signal,
    loadProject,
  }: Services<'journal' | 'execution' | 'signal' | 'loadProject', ReportState>,
  ticket: Ticket,
  body: string,
): Promise<void> {
  const { services } = await loadProject();
  const marker = `${journal.state.id}-${execution.number}`;
  try {
    journal.record({ commentUrl: await commentOnTicket(ticket, body, { marker }, services) });
  } catch (error) {
    signal.throwIfAborted();
    // A failed comment does not change the outcome.
    const { conclusion } = journal.state;
    const reason = `${conclusion.reason} (The comment may be missing: ${getErrorMessage(error)})`;
    journal.record({ conclusion: { ...conclusion, reason } });
  }
}

export const reportStep = defineResolveStep({
  name: 'report',
  requires: ['conclusion'],
  gatedAt: ['guided'],
  async run(context) {
    const { journal, gates, loadProject } = context;
    const { ticket, request } = journal.state;
    if (ticket && shouldCommentOnTicket(journal.state) && !journal.state.commentUrl) {
      const body = await approveComment(gates, 'ticket', await formatTicketComment(context, journal.state));
      if (body) await postTicketComment(context, ticket, body);
    }
    const transition = await askOpenQuestions(context, journal.state.conclusion);
    if (!transition || !ticket || !journal.state.commentUrl) return transition;

    // The questions were posted on the ticket, so its new comments may answer them.
    const refreshed = await readTicket(request.ticket, (await loadProject()).services);
    const newComments = refreshed.ticket.comments.slice(ticket.comments.length);
    const feedback = [transition.feedback, formatNewComments(newComments)].join('\n').trim();
    return { ...transition, feedback, data: { ...refreshed, ...transition.data } };
  },
});
