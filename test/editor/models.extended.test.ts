import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { findTeamFile, TEAM_FILE_PATH } from '../../src/team/find-team.ts';
import { writeFiles } from '../support/repository.ts';
import { createModelScript } from '../support/models/scripts.ts';
import { waitUntil } from '../support/workbench.ts';
import { createMember, writeTeamFile } from '../team/support.ts';
import { listRuns, createFixture, signIn, useWindow } from './fixture.ts';

describe('editor: models', () => {
  const script = createModelScript();
  let hasTruncated = false;
  const provider = http.createServer((request, response) => {
    // The first message is the system prompt.
    const reply = ({ tools, messages: [first, ...messages] }: any) =>
      script({ system: JSON.stringify(first), tools, messages });
    if (!hasTruncated) {
      hasTruncated = true;
      return void response.end(JSON.stringify([{ error: 'Response too long.' }]));
    }
    void json(request).then((body) => response.end(JSON.stringify(reply(body))));
  });
  const settings = { 'chat.disableAIFeatures': false, 'fixproof.autonomy': 'full-auto' };
  let fixture;
  const window = useWindow(async () => {
    await new Promise((listening) => provider.listen(0, '127.0.0.1', () => listening(undefined)));
    settings['scripted.url'] = `http://127.0.0.1:${(provider.address() as any).port}`;
    fixture = await createFixture();
    writeFiles(fixture.root, { [TEAM_FILE_PATH]: fs.readFileSync(writeTeamFile({ critic: createMember() })) });
    return fixture;
  }, settings);
  after(() => provider.close().closeAllConnections());

  it('asks before it trusts a team file, then serves its member over MCP', async () => {
    const { page } = window;
    await window.locateNotification('team file is new').getByRole('button', { name: 'Review It' }).click();
    await page.getByRole('dialog').getByText('critic: specialist, claude').waitFor();
    assert.equal(findTeamFile(fixture.root)?.isTrusted, false);
    await page.getByRole('button', { name: 'Trust', exact: true }).click();
    await waitUntil(() => findTeamFile(fixture.root)?.isTrusted);

    await window.runCommand('MCP: List Servers');
    await window.pickOption('Fixproof');
    await window.pickOption('Start Server');
    await page
      .locator('.view-line')
      .getByText(/Discovered\s4\stools/)
      .waitFor();
  });

  it('resolves an issue with one of the editor’s models, and no key', async () => {
    await window.runCommand('Fixproof: Choose Model');
    await window.picker.getByText('team member').waitFor();
    await window.saveScreenshot('choose-model');
    await window.pickOption('Scripted One');
    await window.pickOption('Every step');
    await window.locateNotification('Fixproof uses scripted/one').waitFor();
    await signIn(window, fixture);
    await window.runContextMenuItem(window.locateRow(/^#42/), 'Resolve Issue');
    await window.waitForOutcome(/Delivered/i);
    const { proof, usage } = listRuns(fixture.root)[0].state;
    assert.deepEqual([proof?.verdict, usage.unpricedRequests, fixture.model.requests.length], ['proven', 5, 0]);
    await window.saveScreenshot('unpriced');
  });
});
