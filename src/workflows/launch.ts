import { FixproofError } from '../common/errors.ts';
import { redactSecrets } from '../common/secrets/redact.ts';
import type { RunRequest } from '../journal/schema/request.ts';
import { Journal } from '../journal/journal.ts';
import { acquireRunLock } from '../journal/run-lock.ts';
import { isResumable, type RunState } from '../journal/state.ts';
import type { Frontend } from './engine/frontend.ts';
import { executeWorkflow, SUSPENDED } from './engine/engine.ts';
import { reviewWorkflow } from './review/workflow.ts';
import { healWorkflow } from './heal/workflow.ts';
import { resolveWorkflow } from './resolve/workflow.ts';
import type { Workflow } from './engine/step.ts';
import { reviseWorkflow } from './revise/workflow.ts';

const WORKFLOWS: Record<RunRequest['workflow'], Workflow> = {
  resolve: resolveWorkflow,
  review: reviewWorkflow,
  heal: healWorkflow,
  revise: reviseWorkflow,
  // A proof is stored as a finished run, so it has no steps to execute.
  prove: { steps: [] },
};

export interface RunHandle {
  journal: Journal;
  /** Never rejects: an error is reported in `state.ending`. */
  finished: Promise<RunState>;
  /** Stops executing the run and releases its lock, without ending it. */
  suspend(): Promise<void>;
}

function launchWorkflow(journal: Journal, frontend: Frontend, release: () => void): RunHandle {
  const controller = new AbortController();
  // Yield once, so that the frontend can subscribe before the first step starts.
  const finished = new Promise((start) => setImmediate(start))
    .then(() => executeWorkflow(WORKFLOWS[journal.state.request.workflow], journal, frontend, controller))
    .finally(release);
  return {
    journal,
    finished,
    async suspend() {
      controller.abort(SUSPENDED);
      await finished;
    },
  };
}

export async function startRun(request: RunRequest, frontend: Frontend): Promise<RunHandle> {
  const steps = WORKFLOWS[request.workflow].steps.map(({ name }) => name);
  const instruction = request.instruction && (await redactSecrets(request.instruction));
  const journal = Journal.create({ ...request, ticket: await redactSecrets(request.ticket), instruction }, steps);
  return launchWorkflow(journal, frontend, acquireRunLock(journal.id));
}

export function resumeRun(journal: Journal, frontend: Frontend): RunHandle {
  const release = acquireRunLock(journal.id);
  try {
    journal.refresh();
    const { ending } = journal.state;
    if (!isResumable(journal.state))
      throw new FixproofError('usage', `Run ${journal.id} has ended and cannot be resumed: ${ending?.reason}`);
    journal.append({ type: 'resumed' });
  } catch (error) {
    release();
    throw error;
  }
  return launchWorkflow(journal, frontend, release);
}

export const canReopen = ({ request }: RunState): boolean => !!WORKFLOWS[request.workflow].getReopeningStep;

/** Continues a finished run, for which `canReopen` is true. The caller holds its lock, which `release` releases. */
export function reopenRun(journal: Journal, frontend: Frontend, release: () => void): RunHandle {
  const { state } = journal;
  const step = WORKFLOWS[state.request.workflow].getReopeningStep?.(state);
  if (!step) throw new Error(`Workflow "${state.request.workflow}" declares no getReopeningStep.`);
  const update = {
    conclusion: null,
    commentUrl: null,
    rounds: {},
    review: null,
    editedByPerson: false,
    handledMessageCount: state.userMessageCount,
  };
  const feedback = 'The maintainer continues the run with the next message.';
  journal.append({ type: 'resumed' }, { type: 'recorded', facts: update }, { type: 'step-entered', step, feedback });
  return launchWorkflow(journal, frontend, release);
}
