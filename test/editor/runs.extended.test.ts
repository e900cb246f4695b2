import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Journal } from '../../src/journal/journal.ts';
import { runFixproof } from '../support/cli.ts';
import { callClassify, getConversationKind, createModelScript, TICKET } from '../support/models/scripts.ts';
import { waitUntil } from '../support/workbench.ts';
import { assertAccessible, enterModelKey, listRuns, createFixture, signIn, useWindow } from './fixture.ts';

describe('editor: runs', () => {
  let fixture;
  let classifyReply: any = [callClassify()];
  const window = useWindow(
    async () => {
      const defaultScript = createModelScript();
      fixture = await createFixture({
        script: (request) => (getConversationKind(request) === 'classify' ? classifyReply : defaultScript(request)),
      });
      return fixture;
    },
    { 'fixproof.limits.parallelRuns': 2 },
  );
  const locateStatusBarButton = (name) => window.page.locator('.statusbar').getByRole('button', { name });
  const countClassifyRequests = () =>
    fixture.model.requests.filter((request) => getConversationKind(request) === 'classify').length;

  it('changes the autonomy of a run that the CLI paused and finishes it, using only the keyboard', async () => {
    await signIn(window, fixture);
    const args = ['resolve', `${TICKET.title}, as seen in a terminal`, '--autonomy', 'guided', '--deliver', 'branch'];
    const env = { ...fixture.model.env, ...fixture.github.env };
    const paused = await runFixproof([...args, '--output', 'json'], { cwd: fixture.root, env });
    assert.equal(paused.code, 3);
    await locateStatusBarButton(/Waiting for you/).click();
    await window.waitForGate('Work on this ticket?');

    const { keyboard } = window.page;
    await window.panel.getByRole('combobox', { name: 'Autonomy' }).focus();
    for (const key of ['Enter', 'End', 'Enter']) await keyboard.press(key);
    await waitUntil(() => Journal.open(paused.json.run).state.autonomy === 'full-auto');
    await window.panel.getByRole('button', { name: 'Start triage', exact: true }).focus();
    await keyboard.press('Enter');
    await enterModelKey(window);
    await window.waitForOutcome(/Created the branch fix\//);
  });

  it('continues after a reload during a model request, stops from the status bar, and resumes', async () => {
    classifyReply = new Promise(() => {});
    const initialCount = countClassifyRequests();
    await window.runCommand('Fixproof: Resolve Issue');
    await window.picker.getByPlaceholder(/Pick an issue/).waitFor();
    await window.pickOption('#42', 'add subtracts');
    await window.clickButton('Start triage');
    await waitUntil(() => countClassifyRequests() === initialCount + 1);
    await window.saveScreenshot('working');
    await window.reload();
    await waitUntil(() => countClassifyRequests() === initialCount + 2);

    await window.setPanelVisible(false);
    await locateStatusBarButton('Stop Fixproof').click();
    await window.locateRow(/Run: #42.*Stopped/).click();
    await window.waitForOutcome('Stopped');
    await window.saveScreenshot('stopped');

    let resolveReply;
    classifyReply = new Promise((resolve) => (resolveReply = resolve));
    await window.clickButton('Resume');
    // Hiding the panel destroys its page, which would drop a click that has not reached the extension yet.
    await waitUntil(() => countClassifyRequests() === initialCount + 3);
    await window.setPanelVisible(false);
    // The extension notifies only if it knows that the panel is hidden. It receives events in order, so it knows once
    // it has handled a later command.
    await window.runCommand('Fixproof: Search Runs…');
    await window.picker.getByText('Search runs by title').waitFor();
    await window.page.keyboard.press('Escape');
    resolveReply([callClassify()]);
    await window.locateNotification('#42: Treat this as bug work?').getByRole('button', { name: 'Show' }).click();
    await window.waitForGate('Treat this as bug work?');
    await window.runContextMenuItem(window.locateRow(/^#42/), 'Resolve Issue');
    await window.page.locator('.statusbar').getByText('This is already in progress').waitFor();
    await window.clickButton('Discard run');
    await window.waitForOutcome('Discarded');
  });

  it('queues selected issues, navigates between waiting runs, and stops them all', async () => {
    for (const number of [50, 51, 52]) fixture.github.addIssue({ number, title: `Old report ${number}` });
    await window.runCommand('Fixproof: Refresh Issues');
    await window.locateRow(/#52/).click();
    await window.locateRow(/#50/).click({ modifiers: ['Shift'] });
    await window.runContextMenuItem(window.locateRow(/#50/), 'Resolve Issue');
    await locateStatusBarButton(/2 waiting, 1 queued/).waitFor();
    await window.panel.getByRole('heading', { name: 'Waiting for you 2' }).waitFor();
    await assertAccessible(window);
    await window.clickButton('#50 Old report 50');
    await window.clickButton('1 other run waiting for you');
    await window.panel.getByRole('heading', { name: 'Old report 52' }).waitFor();
    await locateStatusBarButton('Stop Fixproof').click();
    await window.pickOption('All runs');
    await window.locatePanelNotification('2 runs: 2 stopped.').getByRole('button', { name: 'Show' }).click();
    await window.panel.getByText('The last 4 runs').waitFor();
    await assertAccessible(window);
    await window.saveScreenshot('overview');
  });

  it('renders a bounded number of elements for 20,000 events and a 5 MB log', async () => {
    const finished = listRuns(fixture.root).at(-1).state;
    const journal = Journal.create({ ...finished.request, ticket: 'A very long run' }, ['fix', 'prove']);
    const log = path.join(journal.directory, 'test.log');
    fs.writeFileSync(log, 'a line of test output\n'.repeat(240_000));
    journal.append({ type: 'step-entered', step: 'fix' });
    await window.runCommand('Fixproof: Search Runs…');
    await window.picker.getByText('Search runs by title').waitFor();
    await window.pickOption('A very long run');
    await window.panel.getByRole('heading', { name: 'A very long run' }).waitFor();

    for (let batch = 0; batch < 200; batch++) {
      journal.append(
        ...Array.from({ length: 100 }, (_, n) => ({ type: 'progress' as const, text: `line ${batch * 100 + n + 1}` })),
      );
      // Spreads the events over many panel updates. No assertion depends on this delay.
      await sleep(10);
    }
    await window.panel.getByText('line 20000').waitFor();
    const { proof, change } = finished;
    const tests = Array.from({ length: 5000 }, (_, n) => ({ ...proof.tests[0], name: `test ${n}` }));
    journal.append({ type: 'step-entered', step: 'prove' });
    journal.record({ change, proof: { ...proof, tests, checks: [{ ...proof.checks[0], log }] } });

    for (const isVisible of [false, true]) await window.setPanelVisible(isVisible);
    await window.panel.getByText('Show more (4990 left)').waitFor();
    assert.ok((await window.panel.locator('*').count()) < 500);
    await window.clickButton('log');
    await window.page.getByRole('tab', { name: /test\.log/ }).waitFor();
  });
});
