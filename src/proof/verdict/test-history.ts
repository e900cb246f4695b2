import type { TestStatus } from '../../journal/schema/proof.ts';
import { isInside } from '../../languages/project.ts';
import type { PlannedStep } from '../selection/plan.ts';
import type { TestSelection, TestResult } from '../../languages/runner.ts';
import { isLoadError, extractErrorLines } from './failure-messages.ts';
import { type SideRun, type ProofSide, type StepRun, isSameSelection } from '../execution/results.ts';

export interface TestCase extends Omit<TestResult, 'status' | 'message'> {
  /** Stable across runs. */
  id: string;
  step: PlannedStep;
  /** Represents a command of an unknown runner, whose status comes from its exit code. */
  opaque?: boolean;
}

export interface TestOutcome {
  status: TestStatus;
  message?: string;
  /** The run did not report this test, so `status` is inferred from how the run ended. */
  inferred?: boolean;
  run: SideRun;
}

interface IndexedResults {
  byTest: Map<string, TestResult>;
  failures: TestResult[];
}

export const isFailureStatus = (status: TestStatus | undefined): boolean => status === 'failed' || status === 'error';

export const isTestSelected = (selection: TestSelection | undefined, { file, title }: TestCase): boolean =>
  !selection || (selection.files.includes(file ?? '') && (selection.titles?.includes(title) ?? true));

const getSelectionSize = ({ selection }: SideRun) =>
  selection ? selection.files.length - (selection.titles ? 0.5 : 0) : Number.MAX_SAFE_INTEGER;

const getSuiteName = (name: string) => name.slice(0, name.lastIndexOf(' > ') + 1);

const blocksTest = (failedResult: TestResult, test: TestCase) =>
  !!failedResult.blocker && (!failedResult.file || !test.file || isInside(test.file, failedResult.file));

/** An unreported test is `absent` only if no failure can have stopped the run before that test. */
function inferOutcome(
  test: TestCase,
  stepRun: StepRun,
  failures: TestResult[],
  side: ProofSide,
): Pick<TestOutcome, 'status' | 'message'> {
  if (test.blocker) return { status: stepRun.tests ? 'absent' : 'not-run' };
  if (stepRun.status === 'timed-out' && side === 'before')
    return { status: 'failed', message: 'The test did not finish.' };
  const cause = failures.find((failedResult) => blocksTest(failedResult, test));
  if (cause) return { status: cause.status === 'error' ? 'error' : 'not-run', message: cause.message };
  if (stepRun.tests?.some(({ halts }) => halts && isInside(test.file ?? halts, halts))) return { status: 'not-run' };
  if (stepRun.status === 'failed' && !stepRun.tests?.length)
    return { status: 'error', message: extractErrorLines(stepRun.output.slice(0, 20_000)) };
  const isComplete =
    stepRun.tests && (stepRun.status === 'passed' || (stepRun.status === 'failed' && failures.length > 0));
  return { status: isComplete ? 'absent' : 'not-run' };
}

/** Indexes the outcome of every test in every recorded run. */
export class TestHistory {
  private readonly runs: SideRun[];

  private readonly testsById = new Map<string, TestCase>();
  private readonly results = new Map<StepRun, IndexedResults>();

  constructor(runs: SideRun[]) {
    this.runs = runs;
    const steps = runs.flatMap((run) => run.steps).filter(({ step }) => step.kind === 'test');
    const reporting = new Set(steps.filter((stepRun) => stepRun.tests).map((stepRun) => stepRun.step.id));
    for (const stepRun of steps) this.results.set(stepRun, this.indexResults(stepRun, !reporting.has(stepRun.step.id)));
  }

  get tests(): TestCase[] {
    return [...this.testsById.values()];
  }

  /** Returns the outcomes of `test` in the runs of `side` that selected it, oldest first. */
  getOutcomes(test: TestCase, side: ProofSide): TestOutcome[] {
    return this.runs.flatMap((run): TestOutcome[] => {
      const stepRun = run.side === side && run.steps.find(({ step }) => step.id === test.step.id);
      if (!stepRun) return [];
      const { byTest, failures } = this.results.get(stepRun) as IndexedResults;
      const result = byTest.get(test.id);
      // Some runners report unselected tests as skipped.
      const isUnreported = !result || result.status === 'skipped' || test.opaque;
      if (isUnreported && !isTestSelected(run.selection, test)) return [];
      if (!result && stepRun.interruption) return [];
      if (!result) return [{ ...inferOutcome(test, stepRun, failures, side), inferred: true, run }];
      const hook =
        result.status === 'not-run' &&
        failures.find(
          (failedResult) =>
            blocksTest(failedResult, test) &&
            getSuiteName(failedResult.name) &&
            test.name.startsWith(getSuiteName(failedResult.name)),
        );
      const { status, message } = hook || result;
      return [
        { status: status === 'failed' && isLoadError(message) ? 'error' : status, message, inferred: !!hook, run },
      ];
    });
  }

  /** Returns the outcome from the first of the widest runs that reached `test`. */
  getOutcome(test: TestCase, side: ProofSide): TestOutcome | undefined {
    const outcomes = this.getOutcomes(test, side);
    const reached = outcomes.filter(({ status }) => status !== 'not-run');
    return reached.toSorted((a, b) => getSelectionSize(b.run) - getSelectionSize(a.run))[0] ?? outcomes.at(-1);
  }

  /** Whether a selection in which `test` did not pass with the change has passed at the base. */
  hasControlRun(test: TestCase, baseTest: TestCase): boolean {
    const passes = this.getOutcomes(baseTest, 'base').filter(({ status }) => status === 'passed');
    return this.getOutcomes(test, 'after').some(
      ({ status, run }) =>
        status !== 'passed' && passes.some((pass) => isSameSelection(pass.run.selection, run.selection)),
    );
  }

  /** Whether `test` both passed and failed with the same side and selection. */
  isFlaky(test: TestCase): boolean {
    return (['after', 'before', 'base', 'original'] as const).some((side) => {
      const outcomes = this.getOutcomes(test, side);
      const passes = outcomes.filter(({ status }) => status === 'passed' || (test.blocker && status === 'absent'));
      const failures = outcomes.filter(({ status }) => isFailureStatus(status) || status === 'not-run');
      return passes.some((pass) =>
        failures.some((failure) => isSameSelection(pass.run.selection, failure.run.selection)),
      );
    });
  }

  private indexResults(stepRun: StepRun, opaque: boolean): IndexedResults {
    const { step, status, output } = stepRun;
    const createCommandResult = (): TestResult => ({
      name: step.command,
      title: step.command,
      status: status === 'timed-out' ? 'failed' : status === 'failed' && isLoadError(output) ? 'error' : status,
      message: status === 'timed-out' ? 'The command timed out.' : extractErrorLines(output),
    });
    const byTest = new Map<string, TestResult>();
    const repeats = new Map<string, number>();
    for (const result of opaque && !stepRun.interruption ? [createCommandResult()] : (stepRun.tests ?? [])) {
      const { name, title, file, blocker } = result;
      const key = `${step.id}\0${file}\0${name}`;
      const id = `${key}\0${repeats.get(key) ?? 0}`;
      repeats.set(key, (repeats.get(key) ?? 0) + 1);
      const test = this.testsById.get(id) ?? { id, step, name, title, file, blocker, opaque };
      test.blocker &&= blocker;
      this.testsById.set(id, test);
      byTest.set(id, result);
    }
    return { byTest, failures: [...byTest.values()].filter((result) => isFailureStatus(result.status)) };
  }
}
