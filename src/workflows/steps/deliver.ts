import { isProofStale, type RunState } from '../../journal/state.ts';
import { guardAndProveAgain, planCommits } from '../delivery/commits.ts';
import { extendBranch } from '../delivery/extend-branch.ts';
import { getDeliveryMode } from '../../journal/selectors/delivery-mode.ts';
import { chooseBranchName } from '../delivery/naming.ts';
import { deliverNewBranch } from '../delivery/new-branch.ts';
import { draftPullRequest } from '../delivery/pull-request.ts';
import { rollBackBranch } from '../delivery/roll-back.ts';
import type { DeliveryState } from '../delivery/state.ts';
import type { Services } from '../engine/step-context.ts';
import { createStepFactory } from '../engine/step.ts';
import { confirmProvenChange } from './proof-gate.ts';
import { returnForUserMessage, returnToModel } from './return-to-model.ts';
import { describeFinalChange } from '../delivery/final-description.ts';
import {
  applyPullRequestEdits,
  listCommitDrafts,
  listPullRequestDrafts,
  markOutdatedEdits,
} from '../delivery/gate-drafts.ts';
import type { GateDraft } from '../../journal/schema/events.ts';
import { extendLocalBranch, findExtensibleBranch } from '../delivery/local-branch.ts';

async function buildGateQuestion(
  services: Services<'stages' | 'models' | 'getHost' | 'loadProject'>,
  state: DeliveryState,
  requestedBranch: string,
): Promise<{ title: string; detail: string; drafts: GateDraft[] }> {
  const { stages, getHost, loadProject } = services;
  const { head } = state;
  const host = await getHost();
  const commits = await planCommits(await stages.getTrees(), state, (await loadProject()).config.commit);
  const texts = { detail: commits.map(({ message }) => message).join('\n\n'), drafts: listCommitDrafts(commits) };
  const localBranch = getDeliveryMode(state) === 'branch' && (await findExtensibleBranch(state));
  if (localBranch) return { title: `Commit to the local branch ${localBranch.name}?`, ...texts };
  if (getDeliveryMode(state) !== 'pr') return { title: `Create the branch ${requestedBranch}?`, ...texts };
  if (head) return { title: `Push to ${head.divertTo ?? head.branch}?`, ...texts };
  if (!host) return { title: `Push ${requestedBranch}?`, ...texts };
  const pullRequest = applyPullRequestEdits(await draftPullRequest(services, state, host), state);
  return {
    title: `Push ${requestedBranch} and open a draft pull request?`,
    detail: `${pullRequest.title}\n\n${pullRequest.body}`,
    drafts: [...texts.drafts, ...listPullRequestDrafts(pullRequest)],
  };
}

export const deliverStep = createStepFactory<RunState>()({
  name: 'deliver',
  requires: ['repository', 'ticket', 'fix', 'change', 'proof'],
  gatedAt: ['guided'],
  retryTarget: 'fix',
  onUserMessage(context) {
    const { pushed, head } = context.journal.state;
    // A new branch that has been pushed is delivered first, so that its pull request describes that commit.
    return pushed && !head ? undefined : returnForUserMessage(context);
  },
  async run(context) {
    const { journal, guard, loadProject } = context;
    if (isProofStale(journal.state)) return guardAndProveAgain(guard, journal.state.change);
    if (['pr', 'branch'].includes(getDeliveryMode(journal.state))) await describeFinalChange(context);
    const { config } = await loadProject();
    const requestedBranch = journal.state.wantedBranch || (await chooseBranchName(journal.state, config.branch));
    if (['pr', 'branch'].includes(getDeliveryMode(journal.state))) {
      const question = await buildGateQuestion(context, journal.state, requestedBranch);
      const { editedDrafts, change, published } = journal.state;
      // The user's text describes an earlier tree, so the user confirms that it is still true.
      const always = !!editedDrafts && editedDrafts.tree !== change.tree && !published;
      const drafts = markOutdatedEdits(question.drafts, journal.state, change.tree);
      const decision = await confirmProvenChange(
        context,
        { ...question, drafts, offers: ['choose-delivery'] },
        { always },
      );
      if (!decision)
        return isProofStale(journal.state) ? guardAndProveAgain(guard, journal.state.change) : { goTo: 'prove' };
      if (decision.edits)
        journal.record({ editedDrafts: { tree: change.tree, texts: { ...editedDrafts?.texts, ...decision.edits } } });
      if (decision.choice === 'reply') return returnToModel(context, decision);
      if (decision.delivery) journal.record({ delivery: decision.delivery });
    }
    const mode = getDeliveryMode(journal.state);
    const { head } = journal.state;
    if (mode === 'patch') return { data: { conclusion: { outcome: 'delivered', reason: 'The patch is ready.' } } };
    if (mode === 'working-tree') {
      const { deliverToWorkingTree } = await import('../delivery/working-tree.ts');
      return { data: { conclusion: await deliverToWorkingTree(journal, context.frontend) } };
    }
    const localBranch = mode === 'branch' && (await findExtensibleBranch(journal.state));
    const transition = localBranch && (await extendLocalBranch(context, localBranch));
    if (transition) return transition;
    return mode === 'pr' && head ? extendBranch(context, head) : deliverNewBranch(context, requestedBranch, mode);
  },
  async cleanUp(services, { outcome }) {
    if (outcome !== 'delivered' && outcome !== 'needs-person') await rollBackBranch(services);
  },
});
