import { setTimeout as sleep } from 'node:timers/promises';
import { acquireClaim, listLiveClaims } from './claims.ts';
import { getHomePath } from './home.ts';
import { hashContent } from '../text/format.ts';

/** The last waiter for each key. Claim files are per process, so callers in this process must queue in memory. */
const queues = new Map<string, Promise<unknown>>();

async function withFileLock<T>(key: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const [directory, lock] = [getHomePath('locks'), hashContent(key)];
  for (;;) {
    const releaseClaim = acquireClaim(directory, lock);
    try {
      if (!listLiveClaims(directory).some(({ name, isOwnProcess }) => name === lock && !isOwnProcess))
        return await action();
    } finally {
      releaseClaim();
    }
    await sleep(10 + Math.random() * 90);
    signal?.throwIfAborted();
  }
}

/**
 * Runs `action` while holding the lock `key`, which is exclusive within and across processes. The lock of a killed
 * process is ignored.
 */
export async function withLock<T>(key: string, action: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const acquire = () => withFileLock(key, action, signal);
  const queued = (queues.get(key) ?? Promise.resolve()).then(acquire, acquire);
  queues.set(key, queued);
  try {
    return await queued;
  } finally {
    if (queues.get(key) === queued) queues.delete(key);
  }
}
