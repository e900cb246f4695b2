import { setTimeout as sleep } from 'node:timers/promises';
import { FixproofError } from '../../common/errors.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { formatUserMessage, listUserMessages } from '../../agent/user-messages.ts';
import type { Journal } from '../../journal/journal.ts';
import { acquireRunLock, isRunLocked } from '../../journal/run-lock.ts';
import type { Gate, GateDecision, RunEventBody, UserMessage } from '../../journal/schema/events.ts';
import { hasUnhandledMessages, isResumable, type RunState } from '../../journal/state.ts';
import type { Frontend } from '../../workflows/engine/frontend.ts';
import { canReopen, reopenRun, type RunHandle, startRun } from '../../workflows/launch.ts';
import { createRevisionRequest } from '../../workflows/revise/request.ts';
import { isConsentGate } from '../../journal/selectors/gate-replies.ts';

const MAX_MESSAGE_CHARS = 50_000;
const LOCK_POLL_INTERVAL_MS = 50;

const canContinue = (state: RunState) =>
  !!createRevisionRequest(state, '') || (!state.pullRequest && !state.branch && canReopen(state));

/** Returns `message` trimmed and without secrets. Throws if its text is too long, or empty and not `isOptional`. */
export async function prepareMessage(
  { text, attachments }: UserMessage,
  { isOptional = false } = {},
): Promise<UserMessage> {
  if (!text.trim() && !isOptional) throw new FixproofError('usage', 'The message is empty.');
  if (text.length > MAX_MESSAGE_CHARS)
    throw new FixproofError('usage', `The message has ${text.length} characters; the limit is ${MAX_MESSAGE_CHARS}.`);
  return { text: await redactSecrets(text.trim()), ...(attachments?.length && { attachments }) };
}

/** Returns `decision` without secrets. Throws if it has an edit that is empty or names no draft of `gate`. */
export async function prepareDecision(gate: Gate, decision: GateDecision): Promise<GateDecision> {
  const names = gate.drafts?.map(({ name }) => name) ?? [];
  const edits: Record<string, string> = {};
  for (const [name, text] of Object.entries(decision.edits ?? {})) {
    const draft = gate.drafts?.find((each) => each.name === name);
    if (!draft)
      throw new FixproofError(
        'usage',
        `The gate has no text "${name}" to edit. It has: ${names.join(', ') || 'none'}.`,
      );
    if (!text.trim()) throw new FixproofError('usage', `“${draft.label}” must not be empty.`);
    edits[name] = await redactSecrets(draft.format === 'line' ? text.replace(/\s+/g, ' ').trim() : text.trim());
  }
  const { text = '', attachments, ...options } = decision;
  const message = decision.choice === 'reply' && (await prepareMessage({ text, attachments }, { isOptional: true }));
  return { ...(message ? { ...options, ...message } : decision), ...(decision.edits && { edits }) };
}

/** Appends `message` for the run's next model request. Throws if no model could ever receive it. */
export async function queueMessage(journal: Journal, message: UserMessage, { interrupts = false } = {}): Promise<void> {
  const prepared = await prepareMessage(message);
  const { state } = journal;
  if (state.request.replay)
    throw new FixproofError('usage', 'The sample’s replies are recorded, so it cannot act on a message.');
  if (!isResumable(state) && !canContinue(state)) {
    const advice = `Ask it a question, or start ${state.request.workflow} again.`;
    throw new FixproofError('usage', `Run ${journal.id} has ended and has nothing to revise. ${advice}`);
  }
  journal.append({ type: 'user-message', ...prepared, ...(interrupts && { interrupts }) });
}

/** Appends `decision` for `gate`, together with `precedingEvents`. Nothing is appended if `decision` is invalid. */
export async function submitDecision(
  journal: Journal,
  gate: Gate,
  decision: GateDecision,
  ...precedingEvents: RunEventBody[]
): Promise<void> {
  const prepared = await prepareDecision(gate, decision);
  const { choice, text, attachments } = prepared;
  const isMessage = choice === 'reply' && text && isConsentGate(gate);
  journal.append(...precedingEvents, ...(isMessage ? [{ type: 'user-message', text, attachments } as const] : []), {
    type: 'gate-decided',
    gate: gate.id,
    decision: isMessage ? { choice } : prepared,
  });
}

/** Whether the run has finished with a message that `continueFinishedRun` can act on. */
export const needsContinuation = (state: RunState): boolean =>
  !isResumable(state) && hasUnhandledMessages(state) && canContinue(state);

/**
 * Acts on the unhandled messages of a finished run: starts a run that revises its pull request or branch, or else reopens it.
 * Returns undefined if there are none, or another process has taken them.
 */
export async function continueFinishedRun(
  journal: Journal,
  frontend: Frontend,
  signal: AbortSignal,
): Promise<RunHandle | undefined> {
  // The process that ended the run releases the lock shortly after its last event.
  for (journal.refresh(); needsContinuation(journal.state) && isRunLocked(journal.id); journal.refresh()) {
    await sleep(LOCK_POLL_INTERVAL_MS, undefined, { signal });
  }
  if (!needsContinuation(journal.state)) return undefined;
  const release = acquireRunLock(journal.id);
  let reopened: RunHandle | undefined;
  try {
    journal.refresh();
    if (!needsContinuation(journal.state)) return undefined;
    const { autonomy, extraGates, handledMessageCount, userMessageCount } = journal.state;
    const instruction = listUserMessages(journal.events).slice(handledMessageCount).map(formatUserMessage).join('\n\n');
    const request = createRevisionRequest(journal.state, instruction);
    if (!request) return (reopened = reopenRun(journal, frontend, release));
    // The revision has the level that the user chose last, which is not always the level that the run started at.
    const revision = await startRun({ ...request, autonomy }, frontend);
    if (extraGates?.includes('publishing'))
      revision.journal.append({ type: 'autonomy-changed', autonomy, extraGates: ['publishing'] });
    journal.record({ handledMessageCount: userMessageCount, revisionRun: revision.journal.id });
    return revision;
  } finally {
    if (!reopened) release();
  }
}
