// Selections and costs that several phases use.
import type { TestSelection } from '../../languages/runner.ts';
import type { TestEdits } from '../change/test-edits.ts';
import { getRunSeconds } from '../execution/results.ts';
import type { ProofSession } from '../session.ts';

/** A run that takes less than this gets extra reruns when a flaky test could decide the verdict. */
const CHEAP_RUN_SECONDS = 1;
const NEAREST_FILE_COUNT = 4;

export function isCheapToRepeat({ runs }: ProofSession): boolean {
  const lastRun = runs.at(-1);
  return !!lastRun && getRunSeconds(lastRun) < CHEAP_RUN_SECONDS;
}

/** Returns the test files that are nearest to the change. If any test depends on the change, only such tests. */
export async function selectNearestFiles(session: ProofSession): Promise<TestSelection> {
  const { files, distances } = await session.getOrder();
  const changedFileCount = files.filter((file) => distances.get(file) === 0).length;
  const candidates = distances.size ? files.filter((file) => distances.has(file)) : files;
  return { files: candidates.slice(0, changedFileCount + NEAREST_FILE_COUNT) };
}

/**
 * Returns the widest selection that has run with the change and that another side has the time to repeat: the whole
 * suite, or else the nearest files.
 */
export async function getRepeatableSelection(session: ProofSession): Promise<TestSelection | undefined> {
  const [wholeRun] = session.listRuns('after', undefined);
  if (wholeRun && session.canRepeat(wholeRun)) return undefined;
  const nearest = await selectNearestFiles(session);
  const canSelect = nearest.files.length > 0 && session.history.tests.some(({ file }) => file);
  return canSelect ? (await session.ensureRun('after', nearest)).selection : undefined;
}

/** Returns the changed test files that contain no tests: helpers, fixtures and snapshots. */
export function listSupportFiles({ history, change: { edits } }: ProofSession): TestEdits['files'] {
  const filesWithTests = new Set(history.tests.map((test) => test.file));
  const hasBlocks = (path: string) => edits.blocks.some((edit) => (edit.new ?? edit.old)?.file === path);
  return edits.files.filter(({ path }) => !(filesWithTests.has(path) && hasBlocks(path)));
}

/** Whether a changed test file, such as conftest.py, can affect tests in other files. */
export const affectsOtherTestFiles = (session: ProofSession): boolean =>
  session.change.edits.files.some(({ patches }) => patches) ||
  listSupportFiles(session).some(({ path, existed }) => existed || /conftest\.py$|__mocks__\/|setup/i.test(path));
