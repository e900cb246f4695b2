import type { ConversationEvent, RunEvent, UserMessage } from '../journal/schema/events.ts';
import { wrapInTag } from './prompts.ts';

/** Formats the text of `message`, followed by its attachments. */
export const formatUserMessage = ({ text, attachments = [] }: UserMessage): string =>
  [text, ...attachments.map((file) => wrapInTag('attachment', `${file.name}\n${file.text}`))]
    .filter(Boolean)
    .join('\n');

export const listUserMessages = (events: RunEvent[]): UserMessage[] =>
  events.filter((event) => event.type === 'user-message');

/** Returns the user messages in `events` that the conversation with `history` has not received. */
export function listUnreadMessages(events: RunEvent[], history: ConversationEvent[]): UserMessage[] {
  const readCount = history.findLast(({ userMessageCount }) => userMessageCount)?.userMessageCount;
  return listUserMessages(events).slice(readCount);
}
