import pLimit from 'p-limit';
import { memoizeAsync } from '../common/memoize.ts';
import type { Settings } from '../config/schema.ts';
import { Installer, listInstallCommands } from '../environment/installer.ts';
import { formatCommand } from '../environment/projects.ts';
import type { HunkNeeds, Proof } from '../journal/schema/proof.ts';
import type { Project } from '../languages/project.ts';
import type { TestSelection } from '../languages/runner.ts';
import type { Shell } from '../sandbox/shell.ts';
import { ProofRun } from './proof-run.ts';
import { listNewDependencies } from './change/dependencies.ts';
import { splitChange } from './change/split.ts';
import { BaselineCache } from './execution/baseline-cache.ts';
import { Baseline } from './execution/baseline.ts';
import { CommandRunner, type CommandRunnerOptions } from './execution/command-runner.ts';
import { formatChange } from './execution/format-change.ts';
import { hasFailedTest, type SideRun } from './execution/results.ts';
import { SideRunner } from './execution/side-runner.ts';
import { buildTestReport, type TestReport } from './execution/test-report.ts';
import { findHunkNeeds } from './hunk-needs.ts';
import type { ProgressListeners } from './progress.ts';
import { findAffectedProjects, isAuxiliaryProject, type PlannedStep, planSteps } from './selection/plan.ts';
import { buildDiagnosis, type TreeDiagnosis } from './verdict/diagnosis.ts';

export interface ProverOptions extends CommandRunnerOptions, ProgressListeners {
  projects: Project[];
  settings: Settings['proof'];
  signal: AbortSignal;
  /** Every proof runs all tests, with no time budget. */
  full?: boolean;
  /** Approves the install of the dependencies that a change declares. If undefined, they are not installed. */
  approveInstall?: (commands: string[], declared: string) => Promise<boolean>;
  /** Wraps each call that its caller has to wait for. */
  trackWait?: <T>(task: () => Promise<T>) => Promise<T>;
}

/** Above this project count, prefetching the baseline costs more time than it saves. */
const MAX_PREFETCH_PROJECTS = 3;

const getPlanProjects = (plan: PlannedStep[]) => [...new Set(plan.map((step) => step.project))];

const formatInstalls = (projects: Project[]) =>
  listInstallCommands(projects).map(({ directory, command }) => formatCommand(directory, command));

/** Compares trees with the base. Calls are serialized because they share one stage. */
export class Prover {
  private readonly shell: Shell;
  private readonly options: ProverOptions;

  private readonly queue = pLimit(1);
  private readonly commandRunner: CommandRunner;
  private readonly sideRunner: SideRunner;
  private readonly baseline: Baseline;
  private readonly installer: Installer;
  private readonly approvedDependencies = new Set<string>();
  private prefetchController?: AbortController;
  private lastProof?: ProofRun;

  constructor(shell: Shell, options: ProverOptions) {
    this.shell = shell;
    this.options = options;
    const { settings, signal, onProgress } = options;
    const { trees } = shell.stage;
    this.commandRunner = new CommandRunner(shell, options);
    this.sideRunner = new SideRunner(this.commandRunner, trees, settings.timeoutSeconds, signal);
    this.installer = new Installer(
      shell,
      this.commandRunner,
      { timeoutMs: settings.timeoutSeconds * 1000, signal },
      onProgress,
    );
    this.baseline = new Baseline(new BaselineCache(trees, shell.options), ({ project }) =>
      this.installer.getInstallRuns([project]).every(({ status }) => status === 'passed'),
    );
  }

  /** Copies the checkout's dependencies and installs the missing ones, once. A failure is reported in the proof. */
  readonly install: () => Promise<void> = memoizeAsync(() =>
    this.queue(() => this.installer.installForBase(this.getMainProjects())),
  );

