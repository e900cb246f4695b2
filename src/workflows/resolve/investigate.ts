import type { PromptName } from '../../agent/playbook.ts';
import { isDiagnosing } from '../../journal/selectors/diagnosis.ts';
import type { Services } from '../engine/step-context.ts';
import { appendGuidance, formatFeedback } from '../engine/guidance.ts';
import { offerSetup } from '../setup/offer-setup.ts';
import { prefetchStageAndBaseline } from '../steps/prefetch.ts';
import { defineResolveStep } from './define-step.ts';
import { deliverDiagnosis, verifyReproduction } from './diagnosis.ts';
import { createTicketTask, sharesConversation } from './ticket-task.ts';

/** If nothing lies between the findings and the fix, the model is asked for both in one reply, which saves a request. */
function listPromptNames({ journal, gates, frontend }: Services<'journal' | 'gates' | 'frontend'>): PromptName[] {
  if (isDiagnosing(journal.state)) return ['investigate', 'reproduce'];
  const { models } = frontend.settings;
  const { attempts = 1 } = journal.state.request;
  // A member's changes are collected after its answer, when the files are still read-only.
  const isSameAuthor = attempts === 1 && sharesConversation(models) && models.investigate.provider !== 'member';
  return isSameAuthor && !gates.isGated('investigate') ? ['investigate', 'combine', 'fix'] : ['investigate'];
}

export const investigateStep = defineResolveStep({
  name: 'investigate',
  requires: ['ticket'],
  gatedAt: ['guided', 'confirm-plan'],
  prefetch: prefetchStageAndBaseline,
  async run(context) {
    const { journal, execution, consent, stages, commands, codingAgent, gates } = context;
    const { feedback } = execution;
    await consent.approveProjectCommands();
    stages.runInBackground(commands.runBaseline());
    const restart = await offerSetup(context, { isEarly: false });
    if (restart) return restart;
    const task = await createTicketTask(context, { promptNames: listPromptNames(context) });
    if (isDiagnosing(journal.state)) task.checkFindings = () => verifyReproduction(context);
    const investigation = await codingAgent.requestInvestigation({ conversation: 'engineer', task, feedback });
    journal.record({ findings: investigation });
    if (isDiagnosing(journal.state)) return deliverDiagnosis(context, investigation);
    if (investigation.ambiguous) gates.escalate('The root cause is ambiguous.');

    const decision = await gates.confirmStep({ title: 'Go ahead with this plan?', offers: ['continue-to-diff'] });
    const data = appendGuidance(journal.state, decision);
    if (decision.choice !== 'reply') return { data, feedback: decision.text && formatFeedback(decision) };
    return { goTo: 'investigate', feedback: `${formatFeedback(decision)}\nGive your \`findings\` again.`, data };
  },
});
