import assert from 'node:assert/strict';
import { callClassify, callVerdict, getLastMessageText } from '../../support/models/scripts.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

async function resolveFeature(tests) {
  const { resolve, gh, getModelRequests } = await createScenario({
    github: true,
    issue: { body: 'Support sums.\n\n### Acceptance criteria\n- [ ] Adds integers\n- [ ] Adds decimals' },
    replies: { classify: [[callClassify({ type: 'feature' })]], review: [[callVerdict({ tests })]] },
  });
  await resolve();
  assert.match(getLastMessageText(getModelRequests('review')[0]), /1\. Adds integers\n2\. Adds decimals/);
  return gh.pulls[0].body;
}

describe('acceptance criteria', () => {
  afterEach(closeScenarios);

  it('leaves the ticket open if the test named for a criterion did not run', async () => {
    const body = await resolveFeature(['adds', 'adds decimals']);
    assert.match(body, /Part of #42[^]*- Adds integers — `adds`\n- Adds decimals — \*\*not tested\*\*/);
    assert.doesNotMatch(body, /Closes|Root cause/);
  });

  it('closes the ticket if every criterion has a passing test', async () => {
    assert.match(await resolveFeature(['adds', 'adds']), /Closes #42/);
  });
});
