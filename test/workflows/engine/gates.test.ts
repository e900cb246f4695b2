import assert from 'node:assert/strict';
import fs from 'node:fs';
import { resumeRun } from '../../../src/workflows/launch.ts';
import { Proposal } from '../../../src/workflows/change/proposal.ts';
import { runGit, writeFiles } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';
import {
  callClassify,
  callDone,
  callEdit,
  callFindings,
  callTool,
  getConversationKind,
  getLastMessageText,
  FIX_EDIT,
  TEST_EDIT,
} from '../../support/models/scripts.ts';

/** No test depends on this edit, so the proof has a warning, which takes one more `engineer` reply. */
const UNRELATED_EDIT = callEdit('src/math.js', 'a * 2', '2 * a');
const listGateSteps = ({ events }) =>
  events.flatMap((event) => (event.type === 'gate-opened' ? [event.gate.step] : []));

describe('Gates', () => {
  afterEach(closeScenarios);

  const levels = {
    guided: ['intake', 'classify', 'investigate', 'approve', 'deliver', 'report'],
    'confirm-plan': ['investigate'],
    'confirm-diff': ['approve'],
  };
  for (const [autonomy, steps] of Object.entries(levels)) {
    it(`${autonomy} stops at ${steps.join(', ')}`, async () => {
      const { startAttendedRun, gh } = await createScenario({ github: true });
      const run = await startAttendedRun({ autonomy });
      for (const _ of steps) await run.decideGate();
      assert.equal((await run.finished).ending?.outcome, 'delivered');
      assert.deepEqual([listGateSteps(run.journal), gh.pulls.length], [steps, 1]);
    });
  }

  it('applies the type, text, continueToDiff and delivery of gate decisions', async () => {
    const agentReplies = [
      [callFindings()],
      [callFindings({ plan: 'Second plan.' })],
      [FIX_EDIT, TEST_EDIT, callDone()],
    ];
    const { startAttendedRun, getModelRequests, gh } = await createScenario({
      github: true,
      replies: { engineer: agentReplies },
    });
    const run = await startAttendedRun();
    await run.decideGate();
    await run.decideGate({ choice: 'approve', type: 'refactor' });
    await run.decideGate({ choice: 'reply', text: 'Look again.' });
    await run.decideGate({ choice: 'approve', continueToDiff: true });
    await run.decideGate({ choice: 'approve', delivery: 'branch' });
    const state = await run.finished;
    assert.match(getLastMessageText(getModelRequests('engineer')[1]), /Look again/);
    assert.match(getLastMessageText(getModelRequests('review')[0]), /Look again/);
    assert.deepEqual([state.findings?.plan, gh.pulls, gh.comments], ['Second plan.', [], []]);
    assert.match(state.branch ?? '', /^refactor\/GH-42-/);
  });

  it('proves again after a hunk is rejected, and keeps the rejection after a suspend and resume', async () => {
    const { root, startAttendedRun, model } = await createScenario({
      replies: { engineer: [[callFindings()], [FIX_EDIT, UNRELATED_EDIT, TEST_EDIT, callDone()], [callDone()]] },
    });
    const run = await startAttendedRun({ autonomy: 'confirm-diff' });
    const { hunkNeeds, proof } = await run.waitUntil((state) => state.hunkNeeds);
    const proposal = await Proposal.open(run.observedJournal, run.frontend.settings);
    const [needed, unrelated] = (await proposal.listFiles())[0].hunks;
    assert.deepEqual([hunkNeeds.needs[needed.id].length, hunkNeeds.needs[unrelated.id]], [1, []]);

    await proposal.rejectHunks([unrelated.id]);
    await run.suspend();
    const resumed = resumeRun(run.journal, run.frontend);
    const { change } = await run.waitUntil((state) => state.gate && state.proof.tree !== proof.tree);
    await run.decideGate();
    const state = await resumed.finished;
    assert.equal(runGit(root, 'rev-parse', `${state.branch}^{tree}`), change.tree);
    assert.match(runGit(root, 'show', `${state.branch}:src/math.js`), /a \+ b[^]*a \* 2/);
    assert.deepEqual([state.proof?.tree, state.proof?.verdict], [change.tree, 'proven']);
    assert.deepEqual(model.requests.map(getConversationKind), [
      'classify',
      'engineer',
      'engineer',
      'engineer',
      'review',
      'describe',
    ]);
  });

  it('asks once for each content of a guarded file, then stops a full-auto run only at the diff', async () => {
    const path = 'db/migrations/001.sql';
    const edits = [callTool('write', { path, content: 'CREATE TABLE a;\n' }), callEdit(path, 'CREATE', 'DROP')];
    const { startAttendedRun, gh } = await createScenario({
      github: true,
      replies: { engineer: [[callFindings()], [...edits, FIX_EDIT, TEST_EDIT, callDone()]] },
    });
    const run = await startAttendedRun({ autonomy: 'full-auto' });
    const gates = [await run.decideGate(), await run.decideGate(), await run.decideGate()];
    assert.deepEqual(
      gates.map(({ diff, step }) => diff ?? step),
      ['+CREATE TABLE a;', '@@ -1,1 +1,1 @@\n-CREATE TABLE a;\n+DROP TABLE a;', 'approve'],
    );
    const { autonomy, ending } = await run.finished;
    assert.deepEqual([autonomy, ending?.outcome, gh.pulls.length], ['full-auto', 'delivered', 1]);
  });

  it('keeps concurrent edits from two Proposal instances', async () => {
    const run = await (await createScenario()).startAttendedRun({ autonomy: 'confirm-diff' });
    await run.waitForGate();
    const paths = ['first.txt', 'second.txt'];
    const proposals = await Promise.all(paths.map(() => Proposal.open(run.observedJournal, run.frontend.settings)));
    await Promise.all(proposals.map((proposal, index) => proposal.writeFile(paths[index], Buffer.from('text'))));
    assert.deepEqual(
      run.observedJournal.state.change.files.map(({ path }) => path).filter((path) => paths.includes(path)),
      paths,
    );
  });

  it('sends hunk comments to the model without reverting the user’s edit', async () => {
    const agentReplies = [
      [callFindings()],
      [FIX_EDIT, TEST_EDIT, callDone()],
      [UNRELATED_EDIT, callDone()],
      [callDone()],
    ];
    const { root, startAttendedRun, getModelRequests } = await createScenario({ replies: { engineer: agentReplies } });
    const run = await startAttendedRun({ autonomy: 'confirm-diff' });
    await run.waitForGate();
    const proposal = await Proposal.open(run.observedJournal, run.frontend.settings);
    await assert.rejects(proposal.writeFile('.env', Buffer.from('A=1\n')), { code: 'guardrail' });
    await proposal.writeFile(
      'src/math.js',
      Buffer.from(`// By hand.\n${String(await proposal.readFile('proposed', 'src/math.js'))}`),
    );
    await run.waitUntil((state) => state.gate && state.proof.tree === state.change.tree);
    proposal.addComment((await proposal.listFiles())[0].hunks[1], 'Put the 2 first.');
    await run.decideGate({ choice: 'reply' });
    await run.decideGate();
    const { branch } = await run.finished;
    assert.match(
      getLastMessageText(getModelRequests('engineer')[2]),
      /By hand[^]*src\/math.js:3: Put the 2 first\.\n> - +return a - b;\n> \+ +return a \+ b;/,
    );
    assert.match(runGit(root, 'show', `${branch}:src/math.js`), /^\/\/ By hand[^]*2 \* a/);
  });

  it('does not treat a withdrawn gate as approved when the edit is reverted', async () => {
    const agentReplies = [[callFindings()], [FIX_EDIT, TEST_EDIT, callDone()], [callDone()]];
    const { startAttendedRun, listBranches } = await createScenario({ replies: { engineer: agentReplies } });
    const run = await startAttendedRun({ autonomy: 'confirm-diff' });
    const { change, gate, stagePath } = await run.waitUntil((state) => state.gate);
    const unsubscribe = run.journal.subscribe(
      ({ type }) => type === 'gate-withdrawn' && run.journal.record({ change }),
    );
    run.journal.record({ change: { ...change, tree: 'edited' }, editedByPerson: true });
    await run.waitUntil((state) => state.gate && state.gate.id !== gate.id);
    unsubscribe();
    assert.deepEqual([run.observedJournal.state.gate?.step, listBranches()], ['approve', ['main']]);

    writeFiles(stagePath, { 'my-notes.txt': 'Left while trying the fix.\n' });
    await run.decideGate({ choice: 'reply', text: 'Once more.' });
    await run.waitUntil((state) => state.gate);
    assert.equal(fs.existsSync(`${stagePath}/my-notes.txt`), false);
  });

  it('reviews a failing fix after the user’s edit makes it pass', async () => {
    const breaking = callEdit('src/math.js', 'a * 2', 'a * 3');
    const agentReplies = [[callFindings()], [FIX_EDIT, breaking, TEST_EDIT, callDone()], [callDone()]];
    const { startAttendedRun, getModelRequests } = await createScenario({ replies: { engineer: agentReplies } });
    const run = await startAttendedRun({ autonomy: 'confirm-diff' });
    assert.equal((await run.waitUntil((state) => state.gate)).proof.verdict, 'failing');
    const proposal = await Proposal.open(run.observedJournal, run.frontend.settings);
    await proposal.rejectHunks([(await proposal.listFiles())[0].hunks[1].id]);
    await run.waitUntil((state) => state.gate && state.proof.verdict === 'proven');
    assert.equal(getModelRequests('review').length, 1);
  });

  it('applies a CLI decision while another process holds the run, and when the autonomy level is raised', async () => {
    const { startAttendedRun, cli, gh } = await createScenario({ github: true });
    const run = await startAttendedRun();
    for (let answered = 0; answered < 4; answered++) await run.decideGate();
    await run.waitForGate();
    assert.match(
      (await cli(['resume', run.journal.id, '--approve', '--edit', 'titel=x'])).stdout,
      /has: commit, title, body/,
    );
    const next = await cli(['resume', run.journal.id, '--approve', '--edit', 'body=a=b']);
    assert.match(gh.pulls[0].body, /^a=b\n\nCloses #42\n\n<!-- fixproof:text:\S+ -->\n\n<!-- fixproof:ticket:\w+ -->$/);
    assert.deepEqual([next.code, next.json.gate.step], [3, 'report']);
    await run.suspend();
    const { json } = await cli(['resume', run.journal.id, '--reject', '--autonomy', 'full-auto']);
    assert.deepEqual([json.outcome, gh.comments], ['delivered', []]);
  });

  it('cancels a run during a model request, and resumes it', async () => {
    let isFirst = true;
    const slowOnce = () => (isFirst ? new Promise(() => (isFirst = false)) : [callFindings()]);
    const { startAttendedRun, getModelRequests } = await createScenario({
      replies: { engineer: [slowOnce, [FIX_EDIT, TEST_EDIT, callDone()]] },
    });
    const run = await startAttendedRun({ autonomy: 'full-auto' });
    while (!getModelRequests('engineer').length) await new Promise((resolve) => setTimeout(resolve, 20));
    assert.throws(() => resumeRun(run.observedJournal, run.frontend), { code: 'busy' });
    run.observedJournal.append({ type: 'stop-requested' });
    const { ending, stagePath } = await run.finished;
    assert.deepEqual([ending?.outcome, stagePath], ['cancelled', null]);
    assert.equal((await resumeRun(run.journal, run.frontend).finished).ending?.outcome, 'delivered');
  });

  it('pauses an unattended run at a gate, and never comments on a security ticket', async () => {
    const { resolve, cli, gh } = await createScenario({
      github: true,
      replies: { classify: [[callClassify({ type: 'security' })]] },
    });
    const paused = await resolve();
    assert.deepEqual([paused.code, paused.json.gate.step, paused.json.usage.requests], [3, 'classify', 1]);
    const { json } = await cli(['resume', paused.json.run, '--approve', '--autonomy', 'full-auto']);
    assert.match(json.branch, /^security\//);
    assert.deepEqual([gh.pulls.length, gh.comments], [1, []]);
  });

  it('exits with 130 on Ctrl-C and leaves no branch or stage', async () => {
    const interrupt = () => new Promise(() => running.child.kill('SIGINT'));
    const { resolve, listBranches, getRunState } = await createScenario({ replies: { review: [interrupt] } });
    const running = resolve();
    const result = await running;
    assert.deepEqual([result.code, result.json.outcome, listBranches()], [130, 'cancelled', ['main']]);
    assert.equal(getRunState(result).stagePath, null);
  });
});
