import pLimit from 'p-limit';
import { hashContent } from '../../common/text/format.ts';
import type { Autonomy, StepName } from '../../journal/constants.ts';
import type { Journal } from '../../journal/journal.ts';
import type { ExtraGate, Gate, GateDecision } from '../../journal/schema/events.ts';
import type { RunState, SharedState } from '../../journal/state.ts';
import { getCurrentExecution } from './step-journal.ts';
import type { StepPolicy } from './step-policy.ts';
import { Pause } from './transition.ts';
import { confirmsDelivery } from '../../journal/selectors/delivery.ts';
import { formatUserMessage } from '../../agent/user-messages.ts';

export type GateQuestion = Omit<Gate, 'id' | 'step' | 'offers'> & Partial<Pick<Gate, 'offers'>>;

/** Thrown when `isObsolete` closes a gate before the user decides. */
export class GateWithdrawn extends Error {}

interface GateWaitOptions {
  /** Returns true when the question no longer needs an answer. The wait then throws `GateWithdrawn`. */
  isObsolete?: (state: RunState) => boolean;
  /** Thrown as soon as the gate is open, even in an attended run. */
  pause?: Pause;
}

/** An action that a guardrail asks about. */
export interface GuardedRequest {
  action: string;
  rule: number;
  reason: string;
  /** For a write: the digest of the new content, which a consent is limited to, and the edit as a unified diff. */
  edit?: { digest: string; diff: string };
}

interface GatesOptions {
  journal: Journal;
  steps: readonly StepPolicy[];
  attended: boolean;
  signal: AbortSignal;
  /** Discards what the user changed on the stage while a gate was open. */
  restoreStage: () => Promise<void>;
}

/** Whether `step` stops at its gate. Once opened, a gate and its decision apply even if the autonomy level is raised. */
export function isStepGated({ name, gatedAt = [] }: StepPolicy, state: SharedState): boolean {
  const { autonomy, visit, gate, decisions } = state;
  const wasOpened = [gate?.id, ...Object.keys(decisions)].some((id) => id?.startsWith(`${visit?.number}:step`));
  return gatedAt.includes(autonomy) || (name === visit?.step && wasOpened);
}

/** Opens gates in the journal and waits for the user's decisions. */
export class Gates {
  private readonly options: GatesOptions;
  /** Attempts run concurrently, but only one gate is open at a time. */
  private readonly queue = pLimit(1);

  constructor(options: GatesOptions) {
    this.options = options;
  }

  private get state(): RunState {
    return this.options.journal.state;
  }

  isGated(name: StepName): boolean {
    const { steps } = this.options;
    const index = steps.findIndex((step) => step.name === name);
    const diffIndex = steps.findIndex(({ gatedAt }) => gatedAt?.includes('confirm-diff'));
    const step = steps[index] ?? { name };
    if (isStepGated(step, this.state)) return true;
    if (!step.gatedAt) return false;
    if (index === diffIndex) return !!this.state.extraGates?.includes('diff');
    // “Continue to the diff” keeps the gates that `guided` has after the diff. It adds none.
    return index > diffIndex && step.gatedAt.includes('guided') && confirmsDelivery(this.state);
  }

  /** Waits for a decision. `key` identifies the question within the step execution, so a resume does not ask again. */
  async ask(key: string, question: GateQuestion, waitOptions: GateWaitOptions = {}): Promise<GateDecision> {
    const id = `${getCurrentExecution(this.state).number}:${key}`;
    const { attachments, ...decision } = await this.queue(() => this.openGate(id, question, waitOptions));
    return attachments
      ? { ...decision, text: formatUserMessage({ text: decision.text ?? '', attachments }) }
      : decision;
  }

  /** Like `ask`, but a rejection cancels the run. */
  async confirm(key: string, question: GateQuestion, waitOptions?: GateWaitOptions): Promise<GateDecision> {
    const decision = await this.ask(key, { ...question, cancelsOnReject: true }, waitOptions);
    if (decision.choice !== 'reject') return decision;
    throw new Pause({ outcome: 'cancelled', reason: decision.text || `Discarded at “${question.title}”` });
  }

  /** Opens the current step's gate. Approves without asking if the step is not gated and `always` is not set. */
  async confirmStep(
    question: Omit<GateQuestion, 'kind'>,
    waitOptions: GateWaitOptions & { always?: boolean } = {},
  ): Promise<GateDecision> {
    if (!waitOptions.always && !this.isGated(getCurrentExecution(this.state).step)) return { choice: 'approve' };
    const decision = await this.confirm('step', { kind: 'step', ...question }, waitOptions);
    if (decision.continueToDiff)
      this.options.journal.append({ type: 'autonomy-changed', autonomy: 'confirm-diff', extraGates: ['publishing'] });
    return decision;
  }

