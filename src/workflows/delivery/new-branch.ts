import type { Services } from '../engine/step-context.ts';
import type { Transition } from '../engine/transition.ts';
import { commitChange, type CommitRef } from './commits.ts';
import { draftPullRequest } from './pull-request.ts';
import { confirmPush, describePublishedCommit, pushCommit, retryAfterPushHookFailure, withPushRemote } from './push.ts';
import { rollBackBranch } from './roll-back.ts';
import type { DeliveryState, PublishServices } from './state.ts';
import { selectGitCredential } from '../project/git-credential.ts';
import { applyPullRequestEdits } from './gate-drafts.ts';

/** Pushes `branch` and opens a draft pull request for it. A resumed run that has recorded the pull request skips both. */
async function openPullRequest(
  services: Services<
    | 'journal'
    | 'gates'
    | 'stages'
    | 'commands'
    | 'frontend'
    | 'retry'
    | 'models'
    | 'signal'
    | 'getHost'
    | 'loadProject',
    DeliveryState
  >,
  branch: string,
  commit: CommitRef,
): Promise<Transition> {
  const { journal, getHost } = services;
  const { repository } = journal.state;
  const finishDelivery = (reason: string): Transition => ({
    data: {
      ...describePublishedCommit(commit, branch, journal.state.forkUrl),
      conclusion: { outcome: 'delivered', reason },
    },
  });
  if (journal.state.pullRequest) return finishDelivery(`Opened ${journal.state.pullRequest.url}`);

  const host = await getHost();
  const forkUrl = repository.fork?.url ?? (await host?.getPushTarget())?.url;
  // Recorded before the push, so that a partial push is rolled back too.
  journal.record({ pushed: true, forkUrl });
  const hookOutput = await pushCommit(services, repository, { branch, commit: commit.id, forkUrl });
  if (hookOutput) {
    await rollBackBranch(services);
    return retryAfterPushHookFailure(services, journal.state.change.tree, hookOutput);
  }
  if (!host || !repository.baseBranch)
    return finishDelivery(`Pushed ${branch}. Open the pull request on your code host.`);

  journal.record({ pullRequested: true });
  const draft = applyPullRequestEdits(await draftPullRequest(services, journal.state, host), journal.state);
  const { url, number } = await host.openPullRequest({ ...draft, branch, base: repository.baseBranch });
  journal.record({ pullRequest: { url, number } });
  return finishDelivery(`Opened ${url}`);
}

/** Commits the change to a new branch, named `requestedBranch` if that name is free. In `pr` mode, opens a pull request. */
export async function deliverNewBranch(
  services: PublishServices,
  requestedBranch: string,
  mode: 'pr' | 'branch',
): Promise<Transition> {
  const { journal, frontend, gates, stages, getHost } = services;
  const { repository } = journal.state;
  if (mode === 'pr') await confirmPush(gates, withPushRemote(repository));
  const { createBranch, findFreeBranchName } = await import('../../publish/branch.ts');
  const credential = mode === 'pr' ? await selectGitCredential(frontend, repository.root, await getHost()) : undefined;
  const nameScope = mode === 'pr' ? withPushRemote(repository) : { ...repository, remote: undefined };
  // A branch that an earlier heal round pushed is not reused, so that it continues to match the remote.
  const recordedBranch = journal.state.branch === journal.state.head?.branch ? undefined : journal.state.branch;
  const branch = recordedBranch ?? (await findFreeBranchName(nameScope, requestedBranch, { credential }));
  const result = await commitChange(services, branch);
  if ('transition' in result) return result.transition;

  journal.record({ branch });
  await createBranch(await stages.getTrees(), repository, branch, result.commit.id);
  if (mode === 'pr') return openPullRequest(services, branch, result.commit);
  return { data: { conclusion: { outcome: 'delivered', reason: `Created the branch ${branch}.` } } };
}
