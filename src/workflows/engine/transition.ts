import type { StepName } from '../../journal/constants.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { PendingResult } from '../../journal/schema/shared.ts';

/** The result of a step. The engine writes `data` and the `step-entered` event to the journal atomically. */
export interface Transition {
  /** Defaults to the next step of the workflow. */
  goTo?: StepName;
  /** Passed to the next step as `execution.feedback`. */
  feedback?: string;
  data?: RunData;
  /** Continues the run from this commit. The engine closes the stages and creates new services. */
  baseCommit?: string;
}

/** Thrown to skip to the workflow's last step, which reports `result`. */
export class Halt extends Error {
  readonly result: PendingResult;

  constructor(result: PendingResult) {
    super(result.reason);
    this.result = result;
  }
}

/** Thrown to end the run in the current step, so that a resume executes that step again. */
export class Pause extends Halt {}

/** Whether `error` can be limited to one unit of work, such as an attempt or a finding. A `Pause` ends the whole run. */
export const isRecoverableHalt = (error: unknown): error is Halt => error instanceof Halt && !(error instanceof Pause);
