import fs from 'node:fs';
import path from 'node:path';
import type { GitOptions } from '../git/command.ts';
import { getStagesPath } from '../common/files/home.ts';
import { hashContent } from '../common/text/format.ts';
import { Checkout } from './checkout.ts';
import { cacheMarkedDirectories } from './directory-cache.ts';
import { LargeFiles } from './large-files.ts';
import { withLock } from '../common/files/lock.ts';
import { SUBMODULE_MODE, listPathPrefixes } from '../git/objects.ts';
import { discardDirectory, addToPool, takePooledStage, hasPoolCapacity } from './pool.ts';
import { removeRecursively } from '../common/files/remove.ts';
import { claimStage, isStage, releaseStage, listStageDirectories } from './claims.ts';
import { findSubmodules, restoreSubmodules } from './submodules.ts';
import type { Trees } from '../git/trees.ts';

export { sweepStages } from './claims.ts';

const INDEX_FILE = 'index';
const FILES_DIRECTORY = 'files';

/** The path lists that a stage stores on disk, shared by all processes that open it. */
type PathListName = 'excluded' | 'withheld';

/** A working directory for a run's trees. Its files have the bytes that git or Git LFS stores, except for `eol=crlf`. */
export class Stage {
  readonly trees: Trees;
  /** Contains `root` and the stage's metadata. Commands must not write to it. */
  readonly directory: string;

  /** The working directory. It has the repository's base name, which some tools use as the project name. */
  readonly root: string;
  /**
   * True if `open` created the directory. It then contains the base tree, and the caller must restore the run's tree.
   */
  isFresh = false;
  readonly largeFiles: LargeFiles;
  private readonly checkout: Checkout;
  private runningCommandCount = 0;

  private constructor(trees: Trees, directory: string) {
    this.trees = trees;
    this.directory = directory;
    this.root = path.join(directory, FILES_DIRECTORY, path.basename(trees.root) || 'repository');
    this.checkout = new Checkout(trees.gitDir, this.root, path.join(directory, INDEX_FILE));
    this.largeFiles = new LargeFiles(trees, this.root);
  }

  /** Creates the stage `name`, or reopens it unchanged, from any process. */
  static async open(trees: Trees, name: string): Promise<Stage> {
    fs.mkdirSync(getStagesPath(), { recursive: true, mode: 0o700 });
    const stage = new Stage(trees, path.join(fs.realpathSync(getStagesPath()), `${hashContent(trees.gitDir)}-${name}`));
    await withLock(stage.directory, async () => {
      stage.isFresh = !isStage(stage.directory) || !fs.existsSync(stage.root);
      if (stage.isFresh) await stage.create();
      claimStage(stage.directory, trees.gitDir);
    });
    return stage;
  }

  /** Closes every stage of `trees`, including those that other processes opened. */
  static async closeAll(trees: Trees): Promise<void> {
    await Promise.all(listStageDirectories(trees.gitDir).map((directory) => new Stage(trees, directory).close()));
  }

  /** Runs a read-only git command on the stage, ignoring any `.git` inside it. */
  runGit(args: string[], options?: GitOptions): Promise<Buffer> {
    return this.checkout.runGit(args, options);
  }

  /**
   * Calls `runCommand` with a `.git` file in `root` that points to `gitDirectory`. The file exists only while a command
   * runs: commands can write that repository's configuration, so no unsandboxed git may discover it.
   */
  async withGitFile<T>(gitDirectory: string, runCommand: () => Promise<T>): Promise<T> {
    const gitFile = path.join(this.root, '.git');
    try {
      if (++this.runningCommandCount === 1) {
        fs.rmSync(gitFile, { recursive: true, force: true });
        fs.writeFileSync(gitFile, `gitdir: ${gitDirectory}\n`, { flag: 'wx' });
      }
      return await runCommand();
    } finally {
      if (--this.runningCommandCount === 0) fs.rmSync(gitFile, { recursive: true, force: true });
    }
  }

  snapshot(): Promise<string> {
    return withLock(this.directory, async () =>
      this.checkout.snapshot(this.trees.baseTree, this.getExcludePatterns(), await this.largeFiles.findUnchanged()),
    );
  }

  /** One message for each file that the last snapshot omitted. */
  get omissions(): string[] {
    return this.checkout.omissions;
  }

  /** Resets the working directory to `tree`. Ignored and excluded files are kept. */
  restore(tree: string): Promise<void> {
    return withLock(this.directory, async () => {
      await this.checkout.reset(tree, this.readList('withheld'));
      await this.checkout.clean(this.getExcludePatterns());
      await this.largeFiles.replacePointers(tree, this.readList('withheld'));
      await restoreSubmodules(this, tree, this.readList('withheld'));
    });
  }

