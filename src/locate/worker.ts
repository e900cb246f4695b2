import { parentPort, workerData } from 'node:worker_threads';
import { normalizeError } from '../common/errors.ts';
import { buildTicketContext, outlineCandidates } from './ticket-context.ts';
import type { LocatorResponse, LocatorJob } from './worker-client.ts';
import { locateFiles } from './locate.ts';

const job = workerData as LocatorJob;
const port = parentPort!;
const controller = new AbortController();
const { signal } = controller;
port.once('message', () => controller.abort());

function runJob(): Promise<unknown> {
  const { root, commit, ticket, policy } = job;
  if (job.name === 'locate') return locateFiles(root, commit, ticket, { top: job.top, policy, signal });
  if (job.name === 'outline') return outlineCandidates(root, commit, ticket, { policy, signal });
  return buildTicketContext(root, commit, ticket, { policy, signal, choices: job.choices });
}

const response: LocatorResponse<unknown> = await runJob().then(
  (result) => ({ result }),
  (error: unknown) => ({ error: normalizeError(error) }),
);
port.postMessage(response);
port.close();
