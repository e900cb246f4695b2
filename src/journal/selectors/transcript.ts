import type { MessageBlock } from '../../common/message.ts';
import type { RunEvent } from '../schema/events.ts';

function formatBlock(block: MessageBlock): string[] {
  switch (block.type) {
    case 'text':
      return [block.text];
    case 'image':
      return ['(an image)'];
    case 'tool-call':
      return [`→ ${block.name} ${JSON.stringify(block.input, null, 2)}`];
    case 'tool-result':
      return [`← ${block.isError ? 'refused: ' : ''}${block.text}`];
    case 'opaque':
      return [];
  }
}

/** Formats every prompt and reply in `events` as plain text. */
export function formatTranscript(events: RunEvent[]): string {
  return events
    .filter((event) => event.type === 'message')
    .map(({ conversation, message }) => {
      const heading = `───── ${conversation}: ${message.role === 'user' ? 'to the model' : 'from the model'} ─────`;
      return [heading, ...message.content.flatMap(formatBlock)].join('\n\n');
    })
    .join('\n\n');
}
