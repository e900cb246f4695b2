import fs from 'node:fs';
import path from 'node:path';
import ignore from 'ignore';
import { isSymlinkFreePath, listDirectoryEntries } from '../../common/files/paths.ts';
import { readGitRecords } from '../../git/command.ts';
import type { Policy } from '../../guard/patterns.ts';
import { isSecretFile } from '../../guard/secret-files.ts';
import { listAncestors } from '../../languages/project.ts';
import type { Stage } from '../../stage/stage.ts';
import { findInstalledDirectories } from '../dependencies/installed.ts';

const getEntryStats = (stage: Stage, file: string) =>
  fs.lstatSync(path.join(stage.root, file), { throwIfNoEntry: false });

/** Returns false if a command or the change has replaced an ancestor of `file` with a symlink or a file. */
function createParentDirectories(stage: Stage, file: string): boolean {
  return listAncestors(path.posix.dirname(file))
    .reverse()
    .every((directory) => {
      const stats = getEntryStats(stage, directory);
      if (!stats) fs.mkdirSync(path.join(stage.root, directory));
      return stats?.isDirectory() ?? true;
    });
}

/** Copies the checkout's ignored files that match `patterns` to `stage`. Skips secret files and symlinks. */
export async function copyIncludedFiles(stage: Stage, patterns: string[], policy: Policy): Promise<void> {
  if (!patterns.length) return;
  const { trees } = stage;
  const [ignoredEntries, trackedFiles] = await Promise.all([
    readGitRecords(trees.root, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']),
    trees.listFiles(trees.baseTree),
  ]);
  const installedDirectories = findInstalledDirectories(trackedFiles, trees.root);
  const listFiles = (entry: string): string[] => {
    if (!entry.endsWith('/')) return [entry];
    if (installedDirectories.includes(entry.slice(0, -1)) || /(^|\/)(\.git|node_modules)\/$/.test(entry)) return [];
    return listDirectoryEntries(path.join(trees.root, entry)).flatMap((child) =>
      listFiles(`${entry}${child.name}${child.isDirectory() ? '/' : ''}`),
    );
  };
  const matcher = ignore({ ignorecase: false }).add(patterns);
  const files = [...new Set(ignoredEntries.flatMap(listFiles))].filter(
    (file) =>
      matcher.ignores(file) && !isSecretFile(file, policy) && fs.lstatSync(path.join(trees.root, file)).isFile(),
  );
  const copiedFiles = files.filter((file) => createParentDirectories(stage, file) && !getEntryStats(stage, file));
  for (const file of copiedFiles)
    fs.copyFileSync(path.join(trees.root, file), path.join(stage.root, file), fs.constants.COPYFILE_FICLONE);
}

/**
 * Writes `contents` to the paths on `stage` that are absent, or empty because they are withheld. Returns a function
 * that undoes it.
 */
export function writeTemporaryFiles(stage: Stage, contents: Record<string, string | Buffer>): () => void {
  const replaceFile = (file: string, content: string | Buffer | undefined) => {
    if (!isSymlinkFreePath(stage.root, path.dirname(file))) return;
    fs.rmSync(path.join(stage.root, file), { recursive: true, force: true });
    if (content !== undefined) fs.writeFileSync(path.join(stage.root, file), content, { flag: 'wx', mode: 0o600 });
  };
  const written = Object.entries(contents).flatMap(([file, content]) => {
    const stats = getEntryStats(stage, file);
    if (stats && stats.size > 0) return [];
    stage.exclude([file]);
    replaceFile(file, content);
    return { file, previousContent: stats && '' };
  });
  return () => written.forEach(({ file, previousContent }) => replaceFile(file, previousContent));
}
