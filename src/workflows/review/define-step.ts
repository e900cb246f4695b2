import type { ReviewState } from '../../journal/state.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { createStepFactory } from '../engine/step.ts';

export const defineReviewStep = createStepFactory<ReviewState>();

/** The state keys that the preflight step records for all later steps. */
export const PREFLIGHT_KEYS = ['repository', 'ticket', 'memory', 'reviewing'] as const;

export type StartedReviewState = StateWith<ReviewState, (typeof PREFLIGHT_KEYS)[number]>;

/** False if the run halted or failed in the preflight step. */
export function hasReviewStarted<Context extends Services<'journal', ReviewState>>(
  services: Context,
): services is Context & Services<'journal', StartedReviewState> {
  return PREFLIGHT_KEYS.every((key) => services.journal.state[key]);
}
