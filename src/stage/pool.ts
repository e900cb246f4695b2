import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { getStagesPath } from '../common/files/home.ts';
import { hashContent } from '../common/text/format.ts';
import { removeRecursively } from '../common/files/remove.ts';
import { tryMove } from '../common/files/paths.ts';
import { renamePath } from '../common/files/rename.ts';

/** A run uses two stages. */
const MAX_POOLED_PER_REPOSITORY = 2;
const MAX_POOLED_STAGES = 8;
const MAX_POOLED_AGE_MS = 7 * 24 * 3600_000;

const getPoolPath = (...names: string[]) => getStagesPath('spare', ...names);

/** Returns the pooled stages, newest first. Each is named `CLOSE_TIME-REPOSITORY_DIGEST-RANDOM`. */
function listPooledStages(): { name: string; closed: number; repository?: string }[] {
  const names = fs.existsSync(getPoolPath()) ? fs.readdirSync(getPoolPath()) : [];
  return names
    .map((name) => ({ name, closed: Number(name.split('-')[0]), repository: name.split('-')[1] }))
    .sort((a, b) => b.closed - a.closed);
}

/** Moves a pooled stage of the repository at `root` to `directory`. Returns false if there is none. */
export function takePooledStage(root: string, directory: string): boolean {
  return listPooledStages().some(
    ({ name, repository }) => repository === hashContent(root) && tryMove(getPoolPath(name), directory),
  );
}

export const hasPoolCapacity = (root: string): boolean =>
  listPooledStages().filter(({ repository }) => repository === hashContent(root)).length < MAX_POOLED_PER_REPOSITORY;

export async function addToPool(root: string, directory: string): Promise<void> {
  fs.mkdirSync(getPoolPath(), { recursive: true });
  renamePath(directory, getPoolPath(`${Date.now()}-${hashContent(root)}-${randomBytes(4).toString('hex')}`));
  await trimPool();
}

export async function trimPool(): Promise<void> {
  const counts = new Map<string | undefined, number>();
  let keptCount = 0;
  for (const { name, closed, repository } of listPooledStages()) {
    const count = (counts.get(repository) ?? 0) + 1;
    counts.set(repository, count);
    if (count <= MAX_POOLED_PER_REPOSITORY && keptCount < MAX_POOLED_STAGES && Date.now() - closed < MAX_POOLED_AGE_MS)
      keptCount++;
    else await discardDirectory(getPoolPath(name));
  }
}

/** Renames `directory` before removing it, so that no other process opens a partially removed stage. */
export async function discardDirectory(directory: string): Promise<void> {
  const trash = getStagesPath('trash', `${process.pid}-${randomBytes(4).toString('hex')}`);
  fs.mkdirSync(path.dirname(trash), { recursive: true });
  if (tryMove(directory, trash)) await removeRecursively(trash);
}
