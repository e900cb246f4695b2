import assert from 'node:assert/strict';
import { findAcceptanceCriteria } from '../../src/integrations/tickets/criteria.ts';

describe('findAcceptanceCriteria', () => {
  it('returns the items of the section, each with its continuation lines and nested items', () => {
    const body =
      '- a step\r\n## Acceptance criteria\r\nAll of:\r\n- [ ] Adds\r\n  two numbers\r\n- [x] Rounds\r\n  - half up\r\n\r\nThanks.\r\n## Notes\r\n- later';
    assert.deepEqual(findAcceptanceCriteria(body), ['Adds two numbers', 'Rounds - half up']);
  });

  it('reads paragraphs under a bold or underlined title', () => {
    assert.deepEqual(findAcceptanceCriteria('**Done when:**\nGiven a\nthen b\n\nGiven c\n**Notes**\nd'), [
      'Given a then b',
      'Given c',
    ]);
    assert.deepEqual(findAcceptanceCriteria('Acceptance Criteria\n---\n1. One\n2) Two'), ['One', 'Two']);
  });

  it('ignores an empty form field, hidden text, code and a mention in a sentence', () => {
    for (const body of [
      '### Acceptance criteria\n\n_No response_',
      '<!--\nAcceptance criteria\n- a\n-->',
      '```\nAcceptance criteria\n- a\n```',
      'We have no acceptance criteria.\n- a',
    ])
      assert.deepEqual(findAcceptanceCriteria(body), []);
  });
});
