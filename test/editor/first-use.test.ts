import assert from 'node:assert/strict';
import { Journal, listRunIds } from '../../src/journal/journal.ts';
import { createTempDirectory } from '../support/environment.ts';
import { runGit } from '../support/repository.ts';
import { assertAccessible, createFixture, useWindow, getWorkbench } from './fixture.ts';

describe('editor: first use outside a git repository', () => {
  let fixture;
  const window = useWindow(async () => ({ ...(fixture = await createFixture()), root: createTempDirectory('plain') }));

  it('suggests opening a repository', async () => {
    await window.openSidebar();
    await window.page.getByText('Open a directory that is in a git repository.').waitFor();
    await window.runCommand('Fixproof: Resolve Issue');
    await window
      .locateNotification('is not in a git repository')
      .getByRole('button', { name: 'Open Folder' })
      .waitFor();
    await window.runCommand('Fixproof: Show Overview');
    await window.panel.getByText('From issue to proven fix').waitFor();
    await window.saveScreenshot('no-repository');
  });

  it('replays the sample without a key, labels it as a replay, and creates a commit', async () => {
    await window.runCommand('Notifications: Clear All Notifications');
    await window.clickButton('Get started');
    await window.page.locator('.getting-started-step').getByText('Try the Sample').click();
    await window.panel.getByText('This is a replay.').waitFor();
    await window.clickButton('Continue to the diff');
    await window.waitForGate('Accept this change?');
    await window.clickButton('Open all changes');
    await window.page
      .locator('.review-widget')
      .getByText(/Needed by/)
      .first()
      .waitFor();
    await assertAccessible(window);
    await window.saveScreenshot('sample');
    await window.runCommand('Fixproof: Accept Everything…');
    await window.pickOption('Create local branch');
    await window.waitForOutcome('Delivered');
    const { repository, branch, proof } = listRunIds()
      .map((id) => Journal.open(id).state)
      .find(({ request }) => request.replay);
    assert.deepEqual([proof.verdict, proof.tree], ['proven', runGit(repository.root, 'rev-parse', `${branch}^{tree}`)]);
    assert.deepEqual(fixture.model.requests, []);
  });

  it('opens the playbook, and fits in 5 MB', async () => {
    await window.runCommand('Fixproof: Open the Playbook…');
    await window.pickOption('classify.md');
    await window.page.getByRole('tab', { name: /classify\.md/ }).waitFor();
    assert.ok((await getWorkbench()).vsixBytes < 5_000_000);
  });
});

describe('editor: first use in an untrusted workspace', () => {
  let fixture;
  const window = useWindow(async () => (fixture = await createFixture()), { 'security.workspace.trust.enabled': true });

  it('requests workspace trust and sends no request', async () => {
    await window.openSidebar();
    await window.page.getByRole('button', { name: 'Manage Workspace Trust' }).waitFor();
    await window.runCommand('Fixproof: Resolve Issue');
    await window.locateNotification('needs you to trust the workspace').waitFor();
    assert.deepEqual(fixture.github.requests, []);
  });
});
