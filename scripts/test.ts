// Runs each directory of tests in a mocha process of its own, a few at a time. `--all` includes the
// extended tests; other arguments go to mocha.
import fs from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import pLimit from 'p-limit';
import { runProcess } from '../src/common/process.ts';

/** These take longest, so they start first. */
const SLOW_DIRECTORIES = ['editor', 'workflows', 'languages', 'proof', 'environment', 'integrations'];

const mochaArgs = process.argv.slice(2).filter((arg) => arg !== '--all');
if (process.argv.includes('--all')) process.env.FIXPROOF_TEST_ALL = '1';
else mochaArgs.push('--ignore', '**/*.extended.test.ts');

const testFiles = fs.globSync('**/*.test.ts', { cwd: 'test' }).map((file) => file.replaceAll(path.sep, '/'));
const slowFiles = SLOW_DIRECTORIES.flatMap((directory) => testFiles.filter((file) => file.startsWith(`${directory}/`)));
const directories = [...new Set([...slowFiles, ...testFiles].map((file) => path.posix.dirname(file)))];

const totals = { passing: 0, failing: 0, pending: 0 };
const failedDirectories: string[] = [];
process.on('SIGINT', () => process.exit(130));

// The tests spend much of their time waiting, so one more process than cores keeps the cores busy.
await pLimit(Math.min(4, availableParallelism() + 1)).map(directories, async (directory) => {
  const args = ['node_modules/mocha/bin/mocha.js', `test/${directory}/*.test.ts`, ...mochaArgs];
  const { exitCode, stdout, stderr } = await runProcess(process.execPath, args);
  const output = stdout.toString();
  console.log(`===== test/${directory}${output}${stderr.toString()}`);
  for (const [, count, kind] of output.matchAll(/^ {2}(\d+) (passing|failing|pending)\b/gm)) {
    totals[kind as keyof typeof totals] += Number(count);
  }
  if (exitCode !== 0) failedDirectories.push(`test/${directory}`);
});

if (failedDirectories.length) console.log(`Failed: ${failedDirectories.join(', ')}`);
console.log(`${totals.passing} passed, ${totals.failing} failed, ${totals.pending} skipped`);
process.exitCode = failedDirectories.length ? 1 : 0;
