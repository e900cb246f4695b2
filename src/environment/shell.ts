import path from 'node:path';
import { tryRealPath } from '../common/files/paths.ts';
import { getShellPath } from '../stage/shell-path.ts';
import type { LanguageSetup, SetupContext } from '../languages/shared/environment.ts';
import type { EnvironmentProvider, HostPaths } from '../sandbox/command-environment.ts';
import { Shell, type ShellOptions } from '../sandbox/shell.ts';
import type { Stage } from '../stage/stage.ts';
import type { Application } from './application/application.ts';
import { ApplicationShell } from './application/application-shell.ts';
import { getToolCachePath, prepareCaches } from './caches.ts';
import { excludeInstalledDirectories, readLinkedDirectories } from './dependencies/installed.ts';
import { ENVIRONMENTS } from './registry.ts';
import { selectTools } from './tool-selection.ts';
import { findInstallationDirectories, findToolchains } from './toolchains.ts';
import { buildVariables, listInheritedFiles } from './variables.ts';

async function createSetupContext({ trees, root }: Stage, homeDirectory: string) {
  const fileList = `${(await trees.listFiles(trees.baseTree)).join('\0')}\0`;
  return {
    checkoutRoot: trees.root,
    stageRoot: root,
    homeDirectory,
    hasFile: (...suffixes) => suffixes.some((suffix) => fileList.includes(`${suffix}\0`)),
    readBaseFile: async (file) => (await trees.read(trees.baseTree, file))?.toString() ?? '',
    getCachePath: (relativePath) => getToolCachePath(trees.cacheKey, relativePath),
  } satisfies Omit<SetupContext, 'hookDirectory'>;
}

async function collectHomeFiles(setups: LanguageSetup[]): Promise<Record<string, string>> {
  const fileSets = await Promise.all(setups.map(async (setup) => (await setup.getHomeFiles?.()) ?? {}));
  return Object.fromEntries(fileSets.flatMap((files) => Object.entries(files)).filter(([, text]) => text.trim()));
}

function findHostPaths(
  checkoutRoot: string,
  linkedPaths: string[],
  downloadPaths: string[],
  pinnedDirectories: string[],
): HostPaths {
  const toRealPath = (file: string) => tryRealPath(file) ?? file;
  const installations = linkedPaths.flatMap((linkedPath) => findInstallationDirectories(toRealPath(linkedPath)));
  return {
    toolchains: [...findToolchains(checkoutRoot, pinnedDirectories), ...installations],
    linkedProjects: linkedPaths.filter(
      (linkedPath) => path.basename(linkedPath) !== 'bin' && installations.includes(toRealPath(linkedPath)),
    ),
    otherPaths: [...linkedPaths, ...listInheritedFiles(), ...downloadPaths],
  };
}

/** Combines what every language needs into the environment of the commands on `stage`. */
const prepareEnvironment: EnvironmentProvider = async (stage, homeDirectory) => {
  const [context, tools] = await Promise.all([createSetupContext(stage, homeDirectory), selectTools(stage.trees)]);
  const setups = await Promise.all(
    ENVIRONMENTS.map(async ({ name, setUp }) => {
      const hookDirectory = getShellPath(stage, name);
      return { hookDirectory, ...(await setUp?.({ ...context, hookDirectory })) };
    }),
  );
  const caches = await prepareCaches(stage.trees.cacheKey, setups);
  let cached: { key: string; hostPaths: HostPaths } | undefined;
  return {
    hookDirectories: setups.flatMap(({ hookDirectory, getHookFiles }) =>
      getHookFiles ? [{ directory: hookDirectory, getFiles: getHookFiles }] : [],
    ),
    writablePaths: caches.writablePaths,
    homeLinks: caches.homeLinks,
    getHomeFiles: () => collectHomeFiles(setups),
    getHostPaths() {
      const linkedPaths = readLinkedDirectories(stage);
      const key = linkedPaths.join('\0');
      if (cached?.key !== key)
        cached = {
          key,
          hostPaths: findHostPaths(context.checkoutRoot, linkedPaths, caches.downloadPaths, tools.programDirectories),
        };
      return cached.hostPaths;
    },
    getVariables: (request) => buildVariables(request, context, setups, tools),
    handleInstall: () => excludeInstalledDirectories(stage),
  };
};

/** Creates a shell whose commands get the user's toolchains, the repository's caches and allow-listed variables. */
export const createShell = (stage: Stage, options: ShellOptions & { application?: Application }): Shell =>
  options.application
    ? new ApplicationShell(stage, options, prepareEnvironment, options.application)
    : new Shell(stage, options, prepareEnvironment);
