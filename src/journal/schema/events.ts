import * as z from 'zod/mini';
import type { ErrorCode } from '../../common/errors.ts';
import { AUTONOMIES, CHANGE_TYPES, DELIVERY_MODES, RUN_ID_PATTERN } from '../constants.ts';
import { messageSchema, usageSchema } from '../../common/message.ts';
import { nonNegativeNumber, optionalBoolean, optionalString, stepName } from './fields.ts';
import { runRequestSchema } from './request.ts';
import { runDataSchema } from './run-data.ts';
import { pendingResultSchema } from './shared.ts';

const gateOfferSchema = z.enum(['continue-to-diff', 'change-type', 'choose-delivery', 'remember']);
export type GateOffer = z.infer<typeof gateOfferSchema>;

const gateDraftSchema = z.object({
  /** The key in `GateDecision.edits`. */
  name: z.string(),
  label: z.string(),
  text: z.string(),
  format: z.enum(['line', 'text', 'markdown']),
  /** The user wrote `text` for an earlier version of the change. */
  isOutdated: optionalBoolean,
});
/** Text that approving the gate commits or publishes. The user can edit it. */
export type GateDraft = z.infer<typeof gateDraftSchema>;

const gateSchema = z.object({
  id: z.string(),
  step: stepName,
  /** A `step` gate shows the result of a step; the other kinds interrupt a step. */
  kind: z.enum(['step', 'guardrail', 'command', 'limit', 'question']),
  title: z.string(),
  /** Plain text. */
  detail: optionalString,
  /** The number of the guardrail that opened the gate. */
  rule: z.optional(z.number()),
  /** The options in addition to approve, reject and reply. */
  offers: z.array(gateOfferSchema),
  /** The edit that a guardrail asks about, as a unified diff. */
  diff: optionalString,
  drafts: z.optional(z.array(gateDraftSchema)),
  /** Rejecting ends the run. Otherwise it refuses one action, and the run continues. */
  cancelsOnReject: optionalBoolean,
});
/** A question that the run waits on. Every gate accepts approve, reject and reply. */
export type Gate = z.infer<typeof gateSchema>;

const attachmentSchema = z.object({
  /** A path, followed by a line range if `text` is a selection. */
  name: z.string(),
  text: z.string(),
});
export type Attachment = z.infer<typeof attachmentSchema>;

const userMessageSchema = z.object({ text: z.string(), attachments: z.optional(z.array(attachmentSchema)) });
export type UserMessage = z.infer<typeof userMessageSchema>;

const gateDecisionSchema = z.object({
  choice: z.enum(['approve', 'reject', 'reply']),
  text: optionalString,
  attachments: userMessageSchema.shape.attachments,
  continueToDiff: optionalBoolean,
  type: z.optional(z.enum(CHANGE_TYPES)),
  delivery: z.optional(z.enum(DELIVERY_MODES)),
  remember: optionalBoolean,
  /** By draft name, the text that replaces that draft. */
  edits: z.optional(z.record(z.string(), z.string())),
});
export type GateDecision = z.infer<typeof gateDecisionSchema>;

const guardRecordSchema = z.object({
  /** For example, `read .env`. */
  action: z.string(),
  verdict: z.enum(['ask', 'deny']),
  rule: nonNegativeNumber,
  reason: z.string(),
});
export type GuardRecord = z.infer<typeof guardRecordSchema>;

const finalStatusSchema = z.extend(pendingResultSchema, {
  error: z.optional(z.object({ code: z.custom<ErrorCode>((code) => typeof code === 'string'), message: z.string() })),
});
export type FinalStatus = z.infer<typeof finalStatusSchema>;

const defineEvent = <Type extends string, Shape extends z.core.$ZodLooseShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

/** The schema of each event, without its timestamp. */
export const eventSchemas = {
  started: defineEvent('started', {
    format: z.number(),
    run: z.string().check(z.regex(RUN_ID_PATTERN, 'must be a run id')),
    request: runRequestSchema,
    steps: z.array(stepName),
  }),
  resumed: defineEvent('resumed', {}),
  stepEntered: defineEvent('step-entered', { step: stepName, feedback: optionalString }),
  progress: defineEvent('progress', {
    text: z.string(),
    /** `text` describes a tool call of the preceding `message` event. */
    isToolCall: optionalBoolean,
  }),
  recorded: defineEvent('recorded', { facts: runDataSchema }),
  guarded: defineEvent('guarded', guardRecordSchema.shape),
  autonomyChanged: defineEvent('autonomy-changed', {
    autonomy: z.enum(AUTONOMIES),
    reason: optionalString,
    /** Gates that open whatever `autonomy` is, until the next `autonomy-changed` event. */
    extraGates: z.optional(z.array(z.enum(['diff', 'publishing']))),
  }),
  gateOpened: defineEvent('gate-opened', { gate: gateSchema }),
  gateDecided: defineEvent('gate-decided', { gate: z.string(), decision: gateDecisionSchema }),
  /** The run no longer needs the decision, for example because the diff has changed. */
  gateWithdrawn: defineEvent('gate-withdrawn', { gate: z.string() }),
  message: defineEvent('message', {
    conversation: z.string(),
    /** The id of the turn that this message belongs to. */
    turn: z.string(),
    message: messageSchema,
    /** The conversation restarts here: earlier messages are no longer sent to the model. */
    afresh: optionalBoolean,
    /** Why the tool calls of this reply must not be run. */
    broken: z.optional(z.enum(['cut-off', 'malformed'])),
    /** The validated answer that ends the turn. */
    answer: z.optional(z.unknown()),
    /** How many of the run's `user-message` events the conversation has received, including those in `message`. */
    userMessageCount: z.optional(nonNegativeNumber),
  }),
  /** Every conversation receives the message before its next request. `interrupts` aborts the request in progress. */
  userMessage: defineEvent('user-message', { ...userMessageSchema.shape, interrupts: optionalBoolean }),
  /** A question is answered beside the run's steps, and changes nothing. */
  questionAsked: defineEvent('question-asked', userMessageSchema.shape),
  questionAnswered: defineEvent('question-answered', {
    text: z.string(),
    usage: usageSchema,
    isError: optionalBoolean,
  }),
  used: defineEvent('used', { model: z.string(), usage: usageSchema }),
  dismissed: defineEvent('dismissed', {}),
  stopRequested: defineEvent('stop-requested', {}),
  ended: defineEvent('ended', finalStatusSchema.shape),
};

export type RunEventBody = z.infer<(typeof eventSchemas)[keyof typeof eventSchemas]>;
export type ExtraGate = NonNullable<z.infer<typeof eventSchemas.autonomyChanged>['extraGates']>[number];
export type ConversationEvent = z.infer<typeof eventSchemas.message>;

export const timestampSchema = z.object({
  /** Milliseconds since the epoch. */
  at: nonNegativeNumber,
});
export type RunEvent = RunEventBody & z.infer<typeof timestampSchema>;
