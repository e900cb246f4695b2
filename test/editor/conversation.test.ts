import assert from 'node:assert/strict';
import {
  callDone,
  callEdit,
  callFindings,
  callTool,
  FIX_EDIT,
  getConversationKind,
  getLastMessageText,
  TEST_EDIT,
} from '../support/models/scripts.ts';
import { runGit } from '../support/repository.ts';
import { waitUntil } from '../support/workbench.ts';
import {
  assertAccessible,
  createFixture,
  enterModelKey,
  listRuns,
  runAndWaitForNextGate,
  signIn,
  useWindow,
} from './fixture.ts';

const HEADER = Array.from({ length: 7 }, (_, index) => `// Header line ${index + 1}\n`).join('');
const HEADER_EDIT = callEdit('src/math.js', 'export function add', `${HEADER}export function add`);
const MARKDOWN =
  'The **operator** is wrong:\n\n- `add` subtracts\n- ![x](https://example.invalid/x.png) <img src=x> [run](command:x)';

describe('editor: conversation', () => {
  let fixture;
  const window = useWindow(async () => {
    const migration = callTool('write', {
      path: 'db/migrations/001_sums.sql',
      content: 'CREATE TABLE sums (id int);\n',
    });
    const codingReplies = [
      { blocks: [{ text: 'Reading **the ticket** first' }], isUnfinished: true },
      [{ text: MARKDOWN }, callTool('run', { command: 'echo broken; exit 3' }), callTool('read', { path: '.env' })],
      [callFindings()],
      [HEADER_EDIT, FIX_EDIT, callEdit('src/math.js', 'return -a;', 'return 0 - a;'), TEST_EDIT, migration, callDone()],
      [{ text: 'It avoids **negative zero**.' }, HEADER_EDIT, callDone()],
    ];
    const revise = [
      [callEdit('src/math.js', HEADER, ''), callDone()],
      [callTool('stop', { why: 'no-change-needed', reason: 'It was a typo.' })],
    ];
    const question = [[callTool('answer', { text: 'The test `adds` proves it.' })]];
    return (fixture = await createFixture({ replies: { engineer: codingReplies, question, revise } }));
  });
  const listCodingRequests = () =>
    fixture.model.requests.filter((request) => getConversationKind(request) === 'engineer');
  const locateThread = (text) => window.page.locator('.review-widget:visible').filter({ hasText: text });
  const checkScreen = async (name) => {
    await assertAccessible(window);
    await window.saveScreenshot(name, { themed: true });
  };

  /** Waits until the thread with `threadText` is directly below the line with `lineText`. */
  const waitForThreadBelow = (threadText, lineText) =>
    waitUntil(async () => {
      const [thread, line] = await Promise.all(
        [locateThread(threadText).last(), window.locateLine(lineText)].map((each) => each.boundingBox()),
      );
      return thread && line && thread.y > line.y && thread.y < line.y + 2.5 * line.height;
    });

  it('interrupts a working model with a message and the editor’s selection', async () => {
    await signIn(window, fixture);
    await window.runContextMenuItem(window.locateRow(/#42/), 'Resolve Issue');
    await window.clickButton('Continue to the diff');
    await enterModelKey(window);
    await window.panel.locator('[aria-busy] strong').getByText('the ticket').waitFor();
    await window.openFile('src/math.js');
    await window.locateLine('a - b').click();
    await window.page.keyboard.press('ControlOrMeta+l');
    await window.clickButton('Attach the editor’s selection');
    await window.panel.getByRole('button', { name: 'Remove src/math.js:2' }).waitFor();
    await window.typeMessage('Look at this line.');
    await checkScreen('conversation-1-working');
    await window.clickButton('Interrupt');
    await window.waitForGate('Allow Fixproof to write db/migrations/001_sums.sql?');
    assert.match(
      getLastMessageText(listCodingRequests()[1]),
      /Look at this line\.\n<attachment>\nsrc\/math\.js:2\n +return a - b;/,
    );
  });

  it('shows safe Markdown, a failed command, and a guardrail’s question as a diff', async () => {
    const { panel } = window;
    await window.gateCard.getByText('+CREATE TABLE sums').waitFor();
    await panel.locator('.markdown strong').getByText('operator').waitFor();
    assert.equal(await panel.locator('img, a[href^="command"]').count(), 0);
    await panel.getByText('Refused: read .env').waitFor();
    await window.clickButton('Show activity');
    await panel.getByRole('button', { name: /^Run echo broken.*exit code 3/ }).click();
    await panel.getByText(/^broken\s+Exit code 3/).waitFor();
    await checkScreen('conversation-2-guardrail');
    await window.clickButton('Allow this edit');
    await window.waitForGate('Accept this change?');
  });

  it('keeps buttons and comments on their hunks when an earlier hunk is rejected and restored', async () => {
    await window.clickButton('src/math.js');
    await window.locateLine('a + b').click();
    await window.pressChord('c');
    await window.submitInput('Why?');
    await locateThread('Why?').waitFor();
    const rejectHeader = async () => {
      await window.locateLine('Header line 3').click();
      await runAndWaitForNextGate(window, () => window.pressChord('n'));
      await window.locateLine('Header line 3').waitFor({ state: 'detached' });
    };
    await rejectHeader();
    await waitForThreadBelow('Why?', 'a + b');
    await waitForThreadBelow('Hunk 2 of 2', '0 - a');
    await checkScreen('conversation-3-rejected');
    await runAndWaitForNextGate(window, () => window.clickButton('Undo the rejection in src/math.js'));
    await window.locateLine('Header line 3').waitFor();
    await waitForThreadBelow('Why?', 'a + b');
    await rejectHeader();
  });

  it('edits a comment, warns before dropping it, and flags a rejected hunk that the model adds again', async () => {
    await locateThread('Why?').getByText('Why?').hover();
    await locateThread('Why?').getByRole('button', { name: 'Edit Comment…' }).click();
    await window.submitInput('Why this order?');
    await locateThread('Why this order?').waitFor();
    await window.clickButton('Accept change');
    await window.page.getByRole('dialog').getByText('1 comment on the diff will not be sent').waitFor();
    await window.page.getByRole('button', { name: 'Cancel' }).click();
    await runAndWaitForNextGate(window, () => window.clickButton('Send 1 comment'));
    assert.match(
      getLastMessageText(listCodingRequests().at(-1)),
      /src\/math\.js:2: Why this order\?\n> - +return a - b;/,
    );
    await locateThread('You rejected this hunk').waitFor();
    await window.panel.getByText('negative zero').waitFor();
    assert.equal(await window.gateCard.locator('vscode-button[appearance=primary]').count(), 0);
  });

  it('answers a question and leaves the gate open', async () => {
    const { gate } = listRuns(fixture.root)[0].state;
    await window.typeMessage('Which test proves it?');
    await window.clickButton('Ask');
    await window.panel.getByRole('region', { name: 'Questions' }).getByText('adds').waitFor();
    assert.deepEqual(listRuns(fixture.root)[0].state.gate, gate);
    await checkScreen('conversation-4-question');
  });

  it('pushes the edited texts, and posts no message at the comment gate', async () => {
    const { github } = fixture;
    await window.clickButton('Accept change');
    for (const [name, text] of [
      ['Commit message', 'fix: my commit'],
      ['Pull request title', 'My title'],
    ]) {
      await window.clickButton(`Edit ${name.toLowerCase()}`);
      await window.gateCard.getByRole('textbox', { name }).fill(text);
    }
    await checkScreen('conversation-5-push');
    await window.clickButton('Push and open pull request');
    await window.waitForGate('Post this comment on the ticket?');
    const [{ title, branch }] = github.pulls;
    assert.deepEqual([title, runGit(github.bare, 'log', '-1', '--format=%B', branch)], ['My title', 'fix: my commit']);

    await window.typeMessage('Remove the header.');
    await window.clickButton('Queue');
    await window.panel.getByText('not read by the model yet').waitFor();
    await checkScreen('conversation-6-comment');
    await window.clickButton('Stop');
    await window.waitForOutcome('Pull request opened');
    await checkScreen('conversation-7-stopped');
    assert.deepEqual(github.comments, []);
  });

  it('revises the pull request with the queued message, and answers a message after delivery', async () => {
    const { github } = fixture;
    await window.clickButton('Resume');
    await window.clickButton('Don’t post');
    await window.panel.getByRole('heading', { name: /^Revise:/ }).waitFor();
    await window.panel.getByText('Remove the header.').first().waitFor();
    await window.clickButton('Accept change');
    await window.clickButton('Push commits');
    await window.gateCard.getByRole('button', { name: 'Update description' }).waitFor();
    await checkScreen('conversation-8-revision');
    await window.clickButton('Update description');
    await window.waitForOutcome('Delivered');
    assert.doesNotMatch(runGit(github.bare, 'show', `${github.pulls[0].branch}:src/math.js`), /Header/);

    await window.typeMessage('Why was it wrong?');
    await window.clickButton('Revise');
    await window.waitForOutcome('It was a typo.');
    await checkScreen('conversation-9-answered');
    assert.deepEqual([github.pulls.length, github.comments], [1, []]);
  });
});
