import type { CheckRow } from '../../journal/schema/proof.ts';
import type { TestSelection } from '../../languages/runner.ts';
import { findNewProblems } from './diagnostics.ts';
import { extractErrorLines } from './failure-messages.ts';
import { hasFailedTest, isSameSelection, type ProofSide, type SideRun, type StepRun } from '../execution/results.ts';

const MAX_LISTED_PROBLEMS = 20;

export interface CheckComparison extends CheckRow {
  /** The run with the change that the row describes. */
  stepRun: StepRun;
  selection?: TestSelection;
  /** The run of the same command and selection at the base. */
  baseRun?: StepRun;
  /** The command regressed, and no individual test failure explains it. */
  broken: boolean;
}

type SelectedStepRun = Pick<CheckComparison, 'stepRun' | 'selection'>;

const listStepRuns = (runs: SideRun[], side: ProofSide): SelectedStepRun[] =>
  runs
    .filter((run) => run.side === side)
    .flatMap(({ steps, selection }) =>
      steps.flatMap((stepRun) =>
        stepRun.interruption ? [] : { stepRun, selection: stepRun.step.kind === 'test' ? selection : undefined },
      ),
    );

const hasPassed = ({ stepRun }: SelectedStepRun) => stepRun.status === 'passed';

/** Prefers the whole suite. Of the narrower runs, prefers one that never passed and that no failing test explains. */
function selectStepRun(stepRuns: SelectedStepRun[]): SelectedStepRun | undefined {
  const wholeRuns = stepRuns.filter(({ selection }) => !selection);
  const failedRuns = stepRuns.filter(
    ({ selection }) => !stepRuns.some((other) => hasPassed(other) && isSameSelection(other.selection, selection)),
  );
  return (
    wholeRuns.find(hasPassed) ??
    wholeRuns[0] ??
    failedRuns.find(({ stepRun }) => stepRun.status === 'timed-out') ??
    failedRuns.findLast(({ stepRun }) => !hasFailedTest(stepRun) && stepRun.tests?.length !== 0) ??
    failedRuns.findLast(({ stepRun }) => hasFailedTest(stepRun)) ??
    stepRuns.findLast(hasPassed) ??
    stepRuns.at(-1)
  );
}

/** Compares the result of each command that ran with the change against the same command at the base. */
export function compareChecks(runs: SideRun[], changedPaths: string[]): CheckComparison[] {
  const allBaseRuns = listStepRuns(runs, 'base');
  const runsByStep = Map.groupBy(listStepRuns(runs, 'after'), ({ stepRun }) => stepRun.step.id);
  return [...runsByStep.values()]
    .flatMap((stepRuns) => selectStepRun(stepRuns) ?? [])
    .map(({ stepRun: after, selection }) => {
      const { id, project, kind, command } = after.step;
      const baseRuns = allBaseRuns.filter(
        (run) =>
          run.stepRun.step.id === id && (run.stepRun.ignoredSelection || isSameSelection(run.selection, selection)),
      );
      const base = baseRuns[0]?.stepRun;
      const failed = after.status === 'failed' && !hasFailedTest(after);
      const alwaysPassed = !!base && baseRuns.every(hasPassed);
      const comparable = failed && (alwaysPassed || (base?.status === 'failed' && !base.tests && !after.tests));
      const problems = base && comparable ? findNewProblems(base.output, after.output, changedPaths) : [];
      const hasRegressed =
        (alwaysPassed && (failed || after.status === 'not-run')) ||
        (after.status === 'timed-out' && (base?.status === 'passed' || base?.status === 'failed'));
      return {
        stepRun: after,
        selection,
        baseRun: base,
        project: project.directory,
        kind,
        command,
        before: base?.status ?? 'not-run',
        after: after.status,
        newProblems:
          hasRegressed && failed && !problems.length
            ? [extractErrorLines(after.output)].filter(Boolean)
            : problems.slice(0, MAX_LISTED_PROBLEMS),
        log: after.log,
        broken: hasRegressed || problems.length > 0,
      };
    });
}
