import type { Journal } from '../../journal/journal.ts';
import type { SharedState, StepExecution } from '../../journal/state.ts';

/** `State` with the keys `Key` required and non-null. */
export type StateWith<State, Key extends keyof State> = State & { [Name in Key]-?: NonNullable<State[Name]> };

/** The part of the journal that steps use, with the state narrowed to `State`. */
export interface StepJournal<State = SharedState> extends Pick<Journal, 'record' | 'append'> {
  /** Replaced on every event, including those of other processes, so read it again after an `await`. */
  readonly state: State;
}

/** Returns the current step execution. Throws before the first `step-entered` event. */
export function getCurrentExecution({ visit }: Pick<SharedState, 'visit'>): StepExecution {
  if (!visit) throw new Error('The run has not entered a step.');
  return visit;
}
