import assert from 'node:assert/strict';
import { callDone, callFindings, callTool, FIX_EDIT, SCREENSHOT_TEST } from '../support/models/scripts.ts';
import { waitUntil } from '../support/workbench.ts';
import { assertAccessible, createFixture, enterModelKey, signIn, useWindow } from './fixture.ts';

describe('editor: Diagnose Issue', () => {
  let fixture;
  const addTest = callTool('write', { path: 'test/page.test.js', content: SCREENSHOT_TEST });
  const window = useWindow(
    async () =>
      (fixture = await createFixture({
        replies: {
          engineer: [
            [addTest, callFindings()],
            [FIX_EDIT, callDone()],
          ],
        },
      })),
    { 'fixproof.autonomy': 'full-auto' },
  );

  async function expandStep(name) {
    const header = window.panel.getByRole('button', { name }).first();
    if ((await header.getAttribute('aria-expanded')) === 'false') await header.click();
  }

  it('ends with a diagnosis, continues into a fix, and shows the screenshots of both sides', async () => {
    await signIn(window, fixture);
    await window.runContextMenuItem(window.locateRow(/^#42/), 'Diagnose Issue');
    await enterModelKey(window);
    await window.waitForOutcome('The test “shows the sum” fails.');
    await window.saveScreenshot('diagnosis');

    await window.typeMessage('Fix it.');
    await window.clickButton('Fix it');
    await window.waitForOutcome('Delivered');
    await expandStep(/Prove/);
    for (const name of ['Before: page/sum-1.png', 'After: page/sum5.png']) {
      const image = window.panel.getByRole('img', { name });
      await waitUntil(() => image.evaluate((element) => element.naturalWidth === 1));
      await image.scrollIntoViewIfNeeded();
    }
    await window.saveScreenshot('diagnosis-screenshots');
    await assertAccessible(window);
    assert.deepEqual(fixture.github.pulls, []);
  });
});
