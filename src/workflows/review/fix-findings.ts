import { buildFindingBlocks } from '../../agent/prompts.ts';
import type { Proof } from '../../journal/schema/proof.ts';
import type { ReviewFinding } from '../../journal/schema/review.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { ReviewState } from '../../journal/state.ts';
import { createSavepoint } from '../delivery/commits.ts';
import { getDeliveryMode } from '../../journal/selectors/delivery-mode.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { Halt, isRecoverableHalt, type Transition } from '../engine/transition.ts';
import { createBranchTask } from '../model/branch-task.ts';
import { formatAndGuard } from '../steps/fix.ts';
import { prefetchStageAndBaseline } from '../steps/prefetch.ts';
import {
  CHANGED_EXPECTATION_REASON,
  evaluateProof,
  formatMissingTestFeedback,
  hasChangedExpectation,
  proveStagedChange,
  retryIfProofFailed,
} from '../steps/prove.ts';
import { defineReviewStep } from './define-step.ts';

const findFirstOpen = (findings: ReviewFinding[] = []) => findings.find(({ status }) => status === 'open');

const updateFinding = (
  findings: ReviewFinding[] | undefined,
  id: string,
  update: Pick<ReviewFinding, 'status' | 'note'>,
) => findings?.map((finding) => (finding.id === id ? { ...finding, ...update } : finding));

/** Returns the transition that records `data` and goes to the next open finding, or else on to delivery. */
export function goToNextFinding(state: ReviewState, data: RunData = {}): Transition {
  const { remarks: findings, keptProof: proof = null, savepoints, update } = { ...state, ...data };
  if (findFirstOpen(findings)) return { goTo: 'fix', data };
  if (savepoints?.length) return { goTo: 'review', data: { ...data, proof } };
  return { goTo: update?.status === 'done' ? 'deliver' : 'watch', data: { ...data, proof } };
}

/** Halts if a change with the verdict `unchecked` would be pushed to a pull request without the user's approval. */
export function assertChecked(
  { journal, frontend, gates }: Services<'journal' | 'frontend' | 'gates'>,
  { verdict, summary }: Proof,
): void {
  if (verdict !== 'unchecked' || getDeliveryMode(journal.state) !== 'pr') return;
  if (frontend.attended && gates.isGated('approve')) return;
  throw new Halt({ outcome: 'blocked', reason: `It could not be proven. ${summary}` });
}

/** If `action` halts, for example on a model's refusal, reverts the edits for `finding` and continues with the next one. */
async function revertFindingOnHalt(
  { journal, stages, reportProgress }: Services<'journal' | 'stages' | 'reportProgress', ReviewState>,
  finding: ReviewFinding,
  action: () => Promise<Transition | undefined>,
): Promise<Transition | undefined> {
  try {
    return await action();
  } catch (error) {
    if (!isRecoverableHalt(error)) throw error;
    const change = await stages.stageTree(journal.state.floor ?? (await stages.getTrees()).baseTree);
    reportProgress(`Left unfixed: ${finding.title}`);
    const findings = updateFinding(journal.state.remarks, finding.id, { status: 'unfixed', note: error.message });
    return goToNextFinding(journal.state, { remarks: findings, change, rounds: {} });
  }
}

export const fixFindingStep = defineReviewStep({
  name: 'fix',
  retryTarget: 'fix',
  prefetch: prefetchStageAndBaseline,
  async run(context) {
    const { journal, execution, codingAgent } = context;
    async function fixFindings(conversation: string, locations: ReviewFinding[]) {
      const task = createBranchTask(context, { promptName: 'mend', blocks: buildFindingBlocks(locations), locations });
      journal.record({ fix: await codingAgent.requestFix({ conversation, task, feedback: execution.feedback }) });
      return formatAndGuard(context);
    }

    const { remarks: findings = [] } = journal.state;
    const finding = findFirstOpen(findings);
    if (finding) return revertFindingOnHalt(context, finding, () => fixFindings(`finding-${finding.id}`, [finding]));
    // No finding is open, so the review step, the user or a hook has requested changes to all the fixes.
    return fixFindings(
      'fixes',
      findings.filter(({ status }) => status === 'fixed'),
    );
  },
});

const listProvingTests = (proof: Proof | undefined) =>
  proof?.tests.filter(({ role }) => role === 'proves').map(({ name }) => name) ?? [];

/** Proves the staged change. Requests a retry, or creates a savepoint and marks `finding` as fixed. */
async function evaluateFix(
  services: Services<
    'journal' | 'frontend' | 'gates' | 'retry' | 'commands' | 'loadProject',
    StateWith<ReviewState, 'ticket' | 'fix' | 'change'>
  >,
  finding: ReviewFinding,
): Promise<Transition> {
  const { journal, frontend, gates, retry, loadProject } = services;
  const proof = await proveStagedChange(services, { bug: finding.bug });
  const retryTransition = await retryIfProofFailed(retry, proof);
  if (retryTransition) return retryTransition;
  assertChecked(services, proof);
  if (hasChangedExpectation(proof)) {
    const reason = `${CHANGED_EXPECTATION_REASON} That requires the user’s approval.`;
    if (!frontend.attended) throw new Halt({ outcome: 'needs-person', reason });
    gates.escalate(CHANGED_EXPECTATION_REASON);
  }

  // The proof covers all fixes so far, against a base that has none of their tests.
  const previousTests = listProvingTests(journal.state.savepoints?.length ? journal.state.keptProof : undefined);
  const currentTests = listProvingTests(proof);
  const lostTest = previousTests.find((name) => !currentTests.includes(name));
  if (lostTest) {
    return retry.request(
      `The test “${lostTest}” no longer shows an earlier fix. Restore it.`,
      'It undoes an earlier fix’s test.',
    );
  }
  const newTest = currentTests.find((name) => !previousTests.includes(name));
  const isUnchecked = proof.verdict === 'unchecked';
  if (!newTest && finding.bug && !isUnchecked && !retry.count)
    return retry.request(await formatMissingTestFeedback(proof, journal.state.change), proof.summary);

  const unprovenNote = isUnchecked
    ? proof.summary
    : `Nothing ${proof.scope?.complete === false ? 'that ran ' : ''}got worse, but no test shows the fix.`;
  const note = newTest ? `“${newTest}” fails without the fix and passes with it.` : unprovenNote;
  const { config } = await loadProject();
  return goToNextFinding(journal.state, {
    ...(await createSavepoint(journal.state, { key: finding.id, subjectTemplate: config.commit })),
    keptProof: proof,
    remarks: updateFinding(journal.state.remarks, finding.id, { status: 'fixed', note }),
  });
}

export const proveFindingStep = defineReviewStep({
  name: 'prove',
  requires: ['ticket', 'fix', 'change'],
  retryTarget: 'fix',
  async run(context) {
    const finding = findFirstOpen(context.journal.state.remarks);
    if (finding) return revertFindingOnHalt(context, finding, () => evaluateFix(context, finding));
    const proof = await proveStagedChange(context, { bug: false });
    assertChecked(context, proof);
    return evaluateProof(context, proof, { bug: false });
  },
});
