import assert from 'node:assert/strict';
import { findReachedLimit } from '../../../src/journal/limits.ts';
import { isInspectionCommand } from '../../../src/workflows/resources/inspection-commands.ts';
import { WaitTracker } from '../../../src/workflows/resources/wait-tracker.ts';

describe('WaitTracker', () => {
  it('keeps overlapping waits off the time limits, and counts them once', async () => {
    const investigation = { name: 'investigate', status: 'running', ms: 0 };
    const state: any = {
      ms: 0,
      updatedAt: Date.now(),
      visit: { step: 'investigate' },
      steps: [investigation],
      usage: { costUsd: 0, requests: 0 },
    };
    const advanceMinutes = async (minutes) => void (investigation.ms = state.ms += minutes * 60_000);
    const limits: any = { dollars: 1, backlogDollars: 1, requests: 1, repeats: 1, minutes: 15, investigateMinutes: 10 };
    const getReachedLimit = () => findReachedLimit(state, limits, { repeatCount: 0, backlogDollars: 0 })?.name;
    const { trackWait } = new WaitTracker({ state, record: (data) => Object.assign(state, data) } as any);
    await trackWait(() => trackWait(() => advanceMinutes(20)));
    assert.equal(getReachedLimit(), undefined);
    await advanceMinutes(11);
    assert.equal(getReachedLimit(), 'investigateMinutes');
  });
});

describe('isInspectionCommand', () => {
  it('accepts commands that only read the project', () => {
    for (const command of ['grep -rn "a|b; c" src 2>&1 | head -20', 'cd src && ls', 'git log -p -3'])
      assert.ok(isInspectionCommand(command), command);
  });

  it('rejects commands that may need the dependencies', () => {
    for (const command of [
      'ls && npm test',
      'cat node_modules/a/index.js',
      'echo "$(node a.js)"',
      'git bisect run pytest',
      'catalog',
    ])
      assert.ok(!isInspectionCommand(command), command);
  });
});
