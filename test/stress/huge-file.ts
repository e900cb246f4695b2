import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  callTool,
  callDone,
  callEdit,
  callFindings,
  getLastMessageText,
  FIX_EDIT,
  TEST_EDIT,
} from '../support/models/scripts.ts';
import { createStressFixture } from './support.ts';

const ROW = '{"name":"add","total":12345},';

/** Passes a single-line file of `megabytes` as the ticket, then has the model read, search and change it. */
export async function stressHugeFile(megabytes) {
  const huge = `[${ROW.repeat((megabytes * 2 ** 20) / ROW.length)}"needle"]`;
  const agentReplies = [
    [callTool('read', { path: 'data.json' }), callTool('search', { pattern: 'needle' })],
    [callFindings()],
    [callEdit('data.json', 'needle', 'thread')],
    [callTool('run', { command: 'sed -i s/needle/thread/ data.json' }), FIX_EDIT, TEST_EDIT, callDone()],
  ];
  const run = await createStressFixture({ files: { 'data.json': huge }, replies: { engineer: agentReplies } });

  const refused = await run.cli(['resolve', path.join(run.root, 'data.json')]);
  assert.deepEqual([refused.code, refused.json.error.code, run.model.requests.length], [2, 'too-large', 0]);

  const { run: id, files, durationSeconds } = await run.resumeAndVerify(await run.cli(['resolve', '#42']));
  assert.ok(files.includes('data.json'));
  const [, afterReading, , afterEditing] = run.getModelRequests('engineer').map(getLastMessageText);
  assert.match(afterReading, /the line has \d+ characters[^]*data\.json/);
  assert.match(afterEditing, /too large to edit/);
  const maxRequestBytes = Math.max(...run.model.requests.map((request) => JSON.stringify(request).length));
  const journal = fs.statSync(run.getJournalPath(id)).size;
  assert.ok(
    maxRequestBytes < 200_000 && journal < 400_000,
    `a request of ${maxRequestBytes} bytes, a journal of ${journal}`,
  );
  return `delivered in ${durationSeconds} s; the largest request has ${maxRequestBytes} bytes, the journal ${journal}`;
}
