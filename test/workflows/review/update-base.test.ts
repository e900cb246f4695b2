import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createTempDirectory } from '../../support/environment.ts';
import {
  BUG_FINDING,
  FIX_BUG,
  FIX_COMMENT,
  COMMENT_FINDING,
  createPullRequestScenario,
  reportFindings,
  getFindingStatuses,
} from '../../support/pull-requests.ts';
import { commitFiles, runGit } from '../../support/repository.ts';
import { closeScenarios } from '../../support/scenario.ts';
import { callTool, callDone, callEdit, getLastMessageText } from '../../support/models/scripts.ts';

const CONFLICTING = {
  branch: { 'README.md': '# Widgets, with halves\n' },
  main: { 'README.md': '# Widgets 2\n', '.github/workflows/ci.yml': 'on: push\n' },
};
const RESOLUTION = [callTool('write', { path: 'README.md', content: '# Widgets 2, with halves\n' }), callDone()];

describe('updateStep', () => {
  afterEach(closeScenarios);

  it('merges the base branch, resolves and proves the conflict, and commits fixes on top', async () => {
    const { review, gh, getModelRequests, push } = await createPullRequestScenario({
      ...CONFLICTING,
      replies: { inspect: [[reportFindings(COMMENT_FINDING)]], engineer: [[callDone()], RESOLUTION, FIX_COMMENT] },
      settings: { review: { ciMinutes: 0 } },
    });
    const head = push({});
    const result = await review();
    assert.equal(result.code, 0, result.stdout + result.stderr);
    assert.match(getLastMessageText(getModelRequests('engineer')[1]), /markers remain in README.md/);
    assert.equal(
      runGit(gh.bare, 'log', '-1', '--format=%P', 'feature^'),
      `${head} ${runGit(gh.bare, 'rev-parse', 'main')}`,
    );
    assert.equal(runGit(gh.bare, 'show', 'feature:README.md'), '# Widgets 2, with halves');
    assert.doesNotMatch(getLastMessageText(getModelRequests('inspect')[0]), /ci\.yml/);
  });

  it('reviews the unmerged branch when the model refuses to resolve a conflict', async () => {
    const { review, log } = await createPullRequestScenario({
      ...CONFLICTING,
      replies: {
        inspect: [[reportFindings(COMMENT_FINDING)]],
        engineer: [{ blocks: [], stop: 'refusal' }, FIX_COMMENT],
      },
    });
    const result = await review();
    assert.match(result.json.reason, /base branch was not merged in.*declined/);
    assert.deepEqual(getFindingStatuses(result), [[COMMENT_FINDING.title, 'fixed']]);
    assert.deepEqual(log(), ['fix: correct the note', 'Add half']);
  });

  it('reviews the model’s merge edits, even if the branch was already reviewed', async () => {
    const careless = [
      callTool('write', { path: 'README.md', content: '# Widgets 2\n' }),
      callEdit('src/math.js', 'a * 2', 'a * 2 || process.exit()'),
      callDone(),
    ];
    const exits = { ...BUG_FINDING, title: 'It exits', path: 'src/math.js', quote: 'process.exit()' };
    const { review, root, gh, getModelRequests } = await createPullRequestScenario({
      branch: CONFLICTING.branch,
      replies: {
        inspect: [[reportFindings()], [reportFindings(exits)]],
        engineer: [careless, [callTool('stop', { why: 'needs-human', reason: 'Unsure.' })]],
      },
    });
    await review();
    commitFiles(root, { 'README.md': '# Widgets 2\n' });
    runGit(root, 'push', gh.bare, 'main');
    const result = await review();
    assert.match(
      getLastMessageText(getModelRequests('inspect')[1]),
      /<merge>[^]*-# Widgets, with halves[^]*\+.*process\.exit/,
    );
    assert.deepEqual(getFindingStatuses(result), [[exits.title, 'unfixed']]);
  });

  it('reviews a merge in which the author dropped the base branch’s work', async () => {
    const { review, root, gh, getModelRequests } = await createPullRequestScenario({
      replies: { inspect: [[reportFindings()], [reportFindings()]] },
    });
    await review();
    commitFiles(root, { 'README.md': '# Widgets 2\n' });
    runGit(root, 'switch', 'feature');
    runGit(root, 'merge', '--strategy=ours', '--no-edit', 'main');
    runGit(root, 'push', gh.bare, 'main', 'feature');
    await review();
    assert.equal(getModelRequests('inspect').length, 2);
    assert.match(getLastMessageText(getModelRequests('inspect')[1]), /<files>\nREADME.md\n<[^]*-# Widgets 2/);
  });

  it('opens only one merge pull request at a time for a protected branch', async () => {
    const { review, root, gh, pull } = await createPullRequestScenario({ main: { 'NEWS.md': 'News\n' } });
    runGit(gh.bare, 'branch', 'develop', 'feature');
    pull.branch = 'develop';
    await review();
    runGit(root, 'pull', gh.bare, 'main');
    commitFiles(root, { 'NEWS.md': 'More news\n' });
    runGit(root, 'push', gh.bare, 'main');
    const { code } = await review();
    assert.deepEqual([code, gh.pulls.map(({ base }) => base)], [0, ['main', 'develop']]);
  });

  it('reviews the unmerged branch when the merge fails a test, and does not repeat that merge', async () => {
    const { review, log } = await createPullRequestScenario({
      main: {
        'test/files.test.js':
          "import fs from 'node:fs';\nif (fs.existsSync('src/half.js')) throw new Error('clash');\n",
      },
      replies: { engineer: [[callTool('stop', { why: 'needs-human', reason: 'They clash.' })]] },
    });
    const first = await review();
    assert.deepEqual([first.code, first.json.update.status, log()], [4, 'failed', ['Add half']], first.stdout);
    const second = await review();
    assert.deepEqual([second.code, second.json.usage.requests], [4, 0]);
    assert.match(second.json.reason, /could not be merged in/);
  });

  it('merges in a shallow clone, with a hook that reformats every commit', async () => {
    const { cli, gh, log } = await createPullRequestScenario({
      main: { 'NEWS.md': 'News\n' },
      replies: { inspect: [[reportFindings(BUG_FINDING, COMMENT_FINDING)]], engineer: [FIX_BUG, FIX_COMMENT] },
    });
    const clone = createTempDirectory('shallow');
    runGit(clone, 'clone', '--depth=1', `file://${gh.bare}`, '.');
    runGit(clone, 'remote', 'set-url', 'origin', gh.remoteUrl);
    const hook =
      "#!/bin/sh\n[ ! -e test/half.test.js ] || grep -q tidy test/half.test.js || { echo '// tidy' >>test/half.test.js; git add test; }\n";
    fs.writeFileSync(`${clone}/.git/hooks/pre-commit`, hook, { mode: 0o755 });
    const { code, stdout, json } = await cli(['review', '101', '--repo-path', clone]);
    assert.equal(code, 0, stdout);
    assert.deepEqual(log(), ['fix: correct the note', 'fix: divide by two', 'Merge main into feature', 'Add half']);
    assert.match(runGit(gh.bare, 'show', 'feature^:test/half.test.js'), /tidy/);
    assert.equal(json.proof.tree, runGit(gh.bare, 'rev-parse', 'feature^{tree}'));
  });

  it('delivers a rebase as a new branch, once', async () => {
    const { review, gh, log, push } = await createPullRequestScenario({
      ...CONFLICTING,
      files: { '.fixproof/config.yaml': 'review:\n  update: rebase\n' },
      replies: { engineer: [RESOLUTION] },
    });
    const head = push({ 'NOTES.md': 'More\n' });
    const result = await review();
    assert.deepEqual([result.code, result.json.branch], [0, 'feature-rebased'], result.stdout);
    assert.equal(runGit(gh.bare, 'rev-parse', 'feature'), head);
    assert.deepEqual(log('feature-rebased'), ['More work', 'Add half']);
    assert.equal(runGit(gh.bare, 'rev-parse', 'feature-rebased~2'), runGit(gh.bare, 'rev-parse', 'main'));
    assert.equal(runGit(gh.bare, 'show', 'feature-rebased^:README.md'), '# Widgets 2, with halves');
    assert.equal((await review()).json.usage.requests, 0);
  });
});
