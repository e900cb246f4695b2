import assert from 'node:assert/strict';
import { BUG_FINDING, FEATURE_FILES, FIX_BUG, COMMENT_FINDING, reportFindings } from '../support/pull-requests.ts';
import { commitFiles, runGit } from '../support/repository.ts';
import { callDone, callEdit, callFindings, callTool, FIX_EDIT, TEST_EDIT } from '../support/models/scripts.ts';
import { assertAccessible, enterModelKey, listRuns, createFixture, signIn, useWindow } from './fixture.ts';

describe('editor: pull requests', () => {
  let fixture;
  const window = useWindow(
    async () => {
      const heal = [[callEdit('src/half.js', 'a / 2', 'Number(a) / 2'), callDone({ title: 'accept big integers' })]];
      const revise = [
        [
          callEdit('src/half.js', 'Doubles', 'Halves'),
          callDone({ title: 'correct the comment', changes: 'It says halves.' }),
        ],
        [callTool('stop', { why: 'no-change-needed', reason: 'Odd numbers give a fraction.' })],
      ];
      const codingReplies = [FIX_BUG, [callFindings()], [FIX_EDIT, TEST_EDIT, callDone()]];
      fixture = await createFixture({
        replies: { inspect: [[reportFindings(BUG_FINDING, COMMENT_FINDING)]], engineer: codingReplies, heal, revise },
      });
      const { root, github } = fixture;
      runGit(root, 'switch', '-c', 'feature');
      commitFiles(root, FEATURE_FILES, 'Add half');
      runGit(root, 'push', github.bare, 'feature');
      github.addPull({ branch: 'feature', title: 'Add half' });
      return fixture;
    },
    { 'fixproof.autonomy': 'confirm-plan', 'fixproof.review.ciMinutes': 0, 'fixproof.heal.afterResolve': true },
  );

  it('reviews from the sidebar, with each finding a thread to fix or dismiss, and then heals', async () => {
    const { github } = fixture;
    const { page, panel } = window;
    const getHeadCommit = () => runGit(github.bare, 'rev-parse', 'feature');
    await signIn(window, fixture);
    await page.getByRole('button', { name: 'Pull Requests Section' }).click();
    await window.runContextMenuItem(window.locateRow(/^#101/), 'Review Pull Request or Branch');
    await enterModelKey(window);

    const locateThread = (text) => page.locator('.review-widget:visible').filter({ hasText: text });
    await locateThread(BUG_FINDING.title).waitFor();
    await assertAccessible(window);
    await window.saveScreenshot('findings');
    await locateThread(COMMENT_FINDING.title).getByRole('button', { name: 'Dismiss Finding' }).click();
    await panel.getByText('minor · dismissed').waitFor();
    await locateThread(BUG_FINDING.title).getByRole('button', { name: 'Fix Finding' }).click();
    await window.waitForOutcome(/2 findings, 1 fixed/);
    assert.equal(runGit(github.bare, 'log', '--format=%s', 'main..feature'), 'fix: divide by two\nAdd half');
    await window.saveScreenshot('reviewed');

    const failingCommit = getHeadCommit();
    github.setChecks(failingCommit, [
      { name: 'node 18', state: 'red', log: 'src/half.js:3\nTypeError: Cannot mix BigInt' },
    ]);
    await window.runContextMenuItem(window.locateRow(/^#101/), 'Heal Failing Checks');
    await window.waitForGate('Fix these failures?');
    await window.clickButton('Fix the failures, then push');
    await panel.getByRole('row', { name: /node 18.*awaiting CI/ }).waitFor();
    await panel.getByText(/Waiting for CI on/).waitFor();
    github.setChecks(getHeadCommit(), [{ name: 'node 18', state: 'green' }]);
    await window.waitForOutcome(/CI is green/);
    await panel.getByRole('row', { name: /node 18.*fixed/ }).waitFor();
    await panel.getByText(/^Score 1\d0/).waitFor();
    await assertAccessible(window);
    await window.saveScreenshot('healed');
  });

  it('reviews every open pull request, from scratch and as a dry run', async () => {
    const comments = structuredClone(fixture.github.pulls[0].comments);
    await window.runCommand('Fixproof: Review All Open Pull Requests…');
    for (const option of ['Dry run', 'From scratch']) await window.picker.getByText(option, { exact: true }).click();
    await window.saveScreenshot('review-options');
    await window.picker.getByRole('button', { name: 'OK' }).click();
    await window.locatePanelNotification('1 run: 1 nothing to do').waitFor();
    const [{ state }] = listRuns(fixture.root);
    assert.deepEqual(
      [state.remarks?.map(({ note }) => note), fixture.github.pulls[0].comments],
      [['This was a dry run.'], comments],
    );
  });

  it('revises from the sidebar, and posts the replies only after they are approved', async () => {
    const [pull] = fixture.github.pulls;
    pull.reviews = [{ id: 5, author: 'robin', body: 'What about odd numbers?', path: 'src/half.js', line: 3 }];
    await window.runContextMenuItem(window.locateRow(/^#101/), 'Revise Pull Request…');
    await window.picker.getByText('Revise the pull request').waitFor();
    await window.submitInput('Correct the comment.');
    await window.waitForGate('Work on these comments?');
    await window.clickButton('Continue to the diff');
    await window.panel.getByRole('heading', { name: 'The whole change' }).waitFor();
    await window.saveScreenshot('revision-diff');
    await window.clickButton('Accept change');
    await window.clickButton('Push commits');
    await window.waitForGate('reply to 1 comment and update the description');
    assert.equal(pull.reviews[0].replies, undefined);
    await assertAccessible(window);
    await window.saveScreenshot('revision-replies', { themed: true });
    await window.clickButton('Post replies and description');
    await window.waitForOutcome(/1 comment: 1 answered/);
    assert.match(pull.reviews[0].replies[0].body, /Odd numbers give a fraction/);
    await window.saveScreenshot('revised', { themed: true });
  });

  it('watches the pull request of an issue that it has resolved', async () => {
    await window.runContextMenuItem(window.locateRow(/^#42/), 'Resolve Issue');
    await window.waitForGate(/plan/i);
    await window.clickButton('Write the fix, then open pull request');
    await window.waitForOutcome(/Nothing is red/);
    const [healing, resolving] = listRuns(fixture.root).map(({ state }) => state);
    assert.deepEqual([healing.request.workflow, healing.request.ticket], ['heal', resolving.pullRequest?.url]);
  });
});
