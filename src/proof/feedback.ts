import { toSingleLine, truncateMiddle } from '../common/text/format.ts';
import type { Proof, TestRow } from '../journal/schema/proof.ts';
import { formatProofText } from './report.ts';
import { isFailureStatus } from './verdict/test-history.ts';

const MAX_ERROR_CHARS = 1000;
const MAX_ERRORS = 3;

/** Keeps one row for each test, and one for all the tests that failed with the same error, such as a load error. */
function mergeRepeatedRows(rows: TestRow[]): TestRow[] {
  const groups = Map.groupBy(rows, ({ role, file, name, after, message }) =>
    JSON.stringify(message && isFailureStatus(after) ? [role, after, message] : [role, file, name]),
  );
  return [...groups.values()].map((group) => {
    const first = group[0] as TestRow;
    const otherCount = new Set(group.map(({ file, name }) => `${file}\0${name}`)).size - 1;
    return otherCount
      ? { ...first, name: `${toSingleLine(first.name, 120)}, and ${otherCount} more with the same error` }
      : first;
  });
}

/** Formats `proof` for the author of the change, with each error once. */
export const formatProofFeedback = (proof: Proof): string =>
  formatProofText({ ...proof, tests: mergeRepeatedRows(proof.tests) });

/** Says why no test in `changedPaths` shows the fix, and what to do about it. */
export function explainMissingProof({ tests }: Proof, changedPaths: string[]): string {
  const ownTests = tests.filter(({ file }) => file && changedPaths.includes(file));
  const errors = ownTests.flatMap(({ after, role, message }) =>
    message && (after === 'error' || role === 'could-not-run' || role === 'sandboxed')
      ? truncateMiddle(message, MAX_ERROR_CHARS)
      : [],
  );
  if (errors.length)
    return ['Your test did not run. Correct it:', ...new Set(errors)].slice(0, MAX_ERRORS + 1).join('\n');
  if (ownTests.some(({ role }) => role === 'passes-anyway'))
    return 'Your test passes without the fix. Make it depend on the fix.';
  if (ownTests.some(({ before, after }) => isFailureStatus(before) && after === 'passed'))
    return 'Without the fix, your test must fail on the reported behaviour, using code that exists already.';
  return 'No test fails without your fix and passes with it. Add one, if this can be tested.';
}
