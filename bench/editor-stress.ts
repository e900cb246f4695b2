// The editor with twenty runs at once, and with one very long run. Run: node bench/editor-stress.ts
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Journal, listRunIds } from '../src/journal/journal.ts';
import { startGitHub } from '../test/support/fakes/github.ts';
import { startFakeAnthropic } from '../test/support/models/anthropic-server.ts';
import { createRepository } from '../test/support/repository.ts';
import { PROJECT, createModelScript, TICKET } from '../test/support/models/scripts.ts';
import { startWorkbench } from '../test/support/workbench.ts';
import { measureMilliseconds } from './measure.ts';

const RUNS = 20;
const EVENTS = 20_000;
const BATCH = 20;

const root = createRepository(PROJECT);
const [github, model] = await Promise.all([startGitHub({ repository: root }), startFakeAnthropic(createModelScript())]);
for (let number = 1; number <= RUNS; number++) github.addIssue({ ...TICKET, number });
// code-server keeps GITHUB_TOKEN from its extensions.
const workbench = await startWorkbench({ env: { ...model.env, ...github.env, GH_ENTERPRISE_TOKEN: github.token } });
const window = await workbench.open(root, { 'fixproof.autonomy': 'full-auto', 'fixproof.limits.parallelRuns': RUNS });
const { page, panel } = window;
const devtools = await page.context().newCDPSession(page);

/** In code-server the panel shares its heap with the workbench, so only a difference means something. */
async function measureHeapMegabytes() {
  await devtools.send('HeapProfiler.collectGarbage');
  return (await devtools.send('Runtime.getHeapUsage')).usedSize / 2 ** 20;
}

async function measureParallelRuns() {
  await window.openSidebar();
  await window.locateRow(`#${RUNS} `).click();
  await page.keyboard.press('ControlOrMeta+a');
  await window.runContextMenuItem(window.locateRow(`#${RUNS} `), 'Resolve Issue');
  const ms = await measureMilliseconds(() => window.locateNotification(`${RUNS} runs:`).waitFor({ timeout: 600_000 }));
  const proven = listRunIds().filter((id) => Journal.open(id).state.proof?.verdict === 'proven');
  return { 'all finished (s)': ms / 1000, proven: proven.length, 'pull requests': github.pulls.length };
}

async function measureLongRun() {
  const { request, proof, change } = Journal.open(listRunIds()[0]).state;
  const journal = Journal.create({ ...request, ticket: 'A very long run' }, ['fix', 'prove']);
  const log = path.join(journal.directory, 'test.log');
  fs.writeFileSync(log, 'a line of test output\n'.repeat(240_000));
  journal.append({ type: 'step-entered', step: 'fix' });
  await window.runCommand('Fixproof: Search Runs…');
  await window.pickOption('A very long run');
  await panel.getByRole('heading', { name: 'A very long run' }).waitFor();

  const before = await measureHeapMegabytes();
  let lag = 0;
  for (let last = BATCH; last <= EVENTS; last += BATCH) {
    const texts = Array.from({ length: BATCH }, (_, n) => `line ${last - BATCH + n + 1} ${'x'.repeat(250)}`);
    journal.append(...texts.map((text) => ({ type: 'progress' as const, text })));
    if (last % 1000) await sleep(20);
    else lag = Math.max(lag, await measureMilliseconds(() => panel.getByText(`line ${last} `).waitFor()));
  }
  journal.append({ type: 'step-entered', step: 'prove' });
  journal.record({ change, proof: { ...proof, checks: [{ ...proof.checks[0], log }] } });
  await panel.getByRole('button', { name: 'log', exact: true }).waitFor();
  return {
    'longest wait for an event to show (ms)': lag,
    'heap growth (MB)': (await measureHeapMegabytes()) - before,
    elements: await panel.locator('*').count(),
    'opening the 5 MB log (ms)': await measureMilliseconds(() =>
      window.clickButton('log').then(() => window.locateLine(/a.line.of.test/).waitFor()),
    ),
  };
}

console.log(`${RUNS} runs at once, with a model that answers at once`);
console.table(await measureParallelRuns());
console.log(`${EVENTS} events, about a thousand a second`);
console.table(await measureLongRun());
await workbench.close();
process.exit(0);
