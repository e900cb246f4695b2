import type { MessageBlock, Message } from '../../common/message.ts';
import type { StepModel } from '../../config/sections/models.ts';
import type { ModelReply } from '../model.ts';
import { toDataUrl, type OpenAiProtocol, formatToolResult, parseToolCall, createUsage } from './protocol.ts';

interface ReasoningDetail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
}

interface Delta {
  content?: string | null;
  refusal?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: ReasoningDetail[] | null;
  tool_calls?: CallDelta[] | null;
}

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: string | object };
  extra_content?: unknown;
}

interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number } | null;
    cost?: number;
  } | null;
}

/**
 * Reasoning data that must be sent back in later requests: DeepSeek's, OpenRouter's, and Gemini's for each tool call.
 */
interface RetainedReasoning {
  fields: Pick<Delta, 'reasoning_content' | 'reasoning_details'>;
  extras: Record<string, unknown>;
}

const STOP_REASONS: Record<string, ModelReply['stop']> = {
  length: 'cut-off',
  content_filter: 'refused',
  error: 'malformed',
};

const getOpaqueProviderId = ({ provider, model }: StepModel) => `${provider} ${model}`;

function toApiMessages(step: StepModel, { role, content }: Message): object[] {
  const text = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n\n');
  if (role === 'assistant') {
    const opaqueBlock = content.find(
      (block) => block.type === 'opaque' && block.provider === getOpaqueProviderId(step),
    );
    const reasoning = opaqueBlock?.type === 'opaque' ? (opaqueBlock.data as RetainedReasoning) : undefined;
    const calls = content
      .filter((block) => block.type === 'tool-call')
      .map(({ id, name, input }) => ({
        id,
        type: 'function',
        function: { name, arguments: JSON.stringify(input) },
        extra_content: reasoning?.extras[id],
      }));
    return [{ role, content: text || null, ...reasoning?.fields, ...(calls.length && { tool_calls: calls }) }];
  }
  const results = content
    .filter((block) => block.type === 'tool-result')
    .map((result) => ({ role: 'tool', tool_call_id: result.id, content: formatToolResult(result) }));
  const images = content
    .filter((block) => block.type === 'image')
    .map((image) => ({ type: 'image_url', image_url: { url: toDataUrl(image) } }));
  if (images.length) return [...results, { role, content: [{ type: 'text', text }, ...images] }];
  return text ? [...results, { role, content: text }] : results;
}

/** Builds a reply from streamed deltas. */
class ReplyAccumulator {
  text = '';
  refusal = '';
  readonly fields: RetainedReasoning['fields'] = {};
  readonly calls: { index?: number; id?: string; name: string; json: string; extra?: unknown }[] = [];

  add({ content, refusal, reasoning_content, reasoning_details, tool_calls }: Delta): void {
    if (typeof content === 'string') this.text += content;
    this.refusal += refusal ?? '';
    if (reasoning_content) this.fields.reasoning_content = (this.fields.reasoning_content ?? '') + reasoning_content;
    for (const detail of reasoning_details ?? []) this.addDetail(detail);
    for (const delta of tool_calls ?? []) this.addCall(delta);
  }

  private addDetail(delta: ReasoningDetail): void {
    const details = (this.fields.reasoning_details ??= []);
    const last = details.at(-1);
    const textField = delta.type === 'reasoning.summary' ? 'summary' : 'text';
    const isContinuation =
      last && last.type === delta.type && last.index === delta.index && delta.type !== 'reasoning.encrypted';
    if (isContinuation) Object.assign(last, delta, { [textField]: (last[textField] ?? '') + (delta[textField] ?? '') });
    else details.push(delta);
  }

  /** Some servers send the same `index` for every call, or none, so a new `id` also starts a new call. */
  private addCall({ index, id, function: { name, arguments: json = '' } = {}, extra_content }: CallDelta): void {
    let call = this.calls.findLast((known) => known.index === index);
    if (!call || (id && call.id && id !== call.id) || (name && call.name && index === undefined)) {
      this.calls.push((call = { index, id, name: '', json: '' }));
    }
    call.name ||= name ?? '';
    call.json += typeof json === 'string' ? json : json ? JSON.stringify(json) : '';
    call.extra ??= extra_content;
  }
}

/** The Chat Completions API, which every OpenAI-compatible server implements. */
export const chatProtocol: OpenAiProtocol = {
  path: '/chat/completions',

  buildBody: (step, { system, tools, messages, cache }) => ({
    model: step.model,
    stream: true,
    stream_options: { include_usage: true },
    messages: [{ role: 'system', content: system }, ...messages.flatMap((message) => toApiMessages(step, message))],
    ...(tools.length && { tools: tools.map((tool) => ({ type: 'function', function: tool })) }),
    ...(step.effort !== 'default' && { reasoning_effort: step.effort }),
    // Other models are cached automatically.
    ...(cache &&
      step.provider === 'openrouter' &&
      step.model.startsWith('anthropic/') && { cache_control: { type: 'ephemeral' } }),
  }),

  async readReply(step, events, onTextDelta) {
    const accumulator = new ReplyAccumulator();
    let finishReason: string | null | undefined;
    let usage: Chunk['usage'];
    for await (const chunk of events as AsyncIterable<Chunk>) {
      const [choice] = chunk.choices ?? [];
      const { length } = accumulator.text;
      accumulator.add(choice?.delta ?? choice?.message ?? {});
      if (accumulator.text.length > length) onTextDelta?.(accumulator.text.slice(length));
      finishReason ||= choice?.finish_reason;
      usage = chunk.usage ?? usage;
    }
    if (!finishReason) return undefined;
    const calls = accumulator.calls.map(({ id, name, json, extra }) => ({ ...parseToolCall(id, name, json), extra }));
    const extras = calls.flatMap(({ call, extra }) => (extra ? [[call.id, extra] as const] : []));
    const reasoning: RetainedReasoning = { fields: accumulator.fields, extras: Object.fromEntries(extras) };
    const content: MessageBlock[] = calls.map(({ call }) => call);
    if (accumulator.text.trim()) content.unshift({ type: 'text', text: accumulator.text });
    if (extras.length || Object.keys(accumulator.fields).length) {
      content.unshift({ type: 'opaque', provider: getOpaqueProviderId(step), data: reasoning });
    }
    const isValid = calls.every((call) => call.isValid);
    return {
      message: { role: 'assistant', content },
      stop: accumulator.refusal ? 'refused' : (STOP_REASONS[finishReason] ?? (isValid ? 'complete' : 'malformed')),
      explanation: accumulator.refusal || undefined,
      usage: createUsage({
        input: usage?.prompt_tokens,
        cached: usage?.prompt_tokens_details?.cached_tokens,
        output: usage?.completion_tokens,
        cost: usage?.cost,
      }),
    };
  },
};
