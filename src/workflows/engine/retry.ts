import { getCurrentExecution, type StepJournal } from './step-journal.ts';
import type { StepPolicy } from './step-policy.ts';
import { Halt, type Transition } from './transition.ts';

/** The maximum number of times that one step evaluates a change, including the first. */
const MAX_ROUNDS = 3;

/** Counts and limits the retries that the current step requests. */
export class RetryPolicy {
  private readonly journal: StepJournal;
  private readonly steps: readonly StepPolicy[];

  constructor(journal: StepJournal, steps: readonly StepPolicy[]) {
    this.journal = journal;
    this.steps = steps;
  }

  /** The number of retries that the current step has requested since `state.rounds` was last reset. */
  get count(): number {
    const { state } = this.journal;
    return state.rounds?.[getCurrentExecution(state).step] ?? 0;
  }

  get canRetry(): boolean {
    return this.count < MAX_ROUNDS - 1;
  }

  /** Returns a transition to the current step's `retryTarget`. Throws a `Halt` with `blockedReason` at `MAX_ROUNDS`. */
  request(feedback: string, blockedReason: string): Transition {
    const { step } = getCurrentExecution(this.journal.state);
    const goTo = this.steps.find(({ name }) => name === step)?.retryTarget;
    if (!goTo) throw new Error(`Step "${step}" requested a retry, but declares no retryTarget.`);
    if (!this.canRetry) throw new Halt({ outcome: 'blocked', reason: blockedReason });
    const rounds = { ...this.journal.state.rounds, [step]: this.count + 1 };
    return { goTo, feedback: `${feedback}\nThen call \`done\` again.`, data: { rounds, editedByPerson: false } };
  }
}
