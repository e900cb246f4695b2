import type { HunkNeeds, Proof } from '../journal/schema/proof.ts';
import type { FileChange } from '../git/diff/hunks.ts';
import type { Trees } from '../git/trees.ts';
import type { TestSelection } from '../languages/runner.ts';
import { isTestPath } from '../common/test-paths.ts';
import { TestHistory, isFailureStatus, type TestCase } from './verdict/test-history.ts';
import type { SideRun } from './execution/results.ts';

type RunTree = (side: 'before' | 'after', tree: string, selection?: TestSelection) => Promise<SideRun>;

const MAX_LISTED_NAMES = 10;

/** Returns the names of the tests and commands that pass in `control` and not in `reduced`. */
function findNewFailures(control: SideRun, reduced: SideRun, flaky: Set<string>): string[] {
  const history = new TestHistory([control, reduced]);
  const isFailingOrAbsent = (test: TestCase) => {
    const status = history.getOutcome(test, 'before')?.status;
    // A hunk of a Rust file may contain the test itself.
    return isFailureStatus(status) || (status === 'absent' && !!test.file?.endsWith('.rs'));
  };
  const failed = history.tests.filter(
    (test) => history.getOutcome(test, 'after')?.status === 'passed' && isFailingOrAbsent(test),
  );
  const names = failed.map((test) => test.name).filter((name) => !flaky.has(name));
  const passed = new Set(control.steps.filter(({ status }) => status === 'passed').map(({ step }) => step.id));
  const commands = reduced.steps.filter(
    ({ step, status }) => step.kind !== 'test' && status !== 'passed' && passed.has(step.id),
  );
  return [...new Set([...names, ...commands.map(({ step }) => step.command)])].slice(0, MAX_LISTED_NAMES);
}

/**
 * Reverts each hunk and runs the files of the proving tests. Runs all steps only for the hunks that those tests do not
 * need, and only if the suite fitted in the proof's budget.
 */
export async function findHunkNeeds(
  trees: Trees,
  tree: string,
  changes: FileChange[],
  { tests: testRows, scope }: Pick<Proof, 'tests' | 'scope'>,
  budget: AbortSignal,
  runTree: RunTree,
): Promise<HunkNeeds> {
  const hunks = changes.filter(({ path }) => !isTestPath(path)).flatMap((change) => change.hunks);
  const proving = testRows.filter(({ role }) => role === 'proves' || role === 'changed-expectation');
  const files = [...new Set(proving.flatMap(({ file }) => file ?? []))];
  const flaky = new Set(testRows.filter(({ role }) => role === 'flaky').map(({ name }) => name));
  const needs: HunkNeeds = {};
  try {
    for (const selection of [...(files.length ? [{ files }] : []), ...(scope?.complete === false ? [] : [undefined])]) {
      let control: SideRun | undefined;
      for (const { id } of hunks.filter((hunk) => !needs[hunk.id])) {
        control ??= await runTree('after', tree, selection);
        const failures = findNewFailures(
          control,
          await runTree('before', await trees.revertHunks(tree, [id]), selection),
          flaky,
        );
        if (failures.length || !selection) needs[id] = failures;
      }
    }
  } catch (error) {
    if (!budget.aborted) throw error;
  }
  return needs;
}
