import { setTimeout as sleep } from 'node:timers/promises';
import { acquireClaim, listLiveClaims } from '../common/files/claims.ts';
import { getHomePath } from '../common/files/home.ts';
import { hashContent } from '../common/text/format.ts';
import { withLock } from '../common/files/lock.ts';
import type { Team } from './member.ts';

const POLL_INTERVAL_MS = 100;

/**
 * Runs `callback` as one of the team's `max_active` concurrent calls. The queue is first in, first out across all
 * processes.
 */
export async function runInQueueSlot<T>(
  team: Team,
  { signal, onProgress }: { signal: AbortSignal; onProgress: (text: string) => void },
  callback: () => Promise<T>,
): Promise<T> {
  const directory = getHomePath('team', 'queues', hashContent(team.file));
  const listPositions = () => listLiveClaims(directory).map(({ name }) => Number(name));
  const { ownPosition, release } = await withLock(directory, async () => {
    const next = Math.max(0, ...listPositions()) + 1;
    return { ownPosition: next, release: acquireClaim(directory, String(next)) };
  });
  try {
    const mustWait = () => listPositions().filter((number) => number < ownPosition).length >= team.maxActive;
    if (mustWait()) onProgress(`Waiting in the queue (max_active is ${team.maxActive})`);
    while (!signal.aborted && mustWait()) await sleep(POLL_INTERVAL_MS);
    signal.throwIfAborted();
    return await callback();
  } finally {
    release();
  }
}
