import { hashContent } from '../../common/text/format.ts';
import { GUARDRAIL } from '../../guard/guardrails.ts';
import type { PendingResult } from '../../journal/schema/shared.ts';
import type { Gates } from '../engine/gates.ts';
import { appendGuidance, formatFeedback } from '../engine/guidance.ts';
import type { Services } from '../engine/step-context.ts';
import { Pause, type Transition } from '../engine/transition.ts';

/** Returns `body` with the user's edits and added text, or undefined if the user rejects it. Asks only if `report` is gated. */
export async function approveComment(gates: Gates, target: string, body: string): Promise<string | undefined> {
  if (!gates.isGated('report')) return body;
  const { choice, text, edits } = await gates.ask(`step-${hashContent(body)}`, {
    kind: 'step',
    title: `Post this comment on the ${target}?`,
    detail: body,
    drafts: [{ name: 'comment', label: 'Comment', text: body, format: 'markdown' }],
  });
  return choice === 'reject' ? undefined : [edits?.comment ?? body, text].filter(Boolean).join('\n\n');
}

/** If `result` is `needs-person`, pauses at a gate with its questions. Once answered, returns to the step that halted. */
export async function askOpenQuestions(
  { journal, gates }: Services<'journal' | 'gates'>,
  result: PendingResult,
): Promise<Transition | undefined> {
  if (result.outcome !== 'needs-person') return undefined;
  const question = {
    kind: 'question',
    title: result.reason,
    detail: result.questions?.join('\n'),
    rule: GUARDRAIL.requiredEvidence,
  } as const;
  const decision = await gates.confirm('questions', question, { pause: new Pause(result) });
  return {
    goTo: result.step,
    feedback: formatFeedback(decision).trim(),
    data: { ...appendGuidance(journal.state, decision), conclusion: null, commentUrl: null },
  };
}
