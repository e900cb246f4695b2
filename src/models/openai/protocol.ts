import { randomUUID } from 'node:crypto';
import type { ToolCallBlock, Usage } from '../../common/message.ts';
import type { StepModel } from '../../config/sections/models.ts';
import type { EncodedImage } from '../../common/ticket.ts';
import type { ModelRequest, ModelReply } from '../model.ts';
import { createUnpricedUsage } from '../prices.ts';

/** One of OpenAI's two APIs: Chat Completions or Responses. */
export interface OpenAiProtocol {
  path: string;
  buildBody(step: StepModel, request: ModelRequest): object;
  /** `events` are the stream's JSON payloads. Resolves to undefined if the stream ends before the reply is complete. */
  readReply(
    step: StepModel,
    events: AsyncIterable<unknown>,
    onTextDelta?: (delta: string) => void,
  ): Promise<ModelReply | undefined>;
}

export const toDataUrl = ({ mediaType, data }: EncodedImage): string => `data:${mediaType};base64,${data}`;

/** Neither protocol can mark a result as an error. */
export const formatToolResult = ({ text, isError }: { text: string; isError: boolean }): string =>
  isError ? `Error: ${text}` : text;

export function parseToolCall(
  id: string | undefined,
  name: string,
  json: string,
): { call: ToolCallBlock; isValid: boolean } {
  const call = { type: 'tool-call', id: id || `call_${randomUUID()}`, name: name || 'unnamed', input: {} } as const;
  try {
    const input: unknown = JSON.parse(json.trim() || '{}');
    if (typeof input === 'object' && input && !Array.isArray(input)) return { call: { ...call, input }, isValid: true };
  } catch {
    // The model gets an error result and retries.
  }
  return { call, isValid: false };
}

/** `input` includes `cached`. Only a service that reports the cost has a known price. */
export function createUsage(counts: { input?: number; cached?: number; output?: number; cost?: number }): Usage {
  const [input = 0, cached = 0, output = 0] = [counts.input, counts.cached, counts.output].map((n) => Number(n) || 0);
  const inputTokens = Math.max(0, input - cached);
  const usage = createUnpricedUsage({
    inputTokens,
    cacheWriteTokens: 0,
    cacheReadTokens: cached,
    outputTokens: output,
  });
  return typeof counts.cost === 'number' ? { ...usage, costUsd: counts.cost, unpricedRequests: 0 } : usage;
}
