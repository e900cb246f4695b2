import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import { withLock } from '../../common/files/lock.ts';
import { memoizeAsync } from '../../common/memoize.ts';
import { platform } from '../../common/platform.ts';
import type { EnvironmentProvider, Variables } from '../../sandbox/command-environment.ts';
import type { SandboxContext } from '../../sandbox/context.ts';
import { Shell, type ShellOptions, type ShellResult, type ShellRunOptions } from '../../sandbox/shell.ts';
import { getShellPath } from '../../stage/shell-path.ts';
import type { Stage } from '../../stage/stage.ts';
import { withForwardedPorts } from '../services/ports.ts';
import type { ServerCommand, Service } from '../services/server.ts';
import { getServer } from '../services/servers.ts';
import { assignSharedPorts, getServerVariables, hasVariablePort, ServiceData } from '../services/service-data.ts';
import { formatEnvironmentError, launchSupervisor } from '../services/supervisor-launch.ts';
import type { SupervisorPlan } from '../services/supervisor.ts';
import type { Application } from './application.ts';
import { expandAllReferences, expandReferences } from './connections.ts';
import { getServiceLabel } from './describe.ts';
import { formatDotenv } from './dotenv.ts';
import { maskBytes, withMaskedOutput } from './output-mask.ts';
import { copyIncludedFiles, writeTemporaryFiles } from './stage-files.ts';

/** One command, with what `Shell` has prepared for it. */
interface Invocation {
  command: string | string[];
  options: ShellRunOptions;
  context: SandboxContext;
  cwd: string;
  temp: string | undefined;
}

const NOBODY_ID = 65_534;
const EXIT_NOT_RUN = 127;

/** A shell whose commands also get an application's variables, files and servers. Installs get none of them. */
export class ApplicationShell extends Shell {
  private readonly application: Application;
  private readonly data: ServiceData;
  private readonly serviceQueue = pLimit(1);
  private runningCommandCount = 0;
  private removeFiles?: () => void;

  constructor(stage: Stage, options: ShellOptions, provideEnvironment: EnvironmentProvider, application: Application) {
    super(stage, options, provideEnvironment);
    this.application = application;
    this.data = new ServiceData(application, getShellPath(stage, 'services'));
  }

  override readonly prepareStage = memoizeAsync(() =>
    copyIncludedFiles(this.stage, this.application.include, this.options.policy),
  );

  override listEnvironmentNotes(): string[] {
    const { missingTools, allowedPorts } = this.application;
    const describePort = (port: number) =>
      `The server on port ${port} of this machine kept its data between test runs.`;
    return [...missingTools, ...allowedPorts.map(describePort)];
  }

  override maskSecrets(text: string): string {
    return maskBytes(Buffer.from(text), this.application.secrets).toString();
  }

  protected override async start(
    command: string | string[],
    options: ShellRunOptions,
    context: SandboxContext,
    cwd: string,
    temp: string | undefined,
  ): Promise<ShellResult> {
    await this.prepareStage();
    const { services, setup, variables, dotenvFiles, allowedFiles, allowedPorts, secrets } = this.application;
    const stateId = services.length || setup.length ? options.services : undefined;
    const needsSupervisor =
      stateId || [variables, dotenvFiles, allowedFiles, allowedPorts].some((values) => Object.keys(values).length);
    if (options.network || !needsSupervisor) return super.start(command, options, context, cwd, temp);
    return withMaskedOutput(secrets, options.onOutput, (onOutput) => {
      const invocation = { command, options: { ...options, onOutput }, context, cwd, temp };
      if (!stateId) return this.runMainCommand(invocation, services, { servers: [], setup: [] });
      return this.serviceQueue(() =>
        this.withFixedPortLock(() => this.runWithServers(invocation, stateId), options.signal),
      );
    });
  }

  private get hasOwnLoopback(): boolean {
    return this.options.sandboxed && platform.isLinux && !this.options.settings.allowNetwork;
  }

  /** On a shared loopback interface, the commands of all stages take turns to use a fixed port. */
  private withFixedPortLock<T>(action: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const service = this.application.services.find((candidate) => !hasVariablePort(candidate, this.application));
    return service && !this.hasOwnLoopback ? withLock(`port-${service.port}`, action, signal) : action();
  }

