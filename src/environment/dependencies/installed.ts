import fs from 'node:fs';
import path from 'node:path';
import { isSymlinkFreePath, isWithin, tryOrUndefined, tryReadText, tryRealPath } from '../../common/files/paths.ts';
import { getShellPath } from '../../stage/shell-path.ts';
import { listAncestors } from '../../languages/project.ts';
import { collectFromLanguages, LANGUAGES } from '../../languages/registry.ts';
import type { Stage } from '../../stage/stage.ts';

/** Returns the directories of installed packages under `root`. One that contains any of `trackedFiles` is source. */
export function findInstalledDirectories(trackedFiles: string[], root: string): string[] {
  const candidates = collectFromLanguages(({ dependencies }) =>
    dependencies?.findInstallDirectories?.(trackedFiles, root),
  );
  const directories = new Set(
    candidates.filter((directory) => fs.statSync(path.join(root, directory), { throwIfNoEntry: false })?.isDirectory()),
  );
  const baseNames = [...new Set([...directories].map((directory) => path.posix.basename(directory)))];
  for (const file of trackedFiles) {
    if (!baseNames.some((name) => file.includes(name))) continue;
    for (const ancestor of listAncestors(file)) directories.delete(ancestor);
  }
  return [...directories];
}

/** Excludes `directories` from snapshots and from the commands' own `git status`, even if no ignore file does. */
export function excludeFromGit(stage: Stage, directories: string[]): void {
  stage.exclude(directories);
  for (const directory of directories) {
    if (!isSymlinkFreePath(stage.root, directory)) continue;
    tryOrUndefined(() => fs.writeFileSync(path.join(stage.root, directory, '.gitignore'), '*\n', { flag: 'wx' }));
  }
}

export async function excludeInstalledDirectories(stage: Stage): Promise<void> {
  const { trees, root } = stage;
  excludeFromGit(stage, findInstalledDirectories(await trees.listFiles(trees.baseTree), root));
}

/** Returns the directories of installed programs in `cwd` and its ancestors on the stage, nearest first. */
export function findProgramDirectories(stageRoot: string, cwd: string): string[] {
  const root = tryRealPath(stageRoot) ?? stageRoot;
  if (!isWithin(root, cwd)) return [];
  // In reverse registry order, so that a virtualenv precedes node_modules/.bin.
  const directories = LANGUAGES.toReversed()
    .flatMap(({ dependencies }) => dependencies?.findProgramDirectories?.(cwd) ?? [])
    .map((directory) => path.join(cwd, directory))
    .filter((directory) => fs.existsSync(directory));
  return cwd === root ? directories : [...directories, ...findProgramDirectories(root, path.dirname(cwd))];
}

const getLinkedDirectoriesFile = (stage: Stage): string => getShellPath(stage, 'linked.json');

/** Returns the paths outside the repository that copied dependencies need: interpreters and linked packages. */
export const readLinkedDirectories = (stage: Stage): string[] =>
  JSON.parse(tryReadText(getLinkedDirectoriesFile(stage)) ?? '[]') as string[];

export function writeLinkedDirectories(stage: Stage, directories: string[]): void {
  fs.mkdirSync(getShellPath(stage), { recursive: true });
  fs.writeFileSync(getLinkedDirectoriesFile(stage), JSON.stringify([...new Set(directories)]));
}
