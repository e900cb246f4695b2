import type { StepName } from '../../journal/constants.ts';
import type { PendingResult } from '../../journal/schema/shared.ts';
import type { BranchState, RunState, SharedState } from '../../journal/state.ts';
import type { RunServices, StepContext } from './step-context.ts';
import type { StateWith } from './step-journal.ts';
import type { StepPolicy } from './step-policy.ts';
import type { Transition } from './transition.ts';

/**
 * A step can be interrupted at any point and executed again from its start. That is safe and cheap because the
 * journal already holds the model's answers, the user's decisions and the data recorded so far.
 */
export interface StepDefinition<State, Key extends keyof State> extends StepPolicy {
  /** The state keys that earlier steps must have recorded. They are checked once, before `run`. */
  requires?: readonly Key[];
  run(context: StepContext<StateWith<State, NoInfer<Key>>>): Promise<Transition | void>;
  /** Called instead of `run` if no model has acted on a user message yet. Without a transition, `run` is called too. */
  onUserMessage?(context: StepContext<State>): Promise<Transition | undefined> | undefined;
  /** Starts background work for later use. Called whenever a model request of this step connects, so it must be idempotent. */
  prefetch?(context: StepContext<StateWith<State, NoInfer<Key>>>): void;
  /** Called for every step when the run ends, after `signal` is aborted. The keys in `requires` may be missing. */
  cleanUp?(services: RunServices<State>, finalStatus: PendingResult): Promise<void>;
}

/** A step as the engine sees it. Create one with `defineStep` or another result of `createStepFactory`. */
export interface Step extends StepPolicy {
  run(context: StepContext<RunState>): Promise<Transition | void>;
  onUserMessage?(context: StepContext<RunState>): Promise<Transition | undefined> | undefined;
  prefetch?(context: StepContext<RunState>): void;
  cleanUp?(services: RunServices<RunState>, finalStatus: PendingResult): Promise<void>;
}

export interface Workflow {
  /** In their default order. A `Halt` skips to the last one. */
  steps: Step[];
  /** In an unattended run, declines to install new dependencies instead of pausing at a gate. */
  declinesUnattendedInstalls?: boolean;
  /** Returns where a finished run without a pull request continues when the user sends it a message. */
  getReopeningStep?(state: RunState): StepName;
}

/** Returns a function that defines steps whose context exposes the keys of `State`. */
export function createStepFactory<State extends SharedState>() {
  return <Key extends keyof State & keyof RunState = never>(definition: StepDefinition<State, Key>): Step => {
    const { requires = [], name } = definition;
    // RunState has the keys of every workflow's state, and `run` checks those in `requires`.
    const step = definition as unknown as Step;
    return {
      ...step,
      async run(context) {
        const missingKeys = requires.filter((key) => context.journal.state[key] == null);
        if (missingKeys.length) throw new Error(`Step "${name}" requires missing state: ${missingKeys.join(', ')}.`);
        return step.run(context);
      },
    };
  };
}

/** Defines a step that any workflow can use. */
export const defineStep = createStepFactory<SharedState>();

/** Defines a step for the workflows that work on an existing branch. */
export const defineBranchStep = createStepFactory<BranchState>();
