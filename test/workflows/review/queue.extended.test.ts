import assert from 'node:assert/strict';
import { createTempDirectory } from '../../support/environment.ts';
import {
  BUG_FINDING,
  COMMENT_FINDING,
  createPullRequestScenario,
  reportFindings,
  getFindingStatuses,
} from '../../support/pull-requests.ts';
import { closeScenarios } from '../../support/scenario.ts';
import { callTool, callDone } from '../../support/models/scripts.ts';

describe('buildReviewQueue', () => {
  afterEach(closeScenarios);

  it('filters and limits the queue, and writes nothing in a dry run', async () => {
    const { cli, gh, pull } = await createPullRequestScenario({
      replies: { inspect: [[reportFindings(BUG_FINDING)]] },
      settings: { review: { maxPullRequests: 1, excludeAuthors: ['*[bot]'] } },
    });
    for (const more of [{ draft: true }, { author: 'dependabot[bot]' }, {}]) gh.addPull({ branch: 'feature', ...more });
    const result = await cli(['review', '--all', '--dry-run']);
    assert.deepEqual(
      [result.code, result.json.ticket.id, getFindingStatuses(result)],
      [0, 'PR-101', [[BUG_FINDING.title, 'unfixed']]],
    );
    assert.match(result.stderr, /next call: 1 pull request\n/);
    assert.deepEqual([pull.comments, pull.labels], [[], []]);
  });

  it('does not spend maxPullRequests on excluded pull requests or those whose review paused', async () => {
    const { cli, gh, pull } = await createPullRequestScenario({
      files: { '.fixproof/config.yaml': 'review:\n  excludeLabels: [wip]\n' },
      settings: { review: { maxPullRequests: 1 } },
      replies: {
        inspect: [[reportFindings(COMMENT_FINDING)], [reportFindings()]],
        engineer: [[callTool('write', { path: 'src/login.js', content: 'export {};\n' }), callDone()]],
      },
    });
    pull.labels.push('wip');
    for (const title of ['Stops', 'Sound']) gh.addPull({ branch: 'feature', title });
    const next = async () => (await cli(['review', '--all'])).json;
    const [first, second] = [await next(), await next()];
    assert.deepEqual([first.ticket.id, first.outcome, second.ticket.id], ['PR-102', 'needs-person', 'PR-103']);
  });

  it('filters by author and label in a clone, stores the memory locally, and ignores it with --afresh', async () => {
    const { cli, gh, getModelRequests } = await createPullRequestScenario();
    const others = [{ author: 'sam' }, { labels: ['ready'] }, { author: 'Sam', labels: ['ready', 'ui'] }];
    const expected = others.map((more) => gh.addPull({ branch: 'feature', ...more })).at(-1);
    const where = [
      '--repo-path',
      createTempDirectory(),
      '--repo',
      gh.remoteUrl,
      '--repo',
      gh.remoteUrl.replace(/\.git$/, ''),
    ];
    const reviews = async (...more) => {
      const { json, stdout } = await cli([
        'review',
        ...where,
        '--author',
        's*',
        '--label',
        'ready',
        '--local-state',
        ...more,
      ]);
      assert.deepEqual([json.ticket.id, json.outcome], ['PR-104', 'nothing-to-do'], stdout);
      return getModelRequests('inspect').length;
    };
    assert.deepEqual([await reviews(), await reviews(), await reviews('--afresh')], [1, 1, 2]);
    assert.deepEqual(expected.comments, []);
  });
});
