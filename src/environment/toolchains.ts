import fs from 'node:fs';
import path from 'node:path';
import { isWithin, listDirectoryEntries, tryRealPath } from '../common/files/paths.ts';
import { findToolHome } from '../languages/shared/user-settings.ts';
import type { Variables } from '../sandbox/command-environment.ts';
import { getSearchPath } from '../sandbox/search-path.ts';
import { getPathAccess, getSystemRules } from '../sandbox/view.ts';
import { ENVIRONMENTS, mergeEnvironmentRecords } from './registry.ts';

const TOOLCHAIN_HOMES = mergeEnvironmentRecords((environment) => environment.toolchainHomes);
const INSTALLATION_MARKERS = ENVIRONMENTS.flatMap((environment) => environment.installationMarkers ?? []);
const PREFIX_SUBDIRECTORIES = ['bin', 'lib', 'lib64', 'libexec', 'include', 'share'];

function findToolchainHomes(): Variables {
  return Object.fromEntries(
    Object.entries(TOOLCHAIN_HOMES).flatMap(([name, homePaths]) => {
      const directory = findToolHome(name, ...homePaths);
      return directory ? [[name, directory]] : [];
    }),
  );
}

/** Returns the variables that locate the user's toolchains, which tools would otherwise look for under `$HOME`. */
export const getToolchainVariables = (): Variables => ({
  ...findToolchainHomes(),
  ...mergeEnvironmentRecords((environment) => environment.findToolchain?.()?.variables),
});

/**
 * Returns the directories that the programs in `programDirectory` need. Its whole parent is included only if that is
 * an installation, because it may be any directory, even the user's home.
 */
export function findInstallationDirectories(programDirectory: string): string[] {
  const [installation] = ENVIRONMENTS.flatMap((environment) => environment.findInstallation?.(programDirectory) ?? []);
  if (installation) return [installation];
  if (!/^(s?bin|shims|condabin)$/.test(path.basename(programDirectory))) return [programDirectory];
  const prefix = path.dirname(programDirectory);
  if (INSTALLATION_MARKERS.some((marker) => fs.existsSync(path.join(prefix, marker)))) return [prefix];
  // ~/.local/share holds keyrings and the data of every application.
  const names = PREFIX_SUBDIRECTORIES.filter((name) => name !== 'share' || path.basename(prefix) !== '.local');
  return [programDirectory, ...names.map((name) => path.join(prefix, name))];
}

/** Returns the paths that `program`, a real path, needs. */
export function findProgramPaths(program: string): string[] {
  const parent = path.dirname(program);
  const directories = findInstallationDirectories(parent);
  // A standalone program may share its directory with unrelated files, so only the program is exposed.
  return directories.length === 1 && directories[0] === parent ? [program] : directories;
}

/** Returns the installations that the symlinks in `programDirectory` point to, such as those that pipx creates. */
function findLinkedInstallations(programDirectory: string): string[] {
  const links = listDirectoryEntries(programDirectory).filter((entry) => entry.isSymbolicLink());
  const targets = links.flatMap(({ name }) => tryRealPath(path.join(programDirectory, name)) ?? []);
  return targets.flatMap(findProgramPaths);
}

/** Returns the paths outside `checkoutRoot` that must be readable for the programs on PATH and in `pinnedDirectories` to run. */
export function findToolchains(checkoutRoot: string, pinnedDirectories: string[]): string[] {
  const isOutsideCheckout = (directory: string) => !isWithin(checkoutRoot, tryRealPath(directory) ?? checkoutRoot);
  const systemRules = getSystemRules();
  const programDirectories = [...getSearchPath(), ...pinnedDirectories].filter(isOutsideCheckout);
  const userProgramDirectories = programDirectories.filter(
    (directory) => getPathAccess(systemRules, tryRealPath(directory) ?? directory) === 'hidden',
  );
  const directories = [
    ...Object.values(findToolchainHomes()),
    ...pinnedDirectories.map((directory) => directory.replace(/[\\/]bin$/, '')),
    ...ENVIRONMENTS.flatMap((environment) => environment.findToolchain?.()?.readablePaths ?? []),
    ...programDirectories.flatMap((directory) => [
      directory,
      ...findInstallationDirectories(tryRealPath(directory) ?? directory),
    ]),
    ...[...userProgramDirectories, '/usr/local/bin'].flatMap(findLinkedInstallations),
  ];
  return [...new Set(directories.filter((directory) => path.isAbsolute(directory) && isOutsideCheckout(directory)))];
}
