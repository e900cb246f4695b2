import { toSingleLine, truncateMiddle } from '../../common/text/format.ts';
import type { SavedScreenshot } from '../../journal/schema/proof.ts';
import type { TestResult } from '../../languages/runner.ts';
import { extractErrorLines } from '../verdict/failure-messages.ts';
import { isFailureStatus } from '../verdict/test-history.ts';
import { hasFailedTest, hasTimedOut, listScreenshots, listTestResults, type SideRun } from './results.ts';

/** The results of running some tests on one tree. */
export interface TestReport {
  passed: number;
  failed: number;
  skipped: number;
  failures: Pick<TestResult, 'name' | 'file' | 'status' | 'message'>[];
  passedNames: string[];
  screenshots: SavedScreenshot[];
  timedOut: boolean;
  /** The error lines of the commands that failed without a failing test. */
  output?: string;
  /** No runner reported, so `passed` counts commands. */
  isOpaque?: boolean;
  /** Set if a server did not start or a setup command failed. */
  environmentError?: string;
}

const MAX_LISTED_FAILURES = 10;
const MAX_MESSAGE_LENGTH = 1000;

/** A command that reports no per-test results and passes counts as one test. */
export function buildTestReport(run: SideRun): TestReport {
  const tests = listTestResults(run);
  const environmentError = run.steps.find((stepRun) => stepRun.environmentError)?.environmentError;
  const failures = tests.filter(({ status }) => isFailureStatus(status));
  const failedCommands = run.steps.filter((stepRun) => stepRun.status !== 'passed' && !hasFailedTest(stepRun));
  const passedCommands = run.steps.filter(
    ({ step, status, tests: results }) => step.kind === 'test' && status === 'passed' && !results,
  );
  return {
    passed: tests.filter(({ status }) => status === 'passed').length + (tests.length ? 0 : passedCommands.length),
    failed: failures.length,
    skipped: tests.filter(({ status }) => status === 'skipped').length,
    failures: failures.map(({ name, file, status, message }) => ({ name, file, status, message })),
    passedNames: tests.flatMap(({ name, status }) => (status === 'passed' ? name : [])),
    screenshots: listScreenshots(run),
    timedOut: hasTimedOut(run),
    ...(!tests.length && { isOpaque: true }),
    ...(environmentError && { environmentError }),
    output:
      failedCommands.map(({ step, output }) => `$ ${step.command}\n${extractErrorLines(output)}`).join('\n') ||
      undefined,
  };
}

export function formatTestReport({ passed, failed, skipped, failures, timedOut, output }: TestReport): string {
  const failureLines = failures
    .slice(0, MAX_LISTED_FAILURES)
    .map(({ name, file, message = '' }) =>
      `FAILED ${toSingleLine(name)}${file ? ` (${file})` : ''}\n${truncateMiddle(message, MAX_MESSAGE_LENGTH)}`.trim(),
    );
  const totals = `${passed} passed, ${failed} failed${skipped ? `, ${skipped} skipped` : ''}${timedOut ? '; timed out' : ''}.`;
  return [...failureLines, output, totals].filter(Boolean).join('\n');
}
