import type { Autonomy, StepName } from '../../journal/constants.ts';

/** What a step declares about its gate and its retries. */
export interface StepPolicy {
  name: StepName;
  /** The autonomy levels at which the step's gate opens. By default there are none. */
  gatedAt?: readonly Autonomy[];
  /** The step that `RetryPolicy.request` goes to. Required if the step requests retries. */
  retryTarget?: StepName;
}
