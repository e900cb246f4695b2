import type { ReviewMemory } from '../../journal/schema/review.ts';
import type { PendingResult } from '../../journal/schema/shared.ts';
import type { Services } from '../engine/step-context.ts';
import type { Step } from '../engine/step.ts';
import { Pause } from '../engine/transition.ts';
import { approveComment } from '../steps/report.ts';
import { formatReviewComment } from './comment.ts';
import { defineReviewStep, hasReviewStarted, type StartedReviewState } from './define-step.ts';
import { setStatusLabel } from './labels.ts';
import { locateMemory, saveMemory } from './memory.ts';
import { buildUpdatedMemory, getLabelStatus, summarizeReview } from './result.ts';

interface ReviewPublication {
  conclusion: PendingResult;
  memory: ReviewMemory;
  /** Lets the user approve or extend the comment. Resolves to undefined if the user rejects it. */
  approve?: (draft: string) => Promise<string | undefined>;
}

const hasNewResults = ({ inspection, update, reviewing }: StartedReviewState) =>
  !!inspection || !!update || (!!reviewing.since && reviewing.since !== reviewing.head);

/** Saves `memory`, in a pull request comment if applicable, and returns that comment's URL. */
async function publishReview(
  services: Services<'journal' | 'models' | 'getHost' | 'loadProject', StartedReviewState>,
  { conclusion, memory, approve }: ReviewPublication,
): Promise<string | undefined> {
  const { journal, getHost } = services;
  const location = locateMemory(journal.state, await getHost());
  if (!location.comment) return saveMemory(location, memory, '');
  const draft = await formatReviewComment(services, { ...journal.state, conclusion }, memory.log);
  const text = approve ? await approve(draft) : draft;
  return text ? saveMemory(location, memory, text) : undefined;
}

/** Wraps `step` to publish the findings when an unattended run pauses, because a run in CI may never be resumed. */
export const publishOnPause = (step: Step): Step => ({
  ...step,
  async run(context) {
    try {
      return await step.run(context);
    } catch (error) {
      const isUnattended = !context.frontend.attended && context.journal.state.request.autonomy === 'full-auto';
      const needsUser = error instanceof Pause && error.result.outcome === 'needs-person';
      if (isUnattended && needsUser && hasReviewStarted(context)) {
        const { memory, reviewing } = context.journal.state;
        await publishReview(context, {
          conclusion: { outcome: 'needs-person', reason: `The review paused for user input. ${error.message}` },
          memory: { ...memory, stoppedAt: reviewing.head },
        });
      }
      throw error;
    }
  },
});

export const reportStep = defineReviewStep({
  name: 'report',
  gatedAt: ['guided'],
  async run(context) {
    if (!hasReviewStarted(context)) return;
    const { journal, gates } = context;
    let { conclusion } = journal.state;
    // A resumed run has already summarized the review.
    if (conclusion?.step !== 'report') {
      conclusion = summarizeReview(journal.state);
      journal.record({ conclusion });
    }
    const { state } = journal;
    if (!hasNewResults(state) || state.request.review?.dryRun || state.commentUrl !== undefined) return;
    const commentUrl = await publishReview(context, {
      conclusion,
      memory: await buildUpdatedMemory(state, conclusion),
      approve: (draft) => approveComment(gates, 'pull request', draft),
    });
    journal.record({ commentUrl: commentUrl ?? null });
  },
  async cleanUp(services, { outcome }) {
    if (hasReviewStarted(services)) await setStatusLabel(services, getLabelStatus(services.journal.state, outcome));
  },
});
