import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { chatProtocol } from '../../src/models/openai/chat.ts';
import { buildEndpointUrl } from '../../src/models/openai/openai.ts';
import { parseToolCall } from '../../src/models/openai/protocol.ts';
import { responsesProtocol } from '../../src/models/openai/responses.ts';
import { assertProperty, createTextArbitrary } from '../support/properties.ts';

const step: any = { provider: 'openai', model: 'small' };
const inputs = fc.array(fc.dictionary(fc.constantFrom('path', 'text'), fc.string()), { maxLength: 3 });
const getContentTexts = (reply) => reply.message.content.map((block) => block.text ?? JSON.stringify(block.input));
async function* streamEvents(events) {
  yield* events;
}

describe('OpenAI protocol parsers', () => {
  it('joins chat text and tool calls from any split and interleaving of deltas', () =>
    assertProperty(fc.string(), inputs, fc.integer({ min: 1, max: 9 }), async (suffix, calls, size) => {
      const texts = [`A${suffix}`, ...calls.map((input) => JSON.stringify(input))];
      const deltas: any[] = [
        { tool_calls: calls.map((_, index) => ({ index, id: `c${index}`, function: { name: 'f' } })) },
      ];
      for (let offset = 0; texts.some((text) => offset < text.length); offset += size) {
        const [content, ...pieces] = texts.map((text) => text.slice(offset, offset + size));
        deltas.push(
          { content },
          ...pieces.map((json, index) => ({ tool_calls: [{ index, function: { arguments: json } }] })),
        );
      }
      const chunks = deltas.map((delta) => ({ choices: [{ delta }] }));
      assert.equal(await chatProtocol.readReply(step, streamEvents(chunks)), undefined);
      assert.deepEqual(
        getContentTexts(
          await chatProtocol.readReply(step, streamEvents([...chunks, { choices: [{ finish_reason: 'stop' }] }])),
        ),
        texts,
      );
    }));

  it('returns a reply only after response.completed', () =>
    assertProperty(inputs, async (calls) => {
      const texts = calls.map((input) => JSON.stringify(input));
      const events = texts.map((json) => ({
        type: 'response.output_item.done',
        item: { type: 'function_call', arguments: json },
      }));
      assert.equal(await responsesProtocol.readReply(step, streamEvents(events)), undefined);
      assert.deepEqual(
        getContentTexts(
          await responsesProtocol.readReply(step, streamEvents([...events, { type: 'response.completed' }])),
        ),
        texts,
      );
    }));

  it('parses any tool arguments to an object', () =>
    assertProperty(fc.oneof(fc.json(), createTextArbitrary('{', '}', '[', '"a"', ':', ' ', 'null')), (json) => {
      const { call, isValid } = parseToolCall(undefined, '', json);
      assert.deepEqual(call.input, isValid ? JSON.parse(json.trim() || '{}') : {});
      assert.ok(call.input && typeof call.input === 'object' && !Array.isArray(call.input));
    }));

  it('keeps an endpoint’s origin and query', () =>
    assertProperty(fc.webUrl({ withQueryParameters: true }), (url) => {
      const [given, { origin, search, pathname }] = [new URL(url), buildEndpointUrl(url, '/models')];
      assert.deepEqual([origin, search, pathname.endsWith('/models')], [given.origin, given.search, true]);
    }));
});
