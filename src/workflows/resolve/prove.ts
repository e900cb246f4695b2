import { isProofStale } from '../../journal/state.ts';
import { isBugFix } from '../steps/proof-gate.ts';
import { evaluateProof, proveStagedChange } from '../steps/prove.ts';
import { returnForUserMessage } from '../steps/return-to-model.ts';
import { bisectRegression } from './bisect.ts';
import { defineResolveStep } from './define-step.ts';
import { DISPUTE_HINT, failsAtBase, listDisputableTests, REJECTED_DISPUTE_MESSAGE } from './dispute.ts';
import { returnWarnings } from './return-warnings.ts';

export const proveStep = defineResolveStep({
  name: 'prove',
  requires: ['classification', 'change'],
  retryTarget: 'fix',
  onUserMessage: returnForUserMessage,
  async run(context) {
    const { journal, retry } = context;
    const bug = isBugFix(journal.state);
    const { proof: lastProof, editedByPerson: editedByUser } = journal.state;
    // The model disputes a failure by returning the same tree.
    const isReturned = lastProof && retry.count > 0 && !editedByUser && !isProofStale(journal.state);
    const disputedTests = isReturned ? listDisputableTests(lastProof) : [];
    const isUpheld = disputedTests.length > 0 && (await failsAtBase(context, disputedTests));
    if (isUpheld) journal.record({ proof: null });

    const proof = await proveStagedChange(context, { bug });
    const transition = await evaluateProof(context, proof, { bug });
    if (proof.verdict === 'proven' && !transition?.feedback) {
      const provingTest = proof.tests.find(({ role, before }) => role === 'proves' && before === 'failed');
      await bisectRegression(context, journal.state.change, provingTest);
    }
    if (!transition) return returnWarnings(retry, journal.state, proof);
    if (!transition.feedback || !listDisputableTests(proof).length) return transition;
    const isRejected = disputedTests.length > 0 && !isUpheld;
    const feedback = isRejected
      ? `${REJECTED_DISPUTE_MESSAGE} Fix it, or call \`stop\`.`
      : `${transition.feedback} ${DISPUTE_HINT}`;
    return { ...transition, feedback };
  },
});
