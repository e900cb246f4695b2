import { getErrorMessage } from '../../common/errors.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import type { PendingResult } from '../../journal/schema/shared.ts';
import { formatIgnoredFailures } from '../../journal/selectors/heal.ts';
import type { HealState } from '../../journal/state.ts';
import { findPayloadComment, upsertPayloadComment } from '../code-host/comment-payload.ts';
import { formatFixesMarkdown } from '../delivery/fixes-list.ts';
import { formatProse, formatVerdictLine } from '../delivery/markdown.ts';
import { getDeliveryMode } from '../../journal/selectors/delivery-mode.ts';
import type { StepContext } from '../engine/step-context.ts';
import { approveComment, askOpenQuestions } from '../steps/report.ts';
import { defineHealStep } from './define-step.ts';
import { publishRevision } from '../revise/publish.ts';
import { HEAL_PAYLOAD } from '../revise/threads.ts';

async function formatHealComment(state: HealState, reason: string): Promise<string> {
  const { formatProofMarkdown } = await import('../../proof/report.ts');
  const { published, proof } = state;
  const parts = [
    '### Fixproof heal',
    formatProse(reason),
    published && formatFixesMarkdown(state),
    proof && proof.tree === published?.tree && `${formatVerdictLine(proof)}\n\n${formatProofMarkdown(proof)}`,
    formatIgnoredFailures(state)
      .map((line) => `- ${formatProse(line)}`)
      .join('\n'),
  ];
  return redactSecrets(parts.filter(Boolean).join('\n\n'));
}

/** Replies to the comments, rewrites the description, and upserts heal's own comment. Does nothing before the first round. */
export async function commentOnPullRequest(context: StepContext<HealState>, { reason }: PendingResult): Promise<void> {
  const { journal, gates, signal, reportProgress, getHost } = context;
  const host = await getHost();
  const { pullRequest, healRounds } = journal.state;
  if (!host || !pullRequest || !healRounds || getDeliveryMode(journal.state) !== 'pr') return;
  await publishRevision(context);
  const text = await approveComment(gates, 'pull request', await formatHealComment(journal.state, reason));
  if (!text) return;
  const { name, schema } = HEAL_PAYLOAD;
  try {
    const payload = (await findPayloadComment(host, pullRequest.number, name, schema))?.data ?? { heard: [] };
    journal.record({ commentUrl: await upsertPayloadComment(host, pullRequest.number, name, schema, payload, text) });
  } catch (error) {
    signal.throwIfAborted();
    // A failed comment does not change the outcome.
    reportProgress(`The comment may be missing: ${getErrorMessage(error)}`);
  }
}

export const reportStep = defineHealStep({
  name: 'report',
  requires: ['conclusion'],
  gatedAt: ['guided'],
  async run(context) {
    const { repository, conclusion } = context.journal.state;
    if (repository) await commentOnPullRequest(context, conclusion);
    return askOpenQuestions(context, conclusion);
  },
});
