import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { type ErrorInfo, FixproofError } from '../../common/errors.ts';
import { tryGit } from '../../git/command.ts';
import type { Settings } from '../../config/schema.ts';
import { Journal } from '../../journal/journal.ts';
import { interruptSignal } from '../interrupt.ts';
import { platform } from '../../common/platform.ts';

/** GitHub and Azure runners execute `::name::`, `##[name]` and `##vso[name]` anywhere in a job's log. */
export const escapeLogCommands = (log: string): string =>
  log.replace(/^([\s\u0085]*:):/gm, '$1 :').replace(/##(?=(vso)?\[)/gi, '## ');

const DEFAULT_GIT_IDENTITY = { NAME: 'Fixproof', EMAIL: 'fixproof@noreply.invalid' };

/** Returns environment variables with a git identity if none is configured, as on a new runner. */
async function getFallbackGitIdentity(repoPath: string): Promise<NodeJS.ProcessEnv> {
  if ((await tryGit(repoPath, ['config', 'user.email'])).exitCode === 0) return {};
  const listVariables = (role: string) =>
    Object.entries(DEFAULT_GIT_IDENTITY).map(([part, value]) => [`GIT_${role}_${part}`, value]);
  return Object.fromEntries(['AUTHOR', 'COMMITTER'].flatMap(listVariables));
}

interface SubcommandResult {
  exitCode: number;
  journals: Journal[];
  /** An error that occurred before any run started. */
  error?: ErrorInfo;
}

/** Runs a Fixproof command in a child process, without a shell, and forwards its stderr with log commands escaped. */
export async function runSubcommand(
  name: string,
  repoPath: string,
  args: string[],
  settings: Settings,
): Promise<SubcommandResult> {
  const identity = await getFallbackGitIdentity(repoPath);
  interruptSignal.throwIfAborted();
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'fixproof-ci-'));
  try {
    const FIXPROOF_CONFIG = path.join(directory, 'config.yaml');
    fs.writeFileSync(FIXPROOF_CONFIG, JSON.stringify(settings));
    const child = spawn(
      process.execPath,
      [process.argv[1] as string, name, '--output=json', `--repo-path=${repoPath}`, ...args],
      {
        env: { ...identity, ...process.env, FIXPROOF_CONFIG },
        stdio: ['ignore', 'pipe', 'pipe'],
        // The child must receive only one signal on cancellation. A second would end it before it saves its runs.
        detached: !platform.isWindows,
      },
    );
    interruptSignal.addEventListener('abort', () => child.kill());
    createInterface(child.stderr).on('line', (line) => process.stderr.write(`${escapeLogCommands(line)}\n`));
    const [output, [exitCode, signal]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    const results = output
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line) as { run?: string; error?: ErrorInfo });
    const killed = signal ? new FixproofError('internal', `fixproof ${name} was ended by ${signal}.`) : undefined;
    return {
      exitCode: exitCode ?? 1,
      journals: results.flatMap(({ run }) => (run ? [Journal.open(run)] : [])),
      error: results.find(({ run }) => !run)?.error ?? killed,
    };
  } finally {
    fs.rmSync(directory, { recursive: true, force: true });
  }
}
