import { FixproofError } from '../../common/errors.ts';
import { chooseBase, type Repository } from '../../git/repository.ts';
import type { CodeHost } from '../../integrations/hosts/hosts.ts';
import type { PullRequest } from '../../integrations/hosts/pull-request.ts';
import { CODE_HOST_LABELS } from '../../integrations/registry.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import type { Frontend } from '../engine/frontend.ts';
import { loadProjectContext } from '../project/project-context.ts';
import { openProjectRepository, openRepositoryHost } from '../project/service-context.ts';
import { loadMemory, locatePullRequestMemory } from './memory.ts';
import { getExclusionReason, matchesAny, mergeReviewSettings } from './settings.ts';
import { selectGitCredential } from '../project/git-credential.ts';

export interface PullRequestFilters {
  authors?: string[];
  labels?: string[];
  drafts?: boolean;
}

export type ReviewRequest = Omit<RunRequest, 'ticket' | 'repoPath'>;

const matchesFilters = (pull: PullRequest, { authors = [], labels = [], drafts }: PullRequestFilters) =>
  (drafts || !pull.draft) &&
  (!authors.length || matchesAny(pull.author, authors)) &&
  (!labels.length || pull.labels.some((label) => matchesAny(label, labels)));

async function loadSettingsAtBranch(base: string, repository: Repository, host: CodeHost, frontend: Frontend) {
  try {
    const credential = await selectGitCredential(frontend, repository.root, host);
    const tip = await chooseBase(repository, { base, fetch: true, credential });
    return mergeReviewSettings(frontend.settings, (await loadProjectContext(tip, frontend)).config);
  } catch {
    // Each run on `base` gets the same error and reports it. The other runs are not affected.
    return frontend.settings.review;
  }
}

/** Returns the open pull requests that match `filters` and that the settings do not exclude, oldest first. */
async function listReviewablePullRequests(
  repository: Repository,
  host: CodeHost,
  filters: PullRequestFilters,
  frontend: Frontend,
) {
  const pulls = (await host.listPullRequests()).filter((pull) => matchesFilters(pull, filters));
  const reviewablePulls: PullRequest[] = [];
  for (const base of new Set(pulls.map((pull) => pull.base))) {
    const settings = await loadSettingsAtBranch(base, repository, host, frontend);
    for (const pull of pulls.filter(
      (candidate) => candidate.base === base && !getExclusionReason(candidate, settings),
    )) {
      if (!pull.isFork || (await host.getPullRequest(pull.number)).repositoryUrl) reviewablePulls.push(pull);
    }
  }
  return reviewablePulls.sort((a, b) => a.number - b.number);
}

/**
 * Returns a request for each open pull request that matches `filters`. Only unreviewed heads count against
 * `maxPullRequests`. Heads at which a review stopped early come last, so that repeated calls reach every head.
 */
export async function buildReviewQueue(
  repoPaths: string[],
  request: ReviewRequest,
  filters: PullRequestFilters,
  frontend: Frontend,
) {
  const lists: Record<'reviewed' | 'untried' | 'stopped', RunRequest[]> = { reviewed: [], untried: [], stopped: [] };
  const seenUrls = new Set<string>();
  for (const repoPath of repoPaths) {
    const repository = await openProjectRepository(repoPath, frontend);
    const host = await openRepositoryHost(repository, frontend);
    if (!host) throw new FixproofError('usage', `${repoPath} has no remote on ${CODE_HOST_LABELS}.`);
    for (const pull of await listReviewablePullRequests(repository, host, filters, frontend)) {
      // Two of `repoPaths` can refer to the same repository.
      if (seenUrls.has(pull.url)) continue;
      seenUrls.add(pull.url);
      const memory = request.review?.afresh
        ? undefined
        : await loadMemory(locatePullRequestMemory(pull, request, host));
      const isReviewed = memory?.base === pull.base && memory.heads.includes(pull.sha);
      const list = isReviewed ? lists.reviewed : memory?.stoppedAt === pull.sha ? lists.stopped : lists.untried;
      list.push({ ...request, ticket: pull.url, repoPath });
    }
  }
  const [unreviewed, maxCount] = [[...lists.untried, ...lists.stopped], frontend.settings.review.maxPullRequests];
  return {
    requests: [...unreviewed.slice(0, maxCount), ...lists.reviewed],
    postponed: unreviewed.slice(maxCount).length,
  };
}
