import path from 'node:path';
import { FixproofError } from '../common/errors.ts';
import { acquireClaim, listLiveClaims } from '../common/files/claims.ts';
import { getRunDirectory } from './journal.ts';

/** Includes the process start time, because a claim with this process id may be left over from an earlier container. */
const CLAIM_NAME = `driver-${Math.round(performance.timeOrigin)}`;

const getLockDirectory = (id: string) => path.join(getRunDirectory(id), 'owners');

/** The claims never expire, because a process suspended with Ctrl-Z continues the run when it is resumed. */
const listLockHolders = (id: string) =>
  listLiveClaims(getLockDirectory(id), Infinity).filter(
    ({ name, isOwnProcess }) => !isOwnProcess || name === CLAIM_NAME,
  );

/** Whether any process is executing run `id`. If none is, a gate decision takes effect only on resume. */
export const isRunLocked = (id: string): boolean => listLockHolders(id).length > 0;

/** Makes this process the only one that executes run `id`, or throws `busy`. Returns a function that releases the lock. */
export function acquireRunLock(id: string): () => void {
  const busyError = new FixproofError('busy', `Run ${id} is already running in another window or terminal.`);
  if (listLockHolders(id).some(({ isOwnProcess }) => isOwnProcess)) throw busyError;
  const releaseLock = acquireClaim(getLockDirectory(id), CLAIM_NAME);
  if (listLockHolders(id).some(({ isOwnProcess }) => !isOwnProcess)) {
    releaseLock();
    throw busyError;
  }
  return releaseLock;
}
