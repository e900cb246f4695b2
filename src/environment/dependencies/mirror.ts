import fs, { type Dirent, type Stats } from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { removeRecursively } from '../../common/files/remove.ts';
import { runProcess } from '../../common/process.ts';
import type { CopyManifest } from '../../stage/directory-cache.ts';
import { platform } from '../../common/platform.ts';

/** Each `name` is relative to the mirrored directory. */
export interface MirrorRules {
  isSkipped(name: string): boolean;
  /** Returns the target for the copy of a symlink. */
  mapLinkTarget(name: string, linkTarget: string): string;
  /** Returns the new content of a file that contains its own location. Such a file is written on every update. */
  rewriteFile(name: string, size: number): Buffer | undefined;
  /** Set if the source is itself a copy: its unmodified files then count as their originals. */
  sourceManifest?: CopyManifest;
}

const MAX_BLOCKING_MS = 20;

/** The ctime changes with every write and no program can set it, so equal stamps imply equal content. */
const getStamp = ({ ino, size, ctimeMs }: Stats) => `${ino}:${size}:${ctimeMs}`;

const getEntryType = (entry: Dirent) =>
  entry.isDirectory() ? 'directory' : entry.isSymbolicLink() ? 'symlink' : entry.isFile() && 'file';

/** APFS clones take no space and little time, but Node.js does not create them. Returns whether `target` was cloned. */
const tryCloneOnMac = async (source: string, target: string) =>
  platform.isMacOS && !fs.existsSync(target) && (await runProcess('/bin/cp', ['-cRp', source, target])).exitCode === 0;

/**
 * Makes `targetRoot` an independent copy of `sourceRoot`, following no symlink in either. A file that
 * `previousManifest` shows to be unchanged on both sides is kept, so an update costs two `lstat` calls per file.
 */
export async function mirrorDirectory(
  sourceRoot: string,
  targetRoot: string,
  previousManifest: CopyManifest,
  rules: MirrorRules,
): Promise<CopyManifest> {
  const manifest: CopyManifest = new Map();
  const isCloned = await tryCloneOnMac(sourceRoot, targetRoot);
  let lastYieldTime = Date.now();

  function copyFile(name: string, targetExists: boolean): void {
    const [source, target] = [`${sourceRoot}/${name}`, `${targetRoot}/${name}`];
    const stats = fs.lstatSync(source);
    const [originalStamp, copiedStamp] = rules.sourceManifest?.get(name) ?? [];
    const stamp = originalStamp && copiedStamp === getStamp(stats) ? originalStamp : getStamp(stats);
    const previous = previousManifest.get(name);
    const content = rules.rewriteFile(name, stats.size);
    if (!content && targetExists && previous?.[0] === stamp && previous[1] === getStamp(fs.lstatSync(target))) {
      manifest.set(name, previous);
      return;
    }
    if (targetExists && (content || !isCloned)) fs.unlinkSync(target);
    if (content) return fs.writeFileSync(target, content, { mode: stats.mode, flag: 'wx' });
    if (!targetExists || !isCloned) {
      fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL);
      // Python's bytecode is valid only while its source keeps the same mtime.
      if (name.endsWith('.py')) fs.utimesSync(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
    }
    manifest.set(name, [stamp, getStamp(fs.lstatSync(target))]);
  }

  function copySymlink(name: string, targetExists: boolean): void {
    const [source, target] = [path.join(sourceRoot, name), path.join(targetRoot, name)];
    const linkTarget = rules.mapLinkTarget(name, fs.readlinkSync(source));
    if (targetExists && fs.readlinkSync(target) === linkTarget) return;
    if (targetExists) fs.unlinkSync(target);
    // Without privileges, Windows allows only junctions, which must point to a directory.
    const needsCopy = platform.isWindows && fs.statSync(source, { throwIfNoEntry: false })?.isFile();
    if (needsCopy) fs.copyFileSync(source, target);
    else fs.symlinkSync(linkTarget, target, 'junction');
  }

  async function copyDirectory(prefix: string, targetExists: boolean): Promise<void> {
    const listEntries = (root: string) => fs.readdirSync(`${root}/${prefix}`, { withFileTypes: true });
    if (!targetExists) fs.mkdirSync(`${targetRoot}/${prefix}`);
    const sourceTypes = new Map(
      listEntries(sourceRoot)
        .filter(({ name }) => !rules.isSkipped(prefix + name))
        .map((entry) => [entry.name, getEntryType(entry)]),
    );
    const existingNames = new Set<string>();
    for (const entry of targetExists ? listEntries(targetRoot) : []) {
      if (sourceTypes.get(entry.name) === getEntryType(entry)) existingNames.add(entry.name);
      else await removeRecursively(`${targetRoot}/${prefix}${entry.name}`);
    }
    for (const [name, type] of sourceTypes) {
      if (type === 'directory') await copyDirectory(`${prefix}${name}/`, existingNames.has(name));
      else if (type === 'symlink') copySymlink(prefix + name, existingNames.has(name));
      else if (type === 'file') copyFile(prefix + name, existingNames.has(name));
      // Synchronous calls are the fastest, but the editor's event loop must stay responsive.
      if (Date.now() - lastYieldTime > MAX_BLOCKING_MS) lastYieldTime = await setImmediate(Date.now());
    }
  }

  const targetStats = fs.lstatSync(targetRoot, { throwIfNoEntry: false });
  if (targetStats && !targetStats.isDirectory()) fs.unlinkSync(targetRoot);
  await copyDirectory('', targetStats?.isDirectory() ?? fs.existsSync(targetRoot));
  return manifest;
}
