// Phase 4: runs at the base whatever failed with the change, with the same command.
import { isInside } from '../../languages/project.ts';
import type { TestSelection } from '../../languages/runner.ts';
import { getRunSeconds, hasFailedTest, hasFailure, hasTimedOut, isInterrupted } from '../execution/results.ts';
import type { ProofSession } from '../session.ts';
import { compareChecks } from '../verdict/checks.ts';
import { isFailureStatus, type TestCase, type TestOutcome } from '../verdict/test-history.ts';
import { sampleIntermittentTests } from './intermittent.ts';
import { isCheapToRepeat } from './selections.ts';

interface Failure extends TestOutcome {
  test: TestCase;
}

/** The longest that the tests which were running at an interruption may take at the base for a hang to be suspected. */
const MAX_HANG_PROBE_SECONDS = 15;
/** A test that fails only among other tests may also be flaky, so quick runs are repeated within these limits. */
const MAX_CONTEXT_ROUNDS = 3;
const MAX_CONTEXT_SECONDS = 20;
const CHEAP_RERUN_SIDES = ['after', 'base', 'after', 'base'] as const;

const normalizeMessage = (message = '') => message.replace(/0x[\da-f]+|\d+|\/tmp\/\S+/gi, '');

/** Compares the commands that failed or timed out without a failing test to explain it. */
async function compareCommands(session: ProofSession): Promise<void> {
  const listChecks = () => compareChecks(session.runs, session.change.paths);
  for (const { stepRun, selection, baseRun } of listChecks()) {
    const { step, status } = stepRun;
    if (baseRun || status === 'passed' || (status === 'failed' && hasFailedTest(stepRun))) continue;
    await session.run('base', selection, { steps: [step] });
  }
  for (const { broken, kind, after, stepRun, selection } of listChecks()) {
    const isRepeated = session.listRuns('after', selection).length > 1;
    if (broken && kind === 'test' && after !== 'timed-out' && !isRepeated)
      await session.run('after', selection, { steps: [stepRun.step] });
  }
}

/** The budget also ends a test that the change makes hang. Such a test finishes quickly at the base. */
async function probeForHang(session: ProofSession): Promise<void> {
  const run = session.runs.findLast((candidate) => candidate.side === 'after' && isInterrupted(candidate));
  const stepRun = run?.steps.at(-1);
  const files = stepRun?.interruption?.runningFiles.length ? stepRun.interruption.runningFiles : run?.selection?.files;
  if (!stepRun || !files || stepRun.step.kind !== 'test' || session.comparedKeys.has(stepRun.log)) return;
  session.comparedKeys.add(stepRun.log);
  const limitSeconds = Math.min(MAX_HANG_PROBE_SECONDS, stepRun.seconds / 4);
  const base = await session.run('base', { files }, { limitSeconds });
  if (!isInterrupted(base)) await session.run('after', { files }, { timeoutSeconds: 15 + 4 * getRunSeconds(base) });
}

/** Returns the files of `failures`, or the selection in which they failed if a runner did not name a file. */
async function selectFailedFiles(session: ProofSession, failures: Failure[]): Promise<TestSelection | undefined> {
  const testFiles = failures.some(({ test }) => test.blocker) ? (await session.getOrder()).files : [];
  const files = new Set<string>();
  for (const { test, run } of failures) {
    const { file } = test;
    if (!file) return run.selection;
    // The file of a package that does not compile is its directory.
    const members = test.blocker ? testFiles.filter((testFile) => isInside(testFile, file)) : [];
    for (const member of members.length ? members : [file]) files.add(member);
  }
  return { files: [...files].sort() };
}

