import assert from 'node:assert/strict';
import path from 'node:path';
import { createTempDirectory } from '../support/environment.ts';
import { commitFiles, runGit, createRepository, writeFiles } from '../support/repository.ts';
import { PROJECT, TEST_EDIT } from '../support/models/scripts.ts';
import { waitUntil } from '../support/workbench.ts';
import { assertAccessible, MATH_SOURCE, listRuns, createFixture, signIn, useWindow } from './fixture.ts';

describe('editor: workspace with two repositories', () => {
  let fixture, other;
  const settings = { 'fixproof.services.queries': [{ source: 'github', name: 'Chores', query: 'label:chore' }] };
  const window = useWindow(async () => {
    fixture = await createFixture();
    for (let number = 1; number <= 55; number++) {
      if (number !== 42)
        fixture.github.addIssue({ number, title: `Issue ${number}`, labels: number === 7 ? ['chore'] : [] });
    }
    const files = {
      ...PROJECT,
      'src/math.js': MATH_SOURCE,
      'todo.js': '// TODO: round the halves\n',
      'broken.json': '{"a" 1}',
    };
    other = createRepository(files, path.join(createTempDirectory('repo'), 'gadgets'));
    const directory = createTempDirectory('workspace');
    const workspace = {
      folders: [{ path: fixture.root }, { path: other }, { path: directory }],
      // Workspace settings must not change the sites that receive tokens, or the autonomy level.
      settings: { 'fixproof.services.sites': [], 'fixproof.autonomy': 'full-auto' },
    };
    writeFiles(directory, { 'both.code-workspace': JSON.stringify(workspace) });
    return { ...fixture, root: path.join(directory, 'both.code-workspace') };
  }, settings);

  /** Rejects the run that has just started in `root`, and returns its request. */
  async function rejectStartedRun(root, title) {
    await window.panel.getByRole('heading', { name: title }).waitFor();
    await window.waitForGate('Work on this ticket?');
    const { request } = listRuns(root)[0].state;
    await window.clickButton('Discard run');
    await window.waitForOutcome('Stopped');
    return request;
  }

  it('pages and filters the issues, and lists saved queries', async () => {
    await signIn(window, fixture, /#55/);
    await window.locateRow(/#55/).click();
    await window.page.keyboard.press('End');
    await window.locateRow('Load more').click();
    await window.locateRow(/#5 Issue/).waitFor();

    await window.runCommand('Fixproof: Filter Issues…');
    await window.pickOption('With the label');
    await window.picker.getByText("Label (Press 'Enter'").waitFor();
    await window.submitInput('chore');
    await window.locateRow(/#5 Issue/).waitFor({ state: 'detached' });
    await window.locateRow('widgets: Chores').click();
    await waitUntil(async () => (await window.locateRow(/#7 Issue/).count()) === 2);
    await window.saveScreenshot('sidebar');
  });

  it('finds the files for an issue without a model', async () => {
    await window.runCommand('Fixproof: Find Files for Issue');
    await window.pickOption('widgets');
    await window.pickOption('Use what I typed', '#42');
    await window.picker.getByText('Files for this issue').waitFor();
    assert.match(await window.picker.getByRole('option').first().innerText(), /src\/math\.js/);

    await window.page.keyboard.press('Enter');
    await window.page.getByRole('tab', { name: /math\.js/ }).waitFor();
    assert.deepEqual(fixture.model.requests, []);
  });

  it('adds its command to the issue tree of the GitHub Pull Requests extension', async () => {
    await window.runCommand('Fake: List Issue');
    await window.submitInput(`${fixture.github.url}/acme/widgets/issues/42`);
    await window.runContextMenuItem(window.locateRow('A listed issue'), 'Resolve Issue with Fixproof');
    assert.equal((await rejectStartedRun(fixture.root, /#42/)).autonomy, 'guided');
  });

  for (const [file, title] of [
    ['todo.js', 'TODO: round the halves'],
    ['broken.json', 'Fix: Colon expected'],
  ]) {
    it(`starts from “${title}” in the code`, async () => {
      await window.openFile(file);
      if (file.endsWith('json')) {
        await window.page.locator('.squiggly-error').waitFor();
        await window.page.keyboard.press('F8');
      } else await window.page.locator('.lightBulbWidget').waitFor();
      await window.page.keyboard.press('ControlOrMeta+.');
      await window.page.locator('.action-widget').getByText('Resolve with Fixproof').waitFor();
      await window.page.keyboard.press('Enter');
      const { ticket, workingTree, deliver } = await rejectStartedRun(other, title);
      assert.deepEqual([ticket.includes(`At ${file}:1`), workingTree, deliver], [true, true, 'working-tree']);
    });
  }

  it('starts from selected terminal output', async () => {
    await window.runCommand('Terminal: Create New Terminal (In Active Workspace)');
    await window.page
      .locator('.xterm-rows')
      .getByText(/[$#%>]/)
      .first()
      .waitFor();
    await window.page.keyboard.type('clear; echo Range""Error: too big\n');
    await window.page.locator('.xterm-rows').getByText('RangeError').waitFor();
    await window.runCommand('Terminal: Select All');
    await window.runCommand('Fixproof: Resolve with Fixproof');
    await window.pickOption('gadgets');
    assert.match((await rejectStartedRun(other, 'Fix: RangeError: too big')).ticket, /^ {4}RangeError: too big/m);
    await window.runCommand('Terminal: Kill All Terminals');
  });

  it('proves the current branch without a model', async () => {
    runGit(other, 'switch', '-c', 'my-fix');
    commitFiles(other, {
      'src/math.js': MATH_SOURCE.replace('a - b', 'a + b'),
      'test/math.test.js': PROJECT['test/math.test.js'].replace(TEST_EDIT.input.old, TEST_EDIT.input.new),
    });
    await window.runCommand('Fixproof: Prove Current Branch');
    await window.pickOption('gadgets');
    await window.panel.getByText('Proven', { exact: true }).waitFor();
    await window.clickButton('adds');
    await window.page.getByRole('tab', { name: /math\.test\.js/ }).waitFor();
    await assertAccessible(window);
    await window.saveScreenshot('branch-proof');
    await window.clickButton('Compare with another base…');
    await window.pickOption('my-fix');
    await window.panel.getByText('there is nothing to prove').waitFor();
    assert.deepEqual(fixture.model.requests, []);
  });

  /** Proves the working tree again, and waits for the stored proof's verdict in the panel. */
  async function proveAgain(verdictLabel) {
    const runCount = listRuns(other).length;
    await window.runCommand('Fixproof: Prove Current Branch');
    await window.pickOption('gadgets');
    await waitUntil(() => listRuns(other).length > runCount);
    await window.panel.getByText(verdictLabel, { exact: true }).waitFor();
  }

  // The previous test covers the fourth combination, in which both are committed.
  for (const committedPaths of [['src/math.js'], ['test/math.test.js'], []]) {
    it(`proves a fix and its test, of which ${committedPaths[0] ?? 'neither'} is committed`, async () => {
      runGit(other, 'reset', 'main');
      if (committedPaths.length) runGit(other, 'commit', '-m', 'Commit a part', ...committedPaths);
      await proveAgain('Proven');
      assert.equal(listRuns(other)[0].state.repository?.uncommitted?.paths.length, 2 - committedPaths.length);
    });
  }

  it('evaluates an unsaved document, and keeps the proof in the list of runs', async () => {
    await window.openFile(path.join(other, 'src/math.js'));
    await window.typeAfter('return a + b;', ' }; throw 1; {');
    await proveAgain('Failing');
    assert.doesNotMatch(runGit(other, 'diff'), /throw/);
    await window.runCommand('File: Revert File');
    await window.openSidebar();
    await window
      .locateRow(/Proof of my-fix, Proven/)
      .first()
      .click();
    await window.panel.getByText('Proven', { exact: true }).waitFor();
    await window.saveScreenshot('stored-proof', { themed: true });
  });
});
