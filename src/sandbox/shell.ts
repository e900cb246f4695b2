import { mkdirSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { FixproofError } from '../common/errors.ts';
import { assertFreeDiskSpace } from '../common/files/disk.ts';
import { isWithin, tryRealPath } from '../common/files/paths.ts';
import { getShellPath } from '../stage/shell-path.ts';
import { removeRecursively } from '../common/files/remove.ts';
import { type ProcessOptions, type ProcessResult, runProcess } from '../common/process.ts';
import type { Settings } from '../config/schema.ts';
import type { Policy } from '../guard/patterns.ts';
import type { Stage } from '../stage/stage.ts';
import type { EnvironmentProvider, Variables } from './command-environment.ts';
import { prepareSandboxContext, type SandboxContext } from './context.ts';
import { buildSandboxArgs, findSandboxProgram } from './program.ts';
import { createSandboxView } from './view.ts';
import { runOnWindows } from './windows-command.ts';
import { platform } from '../common/platform.ts';

export interface ShellOptions {
  sandboxed: boolean;
  settings: Settings['sandbox'];
  policy: Policy;
}

export interface ShellRunOptions
  extends Pick<ProcessOptions, 'input' | 'timeoutMs' | 'signal' | 'maxBytes' | 'onOutput' | 'mergesOutput'> {
  /** Relative to the stage. */
  cwd?: string;
  /** Added to the environment. `PATH` and `PYTHONPATH` are prepended to the defaults. */
  env?: Variables;
  /** Allows network access, for installing dependencies. */
  network?: boolean;
  readable?: string[];
  writable?: string[];
  /** Starts the application's servers. Consecutive commands with the same id share their data; a new id discards it. */
  services?: string;
  /** The user that the command appears to run as in a Linux sandbox. Its access to files does not change. */
  userId?: number;
}

export interface ShellResult extends ProcessResult {
  /** Set if a server did not start or a setup command failed. `exitCode` is still that of the command. */
  environmentError?: string;
}

const DEFAULT_MAX_BYTES = 16 * 1024 * 1024;

const expandHome = (file: string) => file.replace(/^~/, () => os.homedir());

/**
 * Runs commands on a stage, always with a filtered environment, and in the operating system's sandbox if `sandboxed` is
 * set.
 */
export class Shell {
  readonly stage: Stage;
  readonly options: ShellOptions;

  /** A directory that commands can write to and Fixproof can read. */
  readonly scratch: string;
  private readonly provideEnvironment: EnvironmentProvider;
  private context?: Promise<SandboxContext>;

  constructor(stage: Stage, options: ShellOptions, provideEnvironment: EnvironmentProvider) {
    this.stage = stage;
    this.options = options;
    this.provideEnvironment = provideEnvironment;
    this.scratch = getShellPath(stage, 'scratch');
    mkdirSync(this.scratch, { recursive: true });
  }

  /** Creates the home directory and the other state that commands share. `run` does this on first use. */
  prepare(): Promise<SandboxContext> {
    return (this.context ??= prepareSandboxContext(this.stage, this.options.policy, this.provideEnvironment));
  }

  /**
   * Runs a string in the platform's shell, or an array as a program and its arguments. A missing program exits with
   * code 127.
   */
  async run(command: string | string[], options: ShellRunOptions = {}): Promise<ShellResult> {
    const cwd = this.resolveDirectory(options.cwd ?? '.');
    const context = await this.prepare();
    // Bubblewrap gives each command a private /tmp.
    const hasOwnTemp = this.options.sandboxed && platform.isLinux;
    const temp = hasOwnTemp ? undefined : await mkdtemp(path.join(os.tmpdir(), 'fixproof-'));
    try {
      const result = await this.stage.withGitFile(await context.getGitDirectory(), () =>
        this.start(command, options, context, cwd, temp),
      );
      // With a full disk, the result is not evidence about the code.
      assertFreeDiskSpace(this.stage.root);
      if (options.network) await context.environment.handleInstall();
      return result;
    } finally {
      if (temp) await removeRecursively(temp);
    }
  }

  /** Returns what a reader of the commands' results should know about their environment. */
  listEnvironmentNotes(): string[] {
    return [];
  }

  /** Masks the values of the secret files that commands may read. Output is already masked; a report file is not. */
  maskSecrets(text: string): string {
    return text;
  }

  /** Adds the files to the stage that every command needs. */
  readonly prepareStage = (): Promise<void> => Promise.resolve();

  /** Discards what commands have committed, staged or stashed. The next command sees HEAD at the base commit. */
  resetGit(): Promise<void> {
    return removeRecursively(getShellPath(this.stage, 'git'));
  }

  private resolveDirectory(relative: string): string {
    const directory = tryRealPath(path.resolve(this.stage.root, relative));
    if (directory && isWithin(tryRealPath(this.stage.root) ?? this.stage.root, directory)) return directory;
    throw new FixproofError('not-found', `There is no directory ${relative} on the stage.`);
  }

  protected async start(
    command: string | string[],
    options: ShellRunOptions,
    context: SandboxContext,
    cwd: string,
    temp: string | undefined,
  ): Promise<ShellResult> {
    const { input, timeoutMs, signal, maxBytes = DEFAULT_MAX_BYTES, onOutput, mergesOutput } = options;
    const { sandboxed, settings } = this.options;
    const hasNetwork = Boolean(options.network) || settings.allowNetwork;
    const env = context.environment.getVariables({
      cwd,
      hasNetwork,
      temporaryDirectory: temp ?? '/tmp',
      overrides: options.env ?? {},
      passedNames: settings.passEnvironment,
    });
    const processOptions = { cwd, env, input, timeoutMs, signal, maxBytes, onOutput, mergesOutput };
    if (platform.isWindows && !sandboxed) return runOnWindows(command, processOptions);

    const args =
      typeof command === 'string'
        ? ['-c', mergesOutput ? `exec 2>&1\n${command}` : command]
        : ['-c', 'exec "$@"', 'fixproof', ...command];
    if (!sandboxed) return runWithWatchdog(['/bin/sh', ...args], processOptions);
    const program = findSandboxProgram();
    if (!program)
      throw new FixproofError('sandbox', 'There is no sandbox on this machine, so the command was not run.');
    const view = createSandboxView(
      context.getRules(),
      [...context.readable, ...settings.readablePaths.map(expandHome), ...(options.readable ?? [])],
      [this.stage.root, this.scratch, ...context.writable, ...(temp ? [temp] : []), ...(options.writable ?? [])],
      hasNetwork,
    );
    return runWithWatchdog(
      [program, ...buildSandboxArgs(['/bin/sh', ...args], { ...view, userId: options.userId }, cwd)],
      processOptions,
    );
  }
}

/**
 * Starts a watchdog in the command's process group, which kills the group if Fixproof is killed. The watchdog runs
 * outside the sandbox, so it uses `command -p` to bypass the command's PATH, whose first directories commands can write
 * to.
 */
function runWithWatchdog(argv: string[], options: ProcessOptions): Promise<ProcessResult> {
  const watchdog = `while kill -0 ${process.pid}; do command -p sleep 1 || exit; done; kill -s KILL 0`;
  const script = `( (${watchdog}) </dev/null >/dev/null 2>&1 & ); exec "$@"`;
  return runProcess('/bin/sh', ['-c', script, 'fixproof', ...argv], options);
}
