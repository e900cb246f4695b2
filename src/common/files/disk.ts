import { statfsSync } from 'node:fs';
import { createDiskFullError } from '../errors.ts';

const MIN_FREE_BYTES = 2 ** 20;

/** Call it after a child process has run: on a full disk, programs fail without naming the cause, or fail silently. */
export function assertFreeDiskSpace(directory: string): void {
  const { blocks, bavail, bsize } = statfsSync(directory);
  if (blocks && bavail * bsize < MIN_FREE_BYTES) throw createDiskFullError(directory);
}
