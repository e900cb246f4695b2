import type { ProofScope } from '../../journal/schema/proof.ts';
import { isInside } from '../../languages/project.ts';
import { isInterrupted, type ProofSide, type SideRun } from '../execution/results.ts';
import type { PlannedStep } from '../selection/plan.ts';
import type { TestOrder } from '../selection/test-order.ts';

/** Whether `step` has run to its end on `side`, with all its tests. A selection does not affect lint and build steps. */
export const hasRunWhole = (runs: SideRun[], side: ProofSide, { id, kind }: PlannedStep): boolean =>
  runs.some(
    (run) =>
      run.side === side &&
      (kind !== 'test' || !run.selection) &&
      run.steps.some(({ step, interruption }) => step.id === id && !interruption),
  );

/** Returns the files for which a runner reported all tests with the change. */
function listReportedFiles(runs: SideRun[]): Set<string> {
  const stepRuns = runs.flatMap(({ side, selection, steps }) => (side === 'after' && !selection?.titles ? steps : []));
  return new Set(
    stepRuns.flatMap(({ tests = [], interruption }) =>
      tests.flatMap(({ file, blocker }) =>
        file && !blocker && !interruption?.partialFiles.includes(file) ? file : [],
      ),
    ),
  );
}

/** Returns the files that need not run with the change again, including selected files that have no tests to report. */
export function listFinishedFiles(runs: SideRun[]): Set<string> {
  const selectedFiles = runs.flatMap((run) =>
    run.side === 'after' && run.selection && !run.selection.titles && !isInterrupted(run) ? run.selection.files : [],
  );
  return listReportedFiles(runs).union(new Set(selectedFiles));
}

/** Counts the test files of the projects in `plan`. Those of a command that ran whole are the ones that it reported. */
export function computeScope(runs: SideRun[], plan: PlannedStep[], order: TestOrder): ProofScope {
  const unfinishedSteps = plan.filter((step) => !hasRunWhole(runs, 'after', step));
  const finishedFiles = listFinishedFiles(runs);
  const pendingFiles = order.files.filter(
    (file) =>
      !finishedFiles.has(file) &&
      unfinishedSteps.some(({ kind, project }) => kind === 'test' && isInside(file, project.directory)),
  );
  const testFilesRun = listReportedFiles(runs).size;
  return {
    complete: !unfinishedSteps.length && plan.some(({ kind }) => kind === 'test'),
    testFilesRun,
    testFilesTotal: testFilesRun + pendingFiles.length,
    dependentFilesNotRun: pendingFiles.filter((file) => order.distances.has(file)).length,
  };
}
