// A fake OpenAI API (Chat Completions and Responses) on loopback. It accepts the same scripts as anthropic-server.ts.
import http from 'node:http';
import { json } from 'node:stream/consumers';

export const OPENAI_KEY = 'dummy-key-for-the-fake-openai-server';

function validateRequest({ messages, input }) {
  const items = messages ?? input;
  const calls = items.flatMap(
    (item) => item.tool_calls?.map(({ id }) => id) ?? (item.type === 'function_call' ? item.call_id : []),
  );
  const results = items.flatMap(
    (item) => item.tool_call_id ?? (item.type === 'function_call_output' ? item.call_id : []),
  );
  if (calls.join() !== results.join()) return 'each tool call must have its result';
  const isOrphanResult = (item, i) => item.role === 'tool' && !items[i - 1].tool_calls && items[i - 1].role !== 'tool';
  return items.some(isOrphanResult) ? 'a tool result must follow its call' : undefined;
}

function createChatEvents(blocks, number) {
  const createChunk = (delta, finish_reason: any = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
  const calls = blocks.filter(({ name }) => name);
  return [
    ...blocks.filter(({ text }) => text).map(({ text }) => createChunk({ content: text })),
    ...calls.flatMap(({ name, input }, index) => [
      createChunk({
        tool_calls: [{ index, id: `call_${number}_${index}`, type: 'function', function: { name, arguments: '' } }],
      }),
      ...(JSON.stringify(input).match(/.{1,20}/g) ?? []).map((piece) =>
        createChunk({ tool_calls: [{ index, function: { arguments: piece } }] }),
      ),
    ]),
    createChunk({}, calls.length ? 'tool_calls' : 'stop'),
    { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 40 } } },
    '[DONE]',
  ];
}

function createResponseEvents(blocks, number) {
  const usage = {
    input_tokens: 100,
    input_tokens_details: { cached_tokens: 40 },
    output_tokens: 10,
    total_tokens: 110,
  };
  const items = blocks.map(({ text, name, input, item }, i) => {
    if (item) return item;
    return name
      ? { type: 'function_call', call_id: `call_${number}_${i}`, name, arguments: JSON.stringify(input) }
      : { type: 'message', id: `msg_${number}_${i}`, role: 'assistant', content: [{ type: 'output_text', text }] };
  });
  return [
    { type: 'response.created', response: { id: `resp_${number}` } },
    ...items.map((item) => ({ type: 'response.output_item.done', item })),
    { type: 'response.completed', response: { id: `resp_${number}`, usage } },
  ];
}

/** `script(request)` gives a list of blocks, `{events}` to be sent as they are, or `{status, body}`. */
export async function startFakeOpenAi(script) {
  const requests: any[] = [];
  const server = http.createServer((incoming, response) => {
    const sendJson = (status, body) =>
      response
        .writeHead(status, { 'content-type': 'application/json' })
        .end(typeof body === 'string' ? body : JSON.stringify(body));
    const sendError = (status, message) => sendJson(status, { error: { message } });
    const handleRequest = async () => {
      if (incoming.headers.authorization !== `Bearer ${OPENAI_KEY}`)
        return sendError(401, 'Incorrect API key provided');
      if (incoming.url === '/v1/models') return sendJson(200, { data: [{ id: 'small' }, { id: 'text-embedding' }] });
      const createEvents = { '/v1/chat/completions': createChatEvents, '/v1/responses': createResponseEvents }[
        incoming.url ?? ''
      ];
      if (!createEvents) return sendError(404, 'Not found');
      const request: any = await json(incoming);
      const problem = validateRequest(request);
      if (problem) return sendError(400, problem);
      const number = requests.push(request);
      const reply = await script({
        ...request,
        system: request.instructions ?? request.messages?.[0].content ?? '',
        tools: request.tools?.map((tool) => tool.function ?? tool),
        messages: request.messages ?? request.input,
      });
      if (reply.status) return sendJson(reply.status, reply.body);
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      for (const event of reply.events ?? createEvents(reply, number)) {
        response.write(
          `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
        );
      }
      return response.end();
    };
    handleRequest().catch((error) => sendError(400, `The script failed: ${error.message}`));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', () => listening(undefined)));
  return {
    url: `http://127.0.0.1:${(server.address() as any).port}/v1`,
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
