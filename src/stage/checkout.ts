import fs from 'node:fs';
import path from 'node:path';
import type { GitOptions } from '../git/command.ts';
import type { TreeEntry } from '../git/objects.ts';
import { runPrivateGit } from '../git/private-repository.ts';
import { removeRecursively, makeDirectoriesWritable } from '../common/files/remove.ts';
import { isSymlinkFreePath } from '../common/files/paths.ts';

/** A larger new file is build output or a dump, and the common code hosts reject it. */
const MAX_NEW_FILE_BYTES = 100 * 2 ** 20;

/** File names are decoded as Latin-1, one character per byte, because they may not be valid UTF-8. */
const parseFileNames = (listing: Buffer) => listing.toString('latin1').split('\0').slice(0, -1);
const encodeFileName = (file: string) => Buffer.from(file).toString('latin1');
const decodeFileName = (name: string) => Buffer.from(name, 'latin1').toString();

const describeOmission = (file: string) =>
  `${file} is ${file.endsWith('/') ? 'a nested repository' : 'over 100 MB'}, so it is not part of the change.`;

/**
 * A working directory that untrusted commands write to, with its index stored outside it. Uses only plumbing commands:
 * `git add` and `git status` would run git in any nested repository, with that repository's configuration.
 */
export class Checkout {
  private readonly gitDir: string;
  readonly root: string;
  private readonly index: string;
  private readonly env: NodeJS.ProcessEnv;

  /** One message for each new, non-ignored file that the last snapshot omitted. */
  omissions: string[] = [];

  constructor(gitDir: string, root: string, index: string, env: NodeJS.ProcessEnv = {}) {
    this.gitDir = gitDir;
    this.root = root;
    this.index = index;
    this.env = env;
  }

  runGit(args: string[], options: GitOptions = {}): Promise<Buffer> {
    const env = { ...this.env, GIT_WORK_TREE: this.root, GIT_INDEX_FILE: this.index, ...options.env };
    return runPrivateGit(this.gitDir, ['-C', this.root, ...args], { ...options, env });
  }

  /**
   * Writes the directory's content as a tree, without ignored files and files that match the `excluded` patterns. Paths
   * in `fixedEntries` are recorded with the given entry, regardless of their content.
   */
  snapshot(baseTree: string, excluded: string[], fixedEntries: Map<string, TreeEntry>): Promise<string> {
    return this.withRecovery(async () => {
      const [touched, deleted, untracked] = await Promise.all([
        this.removeMissingEntries(),
        this.runGit(['diff-index', '--cached', '-z', '--name-only', '--diff-filter=D', baseTree]),
        this.runGit([
          'ls-files',
          '-z',
          '--others',
          '--exclude-standard',
          ...excluded.map((pattern) => `--exclude=${pattern}`),
        ]),
      ]);
      const added = parseFileNames(untracked).filter(
        (name) => (this.getFileSize(name) ?? Infinity) <= MAX_NEW_FILE_BYTES,
      );
      const kept = new Set(added);
      this.omissions = parseFileNames(untracked).flatMap((name) =>
        kept.has(name) ? [] : describeOmission(decodeFileName(name)),
      );
      // A base file that was deleted and recreated is included even if an ignore pattern matches it.
      const recreated = parseFileNames(deleted).filter(
        (name) => this.resolveReachablePaths([decodeFileName(name)]).length && this.getFileSize(name) !== undefined,
      );
      const changed = [...touched, ...recreated, ...added].filter((name) => !fixedEntries.has(decodeFileName(name)));
      await this.updateIndex(['--add', '--remove', '--replace'], changed);
      const input = [...fixedEntries].map(([file, { mode, id }]) => `${mode} ${id}\t${file}\0`).join('');
      if (input) await this.runGit(['update-index', '-z', '--index-info'], { input });
      return (await this.runGit(['write-tree'])).toString().trim();
    });
  }

  /** Rewrites the tracked files that differ from `tree`, and truncates the `withheld` files. */
  reset(tree: string, withheld: string[] = []): Promise<void> {
    return this.withRecovery(async () => {
      if (fs.existsSync(this.index)) await this.removeMissingEntries();
      // Git refuses to overwrite a truncated skip-worktree file.
      for (const file of this.resolveReachablePaths(withheld)) await removeRecursively(file);
      await this.runGit(['read-tree', '--reset', '-u', tree]);
      await this.withhold(withheld);
    });
  }

  /** Removes untracked files, except ignored ones and those that match the `excluded` patterns. */
  clean(excluded: string[]): Promise<void> {
    return this.withRecovery(async () => {
      const args = ['clean', '-ffd', ...excluded.map((pattern) => `--exclude=${pattern}`)];
      // Removing an untracked .gitignore exposes the files that it ignored, so repeat.
      while ((await this.runGit(args)).includes('.gitignore'));
    });
  }

