import type { GateDecision } from '../../journal/schema/events.ts';
import type { RunData } from '../../journal/schema/run-data.ts';

/** Adds the text of a gate decision to `state.guidance`, which every later conversation receives, including the review. */
export const appendGuidance = (
  { guidance = [] }: Pick<RunData, 'guidance'>,
  { text }: GateDecision,
): RunData | undefined => (text ? { guidance: [...guidance, text] } : undefined);

export const formatFeedback = ({ text }: GateDecision): string =>
  text ? `The maintainer says: ${text}` : 'The maintainer asks you to go on with your best judgement.';
