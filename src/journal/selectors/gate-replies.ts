import type { Gate } from '../schema/events.ts';

/** Whether `gate` asks to post one comment. The gates of the first release have no `drafts`. */
export const isCommentGate = ({ kind, step, drafts }: Gate): boolean =>
  kind === 'step' && step === 'report' && (drafts?.[0]?.name ?? 'comment') === 'comment';

/** Whether `gate` only asks for consent, so that the text of a reply has to be sent to the model as a message. */
export function isConsentGate(gate: Gate): boolean {
  const { kind, step, cancelsOnReject } = gate;
  if (kind === 'step') return step === 'report' && !isCommentGate(gate);
  return kind === 'command' || (kind === 'guardrail' && !!cancelsOnReject);
}
