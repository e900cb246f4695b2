import path from 'node:path';
import ignore from 'ignore';
import { parse as parseYaml } from 'yaml';
import { tryOrUndefined } from '../../common/files/paths.ts';
import { joinPath, listAncestors, type SourceTree } from '../project.ts';

export interface PackageJson {
  [key: string]: unknown;
  name?: string;
  version?: string;
  main?: unknown;
  exports?: unknown;
  bin?: unknown;
  scripts?: Record<string, unknown>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  workspaces?: string[] | { packages?: string[] };
  packageManager?: string;
}

/** Returns `{}` for invalid JSON. */
export const parsePackageJson = (text: string): PackageJson =>
  tryOrUndefined(() => JSON.parse(text) as PackageJson | null) ?? {};

export const readPackageJson = (source: SourceTree, directory: string): PackageJson =>
  parsePackageJson(source.getText(joinPath(directory, 'package.json')));

export const listDependencyNames = (manifest: PackageJson): string[] =>
  Object.keys({ ...manifest.dependencies, ...manifest.devDependencies });

export function readWorkspaceGlobs(source: SourceTree, directory: string): string[] {
  const { workspaces } = readPackageJson(source, directory);
  const pnpmWorkspace = source.getText(joinPath(directory, 'pnpm-workspace.yaml'));
  const pnpmGlobs = tryOrUndefined(() => (parseYaml(pnpmWorkspace) as { packages?: string[] }).packages);
  const globs = pnpmGlobs ?? (Array.isArray(workspaces) ? workspaces : workspaces?.packages);
  return [globs].flat().filter((glob) => typeof glob === 'string');
}

/** Returns the nearest workspace that includes `directory`, or `directory` itself if there is none. */
export function findWorkspaceRoot(source: SourceTree, directory: string): string {
  const includesDirectory = (ancestor: string) => {
    const patterns = readWorkspaceGlobs(source, ancestor).map((glob) =>
      glob.replace(/^(!?)(\.\/)?/, '$1/').replace(/\/$/, ''),
    );
    return ignore().add(patterns).ignores(path.posix.relative(ancestor, directory));
  };
  return listAncestors(directory).slice(1).find(includesDirectory) ?? directory;
}

export const usesBun = (source: SourceTree, directory: string): boolean =>
  ['bun.lock', 'bun.lockb'].some((name) => source.has(joinPath(directory, name))) ||
  String(readPackageJson(source, directory).packageManager).startsWith('bun@');
