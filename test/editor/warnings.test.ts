import { callDone, callEdit, callFindings, TEST_EDIT } from '../support/models/scripts.ts';
import { assertAccessible, createFixture, enterModelKey, signIn, useWindow } from './fixture.ts';

describe('editor: proof warnings', () => {
  let fixture;
  const window = useWindow(async () => {
    const edit = callEdit('src/math.js', 'return a - b;', 'if (b === 3) return 5;\n  return a - b;');
    const codingReplies = [[callFindings()], [edit, TEST_EDIT, callDone()], [callDone()]];
    return (fixture = await createFixture({ replies: { engineer: codingReplies } }));
  });

  it('shows a warning in the panel and under its line in the diff', async () => {
    await signIn(window, fixture);
    await window.runContextMenuItem(window.locateRow(/#42/), 'Resolve Issue at an Autonomy Level…');
    await window.pickOption('Confirm the diff');
    await enterModelKey(window);
    await window.waitForGate('Accept this change?');
    await window.panel.getByText('This returns a constant for 3').waitFor();
    await assertAccessible(window);
    await window.clickButton('src/math.js:2');
    await window.page.locator('.review-widget').getByText('Warning on line 2').waitFor();
    await window.saveScreenshot('warning');
  });
});
