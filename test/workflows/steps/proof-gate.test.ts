import assert from 'node:assert/strict';
import {
  callDone,
  callEdit,
  callFindings,
  FIX_EDIT,
  getLastMessageText,
  TEST_EDIT,
} from '../../support/models/scripts.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

describe('confirmProvenChange', () => {
  afterEach(closeScenarios);

  it('finishes the tests at the gate, and withdraws it when one fails', async () => {
    const { startAttendedRun, getModelRequests } = await createScenario({
      files: {
        'src/rate.js': 'export const RATE = 20;\n',
        'test/rate.test.js':
          "import assert from 'node:assert';\nimport { test } from 'node:test';\nimport { RATE } from '../src/rate.js';\ntest('is twenty', () => assert.equal(RATE, 20));\n",
      },
      replies: {
        engineer: [
          [callFindings()],
          [FIX_EDIT, TEST_EDIT, callEdit('src/rate.js', '20', '21'), callDone()],
          [callEdit('src/rate.js', '21', '20'), callDone()],
        ],
      },
    });
    const run = await startAttendedRun(
      { autonomy: 'confirm-diff', deliver: 'branch' },
      { proof: { budgetSeconds: 0.001 } },
    );
    await run.waitUntil(({ gate, proof }) => gate && proof.verdict === 'proven' && proof.scope.complete);
    await run.decideGate();
    assert.equal((await run.finished).ending?.outcome, 'delivered');
    const proofs = run.journal.events.flatMap((event) => (event.type === 'recorded' && event.facts.proof) || []);
    assert.deepEqual(
      proofs.map(({ verdict, scope }) => `${verdict}, ${scope.dependentFilesNotRun} not run`),
      ['proven, 1 not run', 'failing, 0 not run', 'proven, 0 not run', 'proven, 0 not run'],
    );
    assert.ok(run.journal.events.some(({ type }) => type === 'gate-withdrawn'));
    assert.match(getLastMessageText(getModelRequests('engineer')[2]), /broken: is twenty/);
  });
});