  /** Truncates the tracked files among `paths`. Snapshots keep their original content. */
  async withhold(paths: string[]): Promise<void> {
    if (!paths.length) return;
    const tracked = new Set((await this.runGit(['ls-files', '-z'])).toString().split('\0'));
    const files = paths.filter((file) => tracked.has(file));
    await this.updateIndex(['--skip-worktree'], files.map(encodeFileName));
    for (const file of this.resolveReachablePaths(files)) {
      await removeRecursively(file);
      fs.writeFileSync(file, '', { flag: 'wx' });
    }
  }

  /** Undoes `withhold` for `paths`. Takes effect at the next `reset`. */
  release(paths: string[]): Promise<void> {
    return this.updateIndex(['--force-remove'], paths.map(encodeFileName));
  }

  /** Removes every untracked path, including those that `git clean` skips, such as a `.git` in a tracked directory. */
  async removeAllUntracked(): Promise<void> {
    const tracked = new Set((await this.runGit(['ls-files', '-z'])).toString().split('\0'));
    const directories = new Set<string>();
    for (const file of tracked) {
      for (let end = file.indexOf('/'); end > 0; end = file.indexOf('/', end + 1)) directories.add(file.slice(0, end));
    }
    const scrubDirectory = async (prefix: string): Promise<void> => {
      const directory = path.join(this.root, prefix);
      await fs.promises.chmod(directory, 0o755);
      const entries = await fs.promises.readdir(directory, { withFileTypes: true });
      const candidates = entries.filter((entry) => entry.isDirectory() || !tracked.has(prefix + entry.name));
      await Promise.all(
        candidates.map((entry) =>
          entry.isDirectory() && directories.has(prefix + entry.name)
            ? scrubDirectory(`${prefix}${entry.name}/`)
            : removeRecursively(path.join(directory, entry.name)),
        ),
      );
    };
    await this.withRecovery(() => scrubDirectory(''));
  }

  /**
   * Removes the index entries of paths that are missing, behind a symlink or no longer files. Returns the other
   * modified paths.
   */
  private async removeMissingEntries(): Promise<string[]> {
    const records = parseFileNames(await this.runGit(['diff-files', '-z', '--name-status', '--ignore-submodules=all']));
    const [missing, touched]: [string[], string[]] = [[], []];
    for (let index = 0; index < records.length; index += 2) {
      const name = records[index + 1] as string;
      (records[index] === 'D' || this.getFileSize(name) === undefined ? missing : touched).push(name);
    }
    await this.updateIndex(['--force-remove'], missing);
    return touched;
  }

  /** Returns the absolute paths of the `files` whose parent directory exists and is not reached through a symlink. */
  private resolveReachablePaths(files: string[]): string[] {
    const isRealDirectory = (directory: string) =>
      isSymlinkFreePath(this.root, directory) && fs.statSync(path.join(this.root, directory)).isDirectory();
    return files.filter((file) => isRealDirectory(path.dirname(file))).map((file) => path.join(this.root, file));
  }

  /**
   * Returns undefined unless `name` is a regular file or a symlink. Restores the owner's read permission if a command
   * removed it.
   */
  private getFileSize(name: string): number | undefined {
    const file = Buffer.concat([Buffer.from(this.root + path.sep), Buffer.from(name, 'latin1')]);
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    if (stats?.isFile() && !(stats.mode & 0o400)) fs.chmodSync(file, stats.mode | 0o400);
    return stats?.isFile() || stats?.isSymbolicLink() ? stats.size : undefined;
  }

  private async updateIndex(flags: string[], names: string[]): Promise<void> {
    if (!names.length) return;
    await this.runGit(['update-index', ...flags, '-z', '--stdin'], {
      input: Buffer.from(`${names.join('\0')}\0`, 'latin1'),
    });
  }

  /**
   * Recreates `root` if it is not a directory. If `operation` fails, removes a stale index lock, restores directory
   * permissions and retries once. The caller must hold the stage's lock.
   */
  private withRecovery<T>(operation: () => Promise<T>): Promise<T> {
    if (!fs.lstatSync(this.root, { throwIfNoEntry: false })?.isDirectory()) {
      fs.rmSync(this.root, { force: true });
      fs.mkdirSync(this.root, { recursive: true });
    }
    return operation().catch(() => {
      fs.rmSync(`${this.index}.lock`, { force: true });
      makeDirectoriesWritable(this.root);
      return operation();
    });
  }
}