  /** Runs the base within the budget while the change is not yet known. Any other call cancels it. */
  readonly runBaseline: () => Promise<TestReport | undefined> = memoizeAsync(async () => {
    const { signal } = (this.prefetchController = new AbortController());
    await this.install();
    const mainProjects = this.getMainProjects().filter((project) => project.steps.length);
    if (mainProjects.length > MAX_PREFETCH_PROJECTS) return undefined;
    const plan = planSteps(mainProjects, this.options.projects);
    return this.queue(async () => {
      if (signal.aborted) return undefined;
      const run = await this.runBase(plan, { signal, limitSeconds: this.getBudgetSeconds() });
      return buildTestReport({ ...run, steps: run.steps.filter(({ step }) => step.kind === 'test') });
    }).catch((error: unknown) => (signal.aborted ? undefined : Promise.reject(error)));
  });

  prove(tree: string, { bug }: { bug: boolean }): Promise<Proof> {
    return this.runExclusively(async () => (await this.startProof(tree, bug, this.getBudgetSeconds())).run());
  }

  /** Runs what the budget left out of the proof of `tree`, and returns the new proof. Rejects if `signal` aborts. */
  finishProof(tree: string, { bug, signal }: { bug: boolean; signal: AbortSignal }): Promise<Proof> {
    this.prefetchController?.abort();
    return this.queue(async () => {
      signal.throwIfAborted();
      if (this.lastProof?.tree === tree && this.lastProof.hasResult) return this.lastProof.finish(signal);
      return (await this.startProof(tree, bug, Infinity)).run(signal);
    });
  }

  /** Runs `selection`, or else all tests, on any tree. */
  runTests(
    tree: string,
    selection?: TestSelection,
    {
      installsNewDependencies,
      project,
      ...options
    }: { signal?: AbortSignal; timeoutSeconds?: number; installsNewDependencies?: boolean; project?: Project } = {},
  ): Promise<TestReport> {
    return this.runExclusively(async () => {
      const plan = await this.preparePlan(selection?.files ?? [], project);
      const declared = installsNewDependencies && (await listNewDependencies(this.shell.stage.trees, tree));
      const installs = formatInstalls(getPlanProjects(plan));
      if (declared && installs.length && (await this.isInstallApproved(declared, installs)))
        await this.installer.installForChange(getPlanProjects(plan), tree);
      const runOptions = { ...options, selection, label: 'Running tests' };
      return buildTestReport(await this.sideRunner.run('after', tree, plan, runOptions));
    });
  }

  /** Returns the failures of the whole suite in `tree`, by default the base. Failed tests are rerun to detect flaky ones. */
  diagnose(tree = this.shell.stage.trees.baseTree): Promise<TreeDiagnosis> {
    return this.runExclusively(async () => {
      const plan = planSteps(this.getMainProjects(), this.options.projects);
      await this.installer.installForBase(getPlanProjects(plan));
      const previousRuns = [await this.runBase(plan)];
      const first: SideRun =
        tree === this.shell.stage.trees.baseTree
          ? { ...this.baseline.read(plan), side: 'after' }
          : await this.sideRunner.run('after', tree, plan, { steps: plan, previousRuns });
      const steps = first.steps.flatMap((stepRun) =>
        stepRun.step.kind === 'test' && (stepRun.status === 'failed' || hasFailedTest(stepRun)) ? stepRun.step : [],
      );
      const runs = [first];
      if (steps.length) runs.push(await this.sideRunner.run('after', tree, plan, { steps, previousRuns: [first] }));
      return buildDiagnosis(runs, this.installer.getInstallRuns(getPlanProjects(plan)));
    });
  }

  /** Reverts each hunk of the fix in turn, within `settings.hunkSeconds`, and returns what fails without it. */
  findHunkNeeds(tree: string, proof: Proof, { signal }: { signal?: AbortSignal } = {}): Promise<HunkNeeds> {
    this.prefetchController?.abort();
    return this.queue(async () => {
      const { trees } = this.shell.stage;
      const changes = await trees.listChanges(tree);
      const plan = await this.preparePlan(changes.map((change) => change.path));
      const budget = AbortSignal.timeout(this.options.settings.hunkSeconds * 1000);
      const stopSignal = AbortSignal.any([this.options.signal, ...(signal ? [signal] : [])]);
      const previousRuns: SideRun[] = [];
      const needs = await findHunkNeeds(trees, tree, changes, proof, budget, async (side, reduced, selection) => {
        const run = await this.sideRunner.run(side, reduced, plan, {
          selection,
          steps: selection ? undefined : plan,
          previousRuns,
          signal: AbortSignal.any([stopSignal, budget]),
        });
        if (side === 'after') previousRuns.push(run);
        return run;
      });
      stopSignal.throwIfAborted();
      return needs;
    });
  }

