// Usage: node bench/locate-speed.ts CORPUS CLONES [REPO] [COPIES], after `npm run build`.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { readCorpus } from './locate-corpus.ts';
import { getMedian } from './measure.ts';

const [corpus, clones, repo = 'swe-bench/django__django', copies = '1'] = process.argv.slice(2);
const CLI = path.resolve(import.meta.dirname, '../dist/cli.js');
const ROUNDS = 5;

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'fixproof-bench-'));
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));
const root = path.join(scratch, 'repo');
const home = path.join(scratch, 'state');
const env = { PATH: process.env.PATH, HOME: scratch, FIXPROOF_HOME: home };

const run = (command: string, args: string[], input = '', cwd = root) =>
  execFileSync(command, args, { cwd, env, input, encoding: 'utf8', maxBuffer: Infinity }).trim();
const git = (...args: string[]) => run('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', ...args]);

function measureDuration(work: () => unknown): number {
  const start = performance.now();
  work();
  return performance.now() - start;
}

const rows = readCorpus(corpus).filter((row) => row.repo === repo);
run('git', ['clone', '-q', '--shared', '--no-checkout', fs.realpathSync(path.join(clones, repo)), root], '', scratch);
let commit = rows.at(-1).base_commit;
if (copies !== '1') {
  const tree = git('rev-parse', `${commit}^{tree}`);
  const entries = Array.from({ length: Number(copies) }, (_, n) => `040000 tree ${tree}\tcopy${n}\n`);
  commit = git('commit-tree', run('git', ['mktree'], entries.join('')), '-p', commit, '-m', 'Copy');
}
git('checkout', '-q', '--detach', commit);

const times = { grep: [], cold: [], warm: [], 'after a commit': [] };
for (let round = 0; round < ROUNDS; round++) {
  const { title, body } = rows.at(-1 - (round % rows.length)).ticket;
  const locate = () => run(process.execPath, [CLI, 'locate', '-', '--output', 'json'], `${title}\n${body}`);
  fs.rmSync(home, { recursive: true, force: true });
  times.cold.push(measureDuration(locate));
  for (let repeat = 0; repeat < 3; repeat++) {
    times.grep.push(measureDuration(() => git('grep', '-c', '-i', 'error')));
    times.warm.push(measureDuration(locate));
  }
  fs.appendFileSync(path.join(root, 'added.py'), `round_${round} = True\n`);
  git('add', 'added.py');
  git('commit', '-q', '-m', 'Add a line');
  times['after a commit'].push(measureDuration(locate));
}

console.log(`${git('ls-files').split('\n').length} files`);
for (const [name, values] of Object.entries(times)) {
  console.log(
    `${name}: ${getMedian(values).toFixed(0)} ms, ${(getMedian(values) / getMedian(times.grep)).toFixed(1)} × grep`,
  );
}
