import { type Dirent, readdirSync, readFileSync, realpathSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { renamePath } from './rename.ts';

/** Whether `file` is `directory` or a descendant of it. */
export function isWithin(directory: string, file: string): boolean {
  const relative = path.relative(directory, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

/** Returns undefined if `operation` throws. For probing paths that may be missing or unreadable. */
export function tryOrUndefined<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

export const tryRealPath = (file: string): string | undefined => tryOrUndefined(() => realpathSync.native(file));

export const tryReadText = (file: string): string | undefined => tryOrUndefined(() => readFileSync(file, 'utf8'));

/** Returns whether the rename succeeded. If several processes rename `from` concurrently, only one succeeds. */
export const tryMove = (from: string, to: string): boolean =>
  tryOrUndefined(() => renamePath(from, to) ?? true) ?? false;

export const listDirectoryEntries = (directory: string): Dirent[] =>
  tryOrUndefined(() => readdirSync(directory, { withFileTypes: true })) ?? [];

/**
 * Returns `$HOME` and the account's home directory, which still has toolchains and secrets when `$HOME` is overridden.
 */
export const getHomeDirectories = (): string[] => [
  ...new Set([os.homedir(), tryOrUndefined(() => os.userInfo().homedir) || os.homedir()]),
];

/** Returns the first of `relatives` that exists in a home directory, as an absolute path. */
export const findInHome = (...relatives: string[]): string | undefined =>
  getHomeDirectories()
    .flatMap((home) => relatives.map((relative) => path.join(home, relative)))
    .find(tryRealPath);

/** Whether `relative` exists under `root` and traverses no symlink, so that a write to it stays inside `root`. */
export const isSymlinkFreePath = (root: string, relative: string): boolean =>
  tryRealPath(path.join(root, relative)) === path.join(tryRealPath(root) ?? root, relative);
