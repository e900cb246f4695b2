import { isAncestor } from '../../git/ancestry.ts';
import { isUnactionedMessage } from '../../journal/selectors/change-requests.ts';
import { getDeliveryMode } from '../../journal/selectors/delivery-mode.ts';
import type { Workflow } from '../engine/step.ts';
import { Halt } from '../engine/transition.ts';
import { mergeBaseBranch } from '../review/update-base.ts';
import { approveStep } from '../steps/approve.ts';
import { deliverStep } from '../steps/deliver.ts';
import { prefetchStageAndBaseline } from '../steps/prefetch.ts';
import { escalateIfUnchecked, proveStagedChange } from '../steps/prove.ts';
import { askOpenQuestions } from '../steps/report.ts';
import { returnForUserMessage } from '../steps/return-to-model.ts';
import { reviewStep } from '../steps/review.ts';
import { addressRequests } from './address-requests.ts';
import { commentsStep, defineReviseStep, preflightStep } from './preflight.ts';
import { publishRevision } from './publish.ts';
import { summarizeRevision } from './summary.ts';
import { evaluateRevision } from './whole-change.ts';

const updateStep = defineReviseStep({
  name: 'update',
  requires: ['repository', 'ticket', 'wantedBranch'],
  retryTarget: 'update',
  prefetch: prefetchStageAndBaseline,
  run: (context) =>
    mergeBaseBranch(context, async () => {
      const { root, baseCommit, trustedCommit = baseCommit } = context.journal.state.repository;
      // A merge can only be delivered as a commit.
      if (!['pr', 'branch'].includes(getDeliveryMode(context.journal.state))) return undefined;
      return (await isAncestor(root, trustedCommit, baseCommit)) ? undefined : 'merge';
    }),
});

const fixStep = defineReviseStep({
  name: 'fix',
  requires: ['repository', 'ticket'],
  retryTarget: 'fix',
  prefetch: prefetchStageAndBaseline,
  async run(context) {
    const { journal, gates } = context;
    const createNoChangeHalt = () => new Halt({ outcome: 'nothing-to-do', reason: 'The code is unchanged.' });
    if (isUnactionedMessage(journal.state)) {
      journal.record({ changeRequests: journal.state.changeRequests?.filter(({ status }) => status !== 'open') });
      throw createNoChangeHalt();
    }
    const transition = await addressRequests(context, 'revision');
    const { change, update, keptProof } = journal.state;
    if (transition || change?.files.length) return transition;
    // There is no diff to stop at, so a user who wants that stop confirms the publication instead.
    const { autonomy, extraGates = [] } = journal.state;
    if (gates.isGated('approve') && !gates.isGated('deliver'))
      journal.append({ type: 'autonomy-changed', autonomy, extraGates: [...extraGates, 'publishing'] });
    if (update?.status === 'done') return { goTo: 'deliver', data: { proof: keptProof } };
    throw createNoChangeHalt();
  },
});

const proveStep = defineReviseStep({
  name: 'prove',
  requires: ['change'],
  retryTarget: 'fix',
  onUserMessage: returnForUserMessage,
  async run(context) {
    escalateIfUnchecked(context, await proveStagedChange(context, { bug: false }));
    return evaluateRevision(context);
  },
});

const reportStep = defineReviseStep({
  name: 'report',
  requires: ['conclusion'],
  gatedAt: ['guided'],
  async run(context) {
    const { journal } = context;
    const { conclusion, changeRequests } = journal.state;
    if (!changeRequests || conclusion.outcome === 'needs-person') return askOpenQuestions(context, conclusion);
    await publishRevision(context);
    // A resumed run has already summarized the revision.
    if (conclusion.step !== 'report') journal.record({ conclusion: summarizeRevision(journal.state, conclusion) });
    return undefined;
  },
});

export const reviseWorkflow: Workflow = {
  steps: [
    preflightStep,
    commentsStep,
    updateStep,
    fixStep,
    proveStep,
    reviewStep,
    approveStep,
    deliverStep,
    reportStep,
  ],
};
