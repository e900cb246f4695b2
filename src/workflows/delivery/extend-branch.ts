import { normalizeError } from '../../common/errors.ts';
import type { BranchHead } from '../../journal/schema/shared.ts';
import type { Services } from '../engine/step-context.ts';
import { Halt, type Transition } from '../engine/transition.ts';
import { commitChange } from './commits.ts';
import { openFixPullRequest } from './fix-pull-request.ts';
import { confirmPush, describePublishedCommit, pushCommit, retryAfterPushHookFailure, withPushRemote } from './push.ts';
import type { DeliveryState, PublishServices } from './state.ts';
import { selectGitCredential } from '../project/git-credential.ts';

/** A host rejects a push either at authentication (`auth`) or after it receives the ref (`git`). */
const PUSH_REJECTION_CODES = ['auth', 'git'];
/** Matches the errors of GitHub, GitLab and Azure Repos for a branch that accepts changes only through pull requests. */
const PROTECTED_BRANCH_PATTERN = /protected branch|\bGH0(06|13)\b|\bTF402455\b/i;

/** Halts unless the remote branch is at `head.sha` or at the run's own commit. */
async function assertHeadUnmoved(
  { journal, frontend, getHost, signal }: Services<'journal' | 'frontend' | 'getHost' | 'signal', DeliveryState>,
  { branch, sha, forkUrl }: BranchHead,
): Promise<void> {
  const { getRemoteTip } = await import('../../publish/branch.ts');
  const { repository, commit, request } = journal.state;
  const credential = await selectGitCredential(frontend, repository.root, await getHost());
  const tip = await getRemoteTip(repository, branch, { url: forkUrl, credential, signal });
  // An interrupted run may already have pushed `commit`.
  if (tip === sha || tip === commit?.id) return;
  const event = tip ? `moved to ${tip.slice(0, 7)}` : 'was deleted';
  journal.record({ headMoved: true });
  throw new Halt({
    outcome: 'blocked',
    reason: `${branch} ${event} meanwhile, so nothing was pushed. Run ${request.workflow} again.`,
  });
}

/** Opens a fix pull request for `branch` if possible, and returns the reason text for the result. */
async function offerDivertedBranch(
  services: Services<'journal' | 'getHost' | 'models' | 'loadProject', DeliveryState>,
  branch: string,
  head: BranchHead,
): Promise<string> {
  const { update } = services.journal.state;
  // A rebased branch replaces the original, so it cannot be merged into it.
  const isRebased = update?.method === 'rebase' && update.status === 'done';
  const url = isRebased || head.forkUrl ? undefined : await openFixPullRequest(services, branch, head.branch);
  return url
    ? `Opened ${url}, since ${head.branch} is protected.`
    : `Pushed ${branch}, a new branch, and left ${head.branch} as it is.`;
}

/** Returns a transition that delivers elsewhere after the host rejected the push to `head`. Rethrows any other `error`. */
function divertRejectedPush(
  { journal, reportProgress }: Services<'journal' | 'reportProgress', DeliveryState>,
  head: BranchHead,
  error: unknown,
): Transition {
  const { repository, pull, wantedBranch } = journal.state;
  const { code, message } = normalizeError(error);
  const isFork = repository.foreign;
  if (!isFork && !head.divertTo && pull && wantedBranch && PROTECTED_BRANCH_PATTERN.test(message)) {
    reportProgress(`${head.branch} is protected, so the commits go to a new branch`);
    return { goTo: 'deliver', data: { head: { ...head, divertTo: wantedBranch }, branch: null } };
  }
  if (!isFork || !PUSH_REJECTION_CODES.includes(code)) throw error;
  // Never fall back to the base repository's remote: its CI would run the fork's code with its secrets.
  reportProgress('The fork does not let this account push, so the commits go to a local branch');
  return { goTo: 'deliver', data: { delivery: 'branch', branch: null } };
}

/** Pushes the run's commits to the existing remote branch `head`, provided that it is still at `head.sha`. */
export async function extendBranch(services: PublishServices, head: BranchHead): Promise<Transition> {
  const { journal, frontend, gates, getHost } = services;
  const { advanceBranch, findFreeBranchName } = await import('../../publish/branch.ts');
  const { repository } = journal.state;
  const { forkUrl, divertTo } = head;
  const credential = await selectGitCredential(frontend, repository.root, await getHost());
  const branch = divertTo
    ? (journal.state.branch ?? (await findFreeBranchName(repository, divertTo, { credential })))
    : head.branch;
  const result = await commitChange(services, branch);
  if ('transition' in result) return result.transition;
  const { id } = result.commit;

  await confirmPush(gates, withPushRemote(repository));
  await assertHeadUnmoved(services, head);
  if (divertTo) journal.record({ branch });
  try {
    const hookOutput = await pushCommit(services, repository, { branch, commit: id, forkUrl });
    if (hookOutput) return await retryAfterPushHookFailure(services, journal.state.change.tree, hookOutput);
  } catch (error) {
    if (error instanceof Halt) throw error;
    await assertHeadUnmoved(services, head);
    return divertRejectedPush(services, head, error);
  }

  if (journal.state.pushed) await advanceBranch(repository.root, branch, head.sha, id);
  const reason = divertTo ? await offerDivertedBranch(services, branch, head) : `Pushed to ${branch}.`;
  return {
    data: {
      branch,
      ...describePublishedCommit(result.commit, branch, forkUrl),
      conclusion: { outcome: 'delivered', reason },
    },
  };
}
