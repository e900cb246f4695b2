import { spawnSync } from 'node:child_process';
import { parseRepositoryConfig, REPOSITORY_CONFIG_PATH, settingsSchema } from '../../src/integrations/settings.ts';
import { resolveApplication } from '../../src/environment/application/application.ts';
import { createEmptySetup } from '../../src/environment/application/saved-setup.ts';
import { copyDependencies } from '../../src/environment/dependencies/copy.ts';
import { createShell } from '../../src/environment/shell.ts';
import { Stage } from '../../src/stage/stage.ts';
import { Trees } from '../../src/git/trees.ts';
import { createTempDirectory } from '../support/environment.ts';
import { runGit } from '../support/repository.ts';

/** Opens a shell on a new stage of the repository's HEAD, with its dependencies copied. */
export async function openShell(
  root,
  { sandboxed = true, sandbox = {}, policy = {}, withDependencies = true, saved }: any = {},
) {
  const trees = await Trees.open(root, runGit(root, 'rev-parse', 'HEAD'), createTempDirectory('trees'));
  const stage = await Stage.open(trees, 'work');
  if (withDependencies) await copyDependencies(stage);
  const options = {
    settings: settingsSchema.parse({ sandbox }).sandbox,
    policy: { deny: [], ask: [], allow: [], ...policy },
  };
  const config = await parseRepositoryConfig(await trees.read(trees.baseTree, REPOSITORY_CONFIG_PATH));
  const application = await resolveApplication(trees, {
    ...options,
    config,
    saved: { ...createEmptySetup(), ...saved },
  });
  const shell = createShell(stage, { ...options, sandboxed, application });
  const run = async (command, options = {}) => {
    const { exitCode, timedOut, stdout, stderr } = await shell.run(command, { timeoutMs: 100_000, ...options });
    return { code: exitCode, timedOut, out: stdout.toString().trim(), all: `${stdout.toString()}${stderr.toString()}` };
  };
  /** Returns the command's stdout, or throws if it fails. */
  const ok = async (command, options = {}) => {
    const { code, out, all } = await run(command, options);
    if (code !== 0) throw new Error(`${command} exited with ${code}:\n${all}`);
    return out;
  };
  return { trees, stage, shell, application, run, ok };
}

/** Sets the environment `variables` while `action` runs. */
export async function withVariables(variables, action) {
  const before = { ...process.env };
  Object.assign(process.env, variables);
  try {
    return await action();
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
    Object.assign(process.env, before);
  }
}

/** Skips the suite on Windows. Elsewhere a missing sandbox is a failure. */
export function requireSandbox() {
  before(function () {
    if (process.platform === 'win32') this.skip();
  });
}

export const isInstalled = (program) => spawnSync('sh', ['-c', `command -v ${program}`]).status === 0;
