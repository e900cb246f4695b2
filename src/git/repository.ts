import path from 'node:path';
import { FixproofError } from '../common/errors.ts';
import { readGitBytes, tryGit } from './command.ts';
import { readBlobs, readBlobSizes } from './objects.ts';
import { listRemotes } from './remote/remotes.ts';
import type { Repository } from './types.ts';
import { assertConfigSize, REPOSITORY_CONFIG_PATHS } from '../config/load.ts';

export { chooseBase } from './base-commit.ts';
export type { Repository };

function describeOpenFailure(directory: string, stderr: string): string {
  if (stderr.includes('not a git repository')) {
    return `${directory} is not in a git repository. Open a directory that is, or run "git init" there and commit.`;
  }
  if (stderr.includes('must be run in a work tree')) {
    return `${directory} is a git directory without a working tree. Open a clone of it instead.`;
  }
  return `Git cannot open ${directory}: ${stderr.trim()}`;
}

/** Opens the repository that contains `directory`. `remote` is `origin` if it exists, otherwise the first remote. */
export async function openRepository(directory: string): Promise<Repository> {
  const [top, remotes] = await Promise.all([
    tryGit(directory, ['rev-parse', '--path-format=absolute', '--show-toplevel'], { env: { LANGUAGE: 'en' } }),
    listRemotes(directory),
  ]);
  if (top.exitCode !== 0)
    throw new FixproofError('no-repository', describeOpenFailure(directory, top.stderr.toString()));
  // An older git echoes the unknown option `--path-format`.
  if (top.stdout.toString().startsWith('--')) {
    throw new FixproofError('no-git', 'Git 2.32 or later is needed. Update it from https://git-scm.com.');
  }
  const root = path.resolve(top.stdout.toString().replace(/\r?\n$/, ''));
  const remote = remotes.find(({ name }) => name === 'origin') ?? remotes[0];
  return remote ? { root, remote: { name: remote.name, url: remote.url } } : { root };
}

/** Reads `paths` from `commit`. Paths that are not files in it are omitted. */
export function readCommittedFiles(root: string, commit: string, paths: string[]): Promise<Map<string, Buffer>> {
  // `cat-file --batch` aborts on a path outside the repository.
  const inside = paths.filter((file) => !/[\r\n]|(^|\/)\.\.(\/|$)/.test(file));
  return readBlobs(
    (args, options) => readGitBytes(root, args, options),
    inside.map((file) => [file, `${commit}:${file}`]),
  );
}

/** Reads the files for `loadRepositoryConfig` from `commit`. An oversized file is refused before it is read. */
export async function readCommittedConfig(root: string, commit: string): Promise<Map<string, Buffer>> {
  const requests = REPOSITORY_CONFIG_PATHS.map((file): [string, string] => [file, `${commit}:${file}`]);
  const sizes = await readBlobSizes((args, options) => readGitBytes(root, args, options), requests);
  for (const [file, size] of sizes) assertConfigSize(file, size);
  return readCommittedFiles(root, commit, [...sizes.keys()]);
}
