import fs from 'node:fs';
import path from 'node:path';
import { FixproofError } from '../common/errors.ts';
import { formatCount } from '../common/text/format.ts';
import { type GitOptions, readGitBytes, readGitRecords, runGit, tryGit } from '../git/command.ts';
import type { Trees } from '../git/trees.ts';
import type { Policy } from '../guard/policy.ts';
import { isSecretFile } from '../guard/secret-files.ts';
import { listChangedPaths } from './files/evaluate-change.ts';

const MAX_UNTRACKED_FILES = 10_000;
const MAX_UNTRACKED_FILE_MB = 50;
/** Installed dependencies and caches, which are left out even if `.gitignore` does not list them. */
const GENERATED_PATH_PATTERN = /(^|\/)((node_modules|\.venv|__pycache__)(\/|$)|\.DS_Store$)/;

const STATUS_ARGS = ['status', '--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=all'];
const INDEX_CONFIG_ARGS = ['core.splitIndex=false', 'core.fsmonitor=false', 'core.hooksPath=/dev/null'].flatMap(
  (setting) => ['-c', setting],
);

/** The content of the editor's unsaved documents, by real absolute path. */
export type UnsavedContents = ReadonlyMap<string, Buffer>;

export interface WorkingTreeSnapshot {
  /** The tree of HEAD. */
  committed: string;
  /** The tree of the working directory, with untracked files and unsaved contents. */
  current: string;
  /** One sentence for each kind of uncommitted file that `current` omits. */
  omissions: string[];
}

const joinRecords = (records: Iterable<string>) => [...records].map((record) => `${record}\0`).join('');

/** Reverts the secret files in `tree` to the base tree, because stages withhold only the secret files of their base. */
async function revertSecretFiles(trees: Trees, tree: string, policy: Policy): Promise<string> {
  const secrets = (await listChangedPaths(trees, tree, trees.baseTree)).filter((file) => isSecretFile(file, policy));
  return trees.copyPaths(tree, trees.baseTree, secrets);
}

/** Returns the paths that differ from HEAD on disk. `oversized` are the untracked files above the size limit. */
async function listDirtyPaths(root: string): Promise<{ paths: string[]; oversized: string[] }> {
  const records = await readGitRecords(root, STATUS_ARGS);
  const getPaths = (isUntracked: boolean) =>
    records.filter((record) => record.startsWith('??') === isUntracked).map((record) => record.slice(3));
  // A path that ends in a slash is a nested repository.
  const untracked = getPaths(true).filter((file) => !file.endsWith('/') && !GENERATED_PATH_PATTERN.test(file));
  if (untracked.length > MAX_UNTRACKED_FILES) {
    const count = formatCount(untracked.length, 'untracked file');
    const advice = `The limit is ${MAX_UNTRACKED_FILES}. Add generated files to .gitignore.`;
    throw new FixproofError('too-large', `The working tree has ${count}, such as ${untracked.at(-1)}. ${advice}`);
  }
  const getSize = (file: string) => fs.lstatSync(path.join(root, file), { throwIfNoEntry: false })?.size ?? 0;
  const oversized = untracked.filter((file) => getSize(file) > MAX_UNTRACKED_FILE_MB * 2 ** 20);
  return { paths: [...getPaths(false), ...untracked.filter((file) => !oversized.includes(file))], oversized };
}

/** Returns the entries of `unsaved` that belong to the repository at `root` and are not ignored, by relative path. */
async function selectUnsaved(root: string, unsaved: UnsavedContents): Promise<Map<string, Buffer>> {
  const selected = new Map<string, Buffer>();
  for (const [file, content] of unsaved) {
    const names = path.relative(root, file).split(path.sep);
    if (names[0] === '..' || path.isAbsolute(path.join(...names)) || names.includes('.git')) continue;
    const isNested = names.some((_, end) => end && fs.existsSync(path.join(root, ...names.slice(0, end), '.git')));
    const relativePath = names.join('/');
    if (isNested || GENERATED_PATH_PATTERN.test(relativePath)) continue;
    const { exitCode } = await tryGit(root, ['check-ignore', '-z', '--stdin'], { input: `./${relativePath}\0` });
    if (exitCode === 1) selected.set(relativePath, content);
  }
  return selected;
}

