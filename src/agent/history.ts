import type { Message, ToolCallBlock, ToolResultBlock } from '../common/message.ts';
import { toSingleLine } from '../common/text/format.ts';
import type { ConversationEvent, RunEvent } from '../journal/schema/events.ts';

const MAX_SUMMARIZED_CALLS = 40;

/** Returns the messages of `conversation` since its last restart. */
export function getCurrentMessages(events: RunEvent[], conversation: string): ConversationEvent[] {
  const messages = events.filter(
    (event) => event.type === 'message' && event.conversation === conversation,
  ) as ConversationEvent[];
  const startIndex = messages.findLastIndex(({ afresh }) => afresh);
  return messages.slice(Math.max(0, startIndex));
}

/** Merges consecutive messages with the same role, because providers require alternating roles. */
export function mergeConsecutiveRoles(history: ConversationEvent[]): Message[] {
  const messages: Message[] = [];
  for (const { message } of history) {
    const last = messages.at(-1);
    if (last?.role === message.role) last.content.push(...message.content);
    else messages.push({ role: message.role, content: [...message.content] });
  }
  // Providers require a message's tool results before its other blocks.
  for (const { content } of messages)
    content.sort((a, b) => Number(b.type === 'tool-result') - Number(a.type === 'tool-result'));
  return messages;
}

export const getToolCalls = ({ content }: Message): ToolCallBlock[] =>
  content.filter((block) => block.type === 'tool-call');

const getToolResults = ({ content }: Message): ToolResultBlock[] =>
  content.filter((block) => block.type === 'tool-result');

/** Returns the calls of the last reply that have no result, because an earlier call of that reply ended its turn. */
export function getPendingCalls(history: ConversationEvent[]): ToolCallBlock[] {
  const replyIndex = history.findLastIndex(({ message }) => message.role === 'assistant');
  const reply = history[replyIndex];
  const resultCount = history.slice(replyIndex + 1).flatMap(({ message }) => getToolResults(message)).length;
  return reply ? getToolCalls(reply.message).slice(resultCount) : [];
}

/** Describes the first refused call of the last reply in `events`. Returns undefined if none was refused. */
export function describeLastRefusal(events: RunEvent[]): string | undefined {
  const messages = events.flatMap((event) => (event.type === 'message' ? event.message : []));
  const replyIndex = messages.findLastIndex(({ role }) => role === 'assistant');
  const reply = messages[replyIndex];
  if (!reply) return undefined;
  const calls = getToolCalls(reply);
  if (!calls.length) return 'The model’s last reply called no tool.';
  const refusal = messages
    .slice(replyIndex + 1)
    .flatMap(getToolResults)
    .find(({ isError }) => isError);
  const call = calls.find(({ id }) => id === refusal?.id);
  return refusal && call && `The last refusal, of \`${call.name}\`: ${toSingleLine(refusal.text, 500)}`;
}

/** Summarizes a conversation that exceeded the context window, for the conversation that replaces it. */
export function summarizeToolCalls(history: ConversationEvent[]): string {
  const calls = history.flatMap(({ message }) => getToolCalls(message)).slice(-MAX_SUMMARIZED_CALLS);
  const lines = calls.map(({ name, input }) => toSingleLine(`${name} ${JSON.stringify(input)}`, 160));
  return [
    'The conversation grew too long and starts again here. Read in small ranges. Your last calls:',
    ...lines,
  ].join('\n');
}

/**
 * Returns the greater of two counts: how many times the most repeated tool call returned the same result,
 * and how many consecutive replies had no successful tool call.
 */
export function countRepeats(turn: ConversationEvent[]): number {
  const repeats = new Map<string, number>();
  let consecutiveFailures = 0;
  turn.forEach(({ message }, index) => {
    if (message.role !== 'assistant') return;
    const results = turn[index + 1]?.message.content.filter((block) => block.type === 'tool-result') ?? [];
    consecutiveFailures = results.every(({ isError }) => isError) ? consecutiveFailures + 1 : 0;
    const keys = getToolCalls(message).map(({ name, input }, i) => JSON.stringify([name, input, results[i]?.text]));
    for (const key of new Set(keys)) repeats.set(key, (repeats.get(key) ?? 0) + 1);
  });
  return Math.max(consecutiveFailures, ...repeats.values());
}
