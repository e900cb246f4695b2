import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { FixproofError } from '../common/errors.ts';
import type { GitOptions } from './command.ts';
import type { FileDiff, FileUpdate } from './diff/file-diff.ts';
import type { FileChange } from './diff/hunks.ts';
import { type TreeEntry, parseTreeEntries, readBlobs, resolveRevision, SUBMODULE_MODE } from './objects.ts';
import {
  ensureCommitObjects,
  type PrivateRepositoryOrigin,
  openPrivateRepository,
  runPrivateGit,
} from './private-repository.ts';

const MAX_CACHED_LISTINGS = 4;
const INVALID_PATH_PATTERN = /(^|\/)(\.{0,2}|\.git)(\/|$)|\0/i;

type GitRunner = (args: string[], options?: GitOptions) => Promise<Buffer>;

/** A run's private store of git trees. It reads the user's objects through alternates and has no working directory. */
export class Trees {
  readonly root: string;
  readonly baseCommit: string;
  readonly gitDir: string;
  /** Stages with the same key share build caches and cached dependencies. */
  readonly cacheKey: string;

  readonly baseTree: string;
  readonly commonDir: string;
  readonly objectFormat: string;
  /** A proof lists one change several times, and each listing of a large change takes hundreds of megabytes. */
  private lastChanges?: { key: string; changes: FileChange[] };
  private readonly listings = new Map<string, Map<string, TreeEntry>>();

  private constructor(
    root: string,
    baseCommit: string,
    gitDir: string,
    origin: PrivateRepositoryOrigin,
    cacheKey: string,
  ) {
    this.root = root;
    this.baseCommit = baseCommit;
    this.gitDir = gitDir;
    this.cacheKey = cacheKey;
    this.baseTree = origin.baseTree;
    this.commonDir = origin.commonDir;
    this.objectFormat = origin.objectFormat;
  }

  /** Creates the store in `directory`, or reopens it from any process. */
  static async open(root: string, baseCommit: string, directory: string, cacheKey = root): Promise<Trees> {
    const gitDir = path.resolve(directory, `trees-${baseCommit.slice(0, 8)}.git`);
    return new Trees(root, baseCommit, gitDir, await openPrivateRepository(gitDir, root, baseCommit), cacheKey);
  }

  readonly runGit: GitRunner = (args, options) => runPrivateGit(this.gitDir, args, options);

  /** Returns the entry of every file, symlink and submodule in `tree`, by path. */
  async readEntries(tree: string): Promise<ReadonlyMap<string, TreeEntry>> {
    const entries =
      this.listings.get(tree) ?? parseTreeEntries(await this.runGit(['ls-tree', '-r', '-z', '--full-tree', tree]));
    this.listings.delete(tree);
    this.listings.set(tree, entries);
    for (const stale of [...this.listings.keys()].slice(0, -MAX_CACHED_LISTINGS)) this.listings.delete(stale);
    return entries;
  }

  /** Returns the path of every file and symlink in `tree`. */
  async listFiles(tree: string): Promise<string[]> {
    return [...(await this.readEntries(tree))].filter(([, { mode }]) => mode !== SUBMODULE_MODE).map(([file]) => file);
  }

  async read(tree: string, file: string): Promise<Buffer | undefined> {
    return (await this.readMany(tree, [file])).get(file);
  }

  /** Reads `paths` from `tree`. Paths that are not files are omitted. */
  async readMany(tree: string, paths: string[]): Promise<Map<string, Buffer>> {
    const entries = await this.readEntries(tree);
    const requests = paths.flatMap((file): [string, string][] => {
      const entry = entries.get(file);
      return entry ? [[file, entry.id]] : [];
    });
    return readBlobs(this.runGit, requests);
  }

  async listChanges(tree: string, from = this.baseTree): Promise<FileChange[]> {
    const key = `${from} ${tree}`;
    if (this.lastChanges?.key === key) return this.lastChanges.changes;
    const changes = (await this.computeDiffs(tree, from)).map(({ change }) => change);
    this.lastChanges = { key, changes };
    return changes;
  }

  /** Returns the diff from the base tree to `tree`, in a form that `git apply` accepts. */
  createPatch(tree: string): Promise<Buffer> {
    return this.runGit(['diff-tree', '-p', '--binary', this.baseTree, tree]);
  }

  /** Returns a packfile of the objects that `tree` adds to the base tree. */
  packTree(tree: string): Promise<Buffer> {
    return this.runGit(['pack-objects', '-q', '--revs', '--stdout'], { input: `${tree}\n^${this.baseTree}\n` });
  }

  /** Returns `tree` with `edits` applied. An edit without `content` deletes its file. File modes are preserved. */
  async compose(tree: string, edits: { path: string; content: Uint8Array | undefined }[]): Promise<string> {
    const entries = await this.readEntries(tree);
    const getMode = (file: string) => entries.get(file)?.mode.replace(SUBMODULE_MODE, '100644') ?? '100644';
    return this.applyUpdates(
      tree,
      edits.map(({ path: file, content }) => [file, content && { mode: getMode(file), content }]),
    );
  }

