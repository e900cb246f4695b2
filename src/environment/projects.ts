import path from 'node:path';
import { FixproofError } from '../common/errors.ts';
import { REPOSITORY_CONFIG_PATH } from '../config/load.ts';
import type { RepositoryConfig } from '../config/schema.ts';
import type { Trees } from '../git/trees.ts';
import { isInside, joinPath, type Project, type SourceTree } from '../languages/project.ts';
import { collectFromLanguages, LANGUAGES } from '../languages/registry.ts';
import { loadShellGrammar, parseSteps } from '../languages/shared/command-chain.ts';
import { readSavedSetup, type SetupConfig } from './application/saved-setup.ts';
import { openSourceTree } from './source-tree.ts';

export type { Project };

const DETECTORS = collectFromLanguages((language) => language.detectors);
const MANIFEST_PATTERNS = DETECTORS.map((detector) => detector.manifestPattern);

export const isManifest = (file: string): boolean =>
  MANIFEST_PATTERNS.some((pattern) => pattern.test(path.posix.basename(file)));

async function detectProjects(source: SourceTree): Promise<Project[]> {
  const projectLists = await Promise.all(
    DETECTORS.map(async (detector) => {
      const owner = LANGUAGES.find(({ detectors }) => detectors?.includes(detector));
      // A build tool such as Make, which has no import rules, runs tests in any language.
      return (await detector.detect(source)).map((project) => ({ ...project, language: owner?.imports && owner.name }));
    }),
  );
  return projectLists.flatMap(
    (projects, index) =>
      DETECTORS[index]?.removeRedundant?.(projects, projectLists.toSpliced(index, 1).flat()) ?? projects,
  );
}

/** Applies one entry of the configuration's `projects` list to the detected `projects`. */
function applyOverride(
  projects: Project[],
  override: RepositoryConfig['projects'][number],
  source: SourceTree,
): Project[] {
  const directory = path.posix.normalize(override.path.replaceAll('\\', '/')).replace(/(.)\/$/, '$1');
  if (directory !== '.' && !source.has(directory) && !source.paths.some((file) => isInside(file, directory))) {
    throw new FixproofError(
      'bad-config',
      `${REPOSITORY_CONFIG_PATH}: the project directory ${override.path} does not exist.`,
    );
  }
  const overridden = projects.filter((project) => project.directory === directory);
  const [primary = { directory, ecosystem: 'configured', steps: [] }, ...others] = overridden;
  const steps = (['build', 'test', 'lint'] as const).flatMap((kind) => {
    const command = override[kind];
    if (command === undefined) return primary.steps.filter((step) => step.kind === kind);
    return command ? parseSteps(kind, command) : [];
  });
  const install =
    override.install === undefined ? primary.install : override.install && { directory, command: override.install };
  return [
    ...projects.filter((project) => !overridden.includes(project)),
    { ...primary, steps, install: install || undefined, ...(override.test && { language: undefined }) },
    ...others.map((other) => ({ ...other, steps: other.steps.filter(({ kind }) => override[kind] === undefined) })),
  ];
}

/** Returns the projects of `tree` with their commands, after the overrides in `saved` and `config`. Runs no command. */
export async function findProjects(
  trees: Trees,
  config: RepositoryConfig,
  tree = trees.baseTree,
  saved: SetupConfig = readSavedSetup(trees.root),
): Promise<Project[]> {
  const [source] = await Promise.all([openSourceTree(trees, tree, MANIFEST_PATTERNS), loadShellGrammar()]);
  const detected = await detectProjects(source);
  // A setup is saved for every branch, also for those without its directories.
  const savedOverrides = saved.projects.filter((override) =>
    source.paths.some((file) => isInside(file, joinPath(override.path, '.').replace(/\/$/, ''))),
  );
  return [...savedOverrides, ...config.projects].reduce(
    (projects, override) => applyOverride(projects, override, source),
    detected,
  );
}

export const formatCommand = (directory: string, command: string): string =>
  directory === '.' ? command : `${directory}: ${command}`;

/** Returns every command that a proof of `projects` may run, for the user to approve. */
export function describeCommands(projects: Project[]): string[] {
  const commands = projects.flatMap(({ directory, install, buildInstall, steps, formatter }) => [
    ...[install, buildInstall].flatMap((entry) => (entry ? formatCommand(entry.directory, entry.command) : [])),
    ...steps.map((step) => formatCommand(directory, step.command)),
    ...(formatter ? [formatCommand(directory, formatter.command.join(' '))] : []),
  ]);
  return [...new Set(commands)];
}
