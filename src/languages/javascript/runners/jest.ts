import { createBlocker, parseJsonLines, type RunnerContext, type TestResult, type TestRunner } from '../../runner.ts';
import { readReports, toRepositoryPath } from '../../shared/event-reports.ts';

interface JestFileResult {
  name: string;
  status: string;
  message?: string;
  assertionResults: { ancestorTitles?: string[]; title: string; status: string; failureMessages?: string[] | null }[];
}

function parseFileResult(result: JestFileResult, context: RunnerContext): TestResult[] {
  const file = toRepositoryPath(result.name, context);
  const tests = result.assertionResults.map(
    ({ ancestorTitles = [], title, status, failureMessages }): TestResult => ({
      name: [...ancestorTitles.filter(Boolean), title].join(' > '),
      title,
      file,
      status: status === 'passed' || status === 'failed' ? status : 'skipped',
      message: failureMessages?.[0],
    }),
  );
  if (result.status !== 'failed' || tests.some((test) => test.status === 'failed')) return tests;
  // The tests after a failed hook are reported as skipped.
  return [
    ...tests.map((test): TestResult => (test.status === 'skipped' ? { ...test, status: 'not-run' } : test)),
    createBlocker(file, file, result.message || 'The file failed outside its tests.'),
  ];
}

/** Reads the JSON report that `hooks/jest.cjs` requests from Jest and Vitest. */
export const jestRunner: TestRunner = {
  readResults(_output, context) {
    const reports = readReports(context, '.jest').flatMap((text) =>
      parseJsonLines<{ testResults?: JestFileResult[] }>(text.replaceAll('\n', '')),
    );
    if (!reports.length) return undefined;
    return reports
      .flatMap((report) => report.testResults?.toSorted((a, b) => a.name.localeCompare(b.name)) ?? [])
      .flatMap((result) => parseFileResult(result, context));
  },
};