  /** Excludes untracked files at or under `paths` from every snapshot, regardless of `.gitignore`. */
  exclude(paths: string[]): void {
    this.appendToList('excluded', this.filterUnlisted('excluded', paths));
  }

  /** Keeps the tracked files in `paths` empty on the stage from now on. Snapshots keep their original content. */
  withhold(paths: string[]): Promise<void> {
    return withLock(this.directory, async () => {
      const files = this.filterUnlisted('withheld', paths);
      if (!files.length) return;
      await this.checkout.withhold(files);
      await restoreSubmodules(this, this.trees.baseTree, files);
      this.appendToList('withheld', files);
    });
  }

  /** Returns why a snapshot would omit `file`, or undefined if it would include it. */
  async getOmissionReason(file: string): Promise<string | undefined> {
    const entries = await this.trees.readEntries(this.trees.baseTree);
    const prefixes = listPathPrefixes(file);
    const submodule = prefixes.find((prefix) => entries.get(prefix)?.mode === SUBMODULE_MODE);
    if (submodule) return `${submodule} is a submodule, so changes to it belong in its own repository.`;
    if (entries.has(file)) return undefined;
    const excluded = this.readList('excluded');
    const dependencyDirectory = prefixes.find((prefix) => excluded.includes(prefix));
    if (dependencyDirectory)
      return `${dependencyDirectory} contains installed dependencies, which are not part of the change.`;
    // `check-ignore` exits with code 1 if the file is not ignored.
    const isIgnored = await this.runGit(['check-ignore', '-q', '--', `./${file}`]).then(
      () => true,
      () => false,
    );
    return isIgnored ? `${file} is ignored by git, so it would not be part of the change.` : undefined;
  }

  /** Returns the paths of the submodules' files on the stage, which no tree lists. */
  async listSubmoduleFiles(): Promise<string[]> {
    return (await findSubmodules(this.trees, this.trees.baseTree)).flatMap(({ files }) => files);
  }

  /** Releases the stage. It may be reset to the base tree and pooled, for reuse by the repository's next stage. */
  close(): Promise<void> {
    return withLock(this.directory, async () => {
      if (!isStage(this.directory)) return;
      cacheMarkedDirectories(this);
      releaseStage(this.directory);
      // If cleaning fails, the stage is discarded instead of pooled.
      if (hasPoolCapacity(this.trees.root)) await this.moveToPool().catch(() => {});
      await discardDirectory(this.directory);
    });
  }

  private async moveToPool(): Promise<void> {
    await this.checkout.release(this.readList('withheld'));
    const others = fs.readdirSync(this.directory).filter((name) => name !== INDEX_FILE && name !== FILES_DIRECTORY);
    await Promise.all(others.map((name) => removeRecursively(path.join(this.directory, name))));
    await this.checkout.reset(this.trees.baseTree);
    await this.checkout.removeAllUntracked();
    await addToPool(this.trees.root, this.directory);
  }

  private async create(): Promise<void> {
    const { trees, checkout, directory } = this;
    // Clean again: a terminal left open in the directory may have written to it after it was pooled.
    const reuse = () => checkout.removeAllUntracked().then(() => checkout.reset(trees.baseTree));
    const createEmpty = async () => {
      await removeRecursively(directory);
      // The parent directory may already exist with permissions for other users.
      fs.mkdirSync(directory, { mode: 0o700 });
      await checkout.reset(trees.baseTree);
    };
    await removeRecursively(directory);
    await (takePooledStage(trees.root, directory) ? reuse().catch(createEmpty) : createEmpty());
    await this.largeFiles.replacePointers(trees.baseTree, []);
    await restoreSubmodules(this, trees.baseTree, []);
  }

  private getExcludePatterns(): string[] {
    return this.readList('excluded').map((file) => `/${file.replace(/[\\*?[ ]/g, '\\$&')}`);
  }

  private readList(list: PathListName): string[] {
    const file = path.join(this.directory, list);
    return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\0').slice(0, -1) : [];
  }

  private filterUnlisted(list: PathListName, paths: string[]): string[] {
    const known = new Set(this.readList(list));
    return paths.filter((file) => !known.has(file));
  }

  private appendToList(list: PathListName, paths: string[]): void {
    fs.appendFileSync(path.join(this.directory, list), paths.map((file) => `${file}\0`).join(''));
  }
}
