import type { PendingResult } from '../../journal/schema/shared.ts';
import { listHealFixes } from '../../journal/selectors/heal.ts';
import type { HealState } from '../../journal/state.ts';
import { describeCiStatus, waitForCi } from '../code-host/ci.ts';
import { getDeliveryMode } from '../../journal/selectors/delivery-mode.ts';
import { Pause } from '../engine/transition.ts';
import { defineHealStep } from './define-step.ts';
import { CI_INFRASTRUCTURE_FAILURE } from './diagnose.ts';
import { findCiFailures } from './failures.ts';
import { commentOnPullRequest } from './report.ts';
import { listReviewerFailures, recordReviewerRequests } from './reviewer-requests.ts';
import { startNextRound, updateCurrentRound } from './rounds.ts';

/** Whether a failure that occurs only in CI has not yet passed there. */
const needsCiConfirmation = (state: HealState) =>
  listHealFixes(state).some(({ source, status }) => source === 'ci' && status !== 'fixed');

const createUnconfirmedResult = (cause: string, deliveryReason: string): PendingResult => ({
  outcome: 'needs-person',
  reason: `A failure that only CI shows is not healed until CI says so, and ${cause}. ${deliveryReason}`,
});

/** Waits for CI on the pushed commit, and starts another round if it fails. A resume reads CI again. */
export const watchStep = defineHealStep({
  name: 'watch',
  requires: ['repository', 'healRounds', 'proof', 'conclusion'],
  async run(context) {
    const { journal, frontend } = context;
    const { conclusion, published, proof } = journal.state;
    const { rounds: maxRounds, ciMinutes } = frontend.settings.heal;
    async function commentAndPause(result: PendingResult): Promise<never> {
      await commentOnPullRequest(context, result);
      throw new Pause(result);
    }

    if (getDeliveryMode(journal.state) !== 'pr' || !published) {
      if (!needsCiConfirmation(journal.state)) return undefined;
      return commentAndPause(createUnconfirmedResult('nothing was pushed', conclusion.reason));
    }
    const ci = await waitForCi(context, published.id, ciMinutes);
    journal.record({ healRounds: updateCurrentRound(journal.state.healRounds, { ci: ci.state }) });
    await recordReviewerRequests(context);
    const checkFailures = await findCiFailures(context, ci, []);
    const failures = checkFailures.length ? checkFailures : listReviewerFailures(journal.state);
    if (failures.length) return startNextRound(journal.state, failures, { maxRounds });
    if (ci.state === 'red') return commentAndPause(CI_INFRASTRUCTURE_FAILURE);
    const ciStatus = describeCiStatus(ci.snapshot);
    if (needsCiConfirmation(journal.state))
      return commentAndPause(createUnconfirmedResult(ciStatus, conclusion.reason));
    const localStatus = proof.verdict === 'unchecked' ? 'No check could be run here' : 'The checks pass here';
    return { data: { conclusion: { ...conclusion, reason: `${localStatus}, and ${ciStatus}. ${conclusion.reason}` } } };
  },
});
