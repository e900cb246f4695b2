import { formatCount } from '../../common/text/format.ts';
import type { Proof } from '../../journal/schema/proof.ts';
import type { StagedChange } from '../../journal/schema/shared.ts';
import { isProofStale, type SharedState } from '../../journal/state.ts';
import type { RetryPolicy } from '../engine/retry.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import type { Transition } from '../engine/transition.ts';
import { getDeliveryMode } from '../../journal/selectors/delivery-mode.ts';

export const CHANGED_EXPECTATION_REASON = 'The change alters what an existing test expects.';

/** The feedback for a bug fix whose `proof` has the verdict `no-regressions`. */
export async function formatMissingTestFeedback(proof: Proof, change: StagedChange | undefined): Promise<string> {
  const { formatProofFeedback, explainMissingProof } = await import('../../proof/feedback.ts');
  return `${formatProofFeedback(proof)}\n${explainMissingProof(proof, change?.files.map(({ path }) => path) ?? [])}`;
}

/** Returns the proof of the staged change, reusing the recorded proof unless it is stale. */
export async function proveStagedChange(
  { journal, commands }: Services<'journal' | 'commands', StateWith<SharedState, 'change'>>,
  { bug }: { bug: boolean },
): Promise<Proof> {
  // The user can reject more hunks while the prover runs, which makes its result stale.
  while (!journal.state.proof || isProofStale(journal.state)) {
    const prover = await commands.getProver();
    journal.record({ proof: await prover.prove(journal.state.change.tree, { bug }) });
  }
  return journal.state.proof;
}

export const hasChangedExpectation = ({ tests }: Proof): boolean =>
  tests.some(({ role }) => role === 'changed-expectation');

/** Requests a retry if the verdict is `failing` or `weakened`. */
export async function retryIfProofFailed(retry: RetryPolicy, proof: Proof): Promise<Transition | undefined> {
  const { verdict, summary } = proof;
  if (verdict !== 'failing' && verdict !== 'weakened') return undefined;
  const { formatProofFeedback } = await import('../../proof/feedback.ts');
  const instruction = verdict === 'failing' ? 'Fix this.' : 'Restore the tests and how they run, and fix the code.';
  const blockedReason = `The proof verdict is "${verdict}" after ${formatCount(retry.count + 1, 'attempt')}. ${summary}`;
  return retry.request(`${formatProofFeedback(proof)}\n${instruction}`, blockedReason);
}

/** Requires the user's approval before a change with the verdict `unchecked` is pushed. */
export function escalateIfUnchecked({ journal, gates }: Services<'journal' | 'gates'>, { verdict }: Proof): void {
  if (verdict !== 'unchecked' || getDeliveryMode(journal.state) !== 'pr' || gates.isGated('approve')) return;
  gates.escalate('No check could be run on the change, so the user must approve it before it is pushed.');
}

/** Chooses the transition after `proof`: a retry, the approval, or by default the next step. */
export async function evaluateProof(
  { journal, gates, retry, frontend }: Services<'journal' | 'gates' | 'retry' | 'frontend'>,
  proof: Proof,
  { bug }: { bug: boolean },
): Promise<Transition | undefined> {
  const { verdict, summary, tree } = proof;
  if (verdict === 'weakened') gates.escalate('The change weakens the tests.');
  if (verdict !== 'failing' && hasChangedExpectation(proof)) gates.escalate(CHANGED_EXPECTATION_REASON);
  // A user's edit skips the review, unless the change passes and no review has approved it yet.
  const { editedByPerson: editedByUser, review, commit } = journal.state;
  if (editedByUser) return verdict === 'failing' || review?.verdict === 'approve' ? { goTo: 'approve' } : undefined;

  if (verdict === 'failing') {
    if (!retry.canRetry && frontend.attended && gates.isGated('approve')) return { goTo: 'approve' };
    return retryIfProofFailed(retry, proof);
  }
  // A change that the commit hooks reformatted has already been reviewed.
  if (commit?.tree === tree) return { goTo: 'approve' };
  if (verdict !== 'no-regressions' || !bug || retry.count) return undefined;
  return retry.request(await formatMissingTestFeedback(proof, journal.state.change), summary);
}
