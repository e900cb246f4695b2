import { formatCount } from '../../common/text/format.ts';
import { GUARDRAIL } from '../../guard/guardrails.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import type { Gates } from '../engine/gates.ts';
import type { Services } from '../engine/step-context.ts';
import type { Transition } from '../engine/transition.ts';
import { WORK_STAGE } from '../resources/run-stages.ts';
import { type CommitRef, retryAfterHookFailure } from './commits.ts';
import { selectGitCredential } from '../project/git-credential.ts';
import { runGit } from '../../git/command.ts';
import type { RemoteAccess } from '../../git/remote/client.ts';

const MAX_LISTED_COMMITS = 10;

/** Returns `repository` with the remote that new branches are pushed to. */
export const withPushRemote = (repository: RunRepository): RunRepository => ({
  ...repository,
  remote: repository.fork ?? repository.remote,
});

/** Asks for consent if the push URL differs from the recorded one, or the push would publish the user's own work. */
export async function confirmPush(gates: Gates, repository: RunRepository): Promise<void> {
  const { root, remote, unpushed, uncommitted } = repository;
  const { getPushUrl } = await import('../../publish/branch.ts');
  const url = remote && (await getPushUrl(root, remote.name));
  if (url !== remote?.url) {
    const reason = `The remote was ${remote?.url} when the run began; a push would go to ${url}.`;
    await gates.requireConsent(`push to ${url}`, GUARDRAIL.pushTarget, reason);
  }
  if (uncommitted) {
    const reason = `The branch starts with a commit of your uncommitted changes to ${uncommitted.paths.join(', ')}.`;
    await gates.requireConsent('publish your uncommitted work', GUARDRAIL.pushTarget, reason);
  }
  if (unpushed) {
    const reason = `The branch starts from ${formatCount(unpushed, 'commit')} of yours that the remote does not have.`;
    await gates.requireConsent('publish your unpushed commits', GUARDRAIL.pushTarget, reason);
  }
}

/** Returns the commits that the run builds on and did not create. */
async function listInheritedCommits(
  { repository, update, head, reviewing }: RunData,
  { root, baseCommit, uncommitted }: RunRepository,
) {
  if (update?.status !== 'done') return [uncommitted?.headCommit ?? baseCommit];
  // The base commit is the run's own merge or rebase of these two.
  const sources = [head?.sha ?? reviewing?.head, repository?.trustedCommit].filter((id) => id !== undefined);
  return Promise.all(sources.map((id) => runGit(root, ['merge-base', id, baseCommit])));
}

/** Asks for consent if the push would publish commits that were removed from the remote after the run started. */
async function confirmRemovedCommits(
  { gates, journal }: Services<'gates' | 'journal'>,
  repository: RunRepository,
  { branch, url, ...access }: RemoteAccess & { branch: string; url: string | undefined },
): Promise<void> {
  const { root, remote, baseBranch, unpushed } = repository;
  const { listUnpublishedCommits } = await import('../../publish/unpublished-commits.ts');
  const commits = await listUnpublishedCommits(root, await listInheritedCommits(journal.state, repository), {
    ...access,
    remotes: [remote?.name, url].filter((name) => name !== undefined),
    likelyBranches: [baseBranch, branch],
    acceptedCount: unpushed,
  });
  // `confirmPush` has asked about the commits that were already missing at the start.
  if (commits.length <= unpushed) return;
  const subjects = await runGit(root, [
    'log',
    '--no-walk=unsorted',
    '--format=%h %s',
    ...commits.slice(0, MAX_LISTED_COMMITS),
    '--',
  ]);
  const reason = `The push would publish ${formatCount(commits.length, 'commit')} that no branch of the remote has now, for example after a force push:\n${subjects}`;
  await gates.requireConsent(`publish ${commits[0]?.slice(0, 7)} again`, GUARDRAIL.pushTarget, reason);
}

/** Pushes `commit` to `branch`, at `forkUrl` if that is set. Returns the pre-push hook's output if the hook fails. */
export async function pushCommit(
  services: Services<'commands' | 'frontend' | 'gates' | 'getHost' | 'journal' | 'signal'>,
  repository: RunRepository,
  { branch, commit, forkUrl }: { branch: string; commit: string; forkUrl: string | undefined },
): Promise<string | undefined> {
  const { pushBranch } = await import('../../publish/branch.ts');
  const { commands, frontend, getHost, signal } = services;
  const shell = await commands.createShellWithDependencies(WORK_STAGE);
  const credential = await selectGitCredential(frontend, repository.root, await getHost());
  const destination = { url: forkUrl, credential, signal };
  await confirmRemovedCommits(services, repository, { ...destination, branch });
  const hookFailure = await pushBranch(shell, repository, { branch, commit }, destination);
  return hookFailure?.hookOutput;
}

/** Returns the state update after `commit` was pushed to `branch`. Later commits extend that branch. */
export function describePublishedCommit({ id, tree }: CommitRef, branch: string, forkUrl: string | undefined): RunData {
  return { head: { branch, sha: id, forkUrl }, published: { id, tree }, savepoints: [], floor: tree };
}

/** Discards the hook's edits by restoring `tree`, then requests a retry. */
export async function retryAfterPushHookFailure(
  { stages, retry }: Services<'stages' | 'retry'>,
  tree: string,
  hookOutput: string,
): Promise<Transition> {
  await stages.stageTree(tree);
  return retryAfterHookFailure(retry, hookOutput);
}
