import type { RunRequest } from '../../journal/schema/request.ts';
import type { RunState } from '../../journal/state.ts';

/** Returns the heal request for the CI results and review comments of a finished `resolve` run's pull request, if any. */
export function createFollowUpRequests({ request, pullRequest, ending }: RunState): RunRequest[] {
  const isDone = ending?.outcome === 'delivered' || ending?.outcome === 'nothing-to-do';
  if (request.workflow !== 'resolve' || !pullRequest || !isDone) return [];
  const { repoPath, noSandbox, autonomy, team } = request;
  return [
    { workflow: 'heal', ticket: pullRequest.url, repoPath, autonomy, deliver: 'pr', noSandbox, team, comments: true },
  ];
}
