import fs from 'node:fs';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { listDirectoryEntries } from '../common/files/paths.ts';
import type { CacheSeed } from '../languages/shared/environment.ts';
import { platform } from '../common/platform.ts';

const tryLstat = (file: string) => fs.lstatSync(file, { throwIfNoEntry: false });

/** Symlinks immutable files and the directories at `linkDepth`. Other files are copied, because a tool may rewrite them. */
async function seedDirectory(
  sourceDirectory: string,
  targetDirectory: string,
  linkDepth: number,
  immutableFilePattern?: RegExp,
): Promise<void> {
  // A command may have replaced the directory with a symlink.
  if (tryLstat(targetDirectory)?.isDirectory() === false) return;
  await mkdir(targetDirectory, { recursive: true });
  const existingLinks = new Set(
    listDirectoryEntries(targetDirectory).flatMap((entry) => (entry.isSymbolicLink() ? entry.name : [])),
  );
  for (const entry of listDirectoryEntries(sourceDirectory)) {
    if (existingLinks.has(entry.name) && immutableFilePattern?.test(entry.name)) continue;
    if (entry.name === '.git' || entry.name.endsWith('.log')) continue;
    const [source, target] = [path.join(sourceDirectory, entry.name), path.join(targetDirectory, entry.name)];
    const targetStats = tryLstat(target);
    if (entry.isDirectory() && linkDepth > 1) await seedDirectory(source, target, linkDepth - 1, immutableFilePattern);
    else if (entry.isDirectory() || (!platform.isWindows && immutableFilePattern?.test(entry.name))) {
      if (!targetStats) fs.symlinkSync(source, target, 'junction');
    } else if (entry.isFile() && (tryLstat(source)?.mtimeMs ?? 0) > (targetStats?.mtimeMs ?? 0)) {
      await rm(target, { force: true });
      await copyFile(source, target, fs.constants.COPYFILE_EXCL);
    }
  }
}

/** Applies `seeds` to the caches under `cacheRoot`. Returns the source directories, which the symlinks point into. */
export async function seedCaches(cacheRoot: string, seeds: CacheSeed[]): Promise<string[]> {
  const sources: string[] = [];
  for (const { source, target, linkDepth, immutableFilePattern } of seeds) {
    if (!source || !fs.existsSync(source)) continue;
    sources.push(source);
    const ancestors = target.split('/').map((_, index, names) => path.join(cacheRoot, ...names.slice(0, index + 1)));
    if (ancestors.some((ancestor) => tryLstat(ancestor)?.isSymbolicLink())) continue;
    // Another stage may be seeding concurrently, and an install downloads whatever remains missing.
    await seedDirectory(source, path.join(cacheRoot, target), linkDepth, immutableFilePattern).catch(() => {});
  }
  return sources;
}
