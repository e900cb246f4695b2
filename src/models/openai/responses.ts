import type { MessageBlock, Message } from '../../common/message.ts';
import type { StepModel } from '../../config/sections/models.ts';
import type { ModelReply } from '../model.ts';
import { toDataUrl, type OpenAiProtocol, formatToolResult, parseToolCall, createUsage } from './protocol.ts';

interface OutputItem {
  type: string;
  /** Whether a message is commentary or the final answer. Without it, a model may take its commentary for an answer. */
  phase?: string | null;
  call_id?: string;
  name?: string;
  arguments?: string;
  encrypted_content?: string | null;
  content?: { text?: string; refusal?: string }[];
}

interface StreamEvent {
  delta?: string;
  type?: string;
  item?: OutputItem;
  response?: {
    incomplete_details?: { reason?: string } | null;
    usage?: { input_tokens?: number; output_tokens?: number; input_tokens_details?: { cached_tokens?: number } };
  };
}

const getOpaqueProviderId = ({ model }: StepModel) => `responses ${model}`;

/** An opaque block of this provider holds the `phase` of the text block that follows it. */
const PHASE_PROVIDER = 'responses phase';

function toApiItems(step: StepModel, role: Message['role'], block: MessageBlock, previous?: MessageBlock): unknown[] {
  switch (block.type) {
    case 'text':
      return [
        {
          type: 'message',
          role,
          ...(previous?.type === 'opaque' && previous.provider === PHASE_PROVIDER && { phase: previous.data }),
          content: [{ type: role === 'user' ? 'input_text' : 'output_text', text: block.text }],
        },
      ];
    case 'image':
      return [
        { type: 'message', role, content: [{ type: 'input_image', image_url: toDataUrl(block), detail: 'auto' }] },
      ];
    case 'tool-call':
      return [{ type: 'function_call', call_id: block.id, name: block.name, arguments: JSON.stringify(block.input) }];
    case 'tool-result':
      return [{ type: 'function_call_output', call_id: block.id, output: formatToolResult(block) }];
    case 'opaque':
      return block.provider === getOpaqueProviderId(step) ? [block.data] : [];
  }
}

function toModelReply(
  step: StepModel,
  items: OutputItem[],
  { incomplete_details, usage }: NonNullable<StreamEvent['response']>,
): ModelReply {
  let stop: ModelReply['stop'] = 'complete';
  let explanation: string | undefined;
  const content = items.flatMap((item): MessageBlock[] => {
    if (item.type === 'function_call') {
      const { call, isValid } = parseToolCall(item.call_id, item.name ?? '', item.arguments ?? '');
      if (!isValid) stop = 'malformed';
      return [call];
    }
    if (item.type === 'reasoning') {
      return item.encrypted_content ? [{ type: 'opaque', provider: getOpaqueProviderId(step), data: item }] : [];
    }
    explanation ??= item.content?.find(({ refusal }) => refusal)?.refusal;
    const phase: MessageBlock[] = item.phase ? [{ type: 'opaque', provider: PHASE_PROVIDER, data: item.phase }] : [];
    return (item.content ?? []).flatMap(({ text }) =>
      text?.trim() ? [...phase, { type: 'text', text } as const] : [],
    );
  });
  if (incomplete_details) stop = 'cut-off';
  if (explanation || incomplete_details?.reason === 'content_filter') stop = 'refused';
  const cached = usage?.input_tokens_details?.cached_tokens;
  return {
    message: { role: 'assistant', content },
    stop,
    explanation,
    usage: createUsage({ input: usage?.input_tokens, cached, output: usage?.output_tokens }),
  };
}

/**
 * The Responses API, the only one in which OpenAI's reasoning models support tools. Nothing is stored on the server.
 */
export const responsesProtocol: OpenAiProtocol = {
  path: '/responses',

  buildBody: (step, { system, tools, messages }) => ({
    model: step.model,
    stream: true,
    store: false,
    instructions: system,
    input: messages.flatMap(({ role, content }) =>
      content.flatMap((block, index) => toApiItems(step, role, block, content[index - 1])),
    ),
    // Strict schemas have no optional fields.
    tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })),
    ...(!/^(chat)?gpt-[34]/.test(step.model) && { include: ['reasoning.encrypted_content'] }),
    ...(step.effort !== 'default' && { reasoning: { effort: step.effort } }),
  }),

  async readReply(step, events, onTextDelta) {
    const items: OutputItem[] = [];
    for await (const { type, item, delta, response = {} } of events as AsyncIterable<StreamEvent>) {
      if (type === 'response.output_text.delta' && delta) onTextDelta?.(delta);
      if (type === 'response.output_item.done' && item) items.push(item);
      if (type === 'response.completed' || type === 'response.incomplete') return toModelReply(step, items, response);
    }
    return undefined;
  },
};
