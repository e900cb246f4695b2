import assert from 'node:assert/strict';
import fs from 'node:fs';
import {
  callClassify,
  callDone,
  callEdit,
  callFindings,
  callTool,
  FIX_EDIT,
  getLastMessageText,
  PNG_BASE64,
  SCREENSHOT_TEST,
  TEST_EDIT,
} from '../../support/models/scripts.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

const COMBINED_REPLY = [callFindings({ plan: undefined }), FIX_EDIT, TEST_EDIT, callDone()];

describe('the model requests of resolve', () => {
  afterEach(closeScenarios);

  it('takes three requests when the findings and the edits come in one reply', async () => {
    const { resolve, model } = await createScenario({
      github: true,
      files: { 'src/unit.js': 'export function convert(a) {\n  return a * 254;\n}\n', 'deploy.pem': 'key' },
      replies: { classify: [[callClassify({ code: ['src/unit.js convert'] })]], engineer: [COMBINED_REPLY] },
    });
    const { json } = await resolve('--deliver', 'patch');
    assert.deepEqual([json.proof.verdict, json.usage.requests], ['proven', 3]);
    const [triage, author, reviewer] = model.requests.map(getLastMessageText);
    assert.match(triage, /<candidates>\nsrc\/math\.js add double\n/);
    assert.match(author, /issues\/42[^]*a \* 254[^]*Tests: .*test\nWithheld as secret: deploy\.pem[^]*in one reply/);
    assert.match(reviewer, /add now returns the sum/);
  });

  it('holds edits that follow the findings until the plan is approved, and drops them on a reply', async () => {
    const { resolve, cli, getModelRequests, getRunState } = await createScenario({
      replies: { engineer: [COMBINED_REPLY, COMBINED_REPLY, [callDone()]] },
    });
    const paused = await resolve('--autonomy', 'confirm-plan', '--deliver', 'patch');
    assert.deepEqual([paused.code, paused.json.files], [3, []]);
    assert.doesNotMatch(getLastMessageText(getModelRequests('engineer')[0]), /the edits and `done`/);
    const replied = await cli(['resume', paused.json.run, '--reply', 'Look again.']);
    assert.deepEqual([replied.code, getRunState(replied).change], [3, undefined]);
    assert.match(getLastMessageText(getModelRequests('engineer')[1]), /Not run[^]*Look again/);
    const { json } = await cli(['resume', paused.json.run, '--approve']);
    assert.deepEqual([json.proof.verdict, getModelRequests('engineer').length], ['proven', 3]);
  });

  it('shows a directory’s instructions before it accepts a change there, and reads calls written as text', async () => {
    const writeNote = callTool('write', { path: 'notes/add.txt', content: 'Fixed.\n' });
    const doneAsText = { text: JSON.stringify({ name: 'done', arguments: callDone({ confidence: '0.9' }).input }) };
    const { resolve, getModelRequests } = await createScenario({
      files: { 'notes/AGENTS.md': 'Sign each note.' },
      replies: { engineer: [[callFindings(), FIX_EDIT, TEST_EDIT, writeNote, callDone()], [doneAsText]] },
    });
    const { json } = await resolve('--deliver', 'patch');
    const [first, second, ...others] = getModelRequests('engineer').map(getLastMessageText);
    assert.doesNotMatch(first, /Sign each note/);
    assert.match(second, /Not accepted yet[^]*notes\/AGENTS\.md:\nSign each note/);
    assert.deepEqual([json.outcome, others], ['delivered', []]);
  });

  it('runs chosen tests for the model, and checks a disputed failure at the base', async () => {
    const breakDouble = callEdit('src/math.js', 'a * 2', 'a * 3');
    const callTest = (file) => callTool('test', { files: [file] });
    const { resolve, getModelRequests } = await createScenario({
      replies: {
        engineer: [
          [callFindings(), TEST_EDIT, callTest('test/math.test.js'), callTest('test/absent.js')],
          [FIX_EDIT, breakDouble, callDone()],
          [callDone()],
          [callEdit('src/math.js', 'a * 3', 'a * 2'), callDone()],
        ],
      },
    });
    const { json } = await resolve('--deliver', 'patch');
    const [, tested, failed, disputed] = getModelRequests('engineer').map(getLastMessageText);
    assert.match(
      tested,
      /FAILED adds \(test\/math\.test\.js\)\n[^]*1 passed, 1 failed\.\ntest\/absent\.js is not a file/,
    );
    assert.match(failed, /broken: doubles[^]*call `done` without edits/);
    assert.match(disputed, /does not fail in 3 more runs without your change/);
    assert.equal(json.proof.verdict, 'proven');
  });

  it('gives a browser test’s screenshots to the model as feedback, and keeps both sides in the proof', async () => {
    const browserTest = callTool('write', { path: 'test/page.test.js', content: SCREENSHOT_TEST });
    const { resolve, getModelRequests } = await createScenario({
      replies: {
        engineer: [
          [browserTest, callTool('test', { files: ['test/page.test.js'] })],
          [callFindings(), FIX_EDIT, callDone()],
        ],
      },
    });
    const { json } = await resolve('--deliver', 'patch');
    const images = getModelRequests('engineer')[1]
      .messages.at(-1)
      .content.filter(({ type }) => type === 'image');
    assert.deepEqual(
      images.map(({ source }) => source.data),
      [PNG_BASE64],
    );
    const { before, after } = json.proof.screenshots;
    assert.deepEqual(
      [...before, ...after].map(({ name }) => name),
      ['page/sum-1.png', 'page/sum5.png'],
    );
    assert.equal(fs.readFileSync(before[0].file, 'base64'), PNG_BASE64);
    assert.deepEqual(json.files, ['src/math.js', 'test/page.test.js']);
  });

  it('shows the last refusal when a run stops on repeats, and a searched definition whole', async () => {
    const search = callTool('search', { pattern: 'function double' });
    const { resolve, getModelRequests } = await createScenario({
      replies: { engineer: [[search], [callTool('read', { path: 'absent.js' })]] },
    });
    const { json } = await resolve();
    assert.match(json.gate.detail, /The last refusal, of `read`: absent\.js does not exist/);
    assert.equal(
      getLastMessageText(getModelRequests('engineer')[1]),
      'src/math.js\n5\texport function double(a) {\n6\t  return a * 2;\n7\t}',
    );
  });
});
