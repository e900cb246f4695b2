import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import { createTempDirectory } from '../../support/environment.ts';
import { getCheckoutFingerprint, runGit, writeFiles } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

const KILL_HOOK_PATH = path.resolve(import.meta.dirname, '../../support/kill-at-event.cjs');

/** Each kill costs a whole run, so only `npm run test:all` tries every event. */
const EVENT_STRIDE = process.env.FIXPROOF_TEST_ALL ? 1 : 6;

/** Completes one run. If it writes journal event number `event`, it is killed there and resumed. */
async function runWithKillAtEvent(event) {
  const { root, gh, cli, model, listBranches } = await createScenario({ github: true });
  writeFiles(root, { 'src/math.js': 'unsaved thoughts\n' });
  const before = getCheckoutFingerprint(root);
  const home = { FIXPROOF_HOME: createTempDirectory('home') };

  let result = await cli(['resolve', '#42'], {
    ...home,
    NODE_OPTIONS: `--require "${KILL_HOOK_PATH}"`,
    KILL_AT_EVENT: `${event}`,
  });
  const [run] = fs.readdirSync(path.join(home.FIXPROOF_HOME, 'runs'));
  const wasKilled = result.code === 'SIGKILL';
  assert.deepEqual(getCheckoutFingerprint(root), before);
  if (wasKilled) result = await cli(['resume', run], home);
  assert.deepEqual(getCheckoutFingerprint(root), before);

  const { outcome, branch, proof, usage } = result.json;
  const summary = {
    outcome,
    verdict: proof?.verdict,
    branches: listBranches(),
    pushed: branch && runGit(gh.bare, 'log', '--format=%T %s', branch),
    counts: { billedRequests: usage.requests, pulls: gh.pulls.length, comments: gh.comments.length },
    // Only a request that was in flight at the kill may be sent again.
    repeatsWork: model.requests.length > usage.requests + 1,
  };
  return { wasKilled, summary, stderr: result.stderr };
}

describe('resumeRun after SIGKILL', () => {
  afterEach(closeScenarios);

  it('resumes from a journal event to the same result, with the checkout untouched', async function () {
    this.timeout(900_000);
    const { summary: expected } = await runWithKillAtEvent(0);
    assert.deepEqual([expected.outcome, expected.counts], ['delivered', { billedRequests: 4, pulls: 1, comments: 1 }]);
    let kills = 0;
    for (let first = 1, isPastLastEvent = false; !isPastLastEvent; first += 2 * EVENT_STRIDE) {
      const events = [first, first + EVENT_STRIDE];
      await pLimit(2).map(events, async (event) => {
        const { wasKilled, summary, stderr } = await runWithKillAtEvent(event);
        assert.deepEqual(summary, expected, `killed at event ${event}: ${JSON.stringify(summary)}\n${stderr}`);
        if (wasKilled) kills++;
        else isPastLastEvent = true;
      });
    }
    assert.ok(kills > 30 / EVENT_STRIDE, `only ${kills} kills`);
  });
});
