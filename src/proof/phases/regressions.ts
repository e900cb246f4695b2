// Phase 3: the other tests, nearest first, and the lint and build commands.
import { platform } from '../../common/platform.ts';
import { getRunSeconds, hasFailure, isInterrupted, listTestResults, type SideRun } from '../execution/results.ts';
import { findStepsOfFile } from '../execution/side-runner.ts';
import type { ProofSession } from '../session.ts';
import { hasRunWhole, listFinishedFiles } from '../verdict/scope.ts';
import { compareFailures } from './compare.ts';
import { selectNearestFiles } from './selections.ts';

/** This phase gets this much time even if the earlier ones, which include a first build, used the budget. */
const MIN_PHASE_SECONDS = 30;
/** The share of the remaining time that batches leave for the later phases. */
const RESERVED_SHARE = 0.1;
/** Some runners report only at their end, so a batch is sized to finish well within the time that remains. */
const MAX_BATCH_SHARE = 0.6;
/** Some runners get the files as arguments, and cmd.exe limits a command line to 8,191 characters. */
const getMaxBatchFiles = () => (platform.isWindows ? 80 : 300);
const BATCH_GROWTH = 4;
/** Dependent tests run before the whole suite, which repeats them, if they take less than this share of the time. */
const MAX_REPEATED_SHARE = 0.15;
const MAX_UNORDERED_FILES = 4;

/** Predicts the duration of a run as a fixed start-up time plus a time for each file. */
function estimateCosts(session: ProofSession, batches: SideRun[]): { startUp: number; perFile: number } {
  const selectedRuns = session.runs.filter((run) => run.selection && listTestResults(run).length);
  const shortest = selectedRuns.length > 1 ? Math.min(...selectedRuns.map(getRunSeconds)) : 0;
  const testSeconds = batches.reduce(
    (sum, run) => sum + Math.max(getRunSeconds(run) - shortest, getRunSeconds(run) / 10),
    0,
  );
  const fileCount = batches.reduce((sum, run) => sum + (run.selection?.files.length ?? 0), 0);
  return { startUp: shortest, perFile: testSeconds / Math.max(1, fileCount) };
}

/** Runs the lint and build commands that have not finished yet. */
async function runChecks(session: ProofSession, limitSeconds: number): Promise<void> {
  const steps = session.plan.filter((step) => step.kind !== 'test' && !hasRunWhole(session.runs, 'after', step));
  if (steps.length && limitSeconds > 0) await session.run('after', undefined, { steps, limitSeconds });
}

/** Runs test files in batches until the whole suite fits in the remaining time. Returns whether it does. */
async function runBatches(session: ProofSession): Promise<boolean> {
  const { files: allFiles, distances } = await session.getOrder();
  const files = allFiles.filter((file) => findStepsOfFile(file, session.plan).length);
  const isDependent = (file: string) => distances.has(file);
  // The order does not matter if one batch would contain every file.
  if (!files.length || (files.length <= MAX_UNORDERED_FILES && files.every(isDependent))) return true;
  const reservedSeconds = RESERVED_SHARE * session.getRemainingSeconds();
  const getAvailableSeconds = () => session.getRemainingSeconds() - reservedSeconds;
  const batches: SideRun[] = [];
  let batchFiles = (await selectNearestFiles(session)).files;
  let hasStartedChecks = false;
  for (;;) {
    const batch = await session.run('after', { files: batchFiles }, { limitSeconds: getAvailableSeconds() });
    batches.push(batch);
    if (hasFailure(batch) || isInterrupted(batch)) await compareFailures(session);
    if (session.isFailing() || isInterrupted(batch)) return false;
    if (!batch.selection) return true;

    const finishedFiles = listFinishedFiles(session.runs);
    const pendingFiles = files.filter((file) => !finishedFiles.has(file));
    const dependentCount = pendingFiles.filter(isDependent).length;
    const { startUp, perFile } = estimateCosts(session, batches);
    const remainingSeconds = session.getRemainingSeconds();
    const suiteSeconds = startUp + perFile * files.length;
    if (!pendingFiles.length) return suiteSeconds < 2 * remainingSeconds;
    if (suiteSeconds < remainingSeconds) {
      // The estimate says little about distant tests, so the whole suite may still be interrupted.
      if (!dependentCount || startUp + perFile * dependentCount > MAX_REPEATED_SHARE * remainingSeconds) return true;
      batchFiles = pendingFiles.filter(isDependent).slice(0, getMaxBatchFiles());
      continue;
    }
    if (!hasStartedChecks && (!dependentCount || remainingSeconds < session.deadlineSeconds / 2)) {
      hasStartedChecks = true;
      await runChecks(session, getAvailableSeconds() / 3);
    }
    const affordableCount = Math.floor((MAX_BATCH_SHARE * getAvailableSeconds() - startUp) / perFile);
    if (affordableCount < 1) return false;
    batchFiles = pendingFiles.slice(0, Math.min(affordableCount, BATCH_GROWTH * batchFiles.length, getMaxBatchFiles()));
  }
}

function shouldRunInBatches(session: ProofSession): boolean {
  const [baseline] = session.listRuns('base', undefined);
  const remainingSeconds = session.getRemainingSeconds();
  return remainingSeconds < Infinity && !(baseline && getRunSeconds(baseline) < MAX_BATCH_SHARE * remainingSeconds);
}

/** Runs as many tests and checks with the change as the budget allows. */
export async function runRegressions(session: ProofSession): Promise<void> {
  session.reserveSeconds(MIN_PHASE_SECONDS);
  if (!session.hasRunWholeSuite('after') && (!shouldRunInBatches(session) || (await runBatches(session)))) {
    const steps = session.plan.filter((step) => step.kind === 'test' && !hasRunWhole(session.runs, 'after', step));
    if (steps.length) await session.run('after', undefined, { steps, limitSeconds: session.getRemainingSeconds() });
  }
  await runChecks(session, session.getRemainingSeconds());
}

/** Runs the dependent tests that the budget left out, since they are the likeliest to fail. */
export async function runRemainingDependents(session: ProofSession): Promise<void> {
  const { files, distances } = await session.getOrder();
  const finishedFiles = listFinishedFiles(session.runs);
  const dependents = files.filter((file) => distances.has(file) && !finishedFiles.has(file));
  // The whole suite follows, and repeats these tests.
  if (!dependents.length || dependents.length > files.length / 2 || session.hasRunWholeSuite('after')) return;
  await session.run('after', { files: dependents.slice(0, getMaxBatchFiles()) });
  await compareFailures(session);
}
