import assert from 'node:assert/strict';
import { parseTextToolCalls } from '../../src/agent/text-tool-calls.ts';

const TOOLS = ['read', 'write'].map((name) => ({ name, description: '', parameters: {} }));
const parseCalls = (text) => parseTextToolCalls(text, TOOLS).map(({ name, input }) => [name, input]);

describe('parseTextToolCalls', () => {
  for (const text of [
    '<tool_call>\n{"name": "read", "arguments": {"path": "a}.js"}}\n</tool_call>',
    'I will read it.\n```json\n{"tool": "read", "input": {"path": "a}.js"}}\n```',
    '[TOOL_CALLS][{"name": "read", "parameters": {"path": "a}.js"}}]',
    '<function=read>\n<parameter=path>\na}.js\n</parameter>\n</function>',
    '<function=read>{"path": "a}.js"}</function>',
    '<invoke name="read"><parameter name="path">a}.js</parameter></invoke>',
  ]) {
    it(`reads ${JSON.stringify(text.slice(0, 24))}`, () =>
      assert.deepEqual(parseCalls(text), [['read', { path: 'a}.js' }]]));
  }

  it('keeps the order of calls, and does not read a call inside another', () => {
    const text = '{"name":"write","arguments":{"content":{"name":"read"}}} {"name":"read","arguments":{}}';
    assert.deepEqual(parseCalls(text), [
      ['write', { content: { name: 'read' } }],
      ['read', {}],
    ]);
  });

  it('ignores reasoning, unknown tools and truncated calls', () => {
    assert.deepEqual(parseCalls('<think>{"name":"read"}</think> {"name":"widgets"} {"name":"read","arguments":{'), []);
  });
});
