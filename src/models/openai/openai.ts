import { EventSourceParserStream } from 'eventsource-parser/stream';
import { FixproofError } from '../../common/errors.ts';
import { fetchWithProxySupport } from '../../common/http/proxy.ts';
import type { StepModel } from '../../config/sections/models.ts';
import { toSingleLine } from '../../common/text/format.ts';
import type { Model, ModelRequest, ModelReply, ModelSendOptions } from '../model.ts';
import { createStatusError, TransientModelError, sendWithRetries } from '../retry.ts';
import { chatProtocol } from './chat.ts';
import type { OpenAiProtocol } from './protocol.ts';
import { responsesProtocol } from './responses.ts';

interface ApiErrorBody {
  message?: string;
  code?: string | number | null;
}

interface Payload extends ApiErrorBody {
  type?: string;
  error?: ApiErrorBody | string | null;
  response?: { error?: ApiErrorBody | null };
}

/** Larger than any valid reply; it stops a stream that never ends. */
const MAX_STREAM_CHARS = 64 * 2 ** 20;

/** Appends `path` to `baseUrl`, which may or may not include `/v1` and the API method. */
export function buildEndpointUrl(baseUrl: string, path: string): URL {
  const url = new URL(baseUrl);
  url.pathname = (url.pathname.replace(/(\/chat\/completions|\/responses)?\/*$/, '') || '/v1') + path;
  return url;
}

function selectProtocol(baseUrl: string): OpenAiProtocol {
  const { hostname, pathname } = new URL(baseUrl);
  const isOpenAi = /(^|\.)api\.openai\.com$/.test(hostname) && !pathname.includes('/chat/completions');
  return isOpenAi || /\/responses\/?$/.test(pathname) ? responsesProtocol : chatProtocol;
}

function parsePayload(text: string): Payload | undefined {
  try {
    // Google wraps its errors in a list.
    const [value] = [JSON.parse(text) as unknown].flat();
    return typeof value === 'object' && value ? value : undefined;
  } catch {
    return undefined;
  }
}

function findApiError(payload: Payload | undefined): { text: string; status?: number } | undefined {
  const apiError = payload?.error ?? payload?.response?.error ?? (payload?.type === 'error' ? payload : undefined);
  if (!apiError) return undefined;
  const { message = 'no reason given', code } =
    typeof apiError === 'string' ? { message: apiError, code: null } : apiError;
  if (typeof code === 'number') return { text: toSingleLine(message, 500), status: code };
  return { text: toSingleLine(code ? `${message} (${code})` : message, 500) };
}

function parsePayloadOrThrow(text: string, origin: string): Payload {
  const payload = parsePayload(text);
  if (!payload) {
    throw new FixproofError('model', `${origin} did not return an OpenAI-compatible response. Check baseUrl.`);
  }
  const apiError = findApiError(payload);
  if (apiError) throw createStatusError(apiError.status, apiError.text);
  return payload;
}

async function* readPayloads(response: Response, origin: string): AsyncGenerator<Payload> {
  if (!response.body || !response.headers.get('content-type')?.includes('event-stream')) {
    return yield parsePayloadOrThrow(await response.text(), origin);
  }
  let length = 0;
  const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  for await (const { data } of events) {
    if (data === '[DONE]') return;
    if ((length += data.length) > MAX_STREAM_CHARS)
      throw new FixproofError('model', `The model’s reply exceeded ${MAX_STREAM_CHARS} characters.`);
    if (data) yield parsePayloadOrThrow(data, origin);
  }
}

const hasImages = ({ messages }: ModelRequest) =>
  messages.some(({ content }) => content.some(({ type }) => type === 'image'));

const removeImages = (request: ModelRequest): ModelRequest => ({
  ...request,
  messages: request.messages.map(({ role, content }) => ({
    role,
    content: content.map((block) => (block.type === 'image' ? { type: 'text', text: '(an image, not shown)' } : block)),
  })),
});

export function createOpenAiModel(step: StepModel, baseUrl: string, key: string | undefined): Model {
  const protocol = selectProtocol(baseUrl);
  const url = buildEndpointUrl(baseUrl, protocol.path);
  const headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
  const createConnectionError = () =>
    new TransientModelError('network', `The connection to the model at ${url.origin} failed.`);
  let rejectsImages = false;

  async function postRequest(
    request: ModelRequest,
    signal: AbortSignal,
    options: ModelSendOptions,
  ): Promise<ModelReply> {
    const body = JSON.stringify(protocol.buildBody(step, rejectsImages ? removeImages(request) : request));
    // A local server sends no headers until it has read the whole prompt.
    options.onConnect();
    const response = await fetchWithProxySupport(url, { method: 'POST', headers, body, signal });
    if (!response.ok) {
      const responseText = await response.text();
      const reason =
        findApiError(parsePayload(responseText))?.text ??
        `HTTP ${response.status} from ${url.href}: ${toSingleLine(responseText)}`;
      if (rejectsImages || !hasImages(request) || !/image|vision|multimodal|must be a string/i.test(reason)) {
        throw createStatusError(response.status, reason, response.headers);
      }
      rejectsImages = true;
      options.onText(`${step.model} cannot read images, so it continues without them.`);
      return postRequest(request, signal, options);
    }
    const reply = await protocol.readReply(step, readPayloads(response, url.origin), options.onTextDelta);
    if (!reply) throw createConnectionError();
    for (const block of reply.message.content) if (block.type === 'text') options.onText(block.text);
    return reply;
  }

  return {
    name: step.model,
    send: (request, options) =>
      sendWithRetries(
        (signal) =>
          postRequest(request, signal, options).catch((error: unknown) => {
            throw error instanceof FixproofError ? error : createConnectionError();
          }),
        step.timeoutSeconds,
        options,
      ),
  };
}
