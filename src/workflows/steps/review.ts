import {
  buildFailureBlocks,
  buildFixedRequestBlocks,
  buildFindingBlocks,
  buildSection,
  buildTicketBlocks,
} from '../../agent/prompts.ts';
import { createVerdictTool } from '../../agent/tools/answer-tools.ts';
import { createReadTools } from '../../agent/tools/file-tools.ts';
import { findAcceptanceCriteria } from '../../integrations/tickets/criteria.ts';
import type { FixReview } from '../../journal/schema/shared.ts';
import type { RunState } from '../../journal/state.ts';
import { createStepFactory } from '../engine/step.ts';
import { Halt } from '../engine/transition.ts';
import { buildDiffBlocks } from '../model/diff-blocks.ts';
import { formatForReview } from '../project/instructions.ts';
import { WORK_STAGE } from '../resources/run-stages.ts';
import { prefetchStageAndBaseline } from './prefetch.ts';
import { returnForUserMessage } from './return-to-model.ts';

/** A model reviews the change in a new conversation. Its prompt includes the data of whichever workflow is running. */
export const reviewStep = createStepFactory<RunState>()({
  name: 'review',
  requires: ['change', 'proof'],
  retryTarget: 'fix',
  prefetch: prefetchStageAndBaseline,
  onUserMessage: returnForUserMessage,
  async run({ journal, execution, models, guard, stages, retry, loadProject }) {
    const [{ playbook, getInstructions }, { formatProofText }] = await Promise.all([
      loadProject(),
      import('../../proof/report.ts'),
    ]);
    // The other workflows' tickets are pull requests, which they do not close.
    const criteria = findAcceptanceCriteria((journal.state.classification && journal.state.ticket?.body) ?? '');
    const review = await models.ask<FixReview>('review', {
      conversation: `review-${execution.number}`,
      system: playbook.review,
      tools: [
        ...createReadTools(guard.createGuardedFiles(WORK_STAGE, { readOnly: true })),
        createVerdictTool(criteria),
      ],
      async buildOpening(brief) {
        const { findings: investigation, remarks: findings, healRounds, change, proof, fix } = journal.state;
        const instructions = await getInstructions(change.files.map(({ path }) => path));
        return [
          ...buildSection('project', formatForReview(instructions)),
          ...buildTicketBlocks(journal.state, { images: false }),
          ...buildSection('criteria', criteria.map((text, index) => `${index + 1}. ${text}`).join('\n')),
          ...buildSection(
            'author',
            [investigation?.rootCause, fix?.changes, investigation?.risks].filter(Boolean).join('\n'),
          ),
          ...buildFindingBlocks(findings?.filter(({ status }) => status === 'fixed')),
          ...buildFailureBlocks(
            healRounds?.flatMap(({ failures }) => failures.filter(({ requestKey }) => !requestKey)),
          ),
          ...buildFixedRequestBlocks(journal.state.changeRequests),
          ...(await buildDiffBlocks(await stages.getTrees(), change.tree, brief)),
          ...buildSection('proof', formatProofText(proof)),
        ];
      },
      answerToolName: '`verdict`',
    });
    journal.record({ review });
    if (review.verdict === 'approve') return undefined;
    const reason = `The review verdict is "${review.verdict}". ${review.summary}`;
    if (review.verdict === 'block') throw new Halt({ outcome: 'blocked', reason });
    return retry.request(['A reviewer requests changes:', review.summary, ...review.concerns].join('\n'), reason);
  },
});
