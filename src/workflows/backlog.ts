import pLimit from 'p-limit';
import type { RunRequest } from '../journal/schema/request.ts';
import type { Journal } from '../journal/journal.ts';
import type { RunState } from '../journal/state.ts';
import { listTickets } from '../integrations/tickets/tickets.ts';
import { loadServiceContext } from './project/service-context.ts';
import type { Frontend } from './engine/frontend.ts';
import { type RunHandle, startRun } from './launch.ts';

export interface BacklogOptions {
  onStart(handle: RunHandle, request: RunRequest): void;
  /** Once it is aborted, no further run starts. */
  signal?: AbortSignal;
}

/** A run at the approve gate only waits for the user, so it frees its slot of `limits.parallelRuns`. */
function waitUntilFinishedOrAtApproval({ journal, finished }: RunHandle): Promise<unknown> {
  return new Promise((resolve) => {
    const unsubscribe = journal.subscribe((_event, { gate }) => gate?.step === 'approve' && resolve(undefined));
    void finished.then(resolve).then(unsubscribe);
  });
}

/** Starts `requests` concurrently under one shared `limits.backlogDollars`. A failed run does not stop the others. */
export async function startBacklog(
  requests: RunRequest[],
  frontend: Frontend,
  options: BacklogOptions,
): Promise<RunState[]> {
  const journals: Journal[] = [];
  const getBacklogDollars = () => journals.reduce((sum, { state }) => sum + state.usage.costUsd, 0);
  const sharedFrontend: Frontend = requests.length > 1 ? { ...frontend, getBacklogDollars } : frontend;
  const handles = await pLimit(frontend.settings.limits.parallelRuns).map(requests, async (request) => {
    if (options.signal?.aborted) return [];
    const handle = await startRun(request, sharedFrontend);
    journals.push(handle.journal);
    options.onStart(handle, request);
    await waitUntilFinishedOrAtApproval(handle);
    return [handle];
  });
  return Promise.all(handles.flat().map(({ finished }) => finished));
}

/** Returns every open ticket that has `label`, as references for `RunRequest.ticket`. */
export async function listTicketsByLabel(label: string, repoPath: string, frontend: Frontend): Promise<string[]> {
  const context = await loadServiceContext(repoPath, frontend);
  const references: string[] = [];
  let page: string | undefined;
  do {
    const { items, next } = await listTickets({ label, page }, context);
    references.push(...items.map(({ reference }) => reference));
    page = next;
  } while (page);
  return references;
}
