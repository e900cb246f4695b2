import fs from 'node:fs';
import path from 'node:path';
import { getStagesPath } from '../common/files/home.ts';
import { isProcessAlive } from '../common/files/claims.ts';
import { hashContent } from '../common/text/format.ts';
import { withLock } from '../common/files/lock.ts';
import { discardDirectory, trimPool } from './pool.ts';
import { removeRecursively } from '../common/files/remove.ts';
import { tryReadText } from '../common/files/paths.ts';

/** How long a stage that no process has open is kept. A run that resumes later rebuilds it from its tree. */
const MAX_IDLE_MS = 3 * 24 * 3600_000;
const MAX_IDLE_STAGES = 10;

/** The file has one `PID GIT_DIR` line per process that opened the stage. It exists only once the stage is complete. */
const getClaimsPath = (directory: string) => path.join(directory, 'claims');

export const isStage = (directory: string): boolean => fs.existsSync(getClaimsPath(directory));

export function claimStage(directory: string, gitDir: string): void {
  fs.appendFileSync(getClaimsPath(directory), `${process.pid} ${gitDir}\n`);
}

export const releaseStage = (directory: string): void => fs.rmSync(getClaimsPath(directory));

function listDirectories(parent: string, pattern: RegExp): string[] {
  if (!fs.existsSync(parent)) return [];
  return fs.readdirSync(parent).flatMap((name) => (pattern.test(name) ? path.join(fs.realpathSync(parent), name) : []));
}

export const listStageDirectories = (gitDir: string): string[] =>
  listDirectories(getStagesPath(), new RegExp(`^${hashContent(gitDir)}-`));

/**
 * Returns when the stage was last opened: Infinity while it is open, and 0 if it is incomplete or its run was deleted.
 */
function getLastUseTime(directory: string): number {
  const claims = [...(tryReadText(getClaimsPath(directory)) ?? '').matchAll(/^(\d+) (.*)$/gm)];
  if (!claims.some(([, , gitDir = '']) => fs.existsSync(gitDir))) return 0;
  if (claims.some(([, pid]) => isProcessAlive(Number(pid)))) return Infinity;
  return fs.statSync(getClaimsPath(directory), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Removes the stages and temporary directories left by killed processes and abandoned runs. */
export async function sweepStages(): Promise<void> {
  for (const kind of ['scratch', 'trash']) {
    const directories = listDirectories(getStagesPath(kind), /^\d+-/);
    for (const directory of directories)
      if (!isProcessAlive(Number.parseInt(path.basename(directory)))) await removeRecursively(directory);
  }
  const idle = listDirectories(getStagesPath(), /^[0-9a-f]{16}-/)
    .map((directory) => ({ directory, used: getLastUseTime(directory) }))
    .filter(({ used }) => used !== Infinity)
    .sort((a, b) => b.used - a.used);
  for (const [rank, { directory, used }] of idle.entries()) {
    if (rank < MAX_IDLE_STAGES && Date.now() - used < MAX_IDLE_MS) continue;
    await withLock(directory, async () => getLastUseTime(directory) === used && discardDirectory(directory));
  }
  await trimPool();
}