  /** Returns the tree `into` with the entries of `paths` replaced by those in the tree `from`. */
  async copyPaths(into: string, from: string, paths: string[]): Promise<string> {
    const entries = await this.readEntries(from);
    return this.applyUpdates(
      into,
      paths.map((file) => [file, entries.get(file)]),
    );
  }

  /** Returns `tree` with the hunks in `hunkIds` reverted. Unknown ids are ignored. */
  async revertHunks(tree: string, hunkIds: string[]): Promise<string> {
    const rejected = new Set(hunkIds);
    const touched = (await this.computeDiffs(tree, this.baseTree)).filter(({ change }) =>
      change.hunks.some(({ id }) => rejected.has(id)),
    );
    return this.applyUpdates(
      tree,
      touched.map((diff) => [diff.change.path, diff.revertHunks(rejected)]),
    );
  }

  /** Applies a patch to the base tree and returns the result. `PatchText` normalizes its encoding and format. */
  async applyPatch(bytes: Uint8Array): Promise<string> {
    const [{ PatchText }, entries] = await Promise.all([
      import('./diff/patch-text.ts'),
      this.readEntries(this.baseTree),
    ]);
    const patch = new PatchText(bytes, (file) => entries.has(file));
    const apply = (input: Buffer) =>
      this.rewrite(this.baseTree, (git) =>
        git(['apply', '--cached', '--whitespace=nowarn', ...patch.applyFlags], { input }),
      );
    const applyFitted = async () => apply(patch.matchLineEndings(await this.readMany(this.baseTree, patch.paths)));
    try {
      return await (patch.wasConverted ? applyFitted() : apply(patch.toBuffer()).catch(applyFitted));
    } catch (error) {
      if (!(error instanceof FixproofError) || error.code !== 'git') throw error;
      const cause = error.message.replace(/^git apply failed: /, '').replace(/^error: /gm, '');
      const nextStep = /patch failed|does not exist|already exists/.test(cause)
        ? 'If it was made from another commit, name that one with --base.'
        : 'It is damaged or incomplete. Make it again with: git diff --binary --output=change.patch';
      throw new FixproofError(
        'usage',
        `The patch does not apply to ${this.baseCommit.slice(0, 8)}:\n${cause}\n${nextStep}`,
      );
    }
  }

  /** Returns the tree of `revision` in the user's repository. */
  async resolveCommitTree(revision: string): Promise<string> {
    const commit = await resolveRevision(this.root, revision, 'commit');
    if (!commit)
      throw new FixproofError('usage', `There is no branch, tag or commit "${revision}". Fetch it, or check its name.`);
    await ensureCommitObjects(this.root, commit);
    return (await this.runGit(['rev-parse', `${commit}^{tree}`])).toString().trim();
  }

  /** Reads `tree` into a temporary index, calls `change` on it, and returns the resulting tree. */
  async rewrite(tree: string, change: (git: GitRunner, index: string) => Promise<unknown>): Promise<string> {
    const index = path.join(this.gitDir, `index-${randomUUID()}`);
    const git: GitRunner = (args, options) =>
      this.runGit(args, { ...options, env: { GIT_INDEX_FILE: index, ...options?.env } });
    try {
      await git(['read-tree', tree]);
      await change(git, index);
      return (await git(['write-tree'])).toString().trim();
    } finally {
      fs.rmSync(index, { force: true });
    }
  }

  private async applyUpdates(tree: string, updates: [string, FileUpdate][]): Promise<string> {
    if (!updates.length) return tree;
    const [removals, additions]: [string[], string[]] = [[], []];
    for (const [file, update] of new Map(updates)) {
      if (INVALID_PATH_PATTERN.test(file))
        throw new FixproofError('guardrail', `"${file}" is not a path inside the repository.`);
      if (!update) removals.push(`0 ${'0'.repeat(tree.length)}\t${file}\0`);
      else
        additions.push(
          `${update.mode} ${'id' in update ? update.id : await this.writeBlob(update.content)}\t${file}\0`,
        );
    }
    return this.rewrite(tree, (git) =>
      git(['update-index', '-z', '--index-info'], { input: removals.concat(additions).join('') }),
    );
  }

  private async writeBlob(input: Uint8Array): Promise<string> {
    return (await this.runGit(['hash-object', '-w', '--stdin'], { input })).toString().trim();
  }

  private async computeDiffs(tree: string, from: string): Promise<FileDiff[]> {
    if (tree === from) return [];
    const [{ FileDiff }, listing] = await Promise.all([
      import('./diff/file-diff.ts'),
      this.runGit(['diff-tree', '-r', '-z', from, tree]),
    ]);
    const records = [...listing.toString().matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)];
    const ids = new Set(records.flatMap((record) => record.slice(3, 5)));
    const blobs = await readBlobs(
      this.runGit,
      [...ids].map((id) => [id, id]),
    );
    const createVersion = (mode = '', id = '') =>
      Number(mode) ? { mode, id, content: blobs.get(id) ?? Buffer.alloc(0) } : undefined;
    return records.map(
      ([, oldMode, newMode, oldId, newId, file = '']) =>
        new FileDiff(
          file,
          createVersion(oldMode, oldId),
          createVersion(newMode, newId),
          path.join(this.gitDir, 'hunks'),
        ),
    );
  }
}
