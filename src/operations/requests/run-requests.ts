// Builds the run requests for what the user named: tickets, labels, pull requests or repositories.
import type { Settings } from '../../config/schema.ts';
import { resolveTicketInput } from '../../integrations/tickets/ticket-input.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import type { RunState } from '../../journal/state.ts';
import { listTicketsByLabel } from '../../workflows/backlog.ts';
import { findOrCloneRepository } from '../../workflows/code-host/pull-request-target.ts';
import type { Frontend } from '../../workflows/engine/frontend.ts';
import { createFollowUpRequests } from '../../workflows/heal/follow-up.ts';
import { cloneWithCredential } from '../../workflows/project/service-context.ts';
import type { PullRequestFilters } from '../../workflows/review/queue.ts';
import { detectUncommittedWork } from '../../workflows/project/uncommitted-work.ts';
import { FixproofError } from '../../common/errors.ts';

/** The request fields that all runs of one command share. */
export type SharedRequestFields = Omit<RunRequest, 'workflow' | 'ticket' | 'repoPath' | 'deliver'> &
  Partial<Pick<RunRequest, 'deliver'>>;

export interface RequestContext {
  frontend: Frontend;
  /** The repository to use if no URL is given. */
  repoPath: string;
  signal: AbortSignal;
}

const getOrCloneRepository = async (url: string | undefined, { frontend, repoPath, signal }: RequestContext) =>
  url ? cloneWithCredential(url, frontend, signal) : repoPath;

/** Returns one request for each distinct ticket in `inputs` or with `label`. Paths in `inputs` are relative to `cwd`. */
export async function buildResolveRequests(
  { inputs, cwd, label, repoUrl }: { inputs: string[]; cwd: string; label?: string; repoUrl?: string },
  fields: SharedRequestFields,
  context: RequestContext,
): Promise<RunRequest[]> {
  const { workingTree, base, deliver = workingTree ? 'working-tree' : 'pr' } = fields;
  if (workingTree && (base !== undefined || repoUrl))
    throw new FixproofError('usage', '--working-tree starts from your checkout. Leave out --base and --repo.');
  const named = await Promise.all([...new Set(inputs)].map((input) => resolveTicketInput(input, cwd)));
  const repoPath = await getOrCloneRepository(repoUrl, context);
  const labelled = label ? await listTicketsByLabel(label, repoPath, context.frontend) : [];
  return [...new Set([...named, ...labelled])].map((ticket) => ({
    workflow: 'resolve',
    ticket,
    repoPath,
    ...fields,
    deliver,
  }));
}

/**
 * Returns one request for each distinct pull request, CI run or branch in `targets`, and clones the repository of a
 * target that belongs to another one. An empty target, or none, selects the checkout. If that has uncommitted work,
 * the run starts from it unless `fields.workingTree` is false, and by default delivers a patch.
 */
export async function buildTargetRequests(
  { workflow, targets, repoUrl }: { workflow: 'review' | 'heal' | 'revise'; targets: string[]; repoUrl?: string },
  fields: SharedRequestFields,
  context: RequestContext,
): Promise<RunRequest[]> {
  const { frontend, signal } = context;
  const defaultPath = await getOrCloneRepository(repoUrl, context);
  const tickets = new Set(targets.length ? targets.map((target) => target.trim()) : ['']);
  return Promise.all(
    [...tickets].map(async (ticket) => {
      const repoPath = await findOrCloneRepository(ticket, defaultPath, frontend, signal);
      // The base of `heal` is its start, whereas the base of `review` is what it compares with.
      const isCheckout = !ticket && !repoUrl && (workflow === 'review' || fields.base === undefined);
      const workingTree =
        isCheckout &&
        fields.workingTree !== false &&
        (fields.deliver === 'working-tree' || (await detectUncommittedWork(repoPath, frontend)));
      const deliver = fields.deliver ?? (workingTree ? 'patch' : 'pr');
      return { workflow, ticket, repoPath, ...fields, workingTree, deliver };
    }),
  );
}

/** Returns review requests for the open pull requests that match `filters`, and the number that exceed the limit. */
export async function buildQueueRequests(
  { repoUrls, filters }: { repoUrls: string[]; filters: PullRequestFilters },
  fields: SharedRequestFields,
  context: RequestContext,
): Promise<{ requests: RunRequest[]; postponed: number }> {
  const repoPaths = repoUrls.length
    ? await Promise.all(repoUrls.map((url) => getOrCloneRepository(url, context)))
    : [context.repoPath];
  const { buildReviewQueue } = await import('../../workflows/review/queue.ts');
  const request = { workflow: 'review', ...fields, workingTree: false, deliver: fields.deliver ?? 'pr' } as const;
  return buildReviewQueue(repoPaths, request, filters, context.frontend);
}

/** Returns the heal requests that follow the finished runs `states`, if `watch` or `heal.afterResolve` is set. */
export const buildFollowUpRequests = (states: RunState[], { heal }: Settings, watch = false): RunRequest[] =>
  watch || heal.afterResolve ? states.flatMap(createFollowUpRequests) : [];
