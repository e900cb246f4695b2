import assert from 'node:assert/strict';
import { coerceArguments } from '../../../src/agent/tools/coerce-arguments.ts';

const SCHEMA = {
  type: 'object',
  required: ['text', 'count'],
  properties: {
    text: { type: 'string' },
    note: { type: 'string' },
    count: { type: 'number' },
    flag: { type: 'boolean' },
    kind: { type: 'string', enum: ['needs-human', 'fixable-code'] },
    names: { type: 'array', items: { type: 'string' } },
    rows: { type: 'array', items: { type: 'object', properties: { line: { type: 'number' } } } },
  },
};

describe('coerceArguments', () => {
  it('converts values that have one reading', () => {
    const input = {
      count: '0.9',
      flag: 'False',
      kind: 'NEEDS_HUMAN',
      note: null,
      names: 'a, b',
      rows: '[{"line":"3"}]',
    };
    const expected = { count: 0.9, flag: false, kind: 'needs-human', names: ['a, b'], rows: [{ line: 3 }] };
    assert.deepEqual(coerceArguments(input, SCHEMA), expected);
    assert.deepEqual(coerceArguments(JSON.stringify(input), SCHEMA), expected);
    assert.deepEqual(coerceArguments({ rows: { line: 1 }, flag: '' }, SCHEMA), { rows: [{ line: 1 }] });
  });

  it('leaves strings, ambiguous values and null for a required parameter unchanged', () => {
    for (const input of [
      { text: '[1]', note: 'null' },
      { text: null, count: '' },
      { count: '0x10', flag: 'maybe', kind: 'human', names: '["a", ' },
    ])
      assert.deepEqual(coerceArguments(input, SCHEMA), input);
  });
});
