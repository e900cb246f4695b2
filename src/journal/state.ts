import type { Usage } from '../common/message.ts';
import { type Autonomy, RESUMABLE_OUTCOMES, type StepName } from './constants.ts';
import type { ExtraGate, FinalStatus, Gate, GateDecision, GuardRecord, RunEvent } from './schema/events.ts';
import type { HealRunData } from './schema/heal.ts';
import type { RunRequest } from './schema/request.ts';
import type { ResolveRunData } from './schema/resolve.ts';
import type { ReviewRunData } from './schema/review.ts';
import type { BranchRunData, DeliveryRunData, SharedRunData } from './schema/shared.ts';
import type { ReviseRunData } from './schema/revise.ts';

/** The state retains this many progress lines per step and this many guard records; the journal has all of them. */
const MAX_RETAINED_ENTRIES = 100;

export interface StepState {
  name: StepName;
  status: 'pending' | 'running' | 'waiting' | 'done' | 'stopped';
  visits: number;
  /** Active time, which excludes time spent waiting for the user. */
  ms: number;
  lines: string[];
  model?: string;
}

/** One execution of `step`; `number` increments on each `step-entered` event. */
export interface StepExecution {
  step: StepName;
  number: number;
  /** Why the run returned to this step. */
  feedback?: string;
}

/** The part of the state that the reducer computes from events. The rest is run data, which steps record. */
export interface EngineState {
  id: string;
  request: RunRequest;
  autonomy: Autonomy;
  extraGates?: ExtraGate[];
  startedAt: number;
  updatedAt: number;
  /** Active time up to `updatedAt`. */
  ms: number;
  steps: StepState[];
  visit?: StepExecution;
  gate?: Gate;
  /** By gate id. */
  decisions: Record<string, GateDecision>;
  guarded: GuardRecord[];
  usage: Usage;
  stopRequested: boolean;
  /** The number of `user-message` events. */
  userMessageCount?: number;
  ending?: FinalStatus;
  /** The user has removed the run from the runs that need attention. Resuming it resets this. */
  isDismissed?: boolean;
}

/** The state that the steps of every workflow can read. */
export type SharedState = EngineState & SharedRunData & DeliveryRunData;
export type BranchState = SharedState & BranchRunData;
export type ResolveState = SharedState & ResolveRunData;
export type ReviewState = BranchState & ReviewRunData;
export type ReviseState = BranchState & ReviseRunData;
export type HealState = ReviseState & HealRunData;

/** The state of a run of any workflow. */
export type RunState = ResolveState & ReviewState & HealState;

export const ZERO_USAGE: Usage = {
  requests: 0,
  inputTokens: 0,
  cacheWriteTokens: 0,
  cacheReadTokens: 0,
  outputTokens: 0,
  costUsd: 0,
  unpricedRequests: 0,
};

export function addUsage(a: Usage, b: Usage): Usage {
  const sum = { ...a };
  for (const key of Object.keys(ZERO_USAGE) as (keyof Usage)[]) sum[key] += b[key];
  return sum;
}

export const isWorking = (state: EngineState): boolean => !state.ending && !state.gate;

export const isResumable = ({ ending }: EngineState): boolean => !ending || RESUMABLE_OUTCOMES.includes(ending.outcome);

export const hasUnhandledMessages = ({ userMessageCount = 0, handledMessageCount = 0 }: SharedState): boolean =>
  userMessageCount > handledMessageCount;

export const isProofStale = ({ proof, change }: SharedRunData): boolean => !!proof && proof.tree !== change?.tree;

function updateCurrentStep(state: RunState, update: (step: StepState) => Partial<StepState>): RunState {
  const steps = state.steps.map((step) => (step.name === state.visit?.step ? { ...step, ...update(step) } : step));
  return { ...state, steps };
}

const setStepStatus = (state: RunState, status: StepState['status']) => updateCurrentStep(state, () => ({ status }));

function addElapsedTime(state: RunState, event: RunEvent): RunState {
  // The time between a killed process and the `resumed` event is not active time.
  const ms = isWorking(state) && event.type !== 'resumed' ? Math.max(0, event.at - state.updatedAt) : 0;
  return updateCurrentStep({ ...state, updatedAt: event.at, ms: state.ms + ms }, (step) => ({ ms: step.ms + ms }));
}