/** Whether the working tree at `root`, with the `unsaved` contents, differs from HEAD in a file that is not secret. */
export async function hasUncommittedWork(root: string, policy: Policy, unsaved: UnsavedContents = new Map()) {
  const [{ paths }, contents] = await Promise.all([listDirtyPaths(root), selectUnsaved(root, unsaved)]);
  return [...paths, ...contents.keys()].some((file) => !isSecretFile(file, policy));
}

const describeOmission = (reason: string, paths: string[]) =>
  paths.length ? [`Left out of the snapshot, ${reason}: ${[...new Set(paths)].slice(0, 10).join(', ')}.`] : [];

/** Writes the working tree to `trees`, without changes to secret files. Does not modify the user's repository. */
export async function snapshotWorkingTree(
  trees: Trees,
  policy: Policy,
  unsaved: UnsavedContents = new Map(),
): Promise<WorkingTreeSnapshot> {
  const { root } = trees;
  const [head, { paths, oversized }, contents] = await Promise.all([
    trees.resolveCommitTree('HEAD'),
    listDirtyPaths(root),
    selectUnsaved(root, unsaved),
  ]);
  const secrets = new Set([...paths, ...contents.keys()].filter((file) => isSecretFile(file, policy)));
  const omissions = [
    ...describeOmission('as secret', [...secrets]),
    ...describeOmission(`as untracked and larger than ${MAX_UNTRACKED_FILE_MB} MB`, oversized),
  ];
  const committed = await revertSecretFiles(trees, head, policy);
  // Run git in the user's repository, whose configuration defines the line ending conversion and the filters.
  const env = { GIT_OBJECT_DIRECTORY: path.join(trees.gitDir, 'objects') };
  const runInCheckout = (args: string[], options: GitOptions) =>
    readGitBytes(root, [...INDEX_CONFIG_ARGS, ...args], { ...options, env: { ...env, ...options.env } });

  const files = new Set(paths.filter((file) => !secrets.has(file)));
  const saved = files.size
    ? await trees.rewrite(committed, (_git, index) =>
        runInCheckout(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
          env: { GIT_INDEX_FILE: index },
          input: joinRecords(files),
        }),
      )
    : committed;
  const edits: { path: string; content: Buffer }[] = [];
  for (const [file, input] of contents) {
    if (secrets.has(file)) continue;
    const id = await runInCheckout(['hash-object', '-w', '--stdin', `--path=${file}`], { input });
    edits.push({ path: file, content: await trees.runGit(['cat-file', 'blob', id.toString().trim()]) });
  }
  return { committed, current: edits.length ? await trees.compose(saved, edits) : saved, omissions };
}

/**
 * Commits `tree` on top of `trees.baseCommit` and copies the commit to the user's object store, with no ref, as
 * `git stash create` does. It has its parent's date, so equal trees give equal commits and share their caches.
 */
export async function commitSnapshot(trees: Trees, tree: string): Promise<string> {
  const { root, baseCommit } = trees;
  const [pack, date, identity] = await Promise.all([
    trees.packTree(tree),
    runGit(root, ['log', '-1', '--no-show-signature', '--date=raw', '--format=%cd', baseCommit, '--']),
    tryGit(root, ['var', 'GIT_COMMITTER_IDENT']),
  ]);
  await readGitBytes(root, ['unpack-objects', '-q'], { input: pack });
  const fallbackIdentity = identity.exitCode ? ['-c', 'user.name=Fixproof', '-c', 'user.email=fixproof@localhost'] : [];
  const args = ['commit-tree', '--no-gpg-sign', '-p', baseCommit, '-m', 'Add uncommitted work', tree];
  return runGit(root, [...fallbackIdentity, ...args], { env: { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date } });
}
