import assert from 'node:assert/strict';
import { loadSettings } from '../../../src/integrations/settings.ts';
import { Journal } from '../../../src/journal/journal.ts';
import { executeWorkflow } from '../../../src/workflows/engine/engine.ts';
import { defineStep, type Step } from '../../../src/workflows/engine/step.ts';
import { Halt, Pause } from '../../../src/workflows/engine/transition.ts';

const DELIVERED = { outcome: 'delivered', reason: 'Done.' } as const;
const deliverStep = defineStep({ name: 'deliver', run: async () => ({ data: { conclusion: DELIVERED } }) });
// Not `report`, because the engine must choose the last step by its position.
const lastStep = defineStep({ name: 'watch', run: async () => {} });

/** Executes `steps`, followed by `deliverStep` and `lastStep`, in an unattended run. */
async function executeSteps(steps: Step[], autonomy = 'full-auto') {
  const workflow = { steps: [...steps, deliverStep, lastStep] };
  const request: any = { workflow: 'resolve', ticket: 'text', repoPath: '/unused', autonomy, deliver: 'patch' };
  const journal = Journal.create(
    request,
    workflow.steps.map(({ name }) => name),
  );
  const frontend = { settings: await loadSettings({}), attended: false };
  const state = await executeWorkflow(workflow, journal, frontend, new AbortController());
  const stepNames = journal.events.flatMap((event) => (event.type === 'step-entered' ? [event.step] : []));
  return { ...state, stepNames };
}

describe('executeWorkflow', () => {
  it('fails without running a step whose required state is missing', async () => {
    const step = defineStep({ name: 'prove', requires: ['change', 'proof'], run: async () => assert.fail('Ran.') });
    const { ending } = await executeSteps([step]);
    assert.deepEqual(
      [ending?.outcome, ending?.reason],
      ['failed', 'Step "prove" requires missing state: change, proof.'],
    );
  });

  it('goes to a step’s retryTarget twice, then skips to the last step', async () => {
    const feedbacks: unknown[] = [];
    const { ending, stepNames } = await executeSteps([
      defineStep({
        name: 'intake',
        run: async ({ execution }) => void feedbacks.push(execution.feedback?.split('\n')[0]),
      }),
      defineStep({
        name: 'prove',
        retryTarget: 'intake',
        run: async ({ retry }) => retry.request('Again.', 'Failed.'),
      }),
    ]);
    assert.deepEqual(stepNames, ['intake', 'prove', 'intake', 'prove', 'intake', 'prove', 'watch']);
    assert.deepEqual(feedbacks, [undefined, 'Again.', 'Again.']);
    assert.deepEqual([ending?.outcome, ending?.reason], ['blocked', 'Failed.']);
  });

  it('fails when a step without a retryTarget requests a retry', async () => {
    const { ending } = await executeSteps([
      defineStep({ name: 'prove', run: async ({ retry }) => retry.request('', '') }),
    ]);
    assert.match(ending?.reason ?? '', /declares no retryTarget/);
  });

  it('opens a step’s gate only at the autonomy levels in gatedAt', async () => {
    const step = defineStep({
      name: 'fix',
      gatedAt: ['confirm-plan'],
      run: async ({ gates }) => {
        await gates.confirmStep({ title: 'Continue?' });
      },
    });
    assert.equal((await executeSteps([step], 'confirm-plan')).gate?.step, 'fix');
    assert.equal((await executeSteps([step], 'guided')).ending?.outcome, 'delivered');
  });

  for (const [ErrorClass, expectedSteps] of [
    [Halt, ['fix', 'watch']],
    [Pause, ['fix']],
  ] as const) {
    it(`enters ${expectedSteps.join(', ')} after a ${ErrorClass.name}, and calls cleanUp on every step`, async () => {
      const outcomes: string[] = [];
      const { stepNames } = await executeSteps([
        defineStep({
          name: 'fix',
          run: () => Promise.reject(new ErrorClass({ outcome: 'blocked', reason: 'Blocked.' })),
          cleanUp: () => Promise.reject(new Error('Cleanup failed.')),
        }),
        defineStep({
          name: 'prove',
          run: async () => {},
          cleanUp: async (_, { outcome }) => void outcomes.push(outcome),
        }),
      ]);
      assert.deepEqual([stepNames, outcomes], [expectedSteps, ['blocked']]);
    });
  }
});
