import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertNoCrash, formatFinalStatus, createStressFixture } from './support.ts';

/** Sends SIGINT when the journal has `lines` lines. Returns undefined if the run ended earlier. */
export async function stressInterruption(lines) {
  const run = await createStressFixture();
  const running = run.cli(['resolve', '#42']);
  const countJournalLines = () => {
    const [id] = fs.existsSync(path.join(run.home, 'runs')) ? run.listRunIds() : [];
    return id && fs.existsSync(run.getJournalPath(id))
      ? fs.readFileSync(run.getJournalPath(id), 'utf8').split('\n').length - 1
      : 0;
  };
  while (running.child.exitCode === null && countJournalLines() < lines) await sleep(2);
  const wasRunning = running.child.kill('SIGINT');
  const stopped = await running;
  if (!wasRunning) return undefined;
  assertNoCrash(stopped);
  if (stopped.json.outcome !== 'delivered') {
    assert.deepEqual([stopped.code, stopped.json.outcome], [130, 'cancelled']);
    if (!run.gh.pulls.length) assert.deepEqual(run.listBranches(), ['main']);
  }
  await run.resumeAndVerify(stopped);
  return formatFinalStatus(stopped);
}
