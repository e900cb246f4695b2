import fs from 'node:fs';
import path from 'node:path';
import { FixproofError } from '../common/errors.ts';
import { runGit } from '../git/command.ts';
import { truncateMiddle } from '../common/text/format.ts';
import { isSecretFile } from '../guard/secret-files.ts';
import { DEFAULT_POLICY } from './guardrails.ts';
import { removeDirectory } from '../common/files/remove.ts';
import { isSymlinkFreePath, isWithin, tryRealPath, tryReadText } from '../common/files/paths.ts';
import type { Shell } from '../sandbox/shell.ts';

const HOOK_TIMEOUT_MINUTES = 15;
const MAX_HOOK_OUTPUT_LENGTH = 8000;

/** Git LFS uploads later, outside the sandbox. */
const HOOK_ENVIRONMENT = { GIT_LFS_SKIP_PUSH: '1', GIT_EDITOR: ':', NO_COLOR: '1' };

export type HookName = 'pre-commit' | 'prepare-commit-msg' | 'commit-msg' | 'pre-push';

export interface HookFailure {
  hookOutput: string;
}

const toPosixPath = (file: string) => file.split(path.sep).join('/');

function isExecutableFile(file: string): boolean {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return stats?.isFile() === true && (process.platform === 'win32' || (stats.mode & 0o111) !== 0);
}

/** The hook that pre-commit installs names the Python that has it, which need not be on the PATH. */
function findInterpreterPaths(hook: string): string[] {
  const python = /^INSTALL_PYTHON='?(\/.+?)'?$/m.exec(tryReadText(hook) ?? '')?.[1];
  const prefixes = python ? [python, tryRealPath(python) ?? python].map((file) => path.resolve(file, '../..')) : [];
  return prefixes.flatMap((prefix) => ['bin', 'lib', 'lib64', 'pyvenv.cfg'].map((part) => path.join(prefix, part)));
}

/** The user's git hooks, set up on a stage. They execute staged code, so they run like any other command there. */
export class Hooks {
  private readonly shell: Shell;
  private readonly signal: AbortSignal | undefined;
  private readonly readable: string[];

  private directory = '';
  private readonly copies: string[] = [];

  private constructor(shell: Shell, signal: AbortSignal | undefined, readable: string[]) {
    this.shell = shell;
    this.signal = signal;
    this.readable = readable;
  }

  /** Puts `tree` on the stage and calls `use`, unless none of the `names` is installed. */
  static async withInstalled<T>(
    shell: Shell,
    { tree, names, signal }: { tree: string; names: HookName[]; signal?: AbortSignal },
    action: (hooks: Hooks) => Promise<T>,
  ): Promise<T | undefined> {
    const { root } = shell.stage.trees;
    const source = path.resolve(root, await runGit(root, ['rev-parse', '--git-path', 'hooks']));
    const entries = await shell.stage.trees.readEntries(tree);
    const isCommitted = (name: string) =>
      entries.get(toPosixPath(path.relative(root, path.join(source, name))))?.mode === '100755';
    if (!names.some((name) => isExecutableFile(path.join(source, name)) || isCommitted(name))) return undefined;
    const hooks = new Hooks(
      shell,
      signal,
      names.flatMap((name) => findInterpreterPaths(path.join(source, name))),
    );
    try {
      await Promise.all([shell.stage.restore(tree), shell.resetGit()]);
      await hooks.install(tryRealPath(source) ?? source, [...entries.keys()]);
      return await action(hooks);
    } finally {
      await Promise.all([shell.resetGit(), hooks.uninstall()]);
    }
  }

  async run(name: HookName, args: string[], input?: string): Promise<HookFailure | undefined> {
    const file = path.resolve(this.shell.stage.root, this.directory, name);
    if (!isExecutableFile(file)) return undefined;
    const { exitCode, timedOut, stdout, stderr } = await this.start(
      '"$@" 2>&1',
      [`${toPosixPath(this.directory)}/${name}`, ...args],
      input,
    );
    if (exitCode === 0) return undefined;
    const failure = timedOut
      ? `did not finish in ${HOOK_TIMEOUT_MINUTES} minutes`
      : `failed with exit code ${exitCode}`;
    const output = `${stdout.toString()}${stderr.toString()}`.trim();
    return { hookOutput: `The ${name} hook ${failure}.\n${truncateMiddle(output, MAX_HOOK_OUTPUT_LENGTH)}`.trim() };
  }

