import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createTempDirectory } from '../support/environment.ts';
import { assertNoCrash, formatFinalStatus, createStressFixture } from './support.ts';

const FILL_PRELOAD_PATH = path.join(import.meta.dirname, 'fill-at-event.cjs');

/**
 * Fills the disk of `location` after journal write `event`. Returns undefined if the run has fewer writes. It mounts a
 * tmpfs, so the process must be started with `unshare --map-root-user --mount`.
 */
export async function stressFullDisk(event, location: 'home' | 'repository') {
  const disk = createTempDirectory('disk');
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=8m', 'tmpfs', disk]);
  try {
    const run = await createStressFixture({ [location === 'home' ? 'home' : 'root']: path.join(disk, location) });
    const FILLER = path.join(disk, 'filler');
    const filling = { NODE_OPTIONS: `--require "${FILL_PRELOAD_PATH}"`, FILL_AT_EVENT: `${event}`, FILLER };
    const stopped = await run.cli(['resolve', '#42'], filling);
    if (!fs.existsSync(FILLER)) return undefined;
    assertNoCrash(stopped);
    if (stopped.code !== 0)
      assert.deepEqual([stopped.code, stopped.json.error?.code], [1, 'disk'], formatFinalStatus(stopped));
    fs.rmSync(FILLER);
    await run.resumeAndVerify(stopped);
    return formatFinalStatus(stopped);
  } finally {
    execFileSync('umount', ['--lazy', disk]);
  }
}
