import assert from 'node:assert/strict';
import { createAnthropicModel } from '../../src/models/anthropic.ts';
import { computeUsage } from '../../src/models/prices.ts';
import { API_KEY, startFakeAnthropic } from '../support/models/anthropic-server.ts';

const HELLO = [{ text: 'Hello' }];
const QUESTION = { role: 'user', content: [{ type: 'text', text: 'Hi' }] };

describe('createAnthropicModel', () => {
  let server;
  afterEach(() => server?.close());

  async function connect(replies, step = {}, key = API_KEY) {
    server = await startFakeAnthropic(() => (replies.length > 1 ? replies.shift() : replies[0]));
    const settings: any = { model: 'claude-sonnet-5-6', effort: 'default', timeoutSeconds: 30, ...step };
    const model = createAnthropicModel(settings, server.url, key);
    const options = { signal: new AbortController().signal, onConnect() {}, onText() {} };
    return (messages: any = [QUESTION]) =>
      model.send({ system: 'Be brief.', tools: [], messages, cache: true }, options);
  }

  it('sends signed thinking back unchanged, and marks the prompt for caching', async () => {
    const send = await connect([HELLO], { effort: 'high' });
    const { message } = await send();
    assert.deepEqual(
      message.content.map(({ type }) => type),
      ['opaque', 'text'],
    );
    assert.equal((await send([QUESTION, message, QUESTION])).stop, 'complete');
    const { cache_control, output_config } = server.requests[1];
    assert.deepEqual([cache_control, output_config], [{ type: 'ephemeral' }, { effort: 'high' }]);
  });

  it('omits adaptive thinking for a model that does not support it', async () => {
    assert.equal((await (await connect([HELLO], { model: 'claude-haiku-4-5' }))()).stop, 'complete');
  });

  const stops = {
    max_tokens: 'cut-off',
    model_context_window_exceeded: 'cut-off',
    schema_enforcement_failed: 'malformed',
    refusal: 'refused',
    pause_turn: 'complete',
    something_new: 'malformed',
  };
  for (const [stop, expected] of Object.entries(stops)) {
    it(`reads the stop reason ${stop} as ${expected}`, async () => {
      assert.equal((await (await connect([{ blocks: HELLO, stop }]))()).stop, expected);
    });
  }

  const transientErrors = {
    'an overloaded service': { status: 529, type: 'overloaded_error' },
    'a rate limit': { status: 429, type: 'rate_limit_error', headers: { 'retry-after': '0.01' } },
    'an error in mid-stream': { breakStream: 'error' },
    'a dropped stream': { breakStream: 'drop' },
  };
  for (const [name, errorReply] of Object.entries(transientErrors)) {
    it(`retries after ${name}`, async () => {
      const { message } = await (await connect([errorReply, HELLO]))();
      assert.deepEqual([message.content.at(-1), server.requests.length], [{ type: 'text', text: 'Hello' }, 2]);
    });
  }

  it('does not retry when retry-after is one hour', async () => {
    const send = await connect([{ status: 429, headers: { 'retry-after': '3600' } }]);
    await assert.rejects(send(), { code: 'rate-limited' });
    assert.equal(server.requests.length, 1);
  });

  it('reports an invalid key, an unknown model and a timeout', async () => {
    await assert.rejects((await connect([HELLO], {}, 'wrong'))(), { code: 'auth' });
    server.close();
    await assert.rejects((await connect([HELLO], { model: 'claude-nine' }))(), /claude-nine/);
    server.close();
    await assert.rejects((await connect([new Promise(() => {})], { timeoutSeconds: 0.2 }))(), /did not reply within/);
  });

  it('prices cache writes and reads, and counts an unknown model as unpriced', () => {
    const tokens = { inputTokens: 1e6, cacheWriteTokens: 1e6, cacheReadTokens: 1e6, outputTokens: 1e6 };
    assert.equal(computeUsage('claude-opus-5-6', tokens).costUsd, 4 + 5 + 0.2 + 20);
    assert.equal(computeUsage('mystery', tokens).unpricedRequests, 1);
  });
});
