import assert from 'node:assert/strict';
import { loadSettings } from '../../src/integrations/settings.ts';
import { listModels } from '../../src/models/list-models.ts';
import { connectModel } from '../../src/models/connect.ts';
import { buildEndpointUrl } from '../../src/models/openai/openai.ts';
import { OPENAI_KEY, startFakeOpenAi } from '../support/models/openai-server.ts';

const QUESTION = { role: 'user', content: [{ type: 'text', text: 'Hi' }] };
const READ = { name: 'read', input: { path: 'a file with a long enough name.txt' } };
const createChunk = (delta, finish_reason?) => ({ choices: [{ delta, finish_reason }] });
const createCallChunk = (id, json, overrides = {}) =>
  createChunk({ tool_calls: [{ id, function: { name: 'read', arguments: json }, ...overrides }] });

describe('createOpenAiModel', () => {
  let server;
  afterEach(() => server?.close());
  const credentials = async () => OPENAI_KEY;

  async function connect(replies, { path = '', ...step }: any = {}, access: any = { credentials }) {
    server = await startFakeOpenAi(() => (replies.length > 1 ? replies.shift() : replies[0]));
    const settings = await loadSettings({
      models: { fix: { provider: 'openai', model: 'small', baseUrl: server.url + path, ...step } },
    });
    const model = await connectModel(settings.models.fix, { settings, ...access });
    const options = { signal: new AbortController().signal, onConnect() {}, onText() {} };
    const tools = [{ name: 'read', description: 'Read.', parameters: { type: 'object' } }];
    return (messages: any = [QUESTION]) => model.send({ system: 'Be brief.', tools, messages, cache: true }, options);
  }
  const createErrorResults = ({ content }) => ({
    role: 'user',
    content: content.flatMap(({ type, id }) =>
      type === 'tool-call' ? { type: 'tool-result', id, text: 'No.', isError: true } : [],
    ),
  });

  for (const path of ['', '/responses']) {
    it(`exchanges tool calls and results at /v1${path}, and counts it as unpriced`, async () => {
      const send = await connect([[{ text: 'Looking.' }, READ, READ]], {
        path,
        effort: 'high',
        model: 'claude-sonnet-5-6',
      });
      const { message, stop, usage } = await send();
      assert.deepEqual(
        [stop, ...message.content.map((block: any) => block.text ?? block.input)],
        ['complete', 'Looking.', READ.input, READ.input],
      );
      const tokens = { inputTokens: 60, cacheReadTokens: 40, cacheWriteTokens: 0, outputTokens: 10 };
      assert.deepEqual(usage, { ...tokens, requests: 1, costUsd: 0, unpricedRequests: 1 });
      await send([QUESTION, message, createErrorResults(message)]);
      const [, second] = server.requests;
      assert.equal(second.reasoning_effort ?? second.reasoning.effort, 'high');
      assert.match(JSON.stringify(second), /Error: No\./);
    });

    it(`retries when a stream at /v1${path} ends early or reports an error`, async () => {
      const errorEvent = path
        ? { type: 'response.failed', response: { error: { message: 'Busy' } } }
        : { error: { message: 'Busy', code: 502 } };
      const first = path ? { events: [errorEvent] } : { events: [createCallChunk('a', '{}')] };
      assert.equal((await (await connect([first, [READ]], { path }))()).stop, 'complete');
      assert.equal(server.requests.length, 2);
    });
  }

  it('sends encrypted reasoning back, with store set to false', async () => {
    const item = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'sealed' };
    const send = await connect([[{ item }, READ]], { path: '/responses' });
    const { message } = await send();
    await send([QUESTION, message, createErrorResults(message)]);
    assert.deepEqual([server.requests[1].input[1], server.requests[1].store], [item, false]);
  });

  it('sends streamed reasoning back merged, and uses the reported cost', async () => {
    const createDetailChunk = (overrides) =>
      createChunk({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...overrides }] });
    const events = [
      createDetailChunk({ text: 'a' }),
      createDetailChunk({ text: 'b' }),
      createDetailChunk({ signature: 's' }),
      createCallChunk('a', '{}', { extra_content: { x: 1 } }),
    ];
    const send = await connect([{ events: [...events, createChunk({}, 'tool_calls'), { usage: { cost: 0.5 } }] }]);
    const { message, usage } = await send();
    assert.deepEqual([usage.costUsd, usage.unpricedRequests], [0.5, 0]);
    await send([QUESTION, message, createErrorResults(message)]);
    const { reasoning_details, tool_calls } = server.requests[1].messages[2];
    assert.deepEqual(reasoning_details, [{ type: 'reasoning.text', index: 0, text: 'ab', signature: 's' }]);
    assert.deepEqual(tool_calls[0].extra_content, { x: 1 });
  });

  const replies = {
    'calls that share an index': [
      [createCallChunk('a', '{}', { index: 0 }), createCallChunk('b', '{}', { index: 0 }), createChunk({}, 'stop')],
      'complete',
      2,
    ],
    'calls with no id or index': [
      [createCallChunk(undefined, { path: 'a' }), createCallChunk(undefined, ''), createChunk({}, 'stop')],
      'complete',
      2,
    ],
    'arguments that are not JSON': [[createCallChunk('a', '{"path": '), createChunk({}, 'tool_calls')], 'malformed', 1],
    'a reply that was cut off': [[createCallChunk('a', '{}'), createChunk({}, 'length')], 'cut-off', 1],
    'a refusal': [[createChunk({ refusal: 'No.' }, 'stop')], 'refused', 0],
  };
  for (const [name, [events, stop, calls]] of Object.entries(replies)) {
    it(`reads ${name}`, async () => {
      const reply = await (await connect([{ events }]))();
      assert.deepEqual([reply.stop, new Set(reply.message.content.map((block: any) => block.id)).size], [stop, calls]);
    });
  }

  const errors = {
    'context-full': [400, { error: { message: 'the request exceeds the available context size' } }],
    billing: [429, { error: { message: 'You exceeded your quota', code: 'insufficient_quota' } }],
    model: [200, '<html>A login page</html>'],
    auth: [401, { error: 'Unauthorized' }],
  };
  for (const [code, [status, body]] of Object.entries(errors)) {
    it(`throws the error code ${code} without a retry`, async () => {
      await assert.rejects((await connect([{ status, body }]))(), { code });
      assert.equal(server.requests.length, 1);
    });
  }

  it('retries without images when the model rejects them', async () => {
    const send = await connect([{ status: 500, body: { error: { message: 'image input is not supported' } } }, [READ]]);
    await send([
      { role: 'user', content: [...QUESTION.content, { type: 'image', mediaType: 'image/png', data: 'AA==' }] },
    ]);
    assert.deepEqual(
      server.requests.map((request) => JSON.stringify(request).includes('image_url')),
      [true, false],
    );
  });

  it('does not send one provider’s key to another', async () => {
    process.env.OPENAI_API_KEY = OPENAI_KEY;
    try {
      await assert.rejects((await connect([[READ]], { provider: 'compatible' }, {}))(), { code: 'auth' });
      server.close();
      await assert.rejects(connect([[READ]], { provider: 'groq' }, {}), { code: 'no-key', message: /GROQ_API_KEY/ });
    } finally {
      delete process.env.OPENAI_API_KEY;
    }
  });

  it('accepts a baseUrl with or without /v1 and the API method', () => {
    for (const pasted of ['', '/', '/v1', '/v1/', '/v1/chat/completions']) {
      assert.equal(buildEndpointUrl(`http://host:1${pasted}`, '/models').href, 'http://host:1/v1/models');
    }
  });

  it('lists only chat models', async () => {
    server = await startFakeOpenAi(() => []);
    const access = { settings: await loadSettings(), credentials };
    assert.deepEqual(await listModels({ provider: 'compatible', baseUrl: server.url }, access), ['small']);
  });
});
