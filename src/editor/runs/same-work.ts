import type { RunRequest } from '../../journal/schema/request.ts';
import type { RunState } from '../../journal/state.ts';

type WorkRequest = Pick<RunRequest, 'workflow' | 'repoPath' | 'ticket'>;

/** Equal for two requests that name the same ticket, pull request or branch in the same way. */
export const getWorkKey = ({ workflow, repoPath, ticket }: WorkRequest): string =>
  JSON.stringify([workflow, repoPath, ticket]);

/** Whether `state` is a run of `request`, whichever form of the ticket or pull request each was given. */
export function isRunOfRequest(
  { request: started, ticket, pull, pullRequest }: RunState,
  request: WorkRequest,
): boolean {
  const pullReferences =
    pull && pullRequest ? [pullRequest.url, String(pullRequest.number), `#${pullRequest.number}`] : [];
  const references = [started.ticket, ticket?.url, ...pullReferences].filter(
    (reference) => typeof reference === 'string',
  );
  return references.some((reference) => getWorkKey({ ...started, ticket: reference }) === getWorkKey(request));
}
