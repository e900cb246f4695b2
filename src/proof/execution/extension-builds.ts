import fs from 'node:fs';
import path from 'node:path';
import { isSymlinkFreePath } from '../../common/files/paths.ts';
import { hashContent } from '../../common/text/format.ts';
import { isInside } from '../../languages/project.ts';
import type { Stage } from '../../stage/stage.ts';
import type { PlannedStep } from '../selection/plan.ts';
import type { CommandResult } from './results.ts';

/** Installed packages, which also contain compiled extensions. */
const EXCLUDED_DIRECTORIES = ['node_modules', 'site-packages', 'vendor', 'target', '.fixproof-build-requirements'];

const SKIPPED_RESULT: CommandResult = { status: 'passed', output: '', seconds: 0, log: '' };

/**
 * Runs the steps that compile native extensions, which have an `inputPattern`. A tree with the same inputs as the base
 * uses the extensions that were installed, and one with the same inputs as an earlier tree gets that tree's output.
 */
export class ExtensionBuilds {
  private readonly stage: Stage;
  /** The ids of the steps that have replaced the installed extensions. */
  private readonly startedStepIds = new Set<string>();
  /** The output files of each build, by the hash of its step and inputs. */
  private readonly outputsByKey = new Map<string, Map<string, Buffer>>();

  constructor(stage: Stage) {
    this.stage = stage;
  }

  /** Calls `build`, unless the output of `step` for `tree` is available. */
  async run(step: PlannedStep, tree: string, build: () => Promise<CommandResult>): Promise<CommandResult> {
    if (!step.inputPattern) return build();
    const key = await this.hashInputs(step, tree);
    if (!this.startedStepIds.has(step.id) && (await this.isInstalledOutputValid(step, key))) return SKIPPED_RESULT;
    this.startedStepIds.add(step.id);
    const outputs = this.outputsByKey.get(key);
    if (outputs) {
      for (const [file, content] of outputs) this.writeOutput(file, content);
      return SKIPPED_RESULT;
    }
    const result = await build();
    if (!step.outputPattern) return result;
    const files = await this.listOutputs(step);
    const toStagePath = (file: string) => path.join(this.stage.root, file);
    if (result.status === 'passed')
      this.outputsByKey.set(key, new Map(files.map((file) => [file, fs.readFileSync(toStagePath(file))])));
    // The tests would otherwise load the extensions of another tree.
    else for (const file of files) fs.rmSync(toStagePath(file));
    return result;
  }

  /** The installed extensions were built in the checkout, which may be at another commit than the base. */
  private async isInstalledOutputValid(step: PlannedStep, key: string): Promise<boolean> {
    const { trees } = this.stage;
    const checkoutTree = await trees.resolveCommitTree('HEAD').catch(() => trees.baseTree);
    const keys = await Promise.all([trees.baseTree, checkoutTree].map((tree) => this.hashInputs(step, tree)));
    return keys.every((other) => other === key) && (!step.outputPattern || (await this.listOutputs(step)).length > 0);
  }

  private async hashInputs({ id, project, inputPattern }: PlannedStep, tree: string): Promise<string> {
    const entries = [...(await this.stage.trees.readEntries(tree))];
    return hashContent([id, entries.filter(([file]) => isInside(file, project.directory) && inputPattern?.test(file))]);
  }

  private async listOutputs({ project, outputPattern }: PlannedStep): Promise<string[]> {
    const exclusions = EXCLUDED_DIRECTORIES.map((name) => `--exclude=${name}/`);
    const output = await this.stage.runGit(['ls-files', '-z', '--others', ...exclusions, '--', project.directory]);
    const files = output.toString().split('\0');
    return files.filter((file) => outputPattern?.test(file) && isSymlinkFreePath(this.stage.root, file));
  }

  private writeOutput(file: string, content: Buffer): void {
    const ancestors = file.split('/').map((_, index, names) => names.slice(0, index).join('/'));
    const stagePath = path.join(this.stage.root, file);
    // A command may have replaced a directory with a symlink.
    const isSymlink = (ancestor: string) =>
      fs.lstatSync(path.join(this.stage.root, ancestor), { throwIfNoEntry: false })?.isSymbolicLink();
    if (ancestors.some(isSymlink)) return;
    fs.mkdirSync(path.dirname(stagePath), { recursive: true });
    fs.rmSync(stagePath, { recursive: true, force: true });
    fs.writeFileSync(stagePath, content, { mode: 0o755, flag: 'wx' });
  }
}