/** Repeats on both sides the wider runs in which a test failed, if its file alone does not explain the failure. */
async function compareInContext(session: ProofSession, failures: Failure[], narrow: TestSelection): Promise<void> {
  const needsContext = ({ test, message }: Failure) => {
    const getNarrowOutcomes = (side: 'after' | 'base') =>
      session.history.getOutcomes(test, side).filter(({ run }) => session.listRuns(side, narrow).includes(run));
    if (session.history.isFlaky(test)) return false;
    if (getNarrowOutcomes('after').some(({ status }) => status === 'passed')) return true;
    const [base] = getNarrowOutcomes('base');
    if (!base || !isFailureStatus(base.status)) return false;
    const passesInContext = session.history.getOutcome(test, 'base')?.status === 'passed';
    return passesInContext || normalizeMessage(base.message) !== normalizeMessage(message);
  };
  for (const [run, runFailures] of Map.groupBy(failures.filter(needsContext), (failure) => failure.run)) {
    if (!session.canRepeat(run)) {
      session.hasUnconfirmedFailure = true;
      continue;
    }
    const steps = [...new Set(runFailures.map(({ test }) => test.step))];
    const isUndecided = () => runFailures.some(({ test }) => !session.history.isFlaky(test));
    const roundCount = Math.min(MAX_CONTEXT_ROUNDS, Math.ceil(MAX_CONTEXT_SECONDS / (2 * getRunSeconds(run))));
    for (let round = 0; round < roundCount; round++) {
      for (const side of ['after', 'base'] as const)
        if (isUndecided()) await session.run(side, run.selection, { steps });
    }
  }
}

/** A wider run at the base can change a test's status there, and the test is then compared again. */
const getComparisonKey = ({ history }: ProofSession, test: TestCase) =>
  `${history.getOutcome(test, 'base')?.status} ${test.id}`;

function listUncomparedFailures(session: ProofSession): Failure[] {
  const { history, comparedKeys } = session;
  return history.tests.flatMap((test): Failure[] => {
    const outcome = history.getOutcome(test, 'after');
    const hasFailed = outcome && (isFailureStatus(outcome.status) || outcome.status === 'not-run');
    // Repeating a timeout would only wait for it again.
    return hasFailed && !hasTimedOut(outcome.run) && !comparedKeys.has(getComparisonKey(session, test))
      ? [{ ...outcome, test }]
      : [];
  });
}

async function compareTests(session: ProofSession, failures: Failure[]): Promise<void> {
  const { history } = session;
  const listSuspects = () => {
    const brokenIds = new Set(session.findings.flatMap(({ role, test }) => (role === 'broken' ? test.id : [])));
    return failures.filter(({ test }) => brokenIds.has(test.id));
  };
  const narrow = await selectFailedFiles(session, failures);
  const failsAtBase = ({ test }: Failure) => isFailureStatus(history.getOutcome(test, 'base')?.status);
  if (failures.every(failsAtBase)) return;
  if (!session.listRuns('base', narrow).some(({ isCached }) => !isCached)) await session.run('base', narrow);
  const passesAtBase = ({ test }: Failure) => session.history.getOutcome(test, 'base')?.status === 'passed';
  if (listSuspects().length || failures.some(passesAtBase)) {
    const rerun = await session.run('after', narrow);
    if (narrow && (listSuspects().length || !hasFailure(rerun))) await session.run('after', narrow);
  }
  if (narrow) await compareInContext(session, failures, narrow);
  for (const side of CHEAP_RERUN_SIDES)
    if (listSuspects().some(passesAtBase) && isCheapToRepeat(session)) await session.run(side, narrow);
}

/** Finds out, for each failure with the change, whether the base has it too and whether it can be repeated. */
export async function compareFailures(session: ProofSession): Promise<void> {
  await compareCommands(session);
  const failures = listUncomparedFailures(session);
  if (failures.length) await compareTests(session, failures);
  for (const { test } of failures) session.comparedKeys.add(getComparisonKey(session, test));
  if (!session.isFailing()) await sampleIntermittentTests(session);
  if (!session.isFailing() && session.deadlineSeconds < Infinity) await probeForHang(session);
}
