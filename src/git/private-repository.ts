import fs from 'node:fs';
import path from 'node:path';
import { FixproofError } from '../common/errors.ts';
import { type GitOptions, runGit, readGitBytes, tryGit } from './command.ts';
import { readLineEndingRules } from './line-endings.ts';
import { fetchMissingObjects } from './objects.ts';
import { findPromisorRemote } from './remote/remotes.ts';
import { tryReadText } from '../common/files/paths.ts';
import { platform } from '../common/platform.ts';
import { renamePath } from '../common/files/rename.ts';

/** Describes the repository that a private repository was created from. Stored as `origin.json`. */
export interface PrivateRepositoryOrigin {
  /** The user's git directory; for a linked worktree, the main one. */
  commonDir: string;
  objectFormat: string;
  baseTree: string;
}

/** Overrides every `.gitattributes`, so staged files cannot select a conversion, a filter or a driver. */
const ATTRIBUTES = '* -text -eol -ident -filter !working-tree-encoding !diff !merge\n';

/** Always ignored, even if the project's `.gitignore` does not list them. */
const DEFAULT_EXCLUDES = '__pycache__/\n.DS_Store\n';

const ISOLATED_ENVIRONMENT = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_COUNT: undefined,
  GIT_CONFIG_PARAMETERS: undefined,
  GIT_DIFF_OPTS: undefined,
  GIT_GLOB_PATHSPECS: undefined,
  GIT_ICASE_PATHSPECS: undefined,
  GIT_LITERAL_PATHSPECS: undefined,
  GIT_NOGLOB_PATHSPECS: undefined,
  LANGUAGE: 'en',
};

function formatGitConfig(objectFormat: string): string {
  const isWindows = platform.isWindows;
  return `[core]
repositoryFormatVersion = 1
bare = false
fileMode = ${!isWindows}
symlinks = ${!isWindows}
ignoreCase = ${isWindows || platform.isMacOS}
precomposeUnicode = true
longPaths = true
quotePath = false
hooksPath = /dev/null
[checkout]
workers = 0
[extensions]
objectFormat = ${objectFormat}
`;
}

/** Runs git on the private repository `gitDir`, ignoring the user's git configuration. */
export function runPrivateGit(gitDir: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  return readGitBytes(gitDir, args, { ...options, env: { ...ISOLATED_ENVIRONMENT, GIT_DIR: gitDir, ...options.env } });
}

/** Fetches the objects of `commit` that a partial clone lacks. A private repository cannot fetch them on demand. */
export async function ensureCommitObjects(root: string, commit: string): Promise<void> {
  const promisor = await findPromisorRemote(root);
  if (promisor) await fetchMissingObjects(root, commit, promisor, {});
}

async function createPrivateRepository(gitDir: string, root: string, baseCommit: string): Promise<void> {
  const [revParseOutput, excludesFile] = await Promise.all([
    runGit(root, [
      'rev-parse',
      '--path-format=absolute',
      '--git-common-dir',
      '--show-object-format',
      `${baseCommit}^{tree}`,
    ]),
    tryGit(root, ['config', '--type=path', 'core.excludesFile']),
    ensureCommitObjects(root, baseCommit),
  ]);
  const [common = '', objectFormat = '', baseTree = ''] = revParseOutput.split(/\r?\n/);
  const commonDir = path.resolve(common);
  const excludes = [path.resolve(root, excludesFile.stdout.toString().trim()), path.join(commonDir, 'info', 'exclude')];
  const files = {
    HEAD: `${baseCommit}\n`,
    config: formatGitConfig(objectFormat),
    // Only the objects of `baseCommit` are guaranteed to exist, so the history ends there.
    shallow: `${baseCommit}\n`,
    'info/attributes': ATTRIBUTES + (await readLineEndingRules(root, baseCommit)),
    'info/exclude': [DEFAULT_EXCLUDES, ...excludes.map(tryReadText)].join('\n'),
    'objects/info/alternates': `${common}/objects\n`,
    'origin.json': JSON.stringify({ commonDir, objectFormat, baseTree } satisfies PrivateRepositoryOrigin),
  };
  fs.mkdirSync(path.dirname(gitDir), { recursive: true, mode: 0o700 });
  const temporaryDirectory = fs.mkdtempSync(`${gitDir}-`);
  for (const directory of ['refs', 'info', 'objects/info'])
    fs.mkdirSync(path.join(temporaryDirectory, directory), { recursive: true });
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(temporaryDirectory, name), content);
  try {
    renamePath(temporaryDirectory, gitDir);
  } catch (error) {
    fs.rmSync(temporaryDirectory, { recursive: true });
    // Another process may have created `gitDir` concurrently.
    if (!fs.existsSync(gitDir)) throw error;
  }
}

/** Opens or creates `gitDir`, a repository that reads the user's objects through alternates and writes its own. */
export async function openPrivateRepository(
  gitDir: string,
  root: string,
  baseCommit: string,
): Promise<PrivateRepositoryOrigin> {
  if (!fs.existsSync(gitDir)) await createPrivateRepository(gitDir, root, baseCommit);
  const origin = JSON.parse(fs.readFileSync(path.join(gitDir, 'origin.json'), 'utf8')) as PrivateRepositoryOrigin;
  if (fs.existsSync(origin.commonDir)) return origin;
  throw new FixproofError('no-repository', `The repository is no longer at ${root}. Move it back to open this run.`);
}
