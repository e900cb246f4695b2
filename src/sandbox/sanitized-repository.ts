import { existsSync } from 'node:fs';
import { appendFile, cp, mkdir, mkdtemp, readFile, utimes, writeFile } from 'node:fs/promises';
import path from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { runGit, readGitRecords } from '../git/command.ts';
import { hashContent } from '../common/text/format.ts';
import type { Policy } from '../guard/patterns.ts';
import { isSecretFile, isTestFixture } from '../guard/secret-files.ts';
import type { Stage } from '../stage/stage.ts';
import type { Trees } from '../git/trees.ts';
import { getRepositoryCachePath, evictUnusedEntries, commitDirectory } from '../stage/repository-cache.ts';
import { tryReadText } from '../common/files/paths.ts';
import { platform } from '../common/platform.ts';

/** Enough for `git describe` to find a tag and for `git log` to be of use. */
const MAX_COMMITS = 20_000;
const MAX_TEMPLATES = 3;

/** Whether the tracked `file` must be unreadable to commands. */
export const isWithheld = (file: string, policy: Policy): boolean =>
  isSecretFile(file, policy) && !isTestFixture(file, policy);

export const joinLines = (items: string[]) => items.map((item) => `${item}\n`).join('');

/**
 * Git can commit a tree with a missing blob only if a promisor remote is configured. The remote `withheld` does not
 * exist. Git honours that extension in format version 0, which is the only one that older versions of JGit open.
 */
const formatGitConfig = (commit: string) => `[core]
repositoryformatversion = ${commit.length === 64 ? 1 : 0}
bare = false
filemode = ${!platform.isWindows}
longpaths = true
[extensions]
partialclone = withheld
${commit.length === 64 ? 'objectformat = sha256' : ''}
[gc]
auto = 0
`;

/** Returns the parents of the latest `MAX_COMMITS` ancestors of `commit`, itself included. */
export async function listAncestry(root: string, commit: string): Promise<Map<string, string[]>> {
  const history = await runGit(root, [
    '--no-replace-objects',
    'rev-list',
    '--parents',
    `--max-count=${MAX_COMMITS}`,
    commit,
  ]);
  return new Map(history.split('\n').map((line) => [line.slice(0, commit.length), line.split(' ').slice(1)]));
}

/**
 * Copies the objects `ids` from `root` to `objectDirectory`. A delta is reused only if its base is among `ids`. JGit
 * ignores a pack unless its name starts with `pack-`.
 */
export async function packObjects(
  root: string,
  objectDirectory: string,
  ids: string[],
  signal?: AbortSignal,
): Promise<void> {
  const source = await runGit(root, ['rev-parse', '--path-format=absolute', '--git-path', 'objects']);
  await runGit(
    root,
    ['pack-objects', '-q', '--window=0', '--compression=0', path.join(objectDirectory, 'pack', 'pack')],
    {
      env: { GIT_OBJECT_DIRECTORY: objectDirectory, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(source) },
      input: joinLines(ids),
      signal,
    },
  );
}

