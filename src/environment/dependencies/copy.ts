import fs from 'node:fs';
import path from 'node:path';
import { isSymlinkFreePath } from '../../common/files/paths.ts';
import { removeRecursively } from '../../common/files/remove.ts';
import { readGitBytes } from '../../git/command.ts';
import { collectFromLanguages } from '../../languages/registry.ts';
import {
  type CopyManifest,
  markForCaching,
  readCopyManifest,
  restoreCachedDirectory,
} from '../../stage/directory-cache.ts';
import type { Stage } from '../../stage/stage.ts';
import {
  excludeFromGit,
  findInstalledDirectories,
  readLinkedDirectories,
  writeLinkedDirectories,
} from './installed.ts';
import { mirrorDirectory } from './mirror.ts';
import { createRelocationRules } from './relocation.ts';

const BUILD_DIRECTORY_RULES = collectFromLanguages(({ dependencies }) => dependencies?.buildDirectories);

const hasEntry = (file: string) => Boolean(fs.lstatSync(file, { throwIfNoEntry: false }));

/** Whether the parent of `file` exists on the stage and is reached through no symlink. */
const hasRealParent = (stage: Stage, file: string) => isSymlinkFreePath(stage.root, path.dirname(file));

const isVacant = (stage: Stage, file: string) => !hasEntry(path.join(stage.root, file)) && hasRealParent(stage, file);

/** The .gitignore is written last, so an interrupted copy or install has none. */
const isComplete = (stage: Stage, directory: string) => hasEntry(path.join(stage.root, directory, '.gitignore'));

async function copyInstalledDirectory(stage: Stage, directory: string, sourceStage?: Stage): Promise<void> {
  const sourceRoot = sourceStage?.root ?? stage.trees.root;
  const target = path.join(stage.root, directory);
  const externalPaths: string[] = [];
  const rules = {
    ...createRelocationRules(directory, sourceRoot, stage.root, (file) => externalPaths.push(file)),
    sourceManifest: sourceStage && readCopyManifest(sourceStage, directory),
  };
  const updateCopy = (previousManifest: CopyManifest) =>
    mirrorDirectory(fs.realpathSync(path.join(sourceRoot, directory)), target, previousManifest, rules);
  stage.exclude([directory]);
  if (!hasEntry(target)) restoreCachedDirectory(stage, directory);
  // A command may have left the previous copy in any state, so a failed update starts again from nothing.
  const manifest = await updateCopy(readCopyManifest(stage, directory)).catch(() =>
    removeRecursively(target).then(() => updateCopy(new Map())),
  );
  excludeFromGit(stage, [directory]);
  // A command may have created the symlinks on a stage, so only those in the checkout make a path readable.
  if (!sourceStage) writeLinkedDirectories(stage, [...readLinkedDirectories(stage), ...externalPaths]);
  markForCaching(stage, directory, manifest);
}

/** Copies the ignored files that an install generated among the sources. */
async function copyGeneratedFiles(stage: Stage, trackedFiles: string[], sourceStage?: Stage): Promise<void> {
  const patterns = collectFromLanguages(({ dependencies }) => dependencies?.getGeneratedFilePattern?.(trackedFiles));
  if (!patterns.length) return;
  const sourceRoot = sourceStage?.root ?? stage.trees.root;
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const output = await (sourceStage ? sourceStage.runGit(args) : readGitBytes(sourceRoot, args));
  for (const file of output.toString().split('\0')) {
    if (!patterns.some((pattern) => pattern.test(file)) || !isVacant(stage, file)) continue;
    const source = path.join(sourceRoot, file);
    if (!fs.lstatSync(source).isFile()) continue;
    stage.exclude([file]);
    fs.copyFileSync(source, path.join(stage.root, file), fs.constants.COPYFILE_FICLONE);
  }
}

function touchFiles(stage: Stage, files: string[]): void {
  const now = new Date();
  for (const file of files) {
    const stagePath = path.join(stage.root, file);
    if (hasRealParent(stage, file) && hasEntry(stagePath)) fs.lutimesSync(stagePath, now, now);
  }
}

/** Restores the build output of an earlier stage, or else copies what can be reused of the checkout's. */
async function restoreBuildOutput(stage: Stage, trackedFiles: string[]): Promise<void> {
  const candidates = BUILD_DIRECTORY_RULES.flatMap((rules) =>
    rules
      .findDirectories(trackedFiles)
      .flatMap((directory) => (isVacant(stage, directory) ? { directory, rules } : [])),
  );
  stage.exclude(candidates.map(({ directory }) => directory));
  const missing = candidates.filter(
    ({ directory, rules }) => !rules.isCached || !restoreCachedDirectory(stage, directory),
  );
  for (const { directory, rules } of candidates) if (rules.isCached) markForCaching(stage, directory);
  // Build tools compare mtimes, and the restored output belongs to another tree.
  if (missing.length < candidates.length) touchFiles(stage, trackedFiles);
  for (const { directory, rules } of missing)
    await rules.initialize?.({ directory, stageRoot: stage.root, checkoutRoot: stage.trees.root });
}

/**
 * Copies the dependencies that are installed in the user's checkout to `stage`, relocated to load the staged code.
 * Complete copies are kept, unless `sourceStage` is given: then they are updated to match that stage's install.
 */
export async function copyDependencies(stage: Stage, sourceStage?: Stage): Promise<void> {
  const { trees } = stage;
  const trackedFiles = await trees.listFiles(trees.baseTree);
  for (const directory of findInstalledDirectories(trackedFiles, sourceStage?.root ?? trees.root)) {
    const needsCopy = sourceStage ? isSymlinkFreePath(sourceStage.root, directory) : !isComplete(stage, directory);
    if (needsCopy && hasRealParent(stage, directory)) await copyInstalledDirectory(stage, directory, sourceStage);
  }
  if (sourceStage)
    writeLinkedDirectories(stage, [...readLinkedDirectories(stage), ...readLinkedDirectories(sourceStage)]);
  await copyGeneratedFiles(stage, trackedFiles, sourceStage);
  await restoreBuildOutput(stage, trackedFiles);
}
