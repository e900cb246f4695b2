import { FixproofError } from '../common/errors.ts';
import type { MessageBlock } from '../common/message.ts';
import type { Model } from './model.ts';
import { computeUsage } from './prices.ts';

/** The model's replies in order, by conversation. */
export type ModelRecording = Record<string, MessageBlock[][]>;

/** Returns the recorded `replies` in order. Only the sample may use it. */
export function createReplayModel(replies: MessageBlock[][] = []): Model {
  const tokens = { inputTokens: 0, cacheWriteTokens: 0, cacheReadTokens: 0, outputTokens: 0 };
  return {
    name: 'replay',
    async send({ messages }, { onConnect, onText }) {
      onConnect();
      const content = replies[messages.filter(({ role }) => role === 'assistant').length];
      if (!content) {
        throw new FixproofError('no-key', 'The recording has no reply to this. Set an API key to use a real model.');
      }
      for (const block of content) if (block.type === 'text') onText(block.text);
      const usage = { ...computeUsage('replay', tokens), unpricedRequests: 0 };
      return { message: { role: 'assistant', content }, stop: 'complete', usage };
    },
  };
}
