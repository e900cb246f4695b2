import { FixproofError } from '../../common/errors.ts';
import { fetchFullHistory, isAncestor } from '../../git/ancestry.ts';
import { chooseBase } from '../../git/base-commit.ts';
import type { Repository } from '../../git/types.ts';
import { CodeHost } from '../../integrations/hosts/code-host.ts';
import { parseHostLink } from '../../integrations/hosts/hosts.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import {
  createSyntheticTicket,
  fetchPullRequestHistory,
  requireHost,
  startAtPullRequest,
} from '../code-host/pull-request-target.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { Halt } from '../engine/transition.ts';
import { initializeRepository } from '../steps/preflight.ts';
import { defineHealStep } from './define-step.ts';
import { selectGitCredential } from '../project/git-credential.ts';
import { startAtWorkingTree } from '../project/uncommitted-work.ts';

type TargetServices = Services<'journal' | 'frontend' | 'signal' | 'reportProgress'>;
type HealTarget = StateWith<RunData, 'repository'>;

/** The ticket names the branch if possible. Otherwise each push to a failing branch would get its own pull request. */
async function startAtCommit(repository: RunRepository): Promise<HealTarget> {
  const { baseCommit, baseBranch, unpushed, uncommitted } = repository;
  const commitLocation = baseBranch && !unpushed ? `on ${baseBranch}` : `at ${baseCommit.slice(0, 7)}`;
  const location = uncommitted ? 'in the working tree' : commitLocation;
  return { repository, ticket: await createSyntheticTicket('heal', `Make the checks pass ${location}`) };
}

/** Starts at the CI run's pull request, or else at its branch's tip, since a proof of an older commit does not hold after a merge. */
async function startAtCiRun(
  services: TargetServices,
  opened: Repository,
  host: CodeHost,
  ciRunNumber: number,
): Promise<HealTarget> {
  const [{ sha, branch }, pulls] = await Promise.all([host.getRun(ciRunNumber), host.listPullRequests()]);
  const pull =
    pulls.find((candidate) => candidate.sha === sha && candidate.branch === branch) ??
    pulls.find((candidate) => candidate.sha === sha && candidate.base !== branch) ??
    pulls.find((candidate) => candidate.branch === branch && !candidate.isFork);
  if (pull) return startAtPullRequest(services, opened, host, pull.number);
  const access = {
    credential: await selectGitCredential(services.frontend, opened.root, host),
    signal: services.signal,
  };
  const repository = await chooseBase(opened, { base: branch, fetch: true, ...access });
  if (repository.baseCommit === sha) return startAtCommit(repository);
  await fetchFullHistory(repository, [repository.baseCommit], access);
  // The CI run may belong to a fork's branch of the same name.
  if (await isAncestor(opened.root, sha, repository.baseCommit)) return startAtCommit(repository);
  throw new Halt({
    outcome: 'nothing-to-do',
    reason: `${sha.slice(0, 7)} is neither on ${branch} nor the head of an open pull request.`,
  });
}

async function resolveHealTarget(services: TargetServices, opened: Repository): Promise<HealTarget> {
  const { ticket: input, base, comments, workingTree } = services.journal.state.request;
  if (!input && comments) throw new FixproofError('usage', '--comments requires a pull request as the target.');
  if (workingTree) return startAtCommit(await startAtWorkingTree(opened, services.frontend, services.reportProgress));
  if (!input) return startAtCommit(await chooseBase(opened, { base, fetch: false }));
  const link = parseHostLink(input, services.frontend);
  if (!link) {
    const advice = 'For a repository, use --repo URL or --repo-path DIR.';
    throw new FixproofError('usage', `"${input}" is neither a pull request nor a CI run. ${advice}`);
  }
  const host = await requireHost(services, opened, link);
  return (link.kind === 'pull' ? startAtPullRequest : startAtCiRun)(services, opened, host, link.number);
}

export const preflightStep = defineHealStep({
  name: 'preflight',
  async run(context) {
    const repository = await initializeRepository(context, (opened) => resolveHealTarget(context, opened));
    if (context.journal.state.pull) await fetchPullRequestHistory(context, repository);
  },
});
