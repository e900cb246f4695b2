import { FixproofError } from '../../common/errors.ts';
import { memoizeAsync } from '../../common/memoize.ts';
import type { Settings } from '../../config/schema.ts';
import type { ProofProgress } from '../../journal/schema/proof.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import type { Project } from '../../languages/project.ts';
import type { TestSelection } from '../../languages/runner.ts';
import type { TestReport } from '../../proof/execution/test-report.ts';
import type { Prover } from '../../proof/prover.ts';
import type { Shell } from '../../sandbox/shell.ts';
import type { ProjectContext } from '../project/project-context.ts';
import type { CommandConsent } from './command-consent.ts';
import { isInspectionCommand } from './inspection-commands.ts';
import type { RunStages } from './run-stages.ts';

/** The prover has its own stage, so the baseline runs while the model edits, and no test output enters the change. */
const PROOF_STAGE = 'proof';
const RESTRICTED_SANDBOX_SETTINGS = { allowNetwork: false, passEnvironment: [], readablePaths: [] };

interface RunCommandsOptions {
  stages: RunStages;
  consent: CommandConsent;
  settings: Pick<Settings, 'proof' | 'sandbox'>;
  /** Proofs run every test, with no time budget. */
  full: boolean;
  logDirectory: string;
  signal: AbortSignal;
  getRepository: () => RunRepository;
  getProjects: () => Promise<Project[]>;
  loadProject: () => Promise<ProjectContext>;
  reportProgress: (text: string) => void;
  reportProofProgress: (progress: ProofProgress) => void;
  trackWait: <T>(task: () => Promise<T>) => Promise<T>;
}

/** Provides the prover and the shells that run the project's commands on a run's stages. */
export class RunCommands {
  private readonly options: RunCommandsOptions;
  private hasPrefetched = false;

  constructor(options: RunCommandsOptions) {
    this.options = options;
  }

  /** First asks for consent to run the project's commands, if that is required. */
  async getProver(): Promise<Prover> {
    await this.options.consent.approveProjectCommands();
    return this.startProver();
  }

  /** The caller must have consent to run the project's commands. */
  async runBaseline(): Promise<TestReport | undefined> {
    return (await this.startProver()).runBaseline();
  }

  /** Runs the baseline in the background, unless that requires consent which the user has not given. */
  prefetchBaseline(): void {
    if (this.hasPrefetched) return;
    this.hasPrefetched = true;
    const { stages, consent } = this.options;
    stages.runInBackground(
      consent.getPendingQuestion().then((question) => (question ? undefined : this.runBaseline())),
    );
  }

  /** Returns a shell on `stageName`, after copying the dependencies of the prover's stage to it. */
  async createShellWithDependencies(stageName: string): Promise<Shell> {
    const { stages } = this.options;
    const { copyDependencies } = await import('../../environment/dependencies/copy.ts');
    const prover = await this.getProver();
    await this.options.trackWait(async () => {
      await prover.install();
      await copyDependencies(await stages.getStage(stageName), await stages.getStage(PROOF_STAGE));
    });
    return this.createShell(stageName);
  }

  /** Returns a function that gives the shell for a model's command. One that only reads files waits for no install. */
  createShellProvider(stageName: string): (command: string) => Promise<Shell> {
    const getBareShell = memoizeAsync(() => this.createShell(stageName));
    let shell: Promise<Shell> | undefined;
    return (command) =>
      !shell && isInspectionCommand(command) ? getBareShell() : (shell ??= this.createShellWithDependencies(stageName));
  }

  getProjects(): Promise<Project[]> {
    return this.options.getProjects();
  }

  async hasTests(): Promise<boolean> {
    return (await this.options.getProjects()).some(({ steps }) => steps.some(({ kind }) => kind === 'test'));
  }

  /** Runs `selection`, or else all tests, on any tree, on the prover's stage. */
  async runTests(
    tree: string,
    selection?: TestSelection,
    options?: Parameters<Prover['runTests']>[2],
  ): Promise<TestReport> {
    return (await this.getProver()).runTests(tree, selection, options);
  }

  /** Describes the environment of commands to a model that works on `paths`. */
  async describeEnvironment(paths: string[]): Promise<string> {
    const { stages, getProjects, loadProject } = this.options;
    const [{ describeEnvironment }, projects, trees, { policy }] = await Promise.all([
      import('./describe-environment.ts'),
      getProjects(),
      stages.getTrees(),
      loadProject(),
    ]);
    const { describeApplication } = await import('../../environment/application/describe.ts');
    const commands = describeEnvironment({
      projects,
      paths,
      trackedPaths: await trees.listFiles(trees.baseTree),
      policy,
    });
    return [commands, describeApplication(await this.getApplication())].filter(Boolean).join('\n');
  }

  /** Returns the servers, variables and files that the project's commands get. */
  readonly getApplication = memoizeAsync(async () => {
    const { stages, settings, getRepository, loadProject } = this.options;
    const { resolveApplication } = await import('../../environment/application/application.ts');
    const [trees, { config, policy }] = await Promise.all([stages.getTrees(), loadProject()]);
    const isUntrusted = getRepository().foreign;
    const sandbox = isUntrusted ? RESTRICTED_SANDBOX_SETTINGS : settings.sandbox;
    return resolveApplication(trees, { config, policy, settings: sandbox, isUntrusted });
  });

  private readonly startProver = memoizeAsync(async () => {
    const { consent, settings, logDirectory, signal, getProjects, reportProgress } = this.options;
    const [{ Prover }, shell] = await Promise.all([import('../../proof/prover.ts'), this.createShell(PROOF_STAGE)]);
    return new Prover(shell, {
      projects: await getProjects(),
      settings: settings.proof,
      full: this.options.full,
      logDirectory,
      signal,
      onProgress: reportProgress,
      onStatus: this.options.reportProofProgress,
      trackWait: this.options.trackWait,
      approveInstall: (commands, declared) => consent.approveInstall(commands, declared),
    });
  });

  private async createShell(stageName: string): Promise<Shell> {
    const { stages, consent, getRepository, loadProject } = this.options;
    const [{ createShell }, { policy }] = await Promise.all([import('../../environment/shell.ts'), loadProject()]);
    const sandboxed = await consent.isSandboxed();
    const isFork = getRepository().foreign;
    if (isFork && !sandboxed) throw new FixproofError('sandbox', 'A fork’s code runs only in the sandbox.');
    // Ignore `settings.sandbox` when the code comes from a fork.
    const settings = isFork ? RESTRICTED_SANDBOX_SETTINGS : this.options.settings.sandbox;
    const [stage, application] = await Promise.all([stages.getStage(stageName), this.getApplication()]);
    return createShell(stage, { sandboxed, settings, policy, application });
  }
}
