import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import { APIConnectionError, APIError } from '@anthropic-ai/sdk/core/error';
import type * as Api from '@anthropic-ai/sdk/resources/messages/messages';
import { Messages } from '@anthropic-ai/sdk/resources/messages/messages';
import { FixproofError, getErrorMessage } from '../common/errors.ts';
import type { MessageBlock } from '../common/message.ts';
import { fetchWithProxySupport } from '../common/http/proxy.ts';
import type { StepModel } from '../config/sections/models.ts';
import { getBaseModelName, getMaxOutputTokens } from './catalog.ts';
import type { Model, ModelRequest, ModelReply } from './model.ts';
import { computeUsage } from './prices.ts';
import { createStatusError, TransientModelError, sendWithRetries } from './retry.ts';

const PROVIDER = 'anthropic';
const ADAPTIVE_THINKING_MODEL_PATTERN = /^claude-(opus|sonnet|fable|mythos)-(5|4-[6-9])/;

/** How a cloud's endpoint differs from Anthropic's own. */
interface PlatformTraits {
  /** The endpoint has no top-level `cache_control`. */
  needsCacheBreakpoint?: boolean;
  priceFactor?: number;
  /** Appended to the error message if the SDK finds no valid credentials. */
  signInAdvice?: string;
}

const STOP_REASONS: Record<Api.StopReason, ModelReply['stop']> = {
  end_turn: 'complete',
  tool_use: 'complete',
  stop_sequence: 'complete',
  pause_turn: 'complete',
  max_tokens: 'cut-off',
  model_context_window_exceeded: 'cut-off',
  schema_enforcement_failed: 'malformed',
  refusal: 'refused',
};

function toApiBlocks(block: MessageBlock): Api.ContentBlockParam[] {
  switch (block.type) {
    case 'text':
      return [block];
    case 'image':
      return [{ type: 'image', source: { type: 'base64', media_type: block.mediaType, data: block.data } }];
    case 'tool-call':
      return [{ type: 'tool_use', id: block.id, name: block.name, input: block.input }];
    case 'tool-result':
      return [
        { type: 'tool_result', tool_use_id: block.id, content: block.text, is_error: block.isError || undefined },
      ];
    case 'opaque':
      return block.provider === PROVIDER ? [block.data as Api.ContentBlockParam] : [];
  }
}

function fromApiBlock(block: Api.ContentBlock): MessageBlock[] {
  // The API returns blank text blocks but rejects them in requests.
  if (block.type === 'text') return block.text.trim() ? [{ type: 'text', text: block.text }] : [];
  if (block.type === 'tool_use') return [{ type: 'tool-call', id: block.id, name: block.name, input: block.input }];
  return [{ type: 'opaque', provider: PROVIDER, data: block }];
}

function buildRequestParameters({ model, effort }: StepModel, request: ModelRequest): Api.MessageCreateParamsBase {
  return {
    model,
    max_tokens: getMaxOutputTokens(model),
    system: request.system,
    tools: request.tools.map(({ name, description, parameters }) => ({
      name,
      description,
      input_schema: { ...parameters, type: 'object' },
    })),
    messages: request.messages.map(({ role, content }) => ({ role, content: content.flatMap(toApiBlocks) })),
    ...(request.cache && { cache_control: { type: 'ephemeral' } }),
    // Without `display`, the text between tool calls is empty.
    ...(ADAPTIVE_THINKING_MODEL_PATTERN.test(getBaseModelName(model)) && {
      thinking: { type: 'adaptive', display: 'summarized' },
    }),
    ...(effort !== 'default' && { output_config: { effort } }),
  };
}

/** Moves the top-level `cache_control` to the last block, which has the same effect. */
function addCacheBreakpoint({
  cache_control,
  ...parameters
}: Api.MessageCreateParamsBase): Api.MessageCreateParamsBase {
  const last = parameters.messages.at(-1);
  if (!cache_control || !last) return parameters;
  const blocks = last.content as Api.TextBlockParam[];
  const content = blocks.map((block, index) => (index === blocks.length - 1 ? { ...block, cache_control } : block));
  return { ...parameters, messages: [...parameters.messages.slice(0, -1), { ...last, content }] };
}

function toModelReply(
  model: string,
  { content, stop_reason, stop_details, usage }: Api.Message,
  priceFactor?: number,
): ModelReply {
  return {
    message: { role: 'assistant', content: content.flatMap(fromApiBlock) },
    stop: (stop_reason && STOP_REASONS[stop_reason]) ?? 'malformed',
    explanation: stop_details?.explanation ?? stop_details?.category ?? undefined,
    usage: computeUsage(
      model,
      {
        inputTokens: usage.input_tokens ?? 0,
        cacheWriteTokens: usage.cache_creation_input_tokens ?? 0,
        cacheReadTokens: usage.cache_read_input_tokens ?? 0,
        outputTokens: usage.output_tokens ?? 0,
      },
      priceFactor,
    ),
  };
}

function convertApiError(error: unknown, baseURL: string, signInAdvice: string | undefined): FixproofError {
  if (error instanceof APIConnectionError) {
    // The cloud SDKs report missing or expired credentials as a connection error.
    if (signInAdvice && /credentials/.test(error.message))
      return new FixproofError('auth', `${error.message} ${signInAdvice} (${getErrorMessage(error.cause)})`);
    return new TransientModelError('network', `The connection to the model at ${new URL(baseURL).origin} failed.`);
  }
  if (!(error instanceof APIError)) return createStatusError(undefined, getErrorMessage(error));
  const status = error.type === 'billing_error' ? 402 : (error.status as number | undefined);
  return createStatusError(status, error.apiMessage ?? error.message, error.headers as Headers | undefined);
}

/** `sendWithRetries` retries and applies the step's timeout, so the SDK's own timeouts must not end a request earlier. */
export const getClientOptions = ({ timeoutSeconds }: StepModel, baseURL: string) =>
  ({
    baseURL,
    maxRetries: 0,
    timeout: Math.ceil(timeoutSeconds + 1) * 1000,
    streamIdleTimeout: null,
    fetch: fetchWithProxySupport as typeof fetch,
    openTelemetry: false,
    logLevel: 'off',
  }) as const;

/** Loads only the Messages resource; the full client would double the start-up time. */
export const createAnthropicModel = (step: StepModel, baseURL: string, apiKey: string): Model =>
  createMessagesModel(step, new BaseAnthropic({ ...getClientOptions(step, baseURL), apiKey, authToken: null }));

export function createMessagesModel(step: StepModel, client: BaseAnthropic, traits: PlatformTraits = {}): Model {
  const messages = new Messages(client);
  return {
    name: step.model,
    send: (request, options) =>
      sendWithRetries(
        async (signal) => {
          try {
            const parameters = buildRequestParameters(step, request);
            const stream = messages.stream(traits.needsCacheBreakpoint ? addCacheBreakpoint(parameters) : parameters, {
              signal,
            });
            stream.on('connect', () => options.onConnect());
            stream.on('text', (delta) => options.onTextDelta?.(delta));
            stream.on('contentBlock', (block) => {
              if (block.type === 'text') options.onText(block.text);
              if (block.type === 'thinking') options.onText(block.thinking);
            });
            return toModelReply(step.model, await stream.finalMessage(), traits.priceFactor);
          } catch (error) {
            throw convertApiError(error, client.baseURL, traits.signInAdvice);
          }
        },
        step.timeoutSeconds,
        options,
      ),
  };
}
