import assert from 'node:assert/strict';
import { Proposal } from '../../../src/workflows/change/proposal.ts';
import {
  callDescribe,
  callDone,
  callFindings,
  callTool,
  FIX_EDIT,
  getLastMessageText,
  TEST_EDIT,
} from '../../support/models/scripts.ts';
import { runGit } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

describe('the description of the final change', () => {
  afterEach(closeScenarios);

  it('omits a rejected hunk from the commit message and the pull request', async () => {
    const edits = [FIX_EDIT, TEST_EDIT, callTool('write', { path: 'src/cache.js', content: 'export {};\n' })];
    const done = callDone({ title: 'fix add and add a cache', changes: 'Adds a cache.' });
    const { startAttendedRun, gh, getModelRequests } = await createScenario({
      github: true,
      replies: { engineer: [[callFindings()], [...edits, done]], describe: [[callDescribe({ title: 'sum in add' })]] },
    });
    const run = await startAttendedRun({ autonomy: 'confirm-diff' });
    const { id } = await run.waitForGate();
    const proposal = await Proposal.open(run.observedJournal, run.frontend.settings);
    const { hunks } = (await proposal.listFiles()).find(({ path }) => path === 'src/cache.js')!;
    await proposal.rejectHunks(hunks.map((hunk) => hunk.id));
    await run.waitUntil(({ gate }) => gate && gate.id !== id);
    run.observedJournal.append({ type: 'autonomy-changed', autonomy: 'full-auto' });
    await run.decideGate();

    const { branch } = await run.finished;

    const [{ title, body }] = gh.pulls;
    assert.equal(title, 'fix: sum in add');
    assert.doesNotMatch(`${body} ${runGit(gh.bare, 'log', '-1', '--format=%B', branch)}`, /cache/);
    assert.doesNotMatch(getLastMessageText(getModelRequests('describe')[0]), /src\/cache\.js/);
  });

  it('names only the changed files if the model does not describe a change of several rounds', async () => {
    const lastRound = [TEST_EDIT, callDone({ title: 'add the missing test' })];
    const { resolve, root } = await createScenario({
      replies: { engineer: [[callFindings()], [FIX_EDIT, callDone()], lastRound], describe: [[callDone()]] },
    });
    const { json } = await resolve('--deliver', 'branch');
    const subject = runGit(root, 'log', '-1', '--format=%s', json.branch);
    assert.equal(subject, 'fix: update src/math.js and test/math.test.js');
  });
});