  /** Withdraws a gate of `kind` that was opened before a resume and no longer applies, such as that of a raised limit. */
  withdrawStaleGate(kind: Gate['kind']): void {
    const { gate } = this.state;
    if (gate?.kind !== kind || this.queue.activeCount) return;
    this.options.journal.append({ type: 'gate-withdrawn', gate: gate.id });
  }

  /** Lowers the autonomy level to `guided`, once for each `reason`, so that the user can raise it again. */
  escalate(reason: string): void {
    this.recordEscalation(reason, { autonomy: 'guided' });
  }

  /** Makes the run stop at the diff, once for each `reason`. The autonomy level is kept. */
  requireDiffApproval(reason: string): void {
    const { autonomy, extraGates = [] } = this.state;
    this.recordEscalation(reason, { autonomy, extraGates: [...new Set([...extraGates, 'diff' as const])] });
  }

  /** Asks whether guardrail `rule` may be overridden. An approval covers `action` with that content for the rest of the run. */
  async askGuardrail(
    { action, rule, reason, edit }: GuardedRequest,
    { askCount = 0, cancelsOnReject = false } = {},
  ): Promise<GateDecision> {
    const { journal } = this.options;
    const consent = edit ? `${action} ${edit.digest}` : action;
    if (this.state.consents?.includes(consent)) return { choice: 'approve' };
    if (!this.state.guarded.some((record) => record.action === action && record.verdict === 'ask')) {
      journal.append({ type: 'guarded', action, verdict: 'ask', rule, reason });
    }
    this.requireDiffApproval(reason);
    const title = `Allow Fixproof to ${action}?`;
    const question = { kind: 'guardrail', title, detail: reason, rule, diff: edit?.diff, cancelsOnReject } as const;
    const decision = await this.ask(hashContent([consent, askCount]), question);
    if (decision.choice === 'approve') journal.record({ consents: [...(this.state.consents ?? []), consent] });
    return decision;
  }

  /** Like `askGuardrail`, for an action that the run cannot do without: a rejection cancels it, and a reply asks again. */
  async requireConsent(action: string, rule: number, reason: string): Promise<void> {
    for (let askCount = 0; ; askCount++) {
      const { choice, text } = await this.askGuardrail({ action, rule, reason }, { askCount, cancelsOnReject: true });
      if (choice === 'approve') return;
      if (choice === 'reject') throw new Pause({ outcome: 'cancelled', reason: text || `Not allowed to ${action}.` });
    }
  }

  private recordEscalation(reason: string, change: { autonomy: Autonomy; extraGates?: ExtraGate[] }): void {
    const { escalations = [] } = this.state;
    if (escalations.includes(reason)) return;
    this.options.journal.append(
      { type: 'recorded', facts: { escalations: [...escalations, reason] } },
      { type: 'autonomy-changed', ...change, reason },
    );
  }

  private async openGate(id: string, question: GateQuestion, waitOptions: GateWaitOptions): Promise<GateDecision> {
    const { journal, attended, restoreStage } = this.options;
    const { isObsolete, pause } = waitOptions;
    const recordedDecision = this.state.decisions[id];
    if (recordedDecision) return recordedDecision;
    if (this.state.gate?.id !== id) {
      const { step } = getCurrentExecution(this.state);
      journal.append({ type: 'gate-opened', gate: { id, step, offers: [], ...question } });
    }
    if (pause || !attended) throw pause ?? new Pause({ outcome: 'needs-person', reason: question.title });
    await this.waitUntil((state) => id in state.decisions || !!isObsolete?.(state));
    if (!this.state.decisions[id]) journal.append({ type: 'gate-withdrawn', gate: id });
    // The other kinds open during a reply's tool calls, whose edits are on the stage but not yet in the journal.
    if (question.kind === 'step' || question.kind === 'limit') await restoreStage();
    const decision = this.state.decisions[id];
    if (!decision) throw new GateWithdrawn();
    return decision;
  }

  private async waitUntil(predicate: (state: RunState) => boolean): Promise<void> {
    const { journal, signal } = this.options;
    await new Promise<void>((resolve) => {
      const checkState = () => {
        if (!signal.aborted && !predicate(journal.state)) return;
        unsubscribe();
        signal.removeEventListener('abort', checkState);
        resolve();
      };
      const unsubscribe = journal.subscribe(checkState);
      signal.addEventListener('abort', checkState);
      checkState();
    });
    signal.throwIfAborted();
  }
}
