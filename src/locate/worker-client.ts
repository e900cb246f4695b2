import { once } from 'node:events';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import { type ErrorInfo, FixproofError } from '../common/errors.ts';
import type { Policy } from '../guard/policy.ts';
import type { TicketText } from './ranking/query.ts';

export type LocatorJob = { root: string; commit: string; ticket: TicketText; policy: Policy } & (
  | { name: 'locate'; top: number }
  | { name: 'outline' }
  | { name: 'ticket-context'; choices: string[] }
);

export type LocatorResponse<T> = { result: T } | { error: ErrorInfo };

export async function runInWorker<T>(job: LocatorJob, signal?: AbortSignal): Promise<T> {
  signal?.throwIfAborted();
  const worker = new Worker(path.join(import.meta.dirname, 'locate-worker.mjs'), { workerData: job });
  // Send a message, because terminating the worker would leave its git processes running.
  const requestStop = () => worker.postMessage('stop');
  signal?.addEventListener('abort', requestStop);
  try {
    const [response] = (await once(worker, 'message')) as [LocatorResponse<T>];
    signal?.throwIfAborted();
    if ('error' in response) throw new FixproofError(response.error.code, response.error.message);
    return response.result;
  } finally {
    signal?.removeEventListener('abort', requestStop);
  }
}
