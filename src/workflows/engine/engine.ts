import { normalizeError } from '../../common/errors.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import type { Journal } from '../../journal/journal.ts';
import type { FinalStatus, RunEventBody } from '../../journal/schema/events.ts';
import { hasUnhandledMessages, type RunState, type StepExecution } from '../../journal/state.ts';
import { getRunRepository, savePatch } from '../change/staged-change.ts';
import type { Frontend } from './frontend.ts';
import { createRunServices } from './run-services.ts';
import type { RunServices } from './step-context.ts';
import { getCurrentExecution } from './step-journal.ts';
import type { Step, Workflow } from './step.ts';
import { Halt, isRecoverableHalt, Pause, type Transition } from './transition.ts';
import { diagnoseLostRepository } from './lost-repository.ts';
import { describePublishedWork } from '../../journal/selectors/delivery.ts';

/** The abort reason when a process releases a run without ending it. */
export const SUSPENDED = new Error('Suspended.');
const STOPPED = new Pause({ outcome: 'cancelled', reason: 'Stopped.' });

/** A repository that was moved or pruned causes errors with these codes. */
const REPOSITORY_ERROR_CODES = ['git', 'no-repository', 'internal'];

async function toFinalStatus(error: unknown, state: RunState): Promise<FinalStatus> {
  if (error instanceof Halt) return error.result;
  const cause = REPOSITORY_ERROR_CODES.includes(normalizeError(error).code) && (await diagnoseLostRepository(state));
  const { code, message } = normalizeError(cause || error);
  const reason = await redactSecrets(message);
  return { outcome: 'failed', reason, error: { code, message: reason } };
}

class WorkflowExecutor {
  private readonly steps: Step[];
  private readonly journal: Journal;
  private readonly createServices: () => RunServices<RunState>;
  private services: RunServices<RunState>;
  private prefetch?: () => void;

  constructor(workflow: Workflow, journal: Journal, frontend: Frontend, signal: AbortSignal) {
    const onModelConnect = () => this.prefetch?.();
    this.steps = workflow.steps;
    this.journal = journal;
    this.createServices = () => createRunServices({ workflow, journal, frontend, signal, onModelConnect });
    this.services = this.createServices();
  }

  async executeSteps(): Promise<FinalStatus> {
    const { steps, journal } = this;
    // A resumed run executes its current step again.
    let transition: Transition = journal.state.visit ? {} : { goTo: steps[0]?.name };
    do {
      this.services.signal.throwIfAborted();
      await this.applyTransition(transition);
      const execution = getCurrentExecution(journal.state);
      const index = steps.findIndex(({ name }) => name === execution.step);
      const result = await this.executeStep(steps[index] as Step, execution);
      transition = { ...result, goTo: result.goTo ?? steps[index + 1]?.name };
    } while (transition.goTo);
    if (!journal.state.conclusion) throw new Error('The last step finished, but no step recorded a conclusion.');
    return journal.state.conclusion;
  }

  private async applyTransition({ goTo, feedback, data, baseCommit }: Transition): Promise<void> {
    if (!goTo) return;
    if (baseCommit) {
      await this.releaseStages({ keepStages: false });
      data = { ...data, repository: { ...getRunRepository(this.journal.state), baseCommit } };
      this.services = this.createServices();
    }
    const recorded: RunEventBody[] = data ? [{ type: 'recorded', facts: data }] : [];
    this.journal.append(...recorded, { type: 'step-entered', step: goTo, feedback });
  }

  private async executeStep(step: Step, execution: StepExecution): Promise<Transition> {
    const context = { ...this.services, execution };
    const lastStep = this.steps.at(-1) as Step;
    this.prefetch = () => step.prefetch?.(context);
    try {
      const redirection = hasUnhandledMessages(this.journal.state) ? await step.onUserMessage?.(context) : undefined;
      return redirection ?? (await step.run(context)) ?? {};
    } catch (error) {
      if (!isRecoverableHalt(error) || step === lastStep) throw error;
      return { goTo: lastStep.name, data: { conclusion: { ...error.result, step: step.name } } };
    }
  }

  /** A task that fails is reported as a progress event, and the remaining tasks still run. */
  async cleanUp(finalStatus: FinalStatus): Promise<void> {
    const { journal, services } = this;
    const tasks = [
      () => savePatch(journal, services.stages.getTrees),
      ...this.steps.map((step) => async () => step.cleanUp?.(services, finalStatus)),
      () => this.releaseStages({ keepStages: finalStatus.outcome === 'needs-person' && !journal.state.conclusion }),
    ];
    for (const task of tasks) {
      await task().catch((error) => journal.append({ type: 'progress', text: normalizeError(error).message }));
    }
  }

  releaseStages(options: { keepStages: boolean }): Promise<void> {
    return this.services.stages.release(options);
  }
}

/** Executes `workflow` from the current step of `journal` until the run ends or `controller` is aborted. */
export async function executeWorkflow(
  workflow: Workflow,
  journal: Journal,
  frontend: Frontend,
  controller: AbortController,
): Promise<RunState> {
  const { signal } = controller;
  const executor = new WorkflowExecutor(workflow, journal, frontend, signal);
  const abortIfStopRequested = () => journal.state.stopRequested && controller.abort(STOPPED);
  const unsubscribe = journal.subscribe(abortIfStopRequested);
  abortIfStopRequested();
  let finalStatus: FinalStatus | undefined;
  try {
    finalStatus = await executor
      .executeSteps()
      .catch((error) => toFinalStatus(signal.aborted ? signal.reason : error, journal.state));
    if (signal.reason === SUSPENDED) {
      await executor.releaseStages({ keepStages: true });
      return journal.state;
    }
    controller.abort();
    await executor.cleanUp(finalStatus);
    const publishedWork = finalStatus.outcome === 'cancelled' && describePublishedWork(journal.state);
    if (publishedWork) finalStatus = { ...finalStatus, reason: `${finalStatus.reason} ${publishedWork}` };
    journal.append({ type: 'ended', ...finalStatus });
    return journal.state;
  } catch (error) {
    // The journal cannot be written, for example on a full disk. The run can be resumed from its last event.
    return { ...journal.state, ending: finalStatus?.error ? finalStatus : await toFinalStatus(error, journal.state) };
  } finally {
    unsubscribe();
  }
}
