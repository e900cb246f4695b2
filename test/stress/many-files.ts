import fs from 'node:fs';
import { Journal } from '../../src/journal/journal.ts';
import { callTool, callDone, callFindings, FIX_EDIT, TEST_EDIT } from '../support/models/scripts.ts';
import { createStressFixture } from './support.ts';

/** Has the model search, list and run a command in a repository of `count` files. Returns each step's duration. */
export async function stressManyFiles(count) {
  const generateSource = (i) => `export function part${i}(a, b) {\n  return add(a, b) + ${i};\n}\n`.repeat(10);
  const files = Object.fromEntries(
    Array.from({ length: count }, (_, i) => [`lib/area${i % 40}/unit${i % 2003}/part${i}.js`, generateSource(i)]),
  );
  const agentReplies = [
    [callTool('search', { pattern: 'add\\(' }), callTool('read', { path: 'lib' })],
    [callFindings()],
    [FIX_EDIT, TEST_EDIT, callTool('run', { command: 'git status --short' }), callDone()],
  ];
  const run = await createStressFixture({
    files,
    replies: { engineer: agentReplies },
    home: process.env.FIXPROOF_HOME,
  });
  const result = await run.resumeAndVerify(await run.cli(['resolve', '#42']));
  const steps = Journal.open(result.run).state.steps.map(({ name, ms }) => `${name} ${Math.round(ms / 1000)}`);
  return `${steps.join(', ')}; a journal of ${fs.statSync(run.getJournalPath(result.run)).size} bytes`;
}
