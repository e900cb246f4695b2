// The journal stores these values, so its schema includes them. Import the types with `import type`, which loads no zod.
import * as z from 'zod/mini';
import { encodedImageSchema } from './ticket.ts';

const toolCallSchema = z.object({ type: z.literal('tool-call'), id: z.string(), name: z.string(), input: z.unknown() });
export type ToolCallBlock = z.infer<typeof toolCallSchema>;

const toolResultSchema = z.object({
  type: z.literal('tool-result'),
  id: z.string(),
  text: z.string(),
  isError: z.boolean(),
  /** Set by a tool that runs a command; null after a timeout. It is for the transcript, and no provider receives it. */
  exitCode: z.optional(z.nullable(z.number())),
});
export type ToolResultBlock = z.infer<typeof toolResultSchema>;

const messageBlockSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('image'), ...encodedImageSchema.shape }),
  toolCallSchema,
  toolResultSchema,
  // Provider-specific content, such as signed thinking. It is sent back unchanged to `provider`.
  z.object({ type: z.literal('opaque'), provider: z.string(), data: z.unknown() }),
]);
export type MessageBlock = z.infer<typeof messageBlockSchema>;

export const messageSchema = z.object({ role: z.enum(['user', 'assistant']), content: z.array(messageBlockSchema) });
/** One message of a conversation, in a provider-independent format. */
export type Message = z.infer<typeof messageSchema>;

const amount = z.number().check(z.nonnegative());

export const usageSchema = z.object({
  requests: amount,
  inputTokens: amount,
  cacheWriteTokens: amount,
  cacheReadTokens: amount,
  outputTokens: amount,
  /** Covers only the requests whose model has a known price. */
  costUsd: amount,
  unpricedRequests: amount,
});
export type Usage = z.infer<typeof usageSchema>;
