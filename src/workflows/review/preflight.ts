import { FixproofError } from '../../common/errors.ts';
import { slugify } from '../../common/text/untrusted.ts';
import { DEFAULT_BRANCH_NAMES, fetchFullHistory, getCurrentBranch, isAncestor } from '../../git/ancestry.ts';
import { chooseBase } from '../../git/base-commit.ts';
import { runGit } from '../../git/command.ts';
import { resolveRevision } from '../../git/objects.ts';
import type { Repository } from '../../git/types.ts';
import { parseHostLink } from '../../integrations/hosts/hosts.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import { createSyntheticTicket, requireHost, startAtPullRequest } from '../code-host/pull-request-target.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { Halt } from '../engine/transition.ts';
import { getRemoteGitCredential } from '../project/service-context.ts';
import { initializeRepository } from '../steps/preflight.ts';
import { defineReviewStep } from './define-step.ts';
import { loadMemory, locateMemory } from './memory.ts';
import { canWriteToHost, getExclusionReason, loadReviewSettings } from './settings.ts';
import { selectGitCredential } from '../project/git-credential.ts';
import { startAtWorkingTree } from '../project/uncommitted-work.ts';

type ReviewTarget = StateWith<RunData, 'repository'>;

async function findDefaultBaseBranch(root: string): Promise<string> {
  for (const name of DEFAULT_BRANCH_NAMES) if (await resolveRevision(root, `refs/heads/${name}`, 'commit')) return name;
  throw new FixproofError(
    'usage',
    `The repository has none of the branches ${DEFAULT_BRANCH_NAMES.join(', ')}. Name the base branch with --base.`,
  );
}

async function startAtBranch(
  { frontend, signal, reportProgress }: Services<'frontend' | 'signal' | 'reportProgress'>,
  { ticket: requestedBranch, workflow, base, deliver, workingTree }: RunRequest,
  opened: Repository,
): Promise<ReviewTarget> {
  const head = workingTree
    ? await startAtWorkingTree(opened, frontend, reportProgress)
    : await chooseBase(opened, { base: requestedBranch, fetch: false });
  const credential = await getRemoteGitCredential(opened, frontend);
  const target = await chooseBase(opened, {
    base: base ?? (opened.remote ? undefined : await findDefaultBaseBranch(opened.root)),
    fetch: base === undefined,
    credential,
    signal,
  });
  const name = requestedBranch || (await getCurrentBranch(opened.root)) || 'HEAD';
  const range = `${target.baseCommit}..${head.baseCommit}`;
  const messages = await runGit(opened.root, ['log', '--no-merges', '--max-count=20', '--format=%B', range, '--']);
  // If the update step merges the base branch, its unpushed commits become part of this branch.
  const unpushed = Math.max(head.unpushed, target.unpushed);
  return {
    repository: { ...head, baseBranch: target.baseBranch, trustedCommit: target.baseCommit, unpushed },
    ticket: await createSyntheticTicket(workflow, `The branch ${name}`, { body: messages.trim() }),
    wantedBranch: `fixproof/${workflow}-${slugify(name)}`,
    // A local branch has no pull request and is never moved, so the fixes go to a new branch.
    ...(deliver === 'pr' && { delivery: 'branch' }),
  };
}

/** Returns the start of a run on the pull request or the local branch that its request names. */
export async function resolveReviewTarget(
  services: Services<'journal' | 'frontend' | 'signal' | 'reportProgress'>,
  opened: Repository,
): Promise<ReviewTarget> {
  const { request } = services.journal.state;
  const link = parseHostLink(request.ticket, services.frontend);
  if (link?.kind === 'pull')
    return startAtPullRequest(services, opened, await requireHost(services, opened, link), link.number);
  if (request.ticket.includes('://'))
    throw new FixproofError('usage', `${request.ticket} is not a pull request on a known code host.`);
  return startAtBranch(services, request, opened);
}

/** Returns the last of `reviewedHeads` that is an ancestor of `head`. After a force push there may be none. */
async function findLastReviewedHead(root: string, reviewedHeads: string[], head: string): Promise<string | undefined> {
  for (const sha of reviewedHeads.toReversed()) if (await isAncestor(root, sha, head)) return sha;
  return undefined;
}

export const preflightStep = defineReviewStep({
  name: 'preflight',
  async run(context) {
    const { journal, signal, reportProgress, getHost } = context;
    const repository = await initializeRepository(context, (opened) => resolveReviewTarget(context, opened));
    const host = await getHost();
    const { request, pull, ticket } = journal.state;
    if (!ticket) throw new Error('The review target has no ticket.');
    const reason = pull && getExclusionReason({ ...pull, labels: ticket.labels }, await loadReviewSettings(context));
    if (reason) throw new Halt({ outcome: 'nothing-to-do', reason });
    if (canWriteToHost(journal.state)) await host?.assertAccess();
    const { root, baseCommit, trustedCommit = baseCommit } = repository;
    const access = { credential: await selectGitCredential(context.frontend, root, host), signal };
    await fetchFullHistory(repository, pull ? [baseCommit, trustedCommit] : [], access);

    const stored = await loadMemory(locateMemory({ ...journal.state, repository, ticket }, host));
    const base = request.base ?? repository.baseBranch;
    const canReuse = stored && stored.base === base && !request.review?.afresh;
    const since = canReuse ? await findLastReviewedHead(root, stored.heads, baseCommit) : undefined;
    if (stored && !since) reportProgress('The earlier review no longer applies, so the whole branch is reviewed');
    const memory = stored && since ? stored : { base, heads: [], remarks: [], log: stored?.log ?? [] };
    return { data: { memory, reviewing: { head: baseCommit, since } } };
  },
});
