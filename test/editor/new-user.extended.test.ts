import assert from 'node:assert/strict';
import { API_KEY } from '../support/models/anthropic-server.ts';
import { TICKET } from '../support/models/scripts.ts';
import { BUG_FINDING, FEATURE_FILES, reportFindings } from '../support/pull-requests.ts';
import { commitFiles, runGit } from '../support/repository.ts';
import { waitUntil } from '../support/workbench.ts';
import { createFixture, listRuns, useWindow } from './fixture.ts';

describe('editor: a new user', () => {
  let fixture;
  const window = useWindow(
    async () => {
      fixture = await createFixture({ replies: { inspect: [[reportFindings(BUG_FINDING)]] } });
      const { root, github } = fixture;
      runGit(root, 'switch', '-c', 'feature');
      commitFiles(root, FEATURE_FILES, 'Add half');
      runGit(root, 'push', github.bare, 'feature');
      runGit(root, 'switch', 'main');
      github.addPull({ branch: 'feature', title: 'Add half' });
      for (const number of [43, 44]) github.addIssue({ ...TICKET, number, title: `Later issue ${number}` });
      return fixture;
    },
    { 'fixproof.limits.parallelRuns': 1 },
  );

  it('signs in from the pull request list, and opens an issue with a click', async () => {
    await window.openSidebar();
    await window.page.getByRole('button', { name: 'Pull Requests Section' }).click();
    await window.locateRow('Sign in to see the pull requests').click();
    await window.picker.getByText('Fixproof: GitHub token').waitFor();
    await window.submitInput(fixture.github.token);
    await window.locateRow(/^#42/).click();
    await window.locateLine(/It.should.return.5/).waitFor();
  });

  it('asks again for a mistyped key, and lists the stored keys', async () => {
    await window.runCommand('Fixproof: Set a Key or Token');
    // Other windows have stored keys for their own servers.
    await window.pickOption('Anthropic API key', fixture.model.env.ANTHROPIC_BASE_URL);
    await window.picker.getByText('secret storage').waitFor();
    await window.submitInput('mistyped-key');
    await window.picker.getByText('rejected that key').waitFor();
    await window.submitInput(API_KEY);
    await window.picker.waitFor({ state: 'hidden' });
    await window.runCommand('Fixproof: Forget a Key or Token');
    await window.picker.getByText('Stored', { exact: true }).nth(1).waitFor();
    await window.page.keyboard.press('Escape');
  });

  it('starts one review of a pull request, however often it is requested', async () => {
    const review = () => window.runContextMenuItem(window.locateRow(/^#101/), 'Review Pull Request or Branch');
    await review();
    await waitUntil(() => listRuns(fixture.root)[0]?.state.gate);
    await review();
    await window.page.getByText('This is already in progress').waitFor();
    assert.equal(listRuns(fixture.root).length, 1);
  });

  it('sends the next request of a waiting run to the newly chosen model', async () => {
    await window.runContextMenuItem(window.locateRow(/^#42/), 'Resolve Issue');
    await window.waitForGate('Work on this ticket?');
    await window.locateRow(/^#42.*Waiting/).waitFor();
    await window.runCommand('Fixproof: Choose Model');
    for (const option of ['Anthropic…', 'claude-opus-5-6', 'Triage']) await window.pickOption(option);
    await window.locateNotification('Fixproof uses claude-opus-5-6').waitFor();
    const [journal] = listRuns(fixture.root);
    const requestCount = fixture.model.requests.length;
    journal.append({ type: 'gate-decided', gate: journal.state.gate.id, decision: { choice: 'approve' } });
    assert.equal((await waitUntil(() => fixture.model.requests[requestCount])).model, 'claude-opus-5-6');
  });

  it('names a queued issue, and keeps it across a reload', async () => {
    await window.locateRow(/^#44/).click();
    await window.locateRow(/^#43/).click({ modifiers: ['ControlOrMeta'] });
    await window.runContextMenuItem(window.locateRow(/^#44/), 'Resolve Issue');
    await window.locateRow('Queued: Later issue 43').waitFor();
    await window.saveScreenshot('queued');
    await window.reload();
    await window.locateRow('Not started: Later issue 43').waitFor();
  });
});
