// Parses a journal from another machine. Only data that a ticket's author or a model could have produced is retained.
// Gates, decisions, consents, proofs, commits, remotes and paths are dropped, and recreated on this machine.
import * as z from 'zod/mini';
import { FixproofError } from '../../common/errors.ts';
import type { Ticket } from '../../common/ticket.ts';
import { validate } from '../../common/validate.ts';
import { TICKET_SOURCES } from '../../integrations/registry.ts';
import { JOURNAL_FORMAT, RESUMABLE_OUTCOMES, type StepName } from '../../journal/constants.ts';
import { resolveAnswerSchema } from '../../journal/schema/answers.ts';
import { eventSchemas, type RunEvent, timestampSchema } from '../../journal/schema/events.ts';
import { nonNegativeNumber, optionalString } from '../../journal/schema/fields.ts';
import { runRequestSchema } from '../../journal/schema/request.ts';
import { runDataSchema } from '../../journal/schema/run-data.ts';
import {
  pullRequestLinkSchema,
  remoteSchema,
  runRepositorySchema,
  stagedChangeSchema,
} from '../../journal/schema/shared.ts';
import { resolveWorkflow } from '../../workflows/resolve/workflow.ts';

/** An imported run resumes at the last of these that it entered, so its change passes this machine's guard and proof. */
const RESUMABLE_STEPS: StepName[] = ['intake', 'classify', 'investigate', 'fix'];
const MAX_ATTEMPTS = 20;

const resolveStepName = z.enum(resolveWorkflow.steps.map(({ name }) => name));

/** The journal's schema accepts any `source`, because src/journal cannot import the registry of integrations. */
const knownTicketSchema = runDataSchema.shape.ticket.check(
  z.refine((ticket) => !ticket || TICKET_SOURCES.includes(ticket.source), 'has an unknown source'),
);

const retainedRunDataSchema = z.extend(
  z.pick(runDataSchema, {
    hiddenText: true,
    classification: true,
    findings: true,
    fix: true,
    keptAttempt: true,
    hasReturnedWarnings: true,
  }),
  { ticket: knownTicketSchema, rounds: z.optional(z.partialRecord(resolveStepName, nonNegativeNumber)) },
);

/** The allowlist of events, by `type`. Parsing removes every key that a schema does not list. */
const RETAINED_EVENT_SCHEMAS = new Map<string, z.ZodMiniType<RunEvent>>(
  Object.entries({
    'step-entered': z.extend(eventSchemas.stepEntered, { ...timestampSchema.shape, step: resolveStepName }),
    progress: z.extend(eventSchemas.progress, timestampSchema.shape),
    guarded: z.extend(eventSchemas.guarded, timestampSchema.shape),
    recorded: z.extend(eventSchemas.recorded, { ...timestampSchema.shape, facts: retainedRunDataSchema }),
    // `user-message` events are dropped, so a retained count would hide the messages sent after the import.
    message: z.extend(z.omit(eventSchemas.message, { userMessageCount: true }), {
      ...timestampSchema.shape,
      answer: z.optional(resolveAnswerSchema),
    }),
    used: z.extend(eventSchemas.used, timestampSchema.shape),
  }),
);

const anyEventSchema = z.looseObject({ type: z.string(), facts: z.optional(z.looseObject({})) });

const startEventSchema = z.extend(z.pick(eventSchemas.started, { type: true, run: true }), {
  ...timestampSchema.shape,
  format: z.number().check(z.lte(JOURNAL_FORMAT, 'is from a newer Fixproof. Update to open it.')),
  request: z.object({
    workflow: z.string(),
    deliver: runRequestSchema.shape.deliver,
    attempts: z.optional(runRequestSchema.shape.attempts.def.innerType.check(z.lte(MAX_ATTEMPTS))),
  }),
});

const endEventSchema = z.object({ outcome: optionalString, reason: optionalString });

const claimedRepositorySchema = z.extend(z.pick(runRepositorySchema, { baseCommit: true, baseBranch: true }), {
  remote: z.optional(z.pick(remoteSchema, { url: true })),
});

