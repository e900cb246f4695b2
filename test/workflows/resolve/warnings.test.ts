import assert from 'node:assert/strict';
import { callDone, callEdit, callFindings, getLastMessageText, TEST_EDIT } from '../../support/models/scripts.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

describe('the change analysis in resolve', () => {
  afterEach(closeScenarios);

  it('refuses an edit that does not parse, returns warnings to the model once, and lists them in the pull request', async () => {
    const unbalancedEdit = callEdit('src/math.js', 'a - b', '(a + b');
    const specialCaseEdit = callEdit('src/math.js', 'return a - b;', 'if (b === 3) return 5;\n  return a - b;');
    const { gh, resolve, getModelRequests } = await createScenario({
      github: true,
      replies: {
        engineer: [[callFindings()], [unbalancedEdit], [specialCaseEdit, TEST_EDIT, callDone()], [callDone()]],
      },
    });

    const { json, stderr } = await resolve();

    assert.deepEqual([json.outcome, json.proof.verdict], ['delivered', 'proven'], stderr);
    const [refusal, feedback, ...others] = getModelRequests('engineer').slice(2).map(getLastMessageText);
    assert.match(refusal, /Nothing was written, because src\/math\.js would not parse: .* at line 2\./);
    assert.match(feedback, /with warnings:\nsrc\/math\.js:2: This returns a constant for 3/);
    assert.deepEqual(others, []);
    assert.match(gh.pulls[0].body, /\*\*Warning\*\* in `src\/math\.js:2`: This returns a constant for 3/);
  });
});
