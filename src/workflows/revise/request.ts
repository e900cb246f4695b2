import type { RunRequest } from '../../journal/schema/request.ts';
import type { RunState } from '../../journal/state.ts';

/** Returns the request that revises what the finished run `state` delivered, if that is a pull request or a branch. */
export function createRevisionRequest(state: RunState, instruction: string): RunRequest | undefined {
  const { id, request, repository, pullRequest, fixPullRequest, localBranch, delivery = request.deliver } = state;
  const { repoPath, autonomy, noSandbox, team } = request;
  const fields = { workflow: 'revise', instruction, revises: id, repoPath, autonomy, noSandbox, team } as const;
  const url = (fixPullRequest ?? pullRequest)?.url;
  if (url && delivery === 'pr' && !request.review?.dryRun) return { ...fields, ticket: url, deliver: 'pr' };
  const branch = state.branch ?? localBranch?.name;
  if (!branch || !repository) return undefined;
  return { ...fields, ticket: branch, base: localBranch ? request.base : repository.baseCommit, deliver: 'branch' };
}