  private async runWithServers(invocation: Invocation, stateId: string): Promise<ShellResult> {
    const { application, data, stage } = this;
    const { services, blocked } = this.hasOwnLoopback
      ? { services: application.services, blocked: [] }
      : await assignSharedPorts(application);
    const configuredBlocked = blocked.find(({ isDetected }) => !isDetected);
    if (configuredBlocked) {
      const { name, port } = configuredBlocked;
      const message = `${getServiceLabel(configuredBlocked)} cannot start: port ${port} is in use. Stop that server, or pass \${${name}.url} to the tests in environment.variables.`;
      const empty = Buffer.alloc(0);
      return addError({ exitCode: EXIT_NOT_RUN, timedOut: false, stdout: empty, stderr: empty }, message, invocation);
    }

    const isFresh = await data.selectState(stateId);
    let result: ShellResult | undefined;
    try {
      const env = this.getVariables(invocation, services, stage.root);
      const prepared = await Promise.all(
        services.map((service) =>
          data.prepareServer(service, isFresh, {
            services,
            stageRoot: stage.root,
            env,
            temporaryDirectory: invocation.temp ?? '/tmp',
            runInitCommands: (commands, directory) => this.initializeServer(invocation, service, commands, directory),
          }),
        ),
      );
      const errors = prepared.filter((entry) => typeof entry === 'string');
      const lacksDatabase = [...blocked, ...services.filter((_, index) => typeof prepared[index] === 'string')].some(
        ({ name }) => name !== 'redis',
      );
      const setup = (isFresh && !lacksDatabase ? application.setup : []).map(({ path: directory, run }) => {
        const cwd = path.resolve(stage.root, directory);
        const command = expandReferences(run, services);
        return { label: `The setup command "${run}"`, command, cwd, env: this.getVariables(invocation, services, cwd) };
      });
      const servers = prepared.filter((entry) => typeof entry !== 'string');
      result = await this.runMainCommand(invocation, services, { servers, setup });
      // The tests may not need a detected server, so its absence is reported only if they fail.
      const isRelevant = result.exitCode !== 0 || services.some(({ isDetected }) => !isDetected);
      return errors.length && isRelevant ? addError(result, errors.join(' '), invocation) : result;
    } finally {
      if (!result || result.timedOut) data.discardState();
    }
  }

  private async initializeServer(invocation: Invocation, service: Service, commands: ServerCommand[], cwd: string) {
    const label = `The initialization of ${getServiceLabel(service)}`;
    const env = getServerVariables(this.getVariables(invocation, [], this.stage.root));
    const { refusesRoot } = getServer(service) ?? {};
    const setup = commands.map(({ argv, input }) => ({ label, command: argv, input, cwd, env, refusesRoot }));
    const options = { signal: invocation.options.signal, writable: [cwd] };
    const result = await this.supervise({ ...invocation, options }, { forwards: [], servers: [], setup });
    return result.exitCode === 0
      ? undefined
      : (result.environmentError ?? `${label} failed: ${result.stderr.toString()}`);
  }

  private async runMainCommand(
    invocation: Invocation,
    services: Service[],
    processes: Pick<SupervisorPlan, 'servers' | 'setup'>,
  ): Promise<ShellResult> {
    const { command, cwd, options } = invocation;
    const main = {
      label: '',
      command,
      cwd,
      mergesOutput: options.mergesOutput,
      env: this.getVariables(invocation, services, cwd, options.env),
    };
    const writable = [...(options.writable ?? []), ...(processes.servers.length ? [this.data.directory] : [])];
    try {
      if (++this.runningCommandCount === 1) this.removeFiles = writeTemporaryFiles(this.stage, this.getFiles(services));
      return await withForwardedPorts(this.hasOwnLoopback ? this.application.allowedPorts : [], (forwards) =>
        this.supervise({ ...invocation, options: { ...options, writable } }, { ...processes, forwards, main }),
      );
    } finally {
      if (--this.runningCommandCount === 0) this.removeFiles?.();
    }
  }

  private supervise({ options, context, cwd, temp }: Invocation, plan: Omit<SupervisorPlan, 'errorPrefix'>) {
    // The sandbox cannot change its user later, so the whole command runs as `nobody`, with the same file access.
    const avoidsRoot =
      process.getuid?.() === 0 && [...plan.servers, ...plan.setup].some(({ refusesRoot }) => refusesRoot);
    const userId = avoidsRoot ? NOBODY_ID : undefined;
    return launchSupervisor(plan, getShellPath(this.stage), { ...options, userId }, (argv, launchOptions) =>
      super.start(argv, launchOptions, context, cwd, temp),
    );
  }

  private getFiles(services: Service[]): Record<string, string | Buffer> {
    const { dotenvFiles, allowedFiles } = this.application;
    return Object.fromEntries<string | Buffer>([
      ...Object.entries(dotenvFiles).map(
        ([file, values]) => [file, formatDotenv(expandAllReferences(values, services))] as const,
      ),
      ...allowedFiles.map((file) => [file, fs.readFileSync(path.join(this.stage.trees.root, file))] as const),
    ]);
  }

  private getVariables(
    { context, temp = '/tmp' }: Invocation,
    services: Service[],
    cwd: string,
    overrides: Variables = {},
  ) {
    const clientVariables = services.map((service) => getServer(service)?.getClientVariables?.(service, temp));
    return context.environment.getVariables({
      cwd,
      hasNetwork: this.options.settings.allowNetwork,
      temporaryDirectory: temp,
      defaults: Object.assign(
        {},
        ...clientVariables,
        expandAllReferences(this.application.variables, services),
      ) as Variables,
      overrides,
      passedNames: this.options.settings.passEnvironment,
    });
  }
}

function addError(result: ShellResult, message: string, { options }: Invocation): ShellResult {
  const line = formatEnvironmentError(message);
  options.onOutput?.(line, 'stderr');
  return {
    ...result,
    stderr: Buffer.concat([result.stderr, line]),
    environmentError: [message, result.environmentError].filter(Boolean).join(' '),
  };
}
