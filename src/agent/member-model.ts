import type { MessageBlock, Message } from '../common/message.ts';
import { hashContent } from '../common/text/format.ts';
import type { Model, ModelRequest } from '../models/model.ts';
import type { MemberResult } from '../team/dispatcher.ts';
import type { MemberRequest } from '../team/invocation.ts';
import { createToolCall, parseJsonToolCalls } from './text-tool-calls.ts';

/** The tool that applies a member's changes to the run's stage. Only Fixproof calls it. */
export const TAKE_CHANGES_TOOL = 'take_changes';

export interface MemberModelOptions {
  name: string;
  conversation: string;
  /** The answer format: the playbook's `member` prompt. */
  instructions: string;
  ask: (question: Omit<MemberRequest, 'writes'>) => Promise<MemberResult>;
}

function formatMessage({ role, content }: Message): string {
  const text = content.flatMap((block) => ('text' in block && block.text !== 'OK' ? block.text : [])).join('\n');
  return role === 'user' ? text : `<your-earlier-reply>\n${text}\n</your-earlier-reply>`;
}

/**
 * Adapts a team member to `Model`. Its reply is converted to tool calls, so the model loop validates and records its
 * answer, counts it against the limits, and passes its changes through the guard.
 */
export function createMemberModel({ name, conversation, instructions, ask }: MemberModelOptions): Model {
  return {
    name,
    async send({ system, tools, messages }: ModelRequest, { onConnect }) {
      onConnect();
      const answerTools = tools.filter((tool) => tool.name !== TAKE_CHANGES_TOOL);
      const schemas = answerTools.map(
        (tool) => `${tool.name}: ${tool.description}\n${JSON.stringify(tool.parameters)}`,
      );
      const result = await ask({
        // A restarted conversation has a different first message, so it gets a new session.
        conversation: `${conversation} ${hashContent(messages[0])}`,
        position: messages.length,
        buildPrompt(lastPosition) {
          // The member's session also contains its own reply, at `lastPosition`.
          const newMessages = lastPosition ? messages.slice(Math.min(lastPosition + 1, messages.length - 1)) : messages;
          return [...(lastPosition ? [] : [system]), ...newMessages.map(formatMessage), instructions, ...schemas].join(
            '\n\n',
          );
        },
        images: messages.flatMap(({ content }) => content.filter((block) => block.type === 'image')),
      });
      const answer = result.outcome === 'answered' ? parseJsonToolCalls(result.text, answerTools).at(-1) : undefined;
      const content: MessageBlock[] = [
        { type: 'text', text: result.text },
        ...(result.after === result.before ? [] : [createToolCall(TAKE_CHANGES_TOOL, { tree: result.after })]),
        ...(answer ? [answer] : []),
      ];
      return { message: { role: 'assistant', content }, stop: 'complete', usage: result.usage };
    },
  };
}
