import { buildSection, buildTicketBlocks } from '../../agent/prompts.ts';
import { classifyTool } from '../../agent/tools/answer-tools.ts';
import type { ChangeType, Fixability, RunOutcome } from '../../journal/constants.ts';
import type { Classification } from '../../journal/schema/resolve.ts';
import { SENSITIVE_CHANGE_REASON } from '../change/guardrails.ts';
import type { Gates } from '../engine/gates.ts';
import { appendGuidance } from '../engine/guidance.ts';
import { Halt } from '../engine/transition.ts';
import { offerSetup } from '../setup/offer-setup.ts';
import { prefetchStageAndBaseline } from '../steps/prefetch.ts';
import { defineResolveStep } from './define-step.ts';

/** The fixabilities that end the run. */
const OUTCOME_BY_FIXABILITY: Partial<Record<Fixability, RunOutcome>> = {
  'needs-clarification': 'needs-person',
  'needs-human': 'needs-person',
  'already-done': 'nothing-to-do',
  'out-of-scope': 'nothing-to-do',
};

function escalateIfSecurity(gates: Gates, type: ChangeType): void {
  if (type === 'security') gates.escalate('This is a security ticket.');
}

export const classifyStep = defineResolveStep({
  name: 'classify',
  requires: ['ticket'],
  gatedAt: ['guided'],
  prefetch: prefetchStageAndBaseline,
  async run(context) {
    const { journal, execution, models, gates, locator, loadProject } = context;
    const restart = await offerSetup(context, { isEarly: true });
    if (restart) return restart;
    const classification = await models.ask<Classification>('classify', {
      conversation: `classify-${execution.number}`,
      system: (await loadProject()).playbook.classify,
      tools: [classifyTool],
      buildOpening: async (brief) => [
        ...buildTicketBlocks(journal.state, { images: !brief }),
        ...(brief ? [] : buildSection('candidates', await locator.outlineCandidates(journal.state.ticket))),
      ],
      prompt: execution.feedback,
      answerToolName: '`classify`',
    });
    journal.record({ classification });
    const { fixability, sensitive, reason, questions } = classification;
    const outcome = OUTCOME_BY_FIXABILITY[fixability];
    escalateIfSecurity(gates, classification.type);
    if (sensitive && !outcome) gates.escalate(SENSITIVE_CHANGE_REASON);

    const decision = await gates.confirmStep({
      title: outcome
        ? `This looks ${fixability}. Approve to stop here, or reply to go on.`
        : `Treat this as ${classification.type} work?`,
      detail: reason,
      offers: outcome ? [] : ['continue-to-diff', 'change-type'],
    });
    if (decision.choice === 'reply') return { goTo: 'classify', data: appendGuidance(journal.state, decision) };
    if (outcome) throw new Halt({ outcome, reason, questions });
    const type = decision.type ?? classification.type;
    escalateIfSecurity(gates, type);
    return { data: { classification: { ...classification, type }, ...appendGuidance(journal.state, decision) } };
  },
});
