import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, utimes, writeFile } from 'node:fs/promises';
import { getHomePath } from '../common/files/home.ts';
import type { LanguageSetup } from '../languages/shared/environment.ts';
import { evictUnusedEntries, getRepositoryCachePath } from '../stage/repository-cache.ts';
import { seedCaches } from './cache-seeding.ts';
import { ENVIRONMENTS, mergeEnvironmentRecords } from './registry.ts';

const MAX_IDLE_DAYS = 14;

const CACHES_BY_HOME_PATH = mergeEnvironmentRecords((environment) => environment.homeLinks);
const CACHE_NAMES = [
  ...new Set([...Object.values(CACHES_BY_HOME_PATH), ...ENVIRONMENTS.flatMap(({ caches = [] }) => caches)]),
];

export const getToolCachePath = (cacheKey: string, relativePath: string): string =>
  getRepositoryCachePath(cacheKey, 'tools', relativePath);

/** Writes by renaming, which does not follow a symlink that a command left at `relativePath`. */
async function writeCacheFile(cacheKey: string, relativePath: string, text: string): Promise<void> {
  const temporaryFile = getRepositoryCachePath(cacheKey, randomUUID());
  await writeFile(temporaryFile, text);
  await rename(temporaryFile, getToolCachePath(cacheKey, relativePath)).catch(() => rm(temporaryFile));
}

/**
 * Creates the writable tool caches of the repository `cacheKey`, and seeds them from the user's downloads, which
 * commands can only read. Also evicts the caches of repositories that were unused for `MAX_IDLE_DAYS`.
 */
export async function prepareCaches(cacheKey: string, setups: LanguageSetup[]) {
  const writablePaths = CACHE_NAMES.map((name) => getToolCachePath(cacheKey, name));
  await Promise.all(writablePaths.map((directory) => mkdir(directory, { recursive: true })));
  await utimes(getRepositoryCachePath(cacheKey), new Date(), new Date());
  await evictUnusedEntries(getHomePath('sandbox'), 0, MAX_IDLE_DAYS);

  const seeds = setups.flatMap((setup) => setup.seeds ?? []);
  const seedSources = await seedCaches(getToolCachePath(cacheKey, ''), seeds);
  for (const [relativePath, text] of setups.flatMap((setup) => Object.entries(setup.cacheFiles ?? {})))
    await writeCacheFile(cacheKey, relativePath, text);

  const readablePaths = setups.flatMap((setup) => setup.readablePaths ?? []).filter((file) => file !== undefined);
  return {
    writablePaths,
    downloadPaths: [...seedSources, ...readablePaths],
    homeLinks: Object.fromEntries(
      Object.entries(CACHES_BY_HOME_PATH).map(([homePath, name]) => [homePath, getToolCachePath(cacheKey, name)]),
    ),
  };
}
