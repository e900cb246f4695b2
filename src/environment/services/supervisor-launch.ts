import fs from 'node:fs';
import path from 'node:path';
import { removeRecursively } from '../../common/files/remove.ts';
import type { ShellResult, ShellRunOptions } from '../../sandbox/shell.ts';
import { findProgramPaths } from '../toolchains.ts';
import type { SupervisorPlan } from './supervisor.ts';

const ERROR_PREFIX = 'fixproof: environment: ';
const ERROR_LINE_PATTERN = new RegExp(`(?<=^${ERROR_PREFIX}).*`, 'gm');

/** In the bundle this module is in `dist`. When running from source, Node.js strips the types. */
const [SUPERVISOR_FILE, SUPERVISOR_COPY] =
  path.basename(import.meta.dirname) === 'services'
    ? ['supervisor.ts', 'supervisor.mts']
    : ['service-supervisor.mjs', 'supervisor.mjs'];

/** Returns what `process.execPath` needs to run: Electron's whole installation, or the shared libraries of Node.js. */
export const getNodePaths = (): string[] =>
  process.versions.electron
    ? [/^.*?\.app(?=\/)/.exec(process.execPath)?.[0] ?? path.dirname(process.execPath)]
    : [process.execPath, ...findProgramPaths(fs.realpathSync(process.execPath))];

export const formatEnvironmentError = (message: string): Buffer => Buffer.from(`${ERROR_PREFIX}${message}\n`);

/**
 * Runs `plan` through `startCommand`. The variables of the application are only in the plan, because a variable such
 * as `LD_PRELOAD` would also affect the programs that create the sandbox.
 */
export async function launchSupervisor(
  plan: Omit<SupervisorPlan, 'errorPrefix'>,
  parentDirectory: string,
  options: ShellRunOptions,
  startCommand: (argv: string[], options: ShellRunOptions) => Promise<ShellResult>,
): Promise<ShellResult> {
  const directory = fs.mkdtempSync(path.join(parentDirectory, 'supervisor-'));
  const [program, planFile] = [path.join(directory, SUPERVISOR_COPY), path.join(directory, 'plan.json')];
  try {
    fs.copyFileSync(path.join(import.meta.dirname, SUPERVISOR_FILE), program);
    fs.writeFileSync(planFile, JSON.stringify({ ...plan, errorPrefix: ERROR_PREFIX }));
    const sockets = plan.forwards.map(({ socket }) => socket);
    const result = await startCommand([process.execPath, program, planFile], {
      ...options,
      mergesOutput: false,
      env: { ELECTRON_RUN_AS_NODE: '1' },
      readable: [...(options.readable ?? []), directory, ...getNodePaths(), ...sockets],
    });
    return { ...result, environmentError: result.stderr.toString().match(ERROR_LINE_PATTERN)?.join(' ') };
  } finally {
    await removeRecursively(directory);
  }
}
