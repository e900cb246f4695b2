import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import { formatCommand } from '../../environment/projects.ts';
import type { SavedScreenshot } from '../../journal/schema/proof.ts';
import { getToolFiles, instrumentTestStep, readTestResults } from '../../languages/instrumentation.ts';
import type { RunnerContext, TestSelection, TestResult } from '../../languages/runner.ts';
import { isWithheld } from '../../sandbox/sanitized-repository.ts';
import type { ShellRunOptions, Shell } from '../../sandbox/shell.ts';
import { readScreenshots, type Screenshot } from '../../stage/files/screenshots.ts';
import type { PlannedStep } from '../selection/plan.ts';
import { ExtensionBuilds } from './extension-builds.ts';
import { Leftovers } from './leftovers.ts';
import { type CommandResult, type StepRun, toInterruptedResult } from './results.ts';
import { ResultPoller } from './result-poller.ts';

export interface CommandRunnerOptions {
  logDirectory: string;
  onProgress: (text: string) => void;
}

export interface CommandJob {
  tree: string;
  /** Describes the tree in progress messages. */
  label: string;
  steps: PlannedStep[];
  selection?: TestSelection;
  isRerun?: boolean;
  getTimeoutSeconds(step: PlannedStep): number;
  /** The time after which the job is interrupted. */
  limitSeconds?: number;
  onResults?: (results: TestResult[]) => void;
  signal: AbortSignal;
}

/** The tree that is checked out on the stage. */
interface StagedTree {
  tree: string;
  paths: string[];
  /** Results of the build steps that ran on the tree, by step id. `builtTree` is the snapshot after them. */
  prepared: Map<string, StepRun>;
  builtTree: string;
}

const EXIT_NOT_FOUND = 127;
/** Large because Go and Cargo report test results on stdout. */
const MAX_OUTPUT_BYTES = 96 * 1024 * 1024;
const MAX_LOG_CHARACTERS = 1_000_000;

/** Copies `screenshots` next to the file `log`, because the next run removes them from the stage. */
const saveScreenshots = (screenshots: Screenshot[], log: string): SavedScreenshot[] =>
  screenshots.map(({ name, image }, index) => {
    const file = `${log}-${index}${path.extname(name)}`;
    fs.writeFileSync(file, image.data, 'base64');
    return { name, file };
  });

/** Runs commands on the prover's stage, one tree at a time, and records their results. */
export class CommandRunner {
  private readonly shell: Shell;
  private readonly options: CommandRunnerOptions;

  private readonly tools: string;
  private logCount = 0;
  /** The steps of one job share a database, because a script may migrate in one step and test in the next. */
  private serviceStateId?: string;
  private current?: StagedTree;
  /** The tree that each step last ran on, by step id. */
  private readonly lastTreeByStep = new Map<string, string>();
  private readonly leftovers: Leftovers;
  private readonly extensionBuilds: ExtensionBuilds;

  constructor(shell: Shell, options: CommandRunnerOptions) {
    this.shell = shell;
    this.options = options;
    this.extensionBuilds = new ExtensionBuilds(shell.stage);
    this.leftovers = new Leftovers(shell.stage);
    this.tools = path.join(shell.scratch, 'proof-tools');
  }

  /** Checks out `tree`, and removes files that tests wrote or that were built from another tree. */
  private async restoreTree(tree: string): Promise<StagedTree> {
    const { stage } = this.shell;
    if (this.current?.tree === tree) {
      await stage.restore(this.current.builtTree);
      return this.current;
    }
    const [paths] = await Promise.all([stage.trees.listFiles(tree), stage.restore(tree)]);
    const inBase = await stage.trees.readEntries(stage.trees.baseTree);
    await stage.withhold(paths.filter((file) => !inBase.has(file) && isWithheld(file, this.shell.options.policy)));
    await this.leftovers.remove();
    return (this.current = { tree, builtTree: tree, paths, prepared: new Map() });
  }

  /** Checks out `tree` without build output, even if it is the current tree. */
  async reset(tree: string): Promise<void> {
    this.current = undefined;
    await this.restoreTree(tree);
  }

  /** Runs the steps of `job` in order. Stops after a step that `job.limitSeconds` interrupts. */
  async run(job: CommandJob): Promise<StepRun[]> {
    const deadline = performance.now() + (job.limitSeconds ?? Infinity) * 1000;
    const stagedTree = await this.restoreTree(job.tree);
    await this.shell.prepare();
    await this.leftovers.startTracking();
    // A command that is aborted or interrupted can leave partial output, which the next run must not reuse.
    this.current = undefined;
    const { paths, prepared } = stagedTree;
    const runs: StepRun[] = [];
    this.serviceStateId = randomUUID();
    for (const step of job.steps) {
      const runStep = () => this.runStepUntil(deadline, step, job, paths);
      const stepRun = prepared.get(step.id) ?? { step, ...(await this.extensionBuilds.run(step, job.tree, runStep)) };
      runs.push(stepRun);
      if (stepRun.interruption) return runs;
      if (step.once && !prepared.has(step.id)) {
        prepared.set(step.id, stepRun);
        stagedTree.builtTree = await this.shell.stage.snapshot();
      }
    }
    // Tests must not load what a linter or a later build wrote.
    if (job.steps.every(({ kind, prepares }) => kind === 'test' || prepares)) this.current = stagedTree;
    return runs;
  }

