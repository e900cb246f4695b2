import fs from 'node:fs';
import path from 'node:path';
import { getHomePath } from '../common/files/home.ts';
import { listDirectoryEntries } from '../common/files/paths.ts';
import { removeRecursively } from '../common/files/remove.ts';
import { hashContent } from '../common/text/format.ts';
import { renamePath } from '../common/files/rename.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

/** Each repository has its own caches, so that what its commands write never reaches another repository. */
export const getRepositoryCachePath = (cacheKey: string, ...segments: string[]): string =>
  getHomePath('sandbox', hashContent(cacheKey), ...segments);

/** Renames `temporaryDirectory` to `directory`. If another process created `directory` first, that one is kept. */
export async function commitDirectory(temporaryDirectory: string, directory: string): Promise<void> {
  try {
    renamePath(temporaryDirectory, directory);
  } catch (error) {
    await removeRecursively(temporaryDirectory);
    if (!fs.existsSync(directory)) throw error;
  }
}

/** Removes the entries of `directory` that are older than `maxIdleDays`, except the `retainedCount` newest. */
export async function evictUnusedEntries(directory: string, retainedCount: number, maxIdleDays = 1): Promise<void> {
  const entries = listDirectoryEntries(directory)
    .map(({ name }) => path.join(directory, name))
    .map((entry) => ({ entry, usedAt: fs.statSync(entry, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.usedAt - a.usedAt);
  for (const { entry, usedAt } of entries.slice(retainedCount))
    if (Date.now() - usedAt > maxIdleDays * DAY_MS) await removeRecursively(entry);
}
