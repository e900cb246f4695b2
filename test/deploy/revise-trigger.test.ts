import assert from 'node:assert/strict';
import { startAzure } from '../support/fakes/azure.ts';
import { startGitLab } from '../support/fakes/gitlab.ts';
import { callDone, callEdit, callTool } from '../support/models/scripts.ts';
import { createPullRequestScenario } from '../support/pull-requests.ts';
import { closeScenarios } from '../support/scenario.ts';
import { createCiRunner } from './runner.ts';

const ANSWER = [callTool('stop', { why: 'no-change-needed', reason: 'It halves.' })];
const COMMENT_EVENT = ['issue_comment', { issue: { number: 101, pull_request: {} } }];

describe('fixproof ci revise', () => {
  afterEach(closeScenarios);

  it('says on the pull request that the run has stopped for an approval', async () => {
    const weaken = [callEdit('test/math.test.js', "test('doubles'", "test.skip('doubles'"), callDone()];
    const fixture = await createPullRequestScenario({ replies: { revise: [weaken] } });
    fixture.pull.comments.push({ id: 1, author: 'robin', body: '@fixproof skip that test' });
    const { code } = await createCiRunner(fixture, ...COMMENT_EVENT).ci('revise');
    assert.deepEqual([code, fixture.log()], [3, ['Add half']]);
    assert.match(fixture.pull.comments.at(-1).body, /stopped before it could reply/);
  });

  for (const [name, github, event] of [
    ['GitHub', true, COMMENT_EVENT],
    ['GitLab', startGitLab, []],
    ['Azure DevOps', startAzure, []],
  ] as const) {
    it(`revises a pull request on ${name} once for a maintainer’s mention`, async () => {
      const fixture = await createPullRequestScenario({ github, replies: { revise: [ANSWER] } });
      const { pull, getModelRequests } = fixture;
      const runJob = () => createCiRunner(fixture, ...event).ci('revise');
      const thread = { path: 'src/half.js', line: 3, body: '@fixproof what does this do?' };
      if (name === 'GitHub') {
        pull.reviews = [{ ...thread, id: 1, author: 'visitor' }];
        await runJob();
        assert.deepEqual([pull.comments, getModelRequests('revise')], [[], []]);
      }

      pull.reviews = [{ ...thread, id: 2, author: 'robin' }];
      const { code, stderr } = await runJob();
      await runJob();

      assert.deepEqual([code, getModelRequests('revise').length, pull.comments.length], [0, 1, 1], stderr);
      assert.match(pull.comments[0].body, /Fixproof is working on this/);
      assert.match(pull.reviews[0].replies[0].body, /It halves/);
    });
  }
});
