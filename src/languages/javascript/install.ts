import fs from 'node:fs';
import path from 'node:path';
import type { AddCommandContext } from '../language.ts';
import { type InstallCommand, isProgramInstalled, joinPath, listAncestors, type SourceTree } from '../project.ts';
import { listDependencyNames, readPackageJson, usesBun } from './package-json.ts';

/** Each command has a lenient fallback: peer ranges conflict, and install scripts use dead URLs or need another Node. */
function chooseCommand(source: SourceTree, directory: string): string {
  const hasFile = (name: string) => source.has(joinPath(directory, name));
  const { packageManager } = readPackageJson(source, directory);
  const [, pinnedManager, pinnedVersion] = /^(pnpm|yarn)@([\d.]+)/.exec(String(packageManager)) ?? [];
  if (pinnedManager === 'pnpm' || hasFile('pnpm-lock.yaml') || hasFile('pnpm-workspace.yaml')) {
    // Each major version of pnpm reads only its own lockfile version.
    const lockfile = source.getText(joinPath(directory, 'pnpm-lock.yaml'));
    const lockfileVersion = /lockfileVersion: '?(\d+)/.exec(lockfile)?.[1];
    const version = pinnedVersion ?? { 5: '7', 6: '8' }[lockfileVersion ?? ''] ?? '10';
    const formatPnpm = (release: string | number) => `npx --yes pnpm@${release} install --no-frozen-lockfile`;
    // Versions after 10 need a newer Node than many users have.
    const fallbackVersion = Math.min(10, Number.parseInt(version, 10));
    const lenientOptions =
      '--ignore-scripts --config.engine-strict=false --config.manage-package-manager-versions=false';
    return `${formatPnpm(version)} || ${formatPnpm(fallbackVersion)} ${lenientOptions}`;
  }
  const addFallback = (command: string, lenientOptions: string) => `${command} || ${command} ${lenientOptions}`;
  if (usesBun(source, directory)) {
    const bun = isProgramInstalled('bun') ? 'bun' : 'npx --yes bun';
    return addFallback(`${bun} install --no-save`, '--ignore-scripts');
  }
  if (hasFile('.yarnrc.yml') || /^[2-9]/.test(pinnedVersion ?? ''))
    return addFallback('corepack yarn install', '--mode=skip-build');
  if (hasFile('yarn.lock'))
    return addFallback('npx --yes yarn@1 install --pure-lockfile --ignore-engines', '--ignore-scripts');
  return addFallback('npm install --no-save --no-audit --no-fund', '--legacy-peer-deps --ignore-scripts');
}

export function createNodeInstall(source: SourceTree, directory: string, workspaceRoot: string): InstallCommand {
  const dependencies = [...new Set([directory, workspaceRoot])].flatMap((dependent) =>
    listDependencyNames(readPackageJson(source, dependent)).map((name) => ({ dependent, name })),
  );
  const isNeeded = (root: string) =>
    dependencies.some(({ dependent, name }) =>
      listAncestors(dependent).every((ancestor) => !fs.existsSync(path.join(root, ancestor, 'node_modules', name))),
    );
  // Scripts run without Yarn, so they could not resolve packages that are installed with Plug’n’Play.
  const env = { YARN_NODE_LINKER: 'node-modules' };
  return { directory: workspaceRoot, command: chooseCommand(source, workspaceRoot), env, isNeeded };
}

/** Uses the package manager and version of the install command. The packages' install scripts do not run. */
export function getNodeAddCommand({ installCommand, hasFile, isDev }: AddCommandContext): string | undefined {
  const manager = /^((?:npx --yes |corepack )?(?:npm|pnpm|yarn|bun)\S*) install\b/.exec(installCommand)?.[1];
  if (!manager) return undefined;
  const base = `${manager} add${isDev ? ' -D' : ''}`;
  if (manager === 'corepack yarn') return `${base} --mode=skip-build`;
  if (/pnpm|yarn/.test(manager)) return `${base} --ignore-scripts --ignore-workspace-root-check`;
  if (manager !== 'npm') return `${base} --ignore-scripts`;
  const hasLockFile = hasFile('package-lock.json') || hasFile('npm-shrinkwrap.json');
  return `${base} --ignore-scripts --no-audit --no-fund${hasLockFile ? '' : ' --no-package-lock'}`;
}
