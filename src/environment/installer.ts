import type { CheckStatus } from '../journal/schema/proof.ts';
import type { InstallCommand, Project } from '../languages/project.ts';
import type { Shell, ShellRunOptions } from '../sandbox/shell.ts';
import { copyDependencies } from './dependencies/copy.ts';
import { formatCommand } from './projects.ts';

export interface InstallResult {
  status: CheckStatus;
  /** The truncated output of a command that did not pass. */
  output: string;
  seconds: number;
  /** The path of the log file. */
  log: string;
}

export interface InstallRun extends InstallResult {
  directory: string;
  command: string;
}

/** Switches the stage between trees, and runs logged commands on it. */
export interface InstallCommandRunner {
  reset(tree: string): Promise<void>;
  runCommand(command: string, options: ShellRunOptions): Promise<InstallResult>;
}

const formatInstall = ({ directory, command }: InstallCommand) => formatCommand(directory, command);

const getInstalls = ({ install, buildInstall }: Project) => [install ?? [], buildInstall ?? []].flat();

/** Returns the distinct install commands of `projects`. The packages of a workspace share one. */
export const listInstallCommands = (projects: Project[]): InstallCommand[] => [
  ...new Map(projects.flatMap(getInstalls).map((install) => [formatInstall(install), install])).values(),
];

/** Installs dependencies on a stage. Install commands are the only ones that get the network. */
export class Installer {
  private readonly shell: Shell;
  private readonly commandRunner: InstallCommandRunner;
  private readonly options: ShellRunOptions;
  private readonly onProgress: (text: string) => void;

  private readonly baseRuns = new Map<string, InstallRun>();
  private readonly checkedInstalls = new Set<InstallCommand>();
  /** The installs that last ran on a changed tree, and must run again before the base is tested. */
  private readonly changeInstalls = new Map<string, { tree: string; install: InstallCommand }>();
  private dependencyCopy?: Promise<void>;

  constructor(
    shell: Shell,
    commandRunner: InstallCommandRunner,
    options: ShellRunOptions,
    onProgress: (text: string) => void,
  ) {
    this.shell = shell;
    this.commandRunner = commandRunner;
    this.options = options;
    this.onProgress = onProgress;
  }

  /** Returns the installs that ran at the base for `projects`. */
  getInstallRuns(projects: Project[]): InstallRun[] {
    return listInstallCommands(projects).flatMap((install) => this.baseRuns.get(formatInstall(install)) ?? []);
  }

  /** Copies the checkout's dependencies, then installs those that `projects` still lack at the base. */
  async installForBase(projects: Project[]): Promise<void> {
    const { stage } = this.shell;
    await (this.dependencyCopy ??= copyDependencies(stage).then(this.shell.prepareStage));
    for (const [key, { install }] of this.changeInstalls) {
      await this.runInstall(install, stage.trees.baseTree);
      this.changeInstalls.delete(key);
    }
    for (const install of projects.flatMap(getInstalls)) {
      if (this.checkedInstalls.has(install)) continue;
      const key = formatInstall(install);
      const runProbe = async (command: string) =>
        (await this.shell.run(command, { ...this.options, cwd: install.directory })).exitCode === 0;
      if (!this.baseRuns.has(key) && (await install.isNeeded?.(stage.root, runProbe)) !== false)
        this.baseRuns.set(key, await this.runInstall(install, stage.trees.baseTree));
      this.checkedInstalls.add(install);
    }
  }

  /** Installs the dependencies that `tree` declares, which the user must have approved. Returns whether all passed. */
  async installForChange(projects: Project[], tree: string): Promise<boolean> {
    let hasPassed = true;
    for (const install of listInstallCommands(projects)) {
      const key = formatInstall(install);
      if (this.changeInstalls.get(key)?.tree === tree) continue;
      this.changeInstalls.set(key, { tree, install });
      if ((await this.runInstall(install, tree)).status !== 'passed') hasPassed = false;
    }
    return hasPassed;
  }

  private async runInstall(install: InstallCommand, tree: string): Promise<InstallRun> {
    const { directory, command, env } = install;
    this.onProgress(`Installing: ${formatInstall(install)}`);
    await this.commandRunner.reset(tree);
    const result = await this.commandRunner.runCommand(command, {
      ...this.options,
      cwd: directory,
      env,
      network: true,
    });
    return { directory, command, ...result };
  }
}
