import assert from 'node:assert/strict';
import { convertLanguageModelError, getStopReason } from '../../src/editor/models/language-model-errors.ts';
import { TransientModelError } from '../../src/models/retry.ts';

describe('errors of the editor’s models', () => {
  it('reads a truncated or filtered reply as a stop reason', () => {
    const messages = ['Response too long.', 'Response got filtered.', 'Message exceeds token limit.'];
    assert.deepEqual(
      messages.map((message) => getStopReason(new Error(message))),
      ['cut-off', 'refused', undefined],
    );
  });

  it('retries neither an exhausted quota nor a rate limit', () => {
    const classify = (message, fields = {}) => {
      const error = convertLanguageModelError(Object.assign(new Error(message), fields));
      return [error.code, error instanceof TransientModelError];
    };
    assert.deepEqual(classify('You have reached your limit.', { name: 'ChatQuotaExceeded' }), ['billing', false]);
    assert.deepEqual(classify('Please wait.', { name: 'ChatRateLimited' }), ['rate-limited', false]);
    assert.deepEqual(classify('Message exceeds token limit.'), ['context-full', false]);
    assert.deepEqual(classify('The server took too long.'), ['model', true]);
  });
});
