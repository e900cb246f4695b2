// A fake Messages API on loopback. It rejects the requests that the real API rejects, and replies from a script.
import { createHash } from 'node:crypto';
import http from 'node:http';
import { json } from 'node:stream/consumers';

export const API_KEY = 'dummy-key-for-the-fake-server';

const ALLOWED_FIELDS = [
  'model',
  'max_tokens',
  'messages',
  'system',
  'tools',
  'tool_choice',
  'stream',
  'thinking',
  'output_config',
  'cache_control',
  'metadata',
  'stop_sequences',
];
/** `claude-sonnet-9` represents a model that is newer than the price table. */
const MODEL_PATTERN = /^claude-(opus-(5-[56]|5|4-[678])|sonnet-(9|5-[56]|5|4-6)|haiku-(5-5|4-5)|fable-5(-[12])?)$/;

const getBlocks = ({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);

/** The signature of a thinking block covers the system prompt, the tools and all earlier messages. */
const computeSignature = ({ system, tools }, messages) =>
  createHash('sha256')
    .update(JSON.stringify([system, tools, messages], (key, value) => (key === 'cache_control' ? undefined : value)))
    .digest('hex');

function validateMessage(request, message, index) {
  const blocks = getBlocks(message);
  if (!blocks.length) return 'content must not be empty';
  if (blocks.some((block) => block.type === 'text' && !block.text.trim())) return 'text blocks must not be blank';
  if (blocks.some((block) => block.is_error && !block.content)) return 'an error result must have content';
  const signature = computeSignature(request, request.messages.slice(0, index));
  if (blocks.some((block) => block.type === 'thinking' && block.signature !== signature)) {
    return 'thinking block is bound to a different conversation';
  }
  const previous = index ? getBlocks(request.messages[index - 1]) : [];
  const calls = previous.filter(({ type }) => type === 'tool_use').map(({ id }) => id);
  const leading = blocks.slice(0, calls.length).map((block) => block.tool_use_id);
  const results = blocks.filter(({ type }) => type === 'tool_result');
  if (results.length !== calls.length || calls.some((id) => !leading.includes(id))) {
    return 'each tool_use must have its tool_result at the start of the next message';
  }
  return undefined;
}

export function validateRequest(request) {
  const unknown = Object.keys(request).find((field) => !ALLOWED_FIELDS.includes(field));
  if (unknown) return `${unknown}: extra inputs are not permitted`;
  if (!(request.max_tokens > 0 && request.max_tokens <= (request.model.includes('-4-5') ? 64_000 : 128_000)))
    return 'max_tokens: out of range';
  if (['any', 'tool'].includes(request.tool_choice?.type)) return 'tool_choice: forced tool use is not supported';
  if (request.thinking && (request.thinking.type !== 'adaptive' || request.model.includes('haiku-4'))) {
    return 'thinking: not supported on this model';
  }
  if (
    request.tools?.some(({ name, input_schema }) => !/^[\w-]{1,128}$/.test(name) || input_schema?.type !== 'object')
  ) {
    return 'tools: invalid definition';
  }
  if (JSON.stringify(request).split('"cache_control":').length > 5) return 'at most 4 blocks may have cache_control';
  if (request.messages[0]?.role !== 'user') return 'messages: the first must be from the user';
  if (request.messages.at(-1).role !== 'user') return 'messages: this model does not support prefill';
  return request.messages.map((message, index) => validateMessage(request, message, index)).find(Boolean);
}

export function streamReply(response, request, reply, number) {
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const usage = { input_tokens: Math.ceil(JSON.stringify(request).length / 4), output_tokens: 0, ...reply.usage };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const message = { id: `msg_${number}`, type: 'message', role: 'assistant', model: request.model, content: [], usage };
  send('message_start', { message });
  if (reply.breakStream === 'drop') return response.write('\n', () => response.destroy());
  if (reply.breakStream) {
    send('error', { error: { type: 'overloaded_error', message: 'Overloaded' } });
    return response.end();
  }
  const signature = computeSignature(request, request.messages);
  const thinking = [
    { type: 'thinking', thinking: '', signature: '' },
    { type: 'signature_delta', signature },
  ];
  const contentEvents = reply.blocks.map(({ text, name, input }, i) =>
    name
      ? [
          { type: 'tool_use', id: `toolu_${number}_${i}`, name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(input) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text },
        ],
  );
  [...(request.thinking ? [thinking] : []), ...contentEvents].forEach(([content_block, delta], index) => {
    send('content_block_start', { index, content_block });
    send('content_block_delta', { index, delta });
    send('content_block_stop', { index });
  });
  if (reply.isUnfinished) return undefined;
  const stop_reason = reply.stop ?? (reply.blocks.some(({ name }) => name) ? 'tool_use' : 'end_turn');
  send('message_delta', { delta: { stop_reason, stop_details: reply.details }, usage: { output_tokens: 50 } });
  send('message_stop', {});
  return response.end();
}

/**
 * `script(request)` gives a list of blocks (`{text}` or `{name, input}`), or `{blocks, stop, usage, isUnfinished}`,
 * `{status, type, message, headers}` or `{breakStream: 'drop' | 'error'}`. See scripts.ts.
 */
export async function startFakeAnthropic(script) {
  const requests: any[] = [];
  const rejected: string[] = [];
  const server = http.createServer((incoming, response) => {
    const sendError = (status, type, message, headers = {}) =>
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify({ type: 'error', error: { type, message } }));
    const handleRequest = async () => {
      if (incoming.headers.authorization !== `Bearer ${API_KEY}`)
        return sendError(401, 'authentication_error', 'invalid key');
      if (incoming.method === 'GET' && incoming.url?.startsWith('/v1/models'))
        return response.end(JSON.stringify({ data: [{ id: 'claude-sonnet-5-6' }, { id: 'claude-opus-5-6' }] }));
      const request: any = await json(incoming);
      if (incoming.url !== '/v1/messages') return sendError(404, 'not_found_error', 'Not found');
      if (!MODEL_PATTERN.test(request.model)) return sendError(404, 'not_found_error', `model: ${request.model}`);
      const problem = incoming.headers['anthropic-version']
        ? validateRequest(request)
        : 'anthropic-version is required';
      if (problem) {
        rejected.push(problem);
        return sendError(400, 'invalid_request_error', problem);
      }
      const number = requests.push(request);
      const reply = await script(request);
      if (reply.status)
        return sendError(reply.status, reply.type ?? 'api_error', reply.message ?? 'Failed', reply.headers);
      return streamReply(response, request, Array.isArray(reply) ? { blocks: reply } : reply, number);
    };
    handleRequest().catch((error) => sendError(400, 'invalid_request_error', `The script failed: ${error.message}`));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', () => listening(undefined)));
  const url = `http://127.0.0.1:${(server.address() as any).port}`;
  return {
    url,
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: API_KEY },
    requests,
    /** Throws if a request broke the API's rules. */
    close() {
      server.closeAllConnections();
      server.close();
      if (rejected.length) throw new Error(`The Messages API would reject: ${rejected.join('; ')}`);
    },
  };
}
