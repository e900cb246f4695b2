import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { getShellPath } from '../stage/shell-path.ts';
import { tryGit } from '../git/command.ts';
import type { Policy } from '../guard/patterns.ts';
import { commitDirectory } from '../stage/repository-cache.ts';
import type { Stage } from '../stage/stage.ts';
import type { CommandEnvironment, EnvironmentProvider, HostPaths } from './command-environment.ts';
import { prepareSanitizedRepository, isWithheld } from './sanitized-repository.ts';
import { findToolchainSecrets, findProjectSecrets } from './secret-files.ts';
import { buildMachineRules, type SandboxRule } from './view.ts';

/** The state that all commands on one stage share. It is computed once, so that each command starts quickly. */
export interface SandboxContext {
  environment: CommandEnvironment;
  readable: string[];
  writable: string[];
  getGitDirectory(): Promise<string>;
  /** Returns the access rules for the machine outside the stage. */
  getRules(): SandboxRule[];
}

async function formatGitIdentity(checkout: string): Promise<string> {
  const { stdout } = await tryGit(checkout, ['config', '-z', '--get-regexp', '^user\\.(name|email)$']);
  const values = [...stdout.toString().matchAll(/user\.(\w+)\n([^\0]*)/g)];
  return `[user]\n${values.map(([, key, value]) => `${key} = ${JSON.stringify(value)}\n`).join('')}`;
}

/** Fills `directory` before any command can access it, and never again: a command could leave symlinks in it. */
async function createOnce(directory: string, fill: (temporaryDirectory: string) => Promise<void>): Promise<void> {
  if (existsSync(directory)) return;
  await mkdir(path.dirname(directory), { recursive: true });
  const temporaryDirectory = await mkdtemp(`${directory}-`);
  await fill(temporaryDirectory);
  await commitDirectory(temporaryDirectory, directory);
}

async function writeFiles(directory: string, files: Record<string, string>): Promise<void> {
  for (const [name, text] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(directory, name)), { recursive: true });
    await writeFile(path.join(directory, name), text);
  }
}

async function createLinks(directory: string, targetsByName: Record<string, string>): Promise<void> {
  for (const [name, target] of Object.entries(targetsByName)) {
    await mkdir(path.dirname(path.join(directory, name)), { recursive: true });
    await symlink(target, path.join(directory, name), 'junction');
  }
}

function buildRules({ trees }: Stage, policy: Policy, hostPaths: HostPaths): SandboxRule[] {
  const { toolchains, linkedProjects, otherPaths } = hostPaths;
  const secrets = [
    ...findToolchainSecrets(toolchains, policy),
    ...linkedProjects.flatMap((root) => findProjectSecrets(root, policy)),
  ];
  return buildMachineRules([trees.root, trees.commonDir], [...toolchains, ...otherPaths], secrets);
}

export async function prepareSandboxContext(
  stage: Stage,
  policy: Policy,
  provideEnvironment: EnvironmentProvider,
): Promise<SandboxContext> {
  const homeDirectory = getShellPath(stage, 'home');
  const [repository, environment, identity, submoduleFiles] = await Promise.all([
    prepareSanitizedRepository(stage, policy),
    provideEnvironment(stage, homeDirectory),
    formatGitIdentity(stage.trees.root),
    stage.listSubmoduleFiles(),
  ]);
  const gitDirectory = getShellPath(stage, 'git', repository.name);
  await Promise.all([
    stage.withhold([...repository.secrets, ...submoduleFiles.filter((file) => isWithheld(file, policy))]),
    ...environment.hookDirectories.map((hooks) =>
      createOnce(hooks.directory, (temporaryDirectory) => writeFiles(temporaryDirectory, hooks.getFiles())),
    ),
    createOnce(homeDirectory, async (temporaryDirectory) => {
      await writeFiles(temporaryDirectory, { '.gitconfig': identity, ...(await environment.getHomeFiles()) });
      await createLinks(temporaryDirectory, environment.homeLinks);
    }),
  ]);

  let cached: { hostPaths: HostPaths; rules: SandboxRule[] } | undefined;
  return {
    environment,
    readable: [...environment.hookDirectories.map(({ directory }) => directory), repository.objects],
    writable: [homeDirectory, gitDirectory, ...environment.writablePaths],
    getGitDirectory: () => createOnce(gitDirectory, repository.copyTo).then(() => gitDirectory),
    getRules() {
      const hostPaths = environment.getHostPaths();
      if (cached?.hostPaths !== hostPaths) cached = { hostPaths, rules: buildRules(stage, policy, hostPaths) };
      return cached.rules;
    },
  };
}
