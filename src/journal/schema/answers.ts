// The `answer` of a `message` event in a `resolve` run.
import * as z from 'zod/mini';
import { AGENT_STOP_REASONS } from '../constants.ts';
import { stringList } from './fields.ts';
import { classificationSchema, investigationSchema } from './resolve.ts';
import { fixReviewSchema, fixSummarySchema } from './shared.ts';

const agentStopSchema = z.object({
  why: z.enum(AGENT_STOP_REASONS),
  reason: z.string(),
  questions: z.optional(stringList),
});
export type AgentStop = z.infer<typeof agentStopSchema>;

const codingAgentAnswerSchema = z.union([
  z.object({ findings: investigationSchema }),
  z.object({ fix: fixSummarySchema }),
  z.object({ stop: agentStopSchema }),
]);
export type CodingAgentAnswer = z.infer<typeof codingAgentAnswerSchema>;

export const resolveAnswerSchema = z.union([classificationSchema, fixReviewSchema, codingAgentAnswerSchema]);
