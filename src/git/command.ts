import { existsSync } from 'node:fs';
import { assertFreeDiskSpace } from '../common/files/disk.ts';
import { getSystemErrorCode, FixproofError } from '../common/errors.ts';
import { type ProcessOptions, type ProcessResult, runProcess } from '../common/process.ts';

/** Git sets these for hooks and aliases. If inherited, they would redirect Fixproof's commands to the user's index. */
const REPOSITORY_VARIABLE_PATTERN = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|PREFIX|NAMESPACE)$/;

export const OUT_OF_SPACE_PATTERN = /No space left on device|Out of diskspace|Disk quota exceeded/;

export type GitOptions = Pick<ProcessOptions, 'env' | 'input' | 'signal' | 'timeoutMs' | 'maxBytes'>;

/** Returns `process.env` without the repository variables, and with prompts and optional locks disabled. */
export function getGitEnvironment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLE_PATTERN.test(name));
  return { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0' };
}

/** Runs git without throwing on a non-zero exit code. `options.env` is added to the inherited environment. */
export async function tryGit(cwd: string, args: string[], options: GitOptions = {}): Promise<ProcessResult> {
  const env = { ...getGitEnvironment(), ...options.env };
  try {
    return await runProcess('git', args, { ...options, cwd, env });
  } catch (error) {
    if (getSystemErrorCode(error) !== 'ENOENT' && getSystemErrorCode(error) !== 'ENOTDIR') throw error;
    if (getSystemErrorCode(error) === 'ENOTDIR' || !existsSync(cwd)) {
      throw new FixproofError('no-repository', `The directory ${cwd} does not exist.`);
    }
    throw new FixproofError('no-git', 'Git was not found. Install it from https://git-scm.com and try again.');
  }
}

export async function readGitBytes(cwd: string, args: string[], options?: GitOptions): Promise<Buffer> {
  const { exitCode, stdout, stderr } = await tryGit(cwd, args, options);
  if (exitCode === 0) return stdout;
  const subcommand = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
  const errorOutput = stderr.toString().trim();
  if (errorOutput) assertFreeDiskSpace(cwd);
  if (OUT_OF_SPACE_PATTERN.test(errorOutput))
    throw new FixproofError('disk', `A disk is full. Free some space. Git reported: ${errorOutput}`);
  throw new FixproofError('git', `git ${subcommand} failed: ${errorOutput || `exit code ${exitCode}`}`);
}

/** Runs git and returns stdout without its final newline. */
export async function runGit(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  return (await readGitBytes(cwd, args, options)).toString().replace(/\r?\n$/, '');
}

/** Runs a git command that has `-z` in `args`, and returns its NUL-terminated records. */
export async function readGitRecords(cwd: string, args: string[], options?: GitOptions): Promise<string[]> {
  return (await readGitBytes(cwd, args, options)).toString().split('\0').slice(0, -1);
}
