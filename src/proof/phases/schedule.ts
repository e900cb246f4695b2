import type { ProofSession } from '../session.ts';
import { compareFailures } from './compare.ts';
import { repeatNearestTests } from './intermittent.ts';
import { runBaseForMissingTests, runOriginalTests } from './old-tests.ts';
import { runRegressions, runRemainingDependents } from './regressions.ts';
import { completeEvidence, reproduce } from './reproduce.ts';

async function runLaterPhases(session: ProofSession): Promise<void> {
  await runRegressions(session);
  await compareFailures(session);
  if (session.isFailing()) return;
  await runBaseForMissingTests(session);
  await compareFailures(session);
  if (session.isFailing()) return;
  await runOriginalTests(session);
  await completeEvidence(session);
  // The last two may have run tests with the change for the first time.
  await compareFailures(session);
}

/** Runs phases 2 to 4. Stops once the change is known to fail, unless the session has no budget. */
export async function runPhases(session: ProofSession): Promise<void> {
  const { isFailing } = await reproduce(session);
  if (isFailing && session.deadlineSeconds < Infinity) return;
  await runLaterPhases(session);
  if (!session.isFailing()) await repeatNearestTests(session);
}

/** Removes the budget of a session whose phases have run, and runs what the budget left out. */
export async function runRemainingTests(session: ProofSession): Promise<void> {
  session.deadlineSeconds = Infinity;
  if (session.hasUnconfirmedFailure) session.comparedKeys.clear();
  session.hasUnconfirmedFailure = false;
  await runRemainingDependents(session);
  if (!session.isFailing()) await runLaterPhases(session);
}
