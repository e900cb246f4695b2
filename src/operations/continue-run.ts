import { setTimeout as sleep } from 'node:timers/promises';
import { FixproofError } from '../common/errors.ts';
import type { Autonomy } from '../journal/constants.ts';
import { Journal } from '../journal/journal.ts';
import { isRunLocked } from '../journal/run-lock.ts';
import type { GateDecision } from '../journal/schema/events.ts';
import { isResumable, isWorking } from '../journal/state.ts';
import type { Frontend } from '../workflows/engine/frontend.ts';
import { resumeRun, type RunHandle } from '../workflows/launch.ts';
import { continueFinishedRun, needsContinuation, queueMessage, submitDecision } from './conversation/messages.ts';

const POLL_INTERVAL_MS = 200;

interface ContinueRunOptions {
  /** The answer to the gate at which the run waits. If there is no gate, a `reply` is sent as a message. */
  decision?: GateDecision;
  /** A message aborts the model request in progress. */
  interrupts?: boolean;
  autonomy?: Autonomy;
  signal: AbortSignal;
}

/**
 * Appends `autonomy` and `decision` to `journal`, and continues the run in this process. Returns undefined instead if
 * nothing is left to do, or once another process that holds its lock has executed it to its next gate or its end.
 */
export async function continueRun(
  journal: Journal,
  frontend: Frontend,
  { decision, interrupts, autonomy, signal }: ContinueRunOptions,
): Promise<RunHandle | undefined> {
  const { gate } = journal.state;
  const isMessage = decision?.choice === 'reply' && !gate;
  if (!isResumable(journal.state) && !isMessage && !needsContinuation(journal.state)) return undefined;
  if (decision && !gate && !isMessage) throw new FixproofError('usage', `Run ${journal.id} is not waiting at a gate.`);
  if (isMessage)
    await queueMessage(journal, { text: decision.text ?? '', attachments: decision.attachments }, { interrupts });
  const autonomyEvents = autonomy ? [{ type: 'autonomy-changed', autonomy } as const] : [];
  if (decision && gate) await submitDecision(journal, gate, decision, ...autonomyEvents);
  else if (autonomy) journal.append(...autonomyEvents);

  // The process that holds the lock reads the decision from the journal.
  if (decision && isRunLocked(journal.id)) {
    while (isWorking(journal.state) && isRunLocked(journal.id)) {
      await sleep(POLL_INTERVAL_MS, undefined, { signal });
      journal.refresh();
    }
    if (!isWorking(journal.state) && isResumable(journal.state)) return undefined;
  }
  return isResumable(journal.state) ? resumeRun(journal, frontend) : continueFinishedRun(journal, frontend, signal);
}
