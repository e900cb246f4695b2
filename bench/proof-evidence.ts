// The time to the evidence and to the verdict on real fixes. Run: node bench/proof-evidence.ts FIXES.jsonl [NAME_PATTERN]
// A row's `narrow_seconds` is the time that the command takes with which a contributor runs the fix's tests.
import { readFixes, withEmptyState } from './real-fixes.ts';

const TIMEOUT_SECONDS = 180;
const [fixesPath, namePattern] = process.argv.slice(2);

const compareWithTarget = (seconds, narrowSeconds, factor, allowance) =>
  narrowSeconds === undefined || seconds === undefined ? undefined : seconds <= factor * narrowSeconds + allowance;

const rows = [];
for (const { name, root, base_commit: base, fix_commit: head, accepted, narrow_seconds: narrowSeconds } of readFixes(
  fixesPath,
  namePattern,
)) {
  const [first, later] = await withEmptyState(root, (runFixproof) =>
    [1, 2].map(() => runFixproof(['prove', '--base', base, '--head', head], { timeoutSeconds: TIMEOUT_SECONDS })),
  );
  rows.push({
    name,
    verdict: first.verdict,
    correct: accepted.includes(first.verdict),
    'verdict (s)': Math.round(first.wallSeconds),
    scope: first.scope && `${first.scope.testFilesRun}/${first.scope.testFilesTotal}`,
    'narrow (s)': narrowSeconds,
    'first evidence (s)': first.evidenceSeconds,
    'within 5x + 15': compareWithTarget(first.evidenceSeconds, narrowSeconds, 5, 15),
    'later evidence (s)': later.evidenceSeconds,
    'within 3x + 3': compareWithTarget(later.evidenceSeconds, narrowSeconds, 3, 3),
  });
  console.log(JSON.stringify(rows.at(-1)));
}
console.table(rows);
console.log(
  `${rows.filter(({ correct }) => correct).length} of ${rows.length} correct within ${TIMEOUT_SECONDS} s on first use`,
);
