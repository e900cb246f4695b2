import { buildFailureBlocks } from '../../agent/prompts.ts';
import type { HealFailure } from '../../journal/schema/heal.ts';
import type { Proof } from '../../journal/schema/proof.ts';
import { getFailureKey } from '../../journal/selectors/heal.ts';
import { createSavepoint } from '../delivery/commits.ts';
import { Halt, isRecoverableHalt, type Transition } from '../engine/transition.ts';
import { createBranchTask } from '../model/branch-task.ts';
import { formatAndGuard } from '../steps/fix.ts';
import { prefetchStageAndBaseline } from '../steps/prefetch.ts';
import { escalateIfUnchecked, evaluateProof, proveStagedChange, retryIfProofFailed } from '../steps/prove.ts';
import { defineHealStep } from './define-step.ts';
import { findLocalFailures } from './failures.ts';
import { getCurrentRound, ROUND_TRAILER, startNextRound, updateCurrentRound } from './rounds.ts';
import { addressRequests } from '../revise/address-requests.ts';
import { summarizeComments } from '../revise/summary.ts';
import { isCommentRound, listReviewerFailures } from './reviewer-requests.ts';
import type { HealState } from '../../journal/state.ts';
import { evaluateRevision } from '../revise/whole-change.ts';

/** Continues with the proof if there are edits to deliver. */
function finishCommentRound(state: HealState): Transition | undefined {
  const { savepoints, published, branch } = state;
  if (savepoints?.length) return undefined;
  if (published)
    return { goTo: 'watch', data: { conclusion: { outcome: 'delivered', reason: `Pushed to ${branch}.` } } };
  const hasFailed = state.changeRequests?.some(({ status }) => status === 'not-done');
  const reason = `${summarizeComments(state)} The code is unchanged.`;
  throw new Halt({ outcome: hasFailed ? 'blocked' : 'nothing-to-do', reason });
}

export const fixRoundStep = defineHealStep({
  name: 'fix',
  requires: ['repository', 'ticket', 'healRounds'],
  retryTarget: 'fix',
  prefetch: prefetchStageAndBaseline,
  async run(context) {
    const { journal, execution, codingAgent } = context;
    const { number, failures } = getCurrentRound(journal.state.healRounds);
    if (isCommentRound(failures))
      return (await addressRequests(context, `comments-${number}`)) ?? finishCommentRound(journal.state);
    const task = createBranchTask(context, {
      promptName: 'heal',
      blocks: buildFailureBlocks(failures),
      locations: failures,
    });
    try {
      journal.record({
        fix: await codingAgent.requestFix({ conversation: `round-${number}`, task, feedback: execution.feedback }),
      });
    } catch (error) {
      if (!isRecoverableHalt(error)) throw error;
      // A check still fails, even if the model answered that no change is needed.
      throw new Halt({ ...error.result, outcome: 'needs-person' });
    }
    return formatAndGuard(context);
  },
});

/** Whether the proof covered every project in `failures` and all its checks passed, so that no diagnosis is needed. */
const hasPassedAllChecks = ({ checks, tests }: Proof, failures: HealFailure[]) =>
  checks.every(({ after }) => after === 'passed') &&
  tests.every(({ role }) => role !== 'still-red') &&
  failures.every(
    ({ project }) => !project || checks.some((check) => check.project === project && check.kind !== 'install'),
  );

/** Returns the keys of the `failures` that are not in `remaining`. An `unchecked` proof shows no local failure to be fixed. */
function listFixedKeys(failures: HealFailure[], remaining: HealFailure[], { verdict }: Proof): string[] {
  const remainingKeys = new Set(remaining.map(getFailureKey));
  return failures
    .filter(({ source }) => verdict !== 'unchecked' || source !== 'local')
    .map(getFailureKey)
    .filter((key) => !remainingKeys.has(key));
}

export const proveRoundStep = defineHealStep({
  name: 'prove',
  requires: ['repository', 'ticket', 'healRounds', 'fix', 'change'],
  retryTarget: 'fix',
  async run(context) {
    const { journal, frontend, retry, loadProject } = context;
    const evaluateStagedChange = async () =>
      journal.state.changeRequests?.length
        ? evaluateRevision(context)
        : evaluateProof(context, await proveStagedChange(context, { bug: false }), { bug: false });
    const proof = await proveStagedChange(context, { bug: false });
    if (journal.state.editedByPerson) return evaluateStagedChange();
    // Unlike `resolve`, `heal` never offers a change with the verdict `weakened` to the user.
    const retryTransition = await retryIfProofFailed(retry, proof);
    if (retryTransition) return retryTransition;
    escalateIfUnchecked(context, proof);

    const { number, failures, title = journal.state.fix.title } = getCurrentRound(journal.state.healRounds);
    const remaining = hasPassedAllChecks(proof, failures)
      ? []
      : (await findLocalFailures(context, proof.tree)).failures;
    const key = String(number);
    const { config } = await loadProject();
    // In a comment round, each request has its own savepoint.
    const savepointUpdate =
      isCommentRound(failures) || journal.state.savepoints?.some((savepoint) => savepoint.key === key)
        ? { floor: proof.tree }
        : await createSavepoint(journal.state, {
            key,
            subjectTemplate: config.commit,
            trailer: `${ROUND_TRAILER} ${number}`,
          });
    const cured = listFixedKeys(failures, remaining, proof);
    journal.record({ ...savepointUpdate, healRounds: updateCurrentRound(journal.state.healRounds, { cured, title }) });
    const next = remaining.length ? remaining : listReviewerFailures(journal.state);
    if (!next.length) return evaluateStagedChange();
    return startNextRound(journal.state, next, { maxRounds: frontend.settings.heal.rounds });
  },
});
