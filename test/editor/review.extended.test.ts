import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { getCheckoutFingerprint, runGit } from '../support/repository.ts';
import {
  callDone,
  callEdit,
  callFindings,
  getConversationKind,
  getLastMessageText,
} from '../support/models/scripts.ts';
import {
  CHANGE_TOOL_CALLS,
  createFixture,
  enterModelKey,
  listRuns,
  MATH_SOURCE,
  runAndWaitForNextGate,
  signIn,
  useWindow,
} from './fixture.ts';

describe('editor: staged change review', () => {
  let fixture, initialFingerprint;
  const window = useWindow(async () => {
    const explained = callEdit('src/math.js', 'a + b;', 'a + b; // The sum.');
    fixture = await createFixture({
      replies: { engineer: [[callFindings()], [...CHANGE_TOOL_CALLS, callDone()], [explained, callDone()]] },
    });
    initialFingerprint = getCheckoutFingerprint(fixture.root);
    return fixture;
  });
  const readState = () => listRuns(fixture.root)[0].state;
  const read = (file) => fs.readFileSync(path.join(fixture.root, file), 'utf8');

  it('sends a comment on a hunk back to the model', async () => {
    await signIn(window, fixture);
    await window.runContextMenuItem(window.locateRow(/^#42/), 'Resolve Issue at an Autonomy Level…');
    await window.pickOption('Confirm the diff');
    await enterModelKey(window);
    await window.waitForGate('Accept this change?');
    await window.clickButton('src/math.js');
    await window.locateLine('a + b').click();
    await window.pressChord('c');
    await window.submitInput('Say what this returns.');
    await window.page.locator('.review-widget').getByText('Say what this returns.').waitFor();
    await runAndWaitForNextGate(window, () => window.clickButton('Send 1 comment'));
    const lastRequest = fixture.model.requests.findLast((request) => getConversationKind(request) === 'engineer');
    assert.match(getLastMessageText(lastRequest), /src\/math\.js:2: Say what this returns\./);
    await window.locateLine('The sum.').waitFor();
  });

  it('rejects a hunk with a keybinding and a file with a button', async () => {
    await window.locateLine('0 - a').click();
    await runAndWaitForNextGate(window, () => window.pressChord('n'));
    await runAndWaitForNextGate(window, () => window.clickButton('Reject KNOWN-BUGS.md'));
    await window.clickButton('Accept CHANGES.md');
    await window.panel.getByRole('img', { name: 'Accepted' }).waitFor();
    const files = readState().change.files.map((file) => `${file.path} +${file.additions}`);
    assert.deepEqual(files, ['CHANGES.md +1', 'src/math.js +1', 'test/math.test.js +4']);
  });

  it('opens the stage in a terminal, and the prompts as a document', async () => {
    await window.clickButton('Try it in a terminal');
    await window.page.locator('.xterm-rows').getByText('not sandboxed').waitFor();
    await window.page.locator('.xterm-screen').click();
    await window.page.keyboard.type('cat CHANGES.md\n');
    await window.page.locator('.xterm-rows').getByText('`add` adds.').waitFor();
    await window.runCommand('Terminal: Kill All Terminals');
    await window.clickButton('Read the prompts and replies');
    await window.locateLine(/classify.*to.the.model/).waitFor();
  });

  it('applies to the working tree around an unsaved edit, and reverts only the applied change', async () => {
    await window.openFile('src/math.js');
    await window.typeAfter('a * 2', ' // Unsaved.');
    await window.clickButton('Apply to working tree');
    await window.waitForOutcome('Delivered');
    for (const text of ['The sum.', 'Unsaved.']) await window.locateLine(text).waitFor();
    assert.deepEqual([read('src/math.js'), read('CHANGES.md')], [MATH_SOURCE, '- `add` adds.\n']);
    assert.deepEqual([runGit(fixture.root, 'branch'), fixture.github.pulls], ['* main', []]);
    await window.saveScreenshot('applied');

    await window.clickButton('Undo in working tree');
    await window.page.locator('.statusbar').getByText('Reverted the change in 3 files').waitFor();
    await window.waitForOutcome('Undone');
    await window.locateLine('a - b').waitFor();
    await window.locateLine('Unsaved.').waitFor();
    assert.deepEqual(getCheckoutFingerprint(fixture.root), initialFingerprint);
  });

  it('shows a conflict where the user has changed the same line', async () => {
    await window.typeAfter('a - b', ' // Mine.');
    await window.clickButton('Apply to working tree');
    await window.locatePanelNotification('Your own edits conflict in src/math.js').waitFor();
    for (const text of ['<<<<<<< Yours', 'Mine.', 'The sum.']) await window.locateLine(text).waitFor();
    await window.saveScreenshot('conflict');
    await window.runCommand('File: Revert File');
  });
});
