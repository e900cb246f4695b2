// Each feature through the built CLI and a real workbench: on a small repository, a large one, and ten times that.
// Run: node bench/features.ts [clone of Django]
import fs from 'node:fs';
import path from 'node:path';
import { Journal, listRunIds } from '../src/journal/journal.ts';
import { runFixproof } from '../test/support/cli.ts';
import { createTempDirectory } from '../test/support/environment.ts';
import { startFakeAnthropic } from '../test/support/models/anthropic-server.ts';
import {
  callTool,
  callDone,
  callFindings,
  createModelScript,
  FIX_EDIT,
  TEST_EDIT,
  TICKET_TEXT,
} from '../test/support/models/scripts.ts';
import { startWorkbench } from '../test/support/workbench.ts';
import { createLargeRepository } from './large-repository.ts';
import { measureMilliseconds } from './measure.ts';

const [clone] = process.argv.slice(2);

const REPLIES = [
  [callTool('read', { path: 'README.md' })],
  [callTool('read', { path: 'src/math.js' })],
  [callTool('search', { pattern: 'function double' })],
  [callFindings()],
  [FIX_EDIT, TEST_EDIT, callDone()],
];
const model = await startFakeAnthropic(
  createModelScript({ engineer: [({ messages }) => REPLIES[messages.length >> 1]] }),
);
const workbench = await startWorkbench({ env: model.env });

/** The first read waits for the stage, so the second is the one that is timed. */
function readLastRunTimes() {
  const { events, state } = Journal.open(listRunIds()[0]);
  const getToolDuration = (progressPrefix) => {
    const index = events.findIndex((event) => event.type === 'progress' && event.text.startsWith(progressPrefix));
    return events.slice(index).find(({ type }) => type === 'message').at - events[index].at;
  };
  return {
    read: getToolDuration('Reading src'),
    search: getToolDuration('Searching'),
    proof: state.steps.find(({ name }) => name === 'prove').ms,
  };
}

async function measureCli(root) {
  const peakFile = path.join(createTempDirectory(), 'peak.cjs');
  fs.writeFileSync(peakFile, `process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS));`);
  let peak = 0;
  const cli = (...args) =>
    measureMilliseconds(async () => {
      const { code, stderr } = await runFixproof(args, {
        cwd: root,
        env: { ...model.env, NODE_OPTIONS: `--require ${peakFile}` },
      });
      if (code !== 0) throw new Error(stderr);
      peak = Math.max(peak, Number(/peak (\d+)\n$/.exec(stderr)[1]) / 1024);
    });
  return {
    'locate, cold': await cli('locate', TICKET_TEXT),
    'locate, warm': await cli('locate', TICKET_TEXT),
    'exec, first stage': await cli('exec', '--', 'true'),
    'exec, later stage': await cli('exec', '--', 'true'),
    'resolve, first': await cli('resolve', TICKET_TEXT),
    'resolve, later': await cli('resolve', TICKET_TEXT),
    ...readLastRunTimes(),
    'peak memory (MB)': peak,
  };
}

async function measureEditor(root) {
  const window = await workbench.open(root, { 'fixproof.autonomy': 'confirm-diff' });
  await window.runCommand('Fixproof: Resolve Issue');
  await window.picker.getByPlaceholder(/Pick an issue/).waitFor();
  const toDiff = await measureMilliseconds(() =>
    window.submitInput('add subtracts its arguments').then(() => window.waitForGate('Accept this change?')),
  );
  const hunk = window.page.locator('.review-widget:visible').filter({ hasText: 'Hunk 1' }).first();
  const hunks = await measureMilliseconds(() => window.clickButton('src/math.js').then(() => hunk.waitFor()));
  const inRun = Object.entries(readLastRunTimes()).map(([name, ms]) => [`editor: ${name}`, ms]);
  await window.runCommand('Fixproof: Stop');
  await window.close();
  return { 'editor: to the diff gate': toDiff, ...Object.fromEntries(inRun), 'editor: hunks': hunks };
}

const table = {};
for (const copies of clone ? [0, 1, 10] : [0]) {
  const { root, files } = createLargeRepository(clone, copies);
  for (const [name, value] of Object.entries<number>({ ...(await measureCli(root)), ...(await measureEditor(root)) })) {
    (table[name] ??= {})[`${files} files`] = Math.round(value);
  }
}
console.log('Milliseconds, one run each, with a model that answers at once');
console.table(table);
await workbench.close();
model.close();
process.exit(0);
