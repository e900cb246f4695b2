import type { CheckStatus, SavedScreenshot } from '../../journal/schema/proof.ts';
import type { PlannedStep } from '../selection/plan.ts';
import type { TestSelection, TestResult } from '../../languages/runner.ts';

/** `before` is the base with the change's tests; `original` is the change with the base's tests. */
export type ProofSide = 'base' | 'before' | 'after' | 'original';

/** The result of one command. */
export interface CommandResult {
  status: CheckStatus;
  /** Undefined when no known runner reported. */
  tests?: TestResult[];
  /** The truncated output. Empty if the command passed. */
  output: string;
  seconds: number;
  log: string;
  /** Set if the time budget ended the command. `tests` then has only the tests that finished. */
  interruption?: {
    /** The files in which a test was running. */
    runningFiles: string[];
    /** The files that have results, but possibly not for all their tests. */
    partialFiles: string[];
  };
  /** The command passed and no runner recognized it, so it ran all its tests. */
  ignoredSelection?: boolean;
  /** Set if a server did not start or a setup command failed. */
  environmentError?: string;
  /** Collected only from a run of selected tests. */
  screenshots?: SavedScreenshot[];
}

export interface StepRun extends CommandResult {
  step: PlannedStep;
}

export interface SideRun {
  side: ProofSide;
  /** Undefined for the full suite. */
  selection?: TestSelection;
  steps: StepRun[];
  /** The results are from before this proof. */
  isCached?: boolean;
}

export const isSameSelection = (a?: TestSelection, b?: TestSelection): boolean =>
  a === b || JSON.stringify(a) === JSON.stringify(b);

export const listTestResults = ({ steps }: SideRun): TestResult[] => steps.flatMap(({ tests }) => tests ?? []);

export const listScreenshots = (run: SideRun | undefined): SavedScreenshot[] =>
  run?.steps.flatMap(({ screenshots }) => screenshots ?? []) ?? [];

export const getRunSeconds = ({ steps }: SideRun): number =>
  steps.reduce((sum, { step, seconds }) => sum + (step.once ? 0 : seconds), 0);

export const isInterrupted = ({ steps }: SideRun): boolean => steps.some(({ interruption }) => interruption);

export const hasTimedOut = ({ steps }: SideRun): boolean => steps.some(({ status }) => status === 'timed-out');

export const hasFailedTest = ({ tests }: CommandResult): boolean =>
  !!tests?.some(({ status }) => status === 'failed' || status === 'error');

/** Whether a test or a command of `run` failed or timed out. */
export const hasFailure = ({ steps }: SideRun): boolean =>
  steps.some((stepRun) => stepRun.status === 'failed' || stepRun.status === 'timed-out' || hasFailedTest(stepRun));

const isRunning = ({ status, message, blocker }: TestResult) =>
  (status === 'failed' || status === 'error') && (!!blocker || /^The (test|file) did not finish/.test(message ?? ''));

export const isFinished = (test: TestResult): boolean => test.status !== 'not-run' && !isRunning(test);

/** Converts the result of a command that the time budget ended. A test that it cut short has not failed. */
export function toInterruptedResult(result: CommandResult): CommandResult {
  const { tests = [] } = result;
  const listFiles = (results: TestResult[]) => [...new Set(results.flatMap(({ file }) => file ?? []))];
  const finished = tests.filter(isFinished);
  const interruption = {
    runningFiles: listFiles(tests.filter(isRunning)),
    partialFiles: listFiles([...tests.filter((test) => !isFinished(test)), ...finished.slice(-1)]),
  };
  return { ...result, status: 'not-run', tests: result.tests && finished, interruption };
}
