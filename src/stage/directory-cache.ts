import fs from 'node:fs';
import path from 'node:path';
import {
  isSymlinkFreePath,
  listDirectoryEntries,
  tryMove,
  tryOrUndefined,
  tryReadText,
} from '../common/files/paths.ts';
import { getShellPath } from './shell-path.ts';
import { hashContent } from '../common/text/format.ts';
import { getRepositoryCachePath } from './repository-cache.ts';

/** For each copied file, the stamps (inode, size and ctime) that its source and its copy had. */
export type CopyManifest = Map<string, [sourceStamp: string, copyStamp: string]>;

interface CachingStage {
  directory: string;
  root: string;
  trees: { cacheKey: string };
}

/** A run uses two stages, so two copies of each directory are cached. */
const SLOTS = ['1', '2'];

// Existing stages and caches use these names on disk.
const RECORDS_DIRECTORY = 'borrowed';
const CACHE_DIRECTORY = 'parked';
const MANIFEST_FILE = 'ledger.json';
const LOCATION_FILE = 'place';

/** The record holds the metadata of `directory`. When the stage closes, it receives the files and moves to a slot. */
const getRecordPath = (stage: CachingStage, directory: string, ...names: string[]) =>
  getShellPath(stage, RECORDS_DIRECTORY, hashContent(directory), ...names);

const listSlotPaths = (stage: CachingStage, directory: string) =>
  SLOTS.map((slot) =>
    getRepositoryCachePath(stage.trees.cacheKey, CACHE_DIRECTORY, `${hashContent(directory)}-${slot}`),
  );

export const readCopyManifest = (stage: CachingStage, directory: string): CopyManifest =>
  new Map(tryOrUndefined(() => JSON.parse(tryReadText(getRecordPath(stage, directory, MANIFEST_FILE)) ?? '')));

/** Marks `directory`, relative to the stage, to be cached when the stage closes. */
export function markForCaching(stage: CachingStage, directory: string, manifest: CopyManifest = new Map()): void {
  fs.mkdirSync(getRecordPath(stage, directory), { recursive: true });
  fs.writeFileSync(getRecordPath(stage, directory, MANIFEST_FILE), JSON.stringify([...manifest]));
  fs.writeFileSync(getRecordPath(stage, directory, LOCATION_FILE), directory);
}

/** Moves an earlier stage's `directory` onto `stage`, and returns whether one was cached. Its contents are untrusted. */
export function restoreCachedDirectory(stage: CachingStage, directory: string): boolean {
  fs.mkdirSync(getShellPath(stage, RECORDS_DIRECTORY), { recursive: true });
  return (
    listSlotPaths(stage, directory).some((slot) => tryMove(slot, getRecordPath(stage, directory))) &&
    tryMove(getRecordPath(stage, directory, 'files'), path.join(stage.root, directory))
  );
}

/** Moves the marked directories of a closing stage to the cache: updating a copy is much faster than recreating it. */
export function cacheMarkedDirectories(stage: CachingStage): void {
  for (const { name } of listDirectoryEntries(getShellPath(stage, RECORDS_DIRECTORY))) {
    const directory = tryReadText(getShellPath(stage, RECORDS_DIRECTORY, name, LOCATION_FILE));
    if (!directory || !isSymlinkFreePath(stage.root, directory)) continue;
    if (!tryMove(path.join(stage.root, directory), getRecordPath(stage, directory, 'files'))) continue;
    fs.mkdirSync(getRepositoryCachePath(stage.trees.cacheKey, CACHE_DIRECTORY), { recursive: true });
    listSlotPaths(stage, directory).some((slot) => tryMove(getRecordPath(stage, directory), slot));
  }
}
