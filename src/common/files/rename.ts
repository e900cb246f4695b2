import fs from 'node:fs';
import { getSystemErrorCode } from '../errors.ts';
import { platform } from '../platform.ts';

/** Windows reports these while a virus scanner or an indexer has the file open. */
const TRANSIENT_ERROR_CODES = ['EPERM', 'EACCES', 'EBUSY'];
const RETRY_DELAYS_MS = [10, 20, 50, 100, 200, 400, 800];

/** Renames `from` to `to`. On Windows it retries while another program has either open. */
export function renamePath(from: string, to: string): void {
  for (const delayMs of platform.isWindows ? RETRY_DELAYS_MS : []) {
    try {
      return fs.renameSync(from, to);
    } catch (error) {
      // Windows also reports EPERM if `to` is an existing directory, which waiting does not change.
      const isDirectory = fs.statSync(to, { throwIfNoEntry: false })?.isDirectory();
      if (isDirectory || !TRANSIENT_ERROR_CODES.includes(getSystemErrorCode(error) ?? '')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delayMs);
    }
  }
  fs.renameSync(from, to);
}
