import assert from 'node:assert/strict';
import { explainMissingProof, formatProofFeedback } from '../../src/proof/feedback.ts';

const createProof = (...tests): any => ({
  verdict: 'failing',
  summary: 'Tests fail.',
  totals: { passed: 0, failed: 0, skipped: 0 },
  checks: [],
  notes: [],
  tests: tests.map((test) => ({
    name: 'adds',
    file: 'a.test.js',
    role: 'broken',
    before: 'passed',
    after: 'error',
    message: 'SyntaxError: x',
    ...test,
  })),
});

describe('proof feedback', () => {
  it('reports a repeated test and a shared error once', () => {
    const feedback = formatProofFeedback(
      createProof({}, {}, { name: 'doubles' }, { name: 'halves', message: 'TypeError: y' }),
    );
    assert.equal(feedback.split('SyntaxError').length, 2);
    assert.match(feedback, /adds, and 1 more with the same error[^]*halves[^]*TypeError/);
  });

  it('asks for a test only if the change has none', () => {
    const explainRow = (row) => explainMissingProof(createProof(row), ['a.test.js']);
    assert.equal(
      explainRow({ role: 'still-red', before: 'error' }),
      'Your test did not run. Correct it:\nSyntaxError: x',
    );
    assert.match(explainRow({ role: 'passes-anyway', after: 'passed' }), /passes without the fix/);
    assert.match(explainRow({ role: 'still-red', file: 'other.test.js' }), /Add one/);
  });
});