  /** Runs a script of ours on the repository that the hooks see. */
  async runScript(script: string, args: string[], input?: string | Uint8Array): Promise<string> {
    const { exitCode, stdout, stderr } = await this.start(script, args, input);
    if (exitCode === 0) return stdout.toString();
    throw new FixproofError(
      'git',
      `Could not run the git hooks: ${stderr.toString().trim() || `exit code ${exitCode}`}`,
    );
  }

  /** Through an alias, since git brings a POSIX shell on every platform. A hook in a plain clone sees no GIT_DIR. */
  private start(script: string, args: string[], input: string | Uint8Array | undefined) {
    const alias = `alias.fixproof=!f() { unset GIT_DIR GIT_CONFIG_PARAMETERS; ${script}; }; f`;
    return this.shell.run(['git', '-c', alias, 'fixproof', ...args], {
      input,
      env: HOOK_ENVIRONMENT,
      readable: this.readable,
      timeoutMs: HOOK_TIMEOUT_MINUTES * 60_000,
      signal: this.signal,
    });
  }

  /** Where a place in the user's checkout is on the stage, relative to its root. */
  private toStagePath(file: string): string | undefined {
    const { root, commonDir } = this.shell.stage.trees;
    return isWithin(root, file) && !isWithin(commonDir, file) ? toPosixPath(path.relative(root, file)) : undefined;
  }

  private async install(source: string, tracked: string[]): Promise<void> {
    const { stage } = this.shell;
    const relativePath = this.toStagePath(source);
    if (relativePath) {
      this.directory = relativePath;
      return this.addUntracked(source, relativePath, tracked);
    }
    this.directory = path.join(stage.directory, 'hooks');
    await removeDirectory(this.directory);
    fs.mkdirSync(this.directory);
    this.readable.push(this.directory);
    for (const name of fs.readdirSync(source)) {
      const original = tryRealPath(path.join(source, name));
      const staged = original && this.toStagePath(original);
      if (staged && tracked.includes(staged))
        fs.symlinkSync(path.join(stage.root, staged), path.join(this.directory, name));
      else if (original) copyHookFiles(original, path.join(this.directory, name));
    }
  }

  /** A folder of hooks in the checkout may be partly committed and partly generated, as Husky's is. */
  private async addUntracked(source: string, relativePath: string, tracked: string[]): Promise<void> {
    const { stage } = this.shell;
    if (tracked.includes(relativePath) || !fs.existsSync(source)) return;
    if (tracked.some((file) => file.startsWith(`${relativePath}/`))) {
      const names = fs.statSync(source).isDirectory() ? fs.readdirSync(source) : [];
      for (const name of names) await this.addUntracked(path.join(source, name), `${relativePath}/${name}`, tracked);
      return;
    }
    const parent = path.posix.dirname(relativePath);
    if (!fs.lstatSync(path.join(stage.root, parent), { throwIfNoEntry: false })) {
      return this.addUntracked(path.dirname(source), parent, tracked);
    }
    if (!isSymlinkFreePath(stage.root, parent)) {
      throw new FixproofError(
        'guardrail',
        `${parent} is a link on the stage, so the git hooks cannot be set up there.`,
      );
    }
    await removeDirectory(path.join(stage.root, relativePath));
    this.copies.push(relativePath);
    copyHookFiles(source, path.join(stage.root, relativePath));
  }

  private async uninstall(): Promise<void> {
    const { root } = this.shell.stage;
    const removable = this.copies.filter((relativePath) => isSymlinkFreePath(root, path.posix.dirname(relativePath)));
    await Promise.all(removable.map((relativePath) => removeDirectory(path.join(root, relativePath))));
  }
}

function copyHookFiles(from: string, to: string): void {
  const shouldCopy = (file: string) => {
    const name = path.basename(file);
    return fs.existsSync(file) && name !== '.git' && !name.endsWith('.sample') && !isSecretFile(name, DEFAULT_POLICY);
  };
  fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true, filter: shouldCopy });
}
