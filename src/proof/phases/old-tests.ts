// Runs the tests as they were before the change, to find those that it removed, skipped or loosened.
import { declaresTest } from '../change/outline.ts';
import { selectEditedTests } from '../change/test-edits.ts';
import { getRunSeconds, type ProofSide } from '../execution/results.ts';
import { type ProofSession, QUICK_RUN_SECONDS } from '../session.ts';
import { listFinishedFiles } from '../verdict/scope.ts';
import { isFailureStatus, isTestSelected, type TestCase } from '../verdict/test-history.ts';
import { affectsOtherTestFiles, getRepeatableSelection } from './selections.ts';

const MAX_RERUNS = 2;
const MAX_SILENT_FILES = 20;

/** Returns the changed test files that may have lost a test. */
function listEditedFiles({ change: { edits }, history, findings }: ProofSession): string[] {
  const testsByFile = Map.groupBy(history.tests, ({ file }) => file);
  const hasLostTest = (path: string) => {
    const executed = testsByFile.get(path)?.filter((test) => history.getOutcome(test, 'after')?.status === 'passed');
    return edits.blocks.some(
      ({ old, same }) => old?.file === path && !(same && executed?.some((test) => declaresTest(old, test))),
    );
  };
  const failsToLoad = (path: string) => findings.some(({ file, before }) => file === path && before === 'error');
  return edits.files.flatMap(({ path, existed, whole }) =>
    existed && (whole || hasLostTest(path) || failsToLoad(path)) && edits.blocks.some(({ old }) => old?.file === path)
      ? path
      : [],
  );
}

/** Returns the test files that import a changed file, and that skipped a test or reported none. */
async function listSilentFiles(session: ProofSession): Promise<string[]> {
  const { history } = session;
  const { files, distances } = await session.getOrder();
  const finishedFiles = listFinishedFiles(session.runs);
  const testsByFile = Map.groupBy(history.tests, ({ file }) => file);
  const isSilent = (file: string) =>
    testsByFile.get(file)?.some((test) => history.getOutcome(test, 'after')?.status === 'skipped') ??
    (finishedFiles.has(file) || session.hasRunWholeSuite('after'));
  return files.filter((file) => distances.get(file) === 1 && isSilent(file)).slice(0, MAX_SILENT_FILES);
}

/** Runs at the base the tests that the change may have removed, skipped or fixed, none of which fail with it. */
export async function runBaseForMissingTests(session: ProofSession): Promise<void> {
  if (session.hasRunWholeSuite('base') && session.hasRunWholeSuite('after')) return;
  const [wholeRun] = session.listRuns('after', undefined);
  const isQuick = !!wholeRun && (getRunSeconds(wholeRun) < QUICK_RUN_SECONDS || session.deadlineSeconds === Infinity);
  if (isQuick || !session.hasProof() || affectsOtherTestFiles(session)) {
    const selection = await getRepeatableSelection(session);
    // With no selection and no whole run to repeat, the base could take any time.
    if (selection || wholeRun) await session.ensureRun('base', selection);
  }
  const editedFiles = { files: listEditedFiles(session) };
  if (editedFiles.files.length) {
    for (const side of ['base', 'after'] as const)
      if (!session.hasRunWholeSuite(side)) await session.ensureRun(side, editedFiles);
  }
  if (session.hasRunWholeSuite('base') || !session.hasTimeLeft()) return;
  const files = await listSilentFiles(session);
  if (files.length) await session.ensureRun('base', { files }, { limitSeconds: session.getRemainingSeconds() / 3 });
}

/** Runs the original versions of the edited tests on the new code. */
export async function runOriginalTests(session: ProofSession): Promise<void> {
  const { edits, original, tree } = session.change;
  if (original === tree || session.runs.some(({ side }) => side === 'original')) return;
  const editedSelection = selectEditedTests(edits, 'old');
  const isWide = affectsOtherTestFiles(session);
  if (!isWide && !editedSelection) return;
  const selection = isWide ? await getRepeatableSelection(session) : editedSelection;
  const getStatus = (side: ProofSide, test: TestCase) => session.history.getOutcome(test, side)?.status;
  // A renamed test has the status `absent` after the change.
  const isOldTest = (test: TestCase) =>
    getStatus('base', test) !== 'absent' &&
    !test.blocker &&
    isTestSelected(selection, test) &&
    ['passed', 'absent'].includes(getStatus('after', test) ?? '');
  const countFailures = (test: TestCase) =>
    session.history.getOutcomes(test, 'original').filter(({ status }) => isFailureStatus(status)).length;
  await session.run('original', selection);
  // Require two failures, in case the test is flaky. Rerun whole files, in case it depends on other tests.
  for (let rerun = 0; rerun < MAX_RERUNS; rerun++) {
    const isUnconfirmed = (test: TestCase) =>
      getStatus('original', test) !== 'passed' && (rerun === 0 || countFailures(test) === 1);
    if (!session.history.tests.some((test) => isOldTest(test) && isUnconfirmed(test))) return;
    await session.run('original', selection && { files: selection.files });
  }
}