  private async runStepUntil(
    deadline: number,
    step: PlannedStep,
    job: CommandJob,
    paths: string[],
  ): Promise<CommandResult> {
    const remainingSeconds = Math.max(0.001, (deadline - performance.now()) / 1000);
    if (remainingSeconds >= job.getTimeoutSeconds(step)) return this.runStep(step, job, paths);
    const result = await this.runStep(step, { ...job, getTimeoutSeconds: () => remainingSeconds }, paths);
    return result.status === 'timed-out' ? toInterruptedResult(result) : result;
  }

  /** Runs `command` and writes its log. `read` receives the output before truncation. */
  async runCommand(
    command: string,
    options: ShellRunOptions,
    read?: (output: string) => TestResult[] | undefined,
  ): Promise<CommandResult> {
    const startTime = performance.now();
    const { exitCode, timedOut, stdout, stderr, environmentError } = await this.shell.run(command, {
      ...options,
      mergesOutput: true,
      maxBytes: MAX_OUTPUT_BYTES,
    });
    const seconds = (performance.now() - startTime) / 1000;
    const text = stdout.toString() + stderr.toString();
    const sanitizeOutput = (raw: string) =>
      redactSecrets(
        stripVTControlCharacters(raw)
          .replaceAll('\r\n', '\n')
          .replaceAll(this.shell.stage.root + path.sep, ''),
      );
    const tests = read?.(stdout.length < MAX_OUTPUT_BYTES ? text.replaceAll('\r\n', '\n') : '');
    for (const test of tests ?? [])
      test.message &&= await sanitizeOutput(truncateMiddle(this.shell.maskSecrets(test.message), 4000));
    const output = await sanitizeOutput(truncateMiddle(text, MAX_LOG_CHARACTERS));
    fs.mkdirSync(this.options.logDirectory, { recursive: true });
    const log = path.join(this.options.logDirectory, `${Date.now()}-${process.pid}-${++this.logCount}.log`);
    fs.writeFileSync(
      log,
      `$ ${await redactSecrets(command)}\n${output}${timedOut ? `\n[timed out after ${Math.round(seconds)} s]\n` : ''}`,
    );
    const isMissing = exitCode === EXIT_NOT_FOUND && !tests;
    const status = timedOut
      ? 'timed-out'
      : exitCode === 0 && !environmentError
        ? 'passed'
        : isMissing
          ? 'not-run'
          : 'failed';
    return {
      status,
      tests,
      output: status === 'passed' ? '' : output,
      seconds,
      log,
      environmentError: environmentError && (await sanitizeOutput(environmentError)),
    };
  }

  private listEntries(directory: string): string[] {
    const absolutePath = path.join(this.shell.stage.root, directory);
    // A change may have replaced the directory with a symlink.
    return fs.existsSync(absolutePath) && fs.realpathSync(absolutePath) === path.resolve(absolutePath)
      ? fs.readdirSync(absolutePath)
      : [];
  }

  private async runStep(step: PlannedStep, job: CommandJob, paths: string[]): Promise<CommandResult> {
    const { root } = this.shell.stage;
    const { directory, importRoots } = step.project;
    if (!this.listEntries(directory).length)
      return {
        status: 'passed',
        tests: step.kind === 'test' ? [] : undefined,
        output: '',
        seconds: 0,
        log: '',
      };
    this.options.onProgress(`${job.label}: ${formatCommand(directory, step.command)}`);
    const options = {
      cwd: directory,
      env: step.env,
      services: step.kind === 'test' || (step.prepares && !step.once) ? this.serviceStateId : undefined,
      timeoutMs: job.getTimeoutSeconds(step) * 1000,
      signal: job.signal,
    };
    if (step.kind !== 'test') return this.runCommand(step.command, options);

    const reports = this.writeRunnerFiles();
    fs.writeFileSync(
      path.join(reports, 'selection'),
      JSON.stringify(job.selection ? { ...job.selection, root } : null),
    );
    const context: RunnerContext = {
      root,
      directory,
      importRoots,
      paths,
      toolsDirectory: this.tools,
      reportsDirectory: reports,
      selection: job.selection,
      isRerun: !!job.isRerun,
      isNewTree: this.lastTreeByStep.get(step.id) !== job.tree,
    };
    this.lastTreeByStep.set(step.id, job.tree);
    const { command, env } = instrumentTestStep(step, context);
    const readResults = (output: string) => readTestResults(output, context);
    const poller = job.onResults && new ResultPoller(readResults, job.onResults);
    const startTime = Date.now();
    const result = await this.runCommand(
      command,
      { ...options, env, onOutput: poller?.addOutput },
      readResults,
    ).finally(() => poller?.stop());
    if (job.selection) result.screenshots = saveScreenshots(readScreenshots(root, directory, startTime), result.log);
    return { ...result, ignoredSelection: !result.tests && command === step.command && result.status === 'passed' };
  }

  /** Recreates the tools directory, which the previous command could have modified. Returns the reports directory. */
  private writeRunnerFiles(): string {
    fs.rmSync(this.tools, { recursive: true, force: true });
    for (const [name, content] of Object.entries(getToolFiles())) {
      fs.mkdirSync(path.dirname(path.join(this.tools, name)), { recursive: true });
      fs.writeFileSync(path.join(this.tools, name), content, { mode: 0o755 });
    }
    const reports = path.join(this.tools, 'reports');
    fs.mkdirSync(reports);
    return reports;
  }
}
