// Of the seeded regressions that the whole suite catches, how many the budget catches.
// Run: node bench/proof-regressions.ts FIXES.jsonl [NAME_PATTERN] [REGRESSIONS_PER_REPOSITORY] [BUDGET_SECONDS]
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createPatch } from 'diff';
import { isLikelyTestPath } from '../src/common/test-paths.ts';
import { readFixes, withEmptyState } from './real-fixes.ts';

const [fixesPath, namePattern, count = '10', budgetSeconds = '120'] = process.argv.slice(2);
const EXCLUDED_PATH_PATTERN = /(^|\/)(docs?|examples?|scripts?|bench\w*|tools|locale|\.\w+)\//;

const hashText = (text) => createHash('sha256').update(text).digest('hex');

/** Returns patches that each negate one comparison in a condition. Hashes select the lines, so every run has the same. */
function createRegressions({ root, base_commit: base, test_files: testFiles }) {
  const runGit = (...args) => execFileSync('git', args, { cwd: root, encoding: 'utf8', maxBuffer: 2 ** 28 });
  const extensions = new Set(testFiles.map((file) => `*.${file.split('.').at(-1)}`));
  return runGit('grep', '-nE', String.raw`^\s*(if|return) .* ===? `, base, '--', ...extensions)
    .trim()
    .split('\n')
    .map((hit) => hit.split(':'))
    .filter(([, file]) => !isLikelyTestPath(file) && !EXCLUDED_PATH_PATTERN.test(file))
    .map(([, file, line]) => ({ file, line: Number(line), key: hashText(`${file}:${line}`) }))
    .sort((a, b) => a.key.localeCompare(b.key))
    .slice(0, Number(count))
    .map(({ file, line }) => {
      const lines = runGit('show', `${base}:${file}`).split('\n');
      const mutated = lines.with(line - 1, lines[line - 1].replace(/ =(==?) /, ' !$1 '));
      const hunks = createPatch(file, lines.join('\n'), mutated.join('\n')).replace(/^[^]*?(?=^@@)/m, '');
      return { location: `${file}:${line}`, patch: `--- a/${file}\n+++ b/${file}\n${hunks}` };
    });
}

const rows = [];
for (const fix of readFixes(fixesPath, namePattern)) {
  await withEmptyState(fix.root, (runFixproof) => {
    for (const { location, patch } of createRegressions(fix)) {
      const options = { input: patch, settings: { proof: { budgetSeconds: Number(budgetSeconds) } } };
      const prove = (...args) => runFixproof(['prove', '--base', fix.base_commit, '--patch', '-', ...args], options);
      const { verdict, scope, wallSeconds } = prove();
      const isConclusive = verdict === 'failing' || scope?.complete;
      const fullVerdict = isConclusive ? verdict : prove('--full').verdict;
      rows.push({
        name: fix.name,
        location,
        verdict,
        fullVerdict,
        complete: scope?.complete,
        seconds: Math.round(wallSeconds),
      });
      console.log(JSON.stringify(rows.at(-1)));
    }
  });
}
for (const [name, results] of Map.groupBy(rows, (row) => row.name)) {
  const detectable = results.filter(({ fullVerdict }) => fullVerdict === 'failing');
  const caughtCount = detectable.filter(({ verdict }) => verdict === 'failing').length;
  console.log(`${name}: ${caughtCount} of ${detectable.length} caught within ${budgetSeconds} s`);
}
