// Phase 2: the change's own tests, with the fix and without it.
import type { TestSelection } from '../../languages/runner.ts';
import { getRunSeconds, hasFailure, hasTimedOut, listTestResults } from '../execution/results.ts';
import type { ProofSession } from '../session.ts';
import { isTestSelected, type TestCase } from '../verdict/test-history.ts';
import { getRepeatableSelection, isCheapToRepeat, listSupportFiles } from './selections.ts';

const MAX_RERUNS = 2;
const MAX_SELECTED_TITLES = 50;

/** Runs `selection` without the fix, unless it already ran. */
async function runWithoutFix(session: ProofSession, selection: TestSelection | undefined): Promise<void> {
  if (session.listRuns('before', selection).length) return;
  const run = await session.run('before', selection);
  if (hasTimedOut(run) && !listTestResults(run).length) {
    // No test had started, so the command may only have needed a longer build. The repeated run replaces this one.
    session.runs.pop();
    await session.run('before', selection, { timeoutSeconds: 8 * getRunSeconds(run) });
  }
  session.reportEvidence();
}

/** Repeats a failure without the fix, so that a flaky test cannot prove the change. */
async function confirmEvidence(session: ProofSession, selection: TestSelection | undefined): Promise<void> {
  const runs = session.listRuns('before', selection);
  const failsWhenRun = session.findings.some(({ provesChange, before }) => provesChange && before === 'failed');
  if (failsWhenRun && runs.length === 1 && !runs.some(hasTimedOut)) await session.run('before', selection);
}

/** Returns whether the own tests still fail in their whole files, with a command that works at the base. */
async function confirmOwnFailure(session: ProofSession, files: string[]): Promise<boolean> {
  // Whole files run, because a test may depend on other tests in its file.
  const selection = { files };
  if (!hasFailure(await session.run('after', selection))) return false;
  const base = await session.ensureRun('base', selection);
  const isBroken = () => session.findings.some(({ role, file = '' }) => role === 'broken' && files.includes(file));
  if (!isBroken() || !listTestResults(base).some(({ status }) => status === 'passed')) return false;
  await session.run('after', selection);
  return isBroken() && !session.findings.some(({ role }) => role === 'flaky');
}

/** Runs the own tests on both sides. Returns whether they fail with the change, which decides the verdict. */
export async function reproduce(session: ProofSession): Promise<{ isFailing: boolean }> {
  const { ownSelection, change } = session;
  if (!ownSelection) return { isFailing: false };
  const run = await session.run('after', ownSelection);
  if (hasTimedOut(run)) return { isFailing: !hasTimedOut(await session.ensureRun('base', run.selection)) };
  const hasPassingTest = session.history.tests.some(
    (test) =>
      (test.opaque || isTestSelected(ownSelection, test)) &&
      session.history.getOutcome(test, 'after')?.status === 'passed',
  );
  if (hasPassingTest && change.before !== change.tree) {
    await runWithoutFix(session, run.selection);
    await confirmEvidence(session, run.selection);
  }
  session.reportEvidence();
  return { isFailing: !!run.selection && hasFailure(run) && (await confirmOwnFailure(session, ownSelection.files)) };
}

/** Returns the selections that contain `tests`, narrowest first. */
function buildSelections(tests: TestCase[]): TestSelection[] {
  const files = [...new Set(tests.map((test) => test.file))];
  if (!files.every((file) => file !== undefined)) return [];
  const titles = [...new Set(tests.map((test) => test.title))];
  return [...(titles.length <= MAX_SELECTED_TITLES ? [{ files, titles }] : []), { files }];
}

/** Returns the narrowest selection in which all `tests` pass with the change. */
async function findPassingSelection(session: ProofSession, tests: TestCase[]): Promise<TestSelection | undefined> {
  const { ownSelection } = session;
  const areOwn = !!ownSelection && tests.every((test) => isTestSelected(ownSelection, test));
  for (const selection of [...(areOwn ? [ownSelection] : []), ...buildSelections(tests)]) {
    const run = await session.ensureRun('after', selection);
    const passesInRun = (test: TestCase) =>
      session.history.getOutcomes(test, 'after').some((outcome) => outcome.run === run && outcome.status === 'passed');
    if (tests.every(passesInRun)) return selection;
  }
  return getRepeatableSelection(session);
}

/** Runs without the fix the tests that only the later phases showed to be possible evidence. */
export async function completeEvidence(session: ProofSession): Promise<void> {
  const { change, ownSelection, history } = session;
  if (change.before === change.tree) {
    // Only tests changed, so both sides are the same tree.
    for (const run of session.runs.filter(({ side }) => side === 'after')) session.record({ ...run, side: 'before' });
    return;
  }
  const isOwn = (test: TestCase) => !!ownSelection && isTestSelected(ownSelection, test);
  const updatedTestIds = new Set(
    session.findings.flatMap(({ role, test }) => (role === 'changed-expectation' ? test.id : [])),
  );
  const candidates = history.tests.filter((test) => {
    const isCandidate =
      updatedTestIds.has(test.id) || isOwn(test) || (history.getOutcome(test, 'base')?.status ?? 'passed') !== 'passed';
    return (
      isCandidate && !test.blocker && history.getOutcome(test, 'after')?.status === 'passed' && !history.isFlaky(test)
    );
  });
  if (candidates.length) {
    const selection = await findPassingSelection(session, candidates);
    await runWithoutFix(session, selection);
    await confirmEvidence(session, selection);
    // An unedited test that starts to pass may be flaky, so both sides run again.
    const dependsOnUneditedTests = () =>
      session.hasProof() && !session.findings.some(({ provesChange, test }) => provesChange && isOwn(test));
    for (let rerun = 0; rerun < MAX_RERUNS && dependsOnUneditedTests() && isCheapToRepeat(session); rerun++) {
      await session.run('before', selection);
      await session.run('after', selection);
    }
  }
  if (session.hasProof() || !listSupportFiles(session).length) return;
  const selection = await getRepeatableSelection(session);
  await runWithoutFix(session, selection);
  await confirmEvidence(session, selection);
}
