import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createTempDirectory } from '../../support/environment.ts';
import { writeFiles } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';
import {
  callDone,
  callEdit,
  callFindings,
  callTool,
  callVerdict,
  FIX_EDIT,
  getLastMessageText,
  TEST_EDIT,
} from '../../support/models/scripts.ts';

describe('user messages', () => {
  afterEach(closeScenarios);

  it('interrupt a request, outdate an answer, and return a reviewed change to the fix step', async () => {
    const sendAndReply = (message, reply) => () => {
      run.observedJournal.append({ type: 'user-message', ...message });
      return reply;
    };
    const attachments = [{ name: 'notes.md', text: 'Check the operator.' }];
    const { startAttendedRun, getModelRequests } = await createScenario({
      replies: {
        engineer: [
          sendAndReply({ text: 'Look at add.', attachments, interrupts: true }, new Promise(() => {})),
          [callFindings()],
          sendAndReply({ text: 'Add a test.' }, [FIX_EDIT, callTool('run', { command: 'exit 3' }), callDone()]),
          [TEST_EDIT, callDone()],
          [callEdit('src/math.js', 'a + b', 'b + a'), callDone()],
        ],
        review: [sendAndReply({ text: 'Put b first.' }, [callVerdict()]), [callVerdict()]],
      },
    });
    const run = await startAttendedRun({ autonomy: 'full-auto', deliver: 'patch' });
    const { ending, handledMessageCount, usage } = await run.finished;

    const prompts = getModelRequests('engineer').map(getLastMessageText);
    assert.match(prompts[1], /says: Look at add\.\n<attachment>\nnotes\.md\nCheck the operator\./);
    assert.match(prompts[3], /says: Add a test\./);
    assert.doesNotMatch(prompts[3], /Look at add/);
    assert.match(prompts[4], /says: Put b first\./);
    assert.match(getLastMessageText(getModelRequests('review')[1]), /b \+ a[^]*Look at add[^]*Put b first/);
    assert.deepEqual([ending?.outcome, handledMessageCount, usage.unpricedRequests], ['delivered', 3, 1]);
    const blocks = run.journal.events.flatMap((event) => (event.type === 'message' ? event.message.content : []));
    assert.deepEqual(
      blocks.flatMap((block) => ('exitCode' in block ? block.exitCode : [])),
      [3],
    );
  });

  it('reach a failed and a delivered run through `resume`, where a question changes nothing', async () => {
    const { root, resolve, cli, getModelRequests, getRunState } = await createScenario({
      replies: {
        engineer: [
          { status: 400 },
          [callFindings()],
          [FIX_EDIT, TEST_EDIT, callDone()],
          [callEdit('src/math.js', 'a + b', 'b + a'), callDone()],
        ],
        question: [[callTool('read', { path: '.env' })], [callTool('answer', { text: 'Because.' })]],
      },
      files: { '.env': 'TOKEN=dummy-marker\n' },
    });
    const failed = await resolve('--deliver', 'patch');
    const { run, outcome } = failed.json;
    assert.equal(outcome, 'failed');
    assert.match(
      (await cli(['resume', run, '--reply', 'Hm.', '--attach', `${root}/.env`])).stdout,
      /cannot be attached/,
    );
    const directory = createTempDirectory();
    writeFiles(directory, { 'trace.log': 'at add\n' });
    assert.equal(
      (await cli(['resume', run, '--reply', 'See the log.', '--attach', `${directory}/trace.log`])).json.outcome,
      'delivered',
    );
    assert.match(
      getLastMessageText(getModelRequests('engineer')[1]),
      /See the log\.\n<attachment>\ntrace\.log\nat add/,
    );

    const before = getRunState(failed);
    assert.deepEqual((await cli(['resume', run, '--ask', 'Why?'])).json, { run, answer: 'Because.' });
    assert.match(getLastMessageText(getModelRequests('question')[1]), /secret file/);
    assert.deepEqual({ ...getRunState(failed), usage: before.usage }, before);

    const { json } = await cli(['resume', run, '--reply', 'Put b first.']);
    assert.deepEqual([json.outcome, json.proof.verdict], ['delivered', 'proven']);
    assert.match(fs.readFileSync(json.patch, 'utf8'), /b \+ a/);
  });
});
