import assert from 'node:assert/strict';
import fs from 'node:fs';
import { CLAUDE_MODEL_NAMES, getBaseModelName, getMaxOutputTokens } from '../../src/models/catalog.ts';
import { responsesProtocol } from '../../src/models/openai/responses.ts';
import { computeUsage } from '../../src/models/prices.ts';

describe('the model catalog', () => {
  it('has every model that the SDK lists', () => {
    const types = new URL('messages.d.ts', import.meta.resolve('@anthropic-ai/sdk/resources/messages/messages'));
    const ids = /type Model =([^;]+);/.exec(fs.readFileSync(types, 'utf8'))![1].match(/claude-[\w-]+/g)!;
    assert.deepEqual(
      ids.filter((id) => !CLAUDE_MODEL_NAMES.includes(getBaseModelName(id))),
      [],
    );
  });

  it('prices a model under each cloud’s name, and no unknown version', () => {
    const tokens = { inputTokens: 0, cacheWriteTokens: 0, cacheReadTokens: 1e6, outputTokens: 0 };
    const ids = ['claude-sonnet-5-6', 'us.anthropic.claude-haiku-4-5-20251001-v1:0', 'claude-haiku-4-5@20251001'];
    for (const id of ids) assert.equal(computeUsage(id, tokens).costUsd, 0.1, id);
    assert.equal(computeUsage('claude-sonnet-5-9', tokens).unpricedRequests, 1);
  });

  it('allows each model its whole output', () => {
    const ids = ['claude-sonnet-5-6', 'claude-haiku-4-5', 'a-gateway-alias'];
    assert.deepEqual(ids.map(getMaxOutputTokens), [128_000, 64_000, 32_000]);
  });
});

describe('responsesProtocol', () => {
  it('sends each message’s phase back', async () => {
    const step: any = { model: 'gpt-6', effort: 'default' };
    const items = ['commentary', null, 'final_answer'].map((phase) => ({
      type: 'message',
      role: 'assistant',
      ...(phase && { phase }),
      content: [{ type: 'output_text', text: 'Text' }],
    }));
    const events = [
      ...items.map((item) => ({ type: 'response.output_item.done', item })),
      { type: 'response.completed' },
    ];
    const { message } = (await responsesProtocol.readReply(step, ReadableStream.from(events)))!;
    const body: any = responsesProtocol.buildBody(step, { system: '', tools: [], messages: [message], cache: false });
    assert.deepEqual(body.input, items);
  });
});
