import { getErrorMessage } from '../../common/errors.ts';
import { formatLocation } from '../../common/text/format.ts';
import type { Settings } from '../../config/schema.ts';
import { listCommitsBefore } from '../../git/ancestry.ts';
import type { HostCiState } from '../../integrations/hosts/pull-request.ts';
import type { HealFailure } from '../../journal/schema/heal.ts';
import type { PendingResult } from '../../journal/schema/shared.ts';
import type { HealState } from '../../journal/state.ts';
import { checkCodeHost } from '../code-host/check-access.ts';
import { describeCiStatus, NO_CI, requireFailedChecks, waitForCi } from '../code-host/ci.ts';
import { assertNoFixPullRequest } from '../delivery/fix-pull-request.ts';
import { appendGuidance } from '../engine/guidance.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { Halt, Pause } from '../engine/transition.ts';
import { defineHealStep } from './define-step.ts';
import { findCiFailures, findLocalFailures, ignoreFailures } from './failures.ts';
import { listReviewerFailures, recordReviewerRequests } from './reviewer-requests.ts';
import { countEarlierRounds, startNextRound } from './rounds.ts';

export const CI_INFRASTRUCTURE_FAILURE: PendingResult = {
  outcome: 'needs-person',
  reason: 'CI is red, but not because of the code. Run the failed jobs again, then resume.',
};

/** Waits for CI if the target is a pull request or a CI run. For a local commit, reads it once and tolerates errors. */
async function readInitialCi(
  services: Services<
    'journal' | 'stages' | 'signal' | 'reportProgress' | 'getHost',
    StateWith<HealState, 'repository'>
  >,
  { rounds: maxRounds, ciMinutes }: Settings['heal'],
): Promise<HostCiState> {
  const { journal, signal, reportProgress } = services;
  const { root, baseCommit, trustedCommit, unpushed, uncommitted } = journal.state.repository;
  // The checks that an earlier heal run tried to fix must pass. Another check that passes is not sufficient.
  const roundCount = await countEarlierRounds(journal.state, maxRounds);
  if (trustedCommit && roundCount) {
    await requireFailedChecks(services, await listCommitsBefore(root, baseCommit, trustedCommit, roundCount));
  }
  if (journal.state.request.ticket) return waitForCi(services, baseCommit, ciMinutes);
  if (unpushed || uncommitted) return NO_CI;
  return waitForCi(services, baseCommit, 0).catch((error: unknown) => {
    signal.throwIfAborted();
    reportProgress(`CI could not be read: ${getErrorMessage(error)}`);
    return NO_CI;
  });
}

/** Returns how the run ends if there is no failure to fix: with a `Pause` if the checks gave no answer. */
function createNoFailuresHalt(
  { request, ci, setAside }: Pick<HealState, 'request' | 'ci' | 'setAside'>,
  { state: ciState }: HostCiState,
  ranNothing: boolean,
): Halt {
  const createPause = (reason: string) => new Pause({ outcome: 'needs-person', reason });
  if (ciState === 'green') return new Halt({ outcome: 'nothing-to-do', reason: 'Nothing is red, and CI is green.' });
  if (ciState === 'red') return new Pause(CI_INFRASTRUCTURE_FAILURE);
  if (ciState === 'pending' && request.ticket && ci)
    return createPause(`Nothing fails here, and ${describeCiStatus(ci)}.`);
  if (setAside?.infrastructure) return createPause('The dependencies could not be installed.');
  if (ranNothing)
    return createPause('No check could be run. Name the commands under `projects` in .fixproof/config.yaml.');
  return new Halt({ outcome: 'nothing-to-do', reason: 'Nothing is red.' });
}

const formatFailureLine = (failure: HealFailure) =>
  `${failure.type}, ${formatLocation(failure) || failure.source}: ${failure.name}`;

export const diagnoseStep = defineHealStep({
  name: 'diagnose',
  requires: ['repository', 'ticket'],
  gatedAt: ['guided', 'confirm-plan'],
  async run(context) {
    const { journal, frontend, gates } = context;
    const settings = frontend.settings.heal;
    if (journal.state.setAside) journal.record({ setAside: {} });
    const [local, ci] = await Promise.all([findLocalFailures(context), readInitialCi(context, settings)]);
    // With `--comments`, a local failure that CI does not show is out of scope.
    const ignoresLocal = journal.state.request.comments && ci.state === 'green';
    if (ignoresLocal)
      ignoreFailures(
        journal,
        'greenInCi',
        local.failures.map(({ name }) => name),
      );
    await recordReviewerRequests(context);
    const checkFailures = [
      ...(ignoresLocal ? [] : local.failures),
      ...(await findCiFailures(context, ci, local.failures)),
    ];
    const failures = [...checkFailures, ...listReviewerFailures(journal.state)];
    if (!failures.length) throw createNoFailuresHalt(journal.state, ci, local.ranNothing);

    await checkCodeHost(context, journal.state.ticket);
    await assertNoFixPullRequest(context);
    const decision = await gates.confirmStep({
      title: 'Fix these failures?',
      detail: failures.map(formatFailureLine).join('\n'),
      offers: ['continue-to-diff'],
    });
    const data = appendGuidance(journal.state, decision);
    return startNextRound(journal.state, checkFailures.length ? checkFailures : failures, {
      maxRounds: settings.rounds,
      data,
    });
  },
});