  /** Runs the projects' formatters on the changed files of `tree`, and returns the resulting tree. */
  async format(tree: string): Promise<string> {
    const { projects, settings, signal } = this.options;
    if (!projects.some((project) => project.formatter)) return tree;
    return this.runExclusively(async () => {
      await this.installer.installForBase(this.getMainProjects());
      return formatChange(this.shell, this.commandRunner, tree, projects, {
        timeoutMs: settings.timeoutSeconds * 1000,
        signal,
      });
    });
  }

  private runExclusively<T>(task: () => Promise<T>): Promise<T> {
    this.prefetchController?.abort();
    const runTask = () => this.queue(task);
    return this.options.trackWait?.(runTask) ?? runTask();
  }

  private getBudgetSeconds(): number {
    return this.options.full ? Infinity : this.options.settings.budgetSeconds;
  }

  /** Runs phase 1, and installs the dependencies that the later phases need. */
  private async startProof(tree: string, bug: boolean, budgetSeconds: number): Promise<ProofRun> {
    let startTime = performance.now();
    const { installer, baseline, sideRunner } = this;
    const { trees } = this.shell.stage;
    const change = await splitChange(trees, tree, this.options.projects, { bug });
    const plan = await this.preparePlan(change.paths);
    const projects = getPlanProjects(plan);
    const installs = formatInstalls(projects);
    const needsInstall = change.declared !== '' && installs.length > 0;
    const questionTime = performance.now();
    const isApproved = needsInstall && (await this.isInstallApproved(change.declared, installs));
    // The time that the user takes to answer is not part of the budget.
    startTime += performance.now() - questionTime;
    const isInstalled = isApproved && (await installer.installForChange(projects, tree));
    const treeBySide = { base: trees.baseTree, before: change.before, after: tree, original: change.original };
    return (this.lastProof = new ProofRun({
      change,
      plan,
      trees,
      bug,
      budgetSeconds,
      startTime,
      baseline: baseline.read(plan),
      installs: installer.getInstallRuns(projects),
      lacksDependencies: needsInstall && !isInstalled,
      maxMutantCount: this.options.settings.mutants,
      listeners: this.options,
      environmentNotes: this.shell.listEnvironmentNotes(),
      async runSide(side, options) {
        const hasBaseCode = !options.tree && (side === 'base' || side === 'before');
        if (isInstalled)
          await (hasBaseCode ? installer.installForBase(projects) : installer.installForChange(projects, tree));
        const run = await sideRunner.run(side, options.tree ?? treeBySide[side], plan, options);
        if (!options.tree) baseline.write(run);
        return run;
      },
    }));
  }

  private async isInstallApproved(declared: string, commands: string[]): Promise<boolean> {
    if (!this.approvedDependencies.has(declared) && (await this.options.approveInstall?.(commands, declared)))
      this.approvedDependencies.add(declared);
    return this.approvedDependencies.has(declared);
  }

  private getMainProjects(): Project[] {
    return this.options.projects.filter((project) => !isAuxiliaryProject(project));
  }

  private async preparePlan(paths: string[], onlyProject?: Project): Promise<PlannedStep[]> {
    const { projects } = this.options;
    const plan = planSteps(
      onlyProject ? [onlyProject] : await findAffectedProjects(projects, paths, this.shell.stage.trees),
      projects,
      paths,
    );
    await this.installer.installForBase(getPlanProjects(plan));
    return plan;
  }

  /** Runs at the base the steps of `plan` whose results are not known. */
  private async runBase(
    plan: PlannedStep[],
    options: { signal?: AbortSignal; limitSeconds?: number } = {},
  ): Promise<SideRun> {
    const steps = this.baseline.listMissingSteps(plan);
    if (steps.length)
      this.baseline.write(
        await this.sideRunner.run('base', this.shell.stage.trees.baseTree, plan, { ...options, steps }),
      );
    return this.baseline.read(plan);
  }
}