function closeGate(state: RunState): RunState {
  const closed = { ...state, gate: undefined };
  return state.ending ? closed : setStepStatus(closed, 'running');
}

function applyEvent(state: RunState, event: RunEvent): RunState {
  switch (event.type) {
    case 'resumed':
      return setStepStatus({ ...state, ending: undefined, isDismissed: undefined }, state.gate ? 'waiting' : 'running');
    case 'step-entered': {
      const execution = { step: event.step, number: (state.visit?.number ?? 0) + 1, feedback: event.feedback };
      const entered = { ...setStepStatus(state, 'done'), visit: execution, gate: undefined };
      if (entered.proofProgress) entered.proofProgress = null;
      return updateCurrentStep(entered, (step) => ({ status: 'running', visits: step.visits + 1 }));
    }
    case 'progress':
      return updateCurrentStep(state, (step) => ({ lines: [...step.lines, event.text].slice(-MAX_RETAINED_ENTRIES) }));
    case 'recorded':
      // A new proof ends the progress that led to it.
      return { ...state, ...(event.facts.proof && state.proofProgress && { proofProgress: null }), ...event.facts };
    case 'guarded': {
      const { action, verdict, rule, reason } = event;
      return { ...state, guarded: [...state.guarded, { action, verdict, rule, reason }].slice(-MAX_RETAINED_ENTRIES) };
    }
    case 'autonomy-changed':
      return { ...state, autonomy: event.autonomy, extraGates: event.extraGates };
    case 'gate-opened':
      return setStepStatus({ ...state, gate: event.gate }, 'waiting');
    case 'gate-decided':
      // Two processes may decide the same gate concurrently; the first decision wins.
      if (event.gate !== state.gate?.id) return state;
      return closeGate({ ...state, decisions: { ...state.decisions, [event.gate]: event.decision } });
    case 'gate-withdrawn':
      return event.gate === state.gate?.id ? closeGate(state) : state;
    case 'used':
      return updateCurrentStep({ ...state, usage: addUsage(state.usage, event.usage) }, () => ({ model: event.model }));
    case 'stop-requested':
      // After `ended`, a stop applies only to a run with an open gate; resuming then cancels it.
      return { ...state, stopRequested: !state.ending || !!state.gate };
    case 'ended': {
      const { outcome, reason, questions, error } = event;
      const gate = outcome === 'needs-person' ? state.gate : undefined;
      const isFinished = outcome === 'delivered' || outcome === 'nothing-to-do';
      // Discard the decision that cancelled the run, so that resuming opens the gate again.
      const decisions = outcome === 'cancelled' ? {} : state.decisions;
      const ended = { ...state, gate, decisions, stopRequested: false, ending: { outcome, reason, questions, error } };
      return setStepStatus(ended, gate ? 'waiting' : isFinished ? 'done' : 'stopped');
    }
    default:
      return state;
  }
}

/** The user can write to a run that no process executes, so these events add no active time. Returns undefined for others. */
function applyConversationEvent(state: RunState, event: RunEvent): RunState | undefined {
  switch (event.type) {
    case 'user-message':
      return { ...state, userMessageCount: (state.userMessageCount ?? 0) + 1 };
    case 'dismissed':
      return { ...state, isDismissed: true };
    case 'question-asked':
      return { ...state };
    case 'question-answered':
      return { ...state, usage: addUsage(state.usage, event.usage) };
    default:
      return undefined;
  }
}

/** The reducer: returns the state after `event`. `state` is undefined for the first event. */
export function reduceRunState(state: RunState | undefined, event: RunEvent): RunState {
  if (state) return applyConversationEvent(state, event) ?? applyEvent(addElapsedTime(state, event), event);
  if (event.type !== 'started') throw new Error('A journal must begin with its "started" event.');
  return {
    id: event.run,
    request: event.request,
    autonomy: event.request.autonomy,
    startedAt: event.at,
    updatedAt: event.at,
    ms: 0,
    steps: event.steps.map((name) => ({ name, status: 'pending', visits: 0, ms: 0, lines: [] })),
    decisions: {},
    guarded: [],
    usage: ZERO_USAGE,
    stopRequested: false,
  };
}
