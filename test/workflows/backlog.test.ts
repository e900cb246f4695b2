import assert from 'node:assert/strict';
import { loadSettings } from '../../src/integrations/settings.ts';
import { startBacklog } from '../../src/workflows/backlog.ts';
import { closeScenarios, observeRun, createScenario } from '../support/scenario.ts';

describe('startBacklog', () => {
  afterEach(closeScenarios);

  it('pauses each run when the total cost reaches limits.backlogDollars', async () => {
    const { root, ticket, env } = await createScenario();
    const settings = await loadSettings({
      limits: { parallelRuns: 1, backlogDollars: 1e-9 },
      anthropic: { baseUrl: env.ANTHROPIC_BASE_URL },
    });
    const frontend = { settings, attended: false, credentials: async () => env.ANTHROPIC_API_KEY };
    const request: any = { workflow: 'resolve', ticket, repoPath: root, autonomy: 'full-auto', deliver: 'branch' };
    const states = await startBacklog([request, request], frontend, { onStart() {} });
    assert.deepEqual(
      states.map(({ gate, usage }) => [gate?.kind, usage.requests]),
      [
        ['limit', 1],
        ['limit', 0],
      ],
    );
  });

  it('starts the next run while an attended run waits at the approve gate', async () => {
    const { root, ticket, env } = await createScenario();
    const settings = await loadSettings({
      limits: { parallelRuns: 1 },
      anthropic: { baseUrl: env.ANTHROPIC_BASE_URL },
    });
    const frontend = { settings, attended: true, credentials: async () => env.ANTHROPIC_API_KEY };
    const request: any = { workflow: 'resolve', ticket, repoPath: root, autonomy: 'confirm-diff', deliver: 'branch' };
    const journals: any[] = [];
    const states = await startBacklog([request, { ...request, autonomy: 'guided' }], frontend, {
      onStart({ journal }) {
        if (journals.push(journal) === 2)
          for (const started of journals) void observeRun(started).decideGate({ choice: 'reject' });
      },
    });
    assert.deepEqual(
      states.map(({ visit, ending }) => [visit?.step, ending?.outcome]),
      [
        ['approve', 'cancelled'],
        ['intake', 'cancelled'],
      ],
    );
  });
});