async function buildTemplate(
  directory: string,
  { root, baseCommit, baseTree }: Trees,
  policy: Policy,
  tags: string,
  lfsFiles: string[],
) {
  const [entries, parents, shallowFile] = await Promise.all([
    readGitRecords(root, ['ls-tree', '-r', '-t', '-z', '--full-tree', baseCommit]),
    listAncestry(root, baseCommit),
    runGit(root, ['rev-parse', '--path-format=absolute', '--git-path', 'shallow']),
  ]);
  const shallow = tryReadText(shallowFile) ?? '';
  const objects = [baseTree];
  const secrets: string[] = [];
  for (const entry of entries) {
    const tab = entry.indexOf('\t');
    const [, type, id = ''] = entry.slice(0, tab).split(' ');
    const file = entry.slice(tab + 1);
    if (type === 'blob' && isWithheld(file, policy)) secrets.push(file);
    else if (type !== 'commit') objects.push(id);
  }
  const shallowCommits = [...parents]
    .filter(([id, ids]) => (ids.length ? ids.some((parent) => !parents.has(parent)) : shallow.includes(id)))
    .map(([id]) => id);
  const refs = tags
    .split('\n')
    .map((line) => line.split(' '))
    .filter(([id = '', , commit]) => parents.has(commit || id));

  const repository = path.join(directory, 'repository');
  for (const part of ['objects/info', 'objects/pack', 'refs/heads', 'refs/tags', 'info'])
    await mkdir(path.join(repository, part), { recursive: true });
  await mkdir(path.join(directory, 'objects', 'pack'), { recursive: true });
  await writeFile(path.join(directory, 'secrets.json'), JSON.stringify(secrets));
  // A `.env` that is generated for the tests must not make the stage look modified.
  await mkdir(path.join(repository, 'info'), { recursive: true });
  await writeFile(path.join(repository, 'info', 'exclude'), '.env\n');
  await writeFile(path.join(repository, 'HEAD'), `${baseCommit}\n`);
  await writeFile(path.join(repository, 'config'), formatGitConfig(baseCommit));
  await writeFile(path.join(repository, 'packed-refs'), joinLines(refs.map(([id, name]) => `${id} ${name}`)));
  if (shallowCommits.length) await writeFile(path.join(repository, 'shallow'), joinLines(shallowCommits));

  const objectDirectory = path.join(directory, 'objects');
  await packObjects(root, objectDirectory, [...parents.keys(), ...refs.map(([id = '']) => id), ...objects]);
  const env = { GIT_OBJECT_DIRECTORY: objectDirectory, GIT_DIR: repository, GIT_WORK_TREE: directory };
  const configArgs = ['-c', 'core.fsmonitor=false', '-c', 'core.splitIndex=false', '-c', 'core.hooksPath=none'];
  await runGit(directory, [...configArgs, 'read-tree', baseTree], { env });
  const skipWorktreePaths = [...secrets, ...lfsFiles];
  if (!skipWorktreePaths.length) return;
  await runGit(directory, [...configArgs, 'update-index', '--skip-worktree', '-z', '--stdin'], {
    env,
    input: skipWorktreePaths.join('\0'),
  });
}

/**
 * Prepares a repository with the base commit's ancestry, tags and files, but without secret files or, until
 * `addHistory`, older file versions. It is cached per commit, and commands share its objects read-only.
 */
export async function prepareSanitizedRepository({ trees, largeFiles, root }: Stage, policy: Policy) {
  const lfsFiles = (await largeFiles.list()).map(({ file }) => file);
  const format = '--format=%(objectname) %(refname) %(*objectname)';
  const tags = await runGit(trees.root, ['for-each-ref', format, 'refs/tags']);
  const cacheDirectory = getRepositoryCachePath(trees.cacheKey, 'git');
  const directory = path.join(
    cacheDirectory,
    hashContent([manifest.version, formatGitConfig(trees.baseCommit), trees.baseCommit, policy, tags, lfsFiles]),
  );
  if (!existsSync(directory)) {
    await mkdir(cacheDirectory, { recursive: true });
    const temporaryDirectory = await mkdtemp(`${directory}-`);
    await buildTemplate(temporaryDirectory, trees, policy, tags, lfsFiles);
    await commitDirectory(temporaryDirectory, directory);
    await evictUnusedEntries(cacheDirectory, MAX_TEMPLATES);
  }
  await utimes(directory, new Date(), new Date());
  return {
    name: path.basename(directory),
    /** The tracked files that commands may not read. */
    secrets: JSON.parse(await readFile(path.join(directory, 'secrets.json'), 'utf8')) as string[],
    objects: path.join(directory, 'objects'),
    /** Creates a git directory that commands can modify freely. Fixproof never runs git in it. */
    copyTo: async (gitDirectory: string) => {
      await cp(path.join(directory, 'repository'), gitDirectory, { recursive: true });
      // JGit build plugins open the git directory itself, and find the working tree only through this setting.
      await appendFile(path.join(gitDirectory, 'config'), `[core]\nworktree = ${JSON.stringify(root)}\n`);
      await writeFile(path.join(gitDirectory, 'objects', 'info', 'alternates'), `${path.join(directory, 'objects')}\n`);
    },
  };
}
