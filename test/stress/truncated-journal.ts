import fs from 'node:fs';
import path from 'node:path';
import { createStressFixture } from './support.ts';

const KILL_PRELOAD_PATH = path.resolve(import.meta.dirname, '../support/kill-at-event.cjs');

/**
 * Kills the process at journal write `event` and truncates that line. Returns undefined if the run has fewer writes.
 */
export async function stressTruncatedJournal(event) {
  const run = await createStressFixture();
  const { code } = await run.cli(['resolve', '#42'], {
    NODE_OPTIONS: `--require "${KILL_PRELOAD_PATH}"`,
    KILL_AT_EVENT: `${event}`,
  });
  if (code !== 'SIGKILL') return undefined;
  const file = run.getJournalPath(run.listRunIds()[0]);
  const lastLine = fs.readFileSync(file, 'utf8').split('\n').at(-2) ?? '';
  fs.truncateSync(file, fs.statSync(file).size - Math.ceil(lastLine.length / 2));
  const [listed] = (await run.cli(['runs'])).json;
  await run.resumeAndVerify({ json: { run: listed.run } });
  return `in "${JSON.parse(lastLine).type}": listed as ${listed.outcome}`;
}