/** Values that the importer must verify against the local clone before it uses them. */
const claimedRunDataSchema = z.extend(z.pick(runDataSchema, { attempts: true }), {
  ticket: knownTicketSchema,
  repository: z.optional(claimedRepositorySchema),
  change: z.optional(z.pick(stagedChangeSchema, { tree: true })),
  pullRequest: z.optional(z.pick(pullRequestLinkSchema, { url: true })),
});

export interface UntrustedRun {
  id: string;
  startedAt: number;
  request: Omit<z.infer<typeof startEventSchema>['request'], 'workflow'>;
  repository: z.infer<typeof claimedRepositorySchema>;
  ticket: Ticket;
  tree?: string;
  attempts: Record<string, string>;
  /** The step at which the run resumes. */
  step: StepName;
  /** Why the run stopped. */
  reason: string;
  events: RunEvent[];
}

/** The journal is valid, but the run has no work left that this machine could resume. */
export class NothingToImportError extends FixproofError {
  constructor(message: string) {
    super('usage', message);
  }
}

interface ParsedLine {
  value: z.infer<typeof anyEventSchema>;
  /** The file and line number, for error messages. */
  location: string;
}

function parseLine(line: string, location: string): ParsedLine {
  let json: unknown;
  try {
    json = JSON.parse(line);
  } catch {
    throw new FixproofError('usage', `${location} is not JSON. The file is damaged, or is not a Fixproof journal.`);
  }
  return { value: validate(anyEventSchema, json, 'usage', location), location };
}

function parseRetainedEvents(lines: ParsedLine[], now: number): RunEvent[] {
  return lines.flatMap(({ value, location }) => {
    const schema = RETAINED_EVENT_SCHEMAS.get(value.type);
    if (!schema) return [];
    const event = validate(schema, value, 'usage', location);
    return [{ ...event, at: Math.min(event.at, now) }];
  });
}

/** The steps after `resumeIndex` run again. Their model replies are retained, so they are not paid for twice. */
function dropLaterSteps(events: RunEvent[], resumeIndex: number): RunEvent[] {
  const nextStepIndex = events.findIndex(({ type }, index) => index > resumeIndex && type === 'step-entered');
  if (nextStepIndex < 0) return events;
  return events.filter(({ type }, index) => index < nextStepIndex || type === 'message' || type === 'used');
}

/** `source` names the file in error messages. Throws `NothingToImportError` if the run cannot be resumed. */
export function parseUntrustedJournal(text: string, source: string): UntrustedRun {
  const lines = text
    .split(/\r\n?|\n/)
    .flatMap((line, index) => (line.trim() ? [parseLine(line, `${source}, line ${index + 1}`)] : []));
  const { run: id, at, request } = validate(startEventSchema, lines[0]?.value, 'usage', source);
  const createSkipError = (cause: string) => new NothingToImportError(`Run ${id} ${cause}`);
  const { workflow, ...requestOptions } = request;
  if (workflow !== 'resolve') throw createSkipError(`is a run of "${workflow}". Start that workflow here instead.`);

  const runData = Object.fromEntries(lines.flatMap(({ value }) => Object.entries(value.facts ?? {})));
  const claimed = validate(claimedRunDataSchema, runData, 'usage', source);
  const { repository, ticket, change, attempts = {}, pullRequest } = claimed;
  const lastEvent = lines.at(-1)?.value;
  const end = validate(endEventSchema, lastEvent?.type === 'ended' ? lastEvent : {}, 'usage', source);
  const { outcome = 'cancelled', reason = 'It was interrupted.' } = end;
  if (pullRequest) throw createSkipError(`has its pull request already: ${pullRequest.url}`);
  if (!RESUMABLE_OUTCOMES.includes(outcome)) throw createSkipError(`is over: ${reason}`);

  const now = Date.now();
  const events = parseRetainedEvents(lines, now);
  const resumeIndex = events.findLastIndex(
    (event) => event.type === 'step-entered' && RESUMABLE_STEPS.includes(event.step),
  );
  const resumeEvent = events[resumeIndex];
  if (!repository || !ticket || resumeEvent?.type !== 'step-entered') {
    throw createSkipError(`stopped before it had read its ticket: ${reason}`);
  }
  return {
    id,
    startedAt: Math.min(at, now),
    request: requestOptions,
    repository,
    ticket,
    tree: change?.tree,
    attempts,
    step: resumeEvent.step,
    reason,
    events: dropLaterSteps(events, resumeIndex),
  };
}
