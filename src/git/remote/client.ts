import type { SimpleGit } from 'simple-git';
import type { GitCredential } from '../../common/secrets/credentials.ts';
import { assertFreeDiskSpace } from '../../common/files/disk.ts';
import { type ErrorCode, FixproofError, getErrorMessage } from '../../common/errors.ts';
import { getGitEnvironment, OUT_OF_SPACE_PATTERN } from '../command.ts';
import { maskKnownSecrets, registerSecret } from '../../common/secrets/known-secrets.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import { stripUrlCredentials } from './url.ts';

export interface RemoteAccess {
  credential?: GitCredential;
  signal?: AbortSignal;
}

interface UserGitOptions extends RemoteAccess {
  config?: string[];
  env?: NodeJS.ProcessEnv;
  input?: string;
  /** Git is killed after this long without output. */
  idleTimeoutMs?: number;
}

const IDLE_TIMEOUT_MS = 180_000;
const DISABLED_DEBUG_NAMESPACE = ',-simple-git*';

/**
 * Disables hooks, which run only on a stage, and background maintenance of the user's repository. `core.hooksPath`
 * names a file, because Git LFS would install its hooks in any directory that it can create.
 */
export const NO_SIDE_EFFECTS_CONFIG = [
  `core.hooksPath=${process.execPath}`,
  'core.fsmonitor=false',
  'gc.auto=0',
  'maintenance.auto=false',
];

/** Git calls a credential helper only for its configured origin, whereas `http.extraHeader` would follow a redirect. */
const CREDENTIAL_HELPER = `!f() { test "$1" = get && printf 'username=%s\\npassword=%s\\n' "$FIXPROOF_GIT_USERNAME" "$FIXPROOF_GIT_PASSWORD"; }; f`;

const ERROR_CLASSIFIERS: [RegExp, ErrorCode, string][] = [
  [OUT_OF_SPACE_PATTERN, 'disk', 'Free some disk space.'],
  [/spawn git ENOENT/, 'no-git', 'Install git from https://git-scm.com.'],
  [
    /Authentication failed|could not read (Username|Password)|Permission (denied \(|to .* denied)|error: 40[13]|Host key verification|credentials for .* not found/i,
    'auth',
    'Sign in, or check that git can reach this remote from a terminal.',
  ],
  [
    /resolve (host|proxy)|(Failed to|Couldn't) connect|Connection (refused|reset|closed)|timed out|block timeout|unreachable|error: 5\d\d|early EOF|Empty reply|SSL|TLS/i,
    'network',
    'Check the connection and try again.',
  ],
  [
    /repository.* (not found|does not exist)|does not appear to be a git repository/i,
    'not-found',
    'Check the address and that you have access to it.',
  ],
];

function classifyGitError(operation: string, error: unknown): FixproofError {
  const lines = getErrorMessage(error).split(/[\r\n]+/);
  const output = lines.filter((line) => !/\d+% \(|^(remote: )?(Enumerating|Total|Delta)|^hint:/.test(line)).join('\n');
  const [, code = 'git', nextStep = ''] = ERROR_CLASSIFIERS.find(([pattern]) => pattern.test(output)) ?? [];
  const cause = truncateMiddle(maskKnownSecrets(stripUrlCredentials(output.trim())), 2000);
  return new FixproofError(code, `Could not ${operation}: ${cause}\n${nextStep}`.trim());
}

async function createGitClient(directory: string, options: UserGitOptions): Promise<SimpleGit> {
  const { credential, signal, input, idleTimeoutMs = IDLE_TIMEOUT_MS } = options;
  const [{ simpleGit }, { default: debug }] = await Promise.all([import('simple-git'), import('debug')]);
  // With DEBUG=* set, simple-git would print git's whole environment.
  if (process.env.DEBUG?.endsWith(DISABLED_DEBUG_NAMESPACE) === false)
    debug.enable(process.env.DEBUG + DISABLED_DEBUG_NAMESPACE);
  const env: NodeJS.ProcessEnv = { ...getGitEnvironment(), LANGUAGE: 'en', ...options.env };
  const config = [...NO_SIDE_EFFECTS_CONFIG, ...(options.config ?? [])];
  if (credential) {
    env.FIXPROOF_GIT_USERNAME = credential.username;
    env.FIXPROOF_GIT_PASSWORD = registerSecret(credential.password);
    // The empty value disables the user's credential helpers, which would otherwise store the token.
    config.push(...['', CREDENTIAL_HELPER].map((helper) => `credential.${credential.origin}.helper=${helper}`));
  }
  return simpleGit({
    baseDir: directory,
    config,
    abort: signal,
    timeout: { block: idleTimeoutMs },
    input: () => input,
    // `env` is the user's environment, which configures SSH, proxies and credential helpers.
    allowEnvironment: Object.keys(env),
    allowConfig: ['*'],
    unsafe: { allowUnsafeConfigEnvCount: true },
    errors: (error, { exitCode, stdErr, stdOut }) =>
      error ?? (exitCode ? Buffer.concat([...stdErr, ...stdOut]) : undefined),
  }).env(env);
}

/**
 * Calls `action` with a client that uses the user's git configuration. `operation` completes the error message "Could
 * not …". If the remote rejects `options.credential`, retries with the user's credential helper.
 */
export async function withUserGit<T>(
  directory: string,
  operation: string,
  options: UserGitOptions,
  action: (git: SimpleGit) => Promise<T>,
): Promise<T> {
  const { credential } = options;
  try {
    return await action(await createGitClient(directory, options));
  } catch (error) {
    options.signal?.throwIfAborted();
    const gitError = classifyGitError(operation, error);
    if (gitError.code === 'git') assertFreeDiskSpace(directory);
    if (!credential || (gitError.code !== 'auth' && gitError.code !== 'not-found')) throw gitError;
    return action(await createGitClient(directory, { ...options, credential: undefined })).catch(() => {
      options.signal?.throwIfAborted();
      throw gitError;
    });
  }
}

export interface RemoteBranches {
  /** Maps each branch name to its commit. */
  tips: Map<string, string>;
  defaultBranch?: string;
}

/** Queries `remote` with `git ls-remote`. */
export async function listRemoteBranches(
  root: string,
  remote: string,
  options: UserGitOptions,
): Promise<RemoteBranches> {
  const listing = await withUserGit(root, `reach ${stripUrlCredentials(remote)}`, options, (git) =>
    git.listRemote(['--symref', '--', remote, 'HEAD', 'refs/heads/*']),
  );
  const tips = [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(
    ([, id, name]) => [name, id] as [string, string],
  );
  return { tips: new Map(tips), defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1] };
}
