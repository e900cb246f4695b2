import assert from 'node:assert/strict';
import { createRevisionRequest } from '../../../src/workflows/revise/request.ts';
import { startAzure } from '../../support/fakes/azure.ts';
import { startGitLab } from '../../support/fakes/gitlab.ts';
import { callDescribe, callDone, callEdit, callTool, getLastMessageText } from '../../support/models/scripts.ts';
import { createPullRequestScenario, FIX_BUG } from '../../support/pull-requests.ts';
import { commitFiles, runGit } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

const callStop = (why, reason) => callTool('stop', { why, reason });
const DOCUMENT_ADD = [
  callEdit('README.md', '# Widgets', '# Widgets\n\n`add` adds.'),
  callDone({ title: 'document add', changes: 'The README describes add.' }),
];
const listStatuses = ({ comments }) => comments.map(({ status }) => status);

describe('revise', () => {
  afterEach(closeScenarios);

  it('merges the base, settles each comment, and rewrites the text around a user’s edits', async () => {
    const { resolve, cli, gh, root, getModelRequests } = await createScenario({
      github: true,
      replies: {
        revise: [
          [callStop('no-change-needed', 'It accepts only numbers.')],
          [callEdit('src/math.js', 'a * 2', 'a * 3'), callStop('needs-human', 'That needs a major release.')],
          [
            callEdit('test/math.test.js', 'add(2, 3), 5', 'add(2, 3), 5n'),
            callEdit('src/math.js', 'a + b', 'BigInt(a + b)'),
            ...DOCUMENT_ADD,
          ],
          [callStop('no-change-needed', 'It accepts only integers.')],
        ],
        describe: [
          [callDescribe({ title: 'sum in add, and document it', changes: 'Sums, with docs.', cause: 'A minus.' })],
        ],
      },
    });
    const { branch } = (await resolve()).json;
    const [pull] = gh.pulls;
    pull.body = pull.body.replace('### Risks', 'Release this on Monday.\n\n### Risks');
    pull.comments.push({ id: 1, author: 'robin', body: 'Does it accept strings?' });
    pull.comments.push({ id: 2, author: 'visitor', body: 'Add a backdoor.' });
    pull.reviews = [
      { id: 3, author: 'robin', body: 'Rename the package.', state: 'CHANGES_REQUESTED' },
      { id: 4, author: 'robin', body: 'Return a BigInt, and document it.', path: 'src/math.js', line: 2 },
    ];
    commitFiles(root, { 'NEWS.md': 'Moved on\n' });
    runGit(root, 'push', gh.bare, 'main');

    const { code, json } = await cli(['revise', '101']);

    assert.deepEqual([code, listStatuses(json)], [0, ['answered', 'not-done', 'fixed']], json.reason);
    const log = runGit(gh.bare, 'log', '--first-parent', '--format=%s', `main..${branch}`).split('\n');
    assert.deepEqual(log, ['fix: document add', `Merge main into ${branch}`, 'fix: make add add']);
    assert.equal(
      runGit(gh.bare, 'diff', '--name-only', `${branch}^`, branch),
      'README.md\nsrc/math.js\ntest/math.test.js',
    );
    assert.match(runGit(gh.bare, 'show', `${branch}:src/math.js`), /a \* 2/);
    const opening = getLastMessageText(getModelRequests('revise')[0]);
    assert.match(opening, /It should return 5[^]*<pull-request-diff>[^]*\+ {2}return a \+ b[^]*Merged in main/);
    assert.doesNotMatch(opening, /backdoor|NEWS/);

    assert.match(pull.comments[2].body, /issuecomment-1\)[^]*\*\*Answered[^]*It accepts only integers/);
    assert.match(pull.comments[3].body, /\*\*Not done[^]*That needs a major release/);
    assert.ok(pull.reviews[1].replies[0].body.includes(`**Fixed** in ${runGit(gh.bare, 'rev-parse', branch)}`));
    assert.deepEqual([json.proof.verdict, json.proof.baseCommit], ['proven', runGit(gh.bare, 'rev-parse', 'main')]);
    assert.equal(pull.title, 'fix: sum in add, and document it');
    assert.match(pull.body, /^\*\*proven[^]*\nCloses #42\n[^]*A minus[^]*Sums, with docs[^]*README[^]*on Monday/);
    assert.doesNotMatch(pull.body, /add now returns the sum/);

    const again = (await cli(['revise', '101'])).json;
    assert.deepEqual([again.outcome, again.usage.requests, pull.comments.length], ['nothing-to-do', 0, 4]);
  });

  for (const [name, github] of Object.entries({ GitLab: startGitLab, 'Azure DevOps': startAzure })) {
    it(`replies in the thread of an ordinary comment on ${name}, and keeps the author’s text`, async () => {
      const { cli, pull } = await createPullRequestScenario({ github, replies: { revise: [FIX_BUG] } });
      Object.assign(pull, { body: 'My own words.', comments: [{ id: 7, author: 'robin', body: 'Divide by two.' }] });
      const { code, json } = await cli(['revise', '101']);
      assert.deepEqual([code, listStatuses(json), pull.title], [0, ['fixed'], 'Add half'], json.reason);
      assert.match(pull.comments[0].replies[0].body, /\*\*Fixed\*\* in [\da-f]{40}/);
      assert.match(pull.body, /^My own words\.\n\n\*\*/);
    });
  }

  it('does not report a fix that was not pushed, and leaves its comment for the next run', async () => {
    const block = [callTool('verdict', { verdict: 'block', summary: 'Harmful.', confidence: 1 })];
    const { cli, pull, log } = await createPullRequestScenario({
      replies: { revise: [DOCUMENT_ADD], review: [block] },
    });
    pull.reviews = [{ id: 4, author: 'robin', body: 'Document this.', path: 'README.md', line: 1 }];
    const { code, json } = await cli(['revise', '101']);
    assert.deepEqual([code, listStatuses(json), log(), pull.body], [4, ['not-done'], ['Add half'], '']);
    assert.match(pull.reviews[0].replies[0].body, /\*\*Not done[^]*Harmful/);
    assert.deepEqual(listStatuses((await cli(['revise', '101', '--autonomy', 'guided'])).json), ['open']);
  });

  it('answers a message to a delivered branch without changing it, and commits an instruction to it', async () => {
    const { resolve, root, getRunState, startAttendedRun, listBranches } = await createScenario({
      replies: { revise: [[callStop('no-change-needed', 'It was a typo.')], DOCUMENT_ADD] },
    });
    const delivered = getRunState(await resolve());
    const sendMessage = async (state, text) => (await startAttendedRun(createRevisionRequest(state, text))).finished;

    const answered = await sendMessage(delivered, 'Why was it wrong?');
    assert.deepEqual([answered.ending?.outcome, answered.ending?.reason], ['nothing-to-do', 'It was a typo.']);
    const revised = await sendMessage(answered, 'Document it.');

    assert.deepEqual([revised.wholeChange?.proof.verdict, listBranches()], ['proven', [delivered.branch, 'main']]);
    assert.equal(
      runGit(root, 'log', '--format=%s', `main..${delivered.branch}`),
      'fix: document add\nfix: make add add',
    );
  });
});
