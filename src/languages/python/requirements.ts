import path from 'node:path';
import { isInside, joinPath, parseToml, type SourceTree } from '../project.ts';

interface Pyproject {
  project?: {
    name?: string;
    dependencies?: string[];
    dynamic?: string[];
    'optional-dependencies'?: Record<string, string[]>;
  };
  'build-system'?: { requires?: unknown; 'build-backend'?: string };
  'dependency-groups'?: Record<string, unknown>;
  tool?: {
    poetry?: { name?: string; 'dev-dependencies'?: object; group?: Record<string, { dependencies?: object }> };
    hatch?: { envs?: Record<string, { dependencies?: unknown } | undefined> };
    pdm?: { 'dev-dependencies'?: Record<string, unknown> };
    uv?: { 'dev-dependencies'?: unknown };
  };
}

/** Captures a requirement that has a name and an optional version range, but no marker or option. */
const PLAIN_REQUIREMENT_PATTERN = /^\s*(\w[\w.[\],-]*(?: *[<>=!~][\w.*,<>=!~ ]*?)?)\s*(#.*)?$/;

export const readPyproject = (source: SourceTree, directory: string): Pyproject =>
  parseToml(source.getText(joinPath(directory, 'pyproject.toml')));

/** Returns the keys of `groups` that are named for tests, or else `dev`. */
export function selectTestGroups(groups: object = {}): string[] {
  const testGroups = Object.keys(groups).filter((name) => /^(tests?|testing)$/.test(name));
  return testGroups.length ? testGroups : Object.keys(groups).filter((name) => name === 'dev');
}

/** Returns the requirements of the dependency group `name` and of the groups that it includes. */
function expandGroup(groups: Record<string, unknown>, name: string): string[] {
  // Omitting `name` from the recursion ends a cycle of includes.
  const { [name]: group, ...otherGroups } = groups;
  const entries = [group ?? []].flat() as (string | { 'include-group'?: string })[];
  return entries.flatMap((entry) =>
    typeof entry === 'string' ? entry : expandGroup(otherGroups, entry['include-group'] ?? ''),
  );
}

function findRequirementFiles(source: SourceTree, directory: string): string[] {
  const files = source.paths
    .filter((file) => isInside(file, directory))
    .map((file) => path.posix.relative(directory, file));
  const findByPurpose = (purpose: string) =>
    files.filter((file) => new RegExp(`^(requirements[-_/]${purpose}|${purpose}[-_/]requirements)\\.txt$`).test(file));
  const testFiles = findByPurpose('test(s|ing)?');
  return [
    ...files.filter((file) => file === 'requirements.txt'),
    ...(testFiles.length ? testFiles : findByPurpose('dev')),
  ];
}

/** Returns pip arguments for the project's requirement files, dependency groups and Poetry groups. */
export function listDeclaredRequirements(source: SourceTree, directory: string): string[] {
  const { tool, 'dependency-groups': groups = {} } = readPyproject(source, directory);
  const poetryGroups = tool?.poetry?.group ?? {};
  const poetryTables = [
    tool?.poetry?.['dev-dependencies'],
    ...selectTestGroups(poetryGroups).map((name) => poetryGroups[name]?.dependencies),
  ];
  return [
    ...findRequirementFiles(source, directory).flatMap((file) => ['-r', file]),
    ...selectTestGroups(groups).flatMap((name) => expandGroup(groups, name)),
    ...poetryTables.flatMap((table) => Object.keys(table ?? {})),
  ];
}

/** Returns the plain requirements that tox, setuptools, Hatch, PDM or uv would install for the tests. */
export function listToolRequirements(source: SourceTree, directory: string): string[] {
  const getText = (name: string) => source.getText(joinPath(directory, name)).replaceAll('\r', '');
  const { hatch, pdm, uv } = readPyproject(source, directory).tool ?? {};
  const readIniList = (ini: string, key: string) =>
    new RegExp(String.raw`^${key} *=(.*(\n([ \t#].*)?)*)`, 'm').exec(ini)?.[1]?.split('\n') ?? [];
  const entries = [
    readIniList(/^\[testenv].*(\n(?!\[).*)*/m.exec(getText('tox.ini'))?.[0] ?? '', 'deps'),
    readIniList(getText('setup.cfg'), 'tests_require'),
    /tests_require\s*=\s*\[((?:\s*(['"]).*?\2,?)*)/.exec(getText('setup.py'))?.[1]?.split(/['"]/),
    (hatch?.envs?.test ?? hatch?.envs?.default)?.dependencies,
    ...selectTestGroups(pdm?.['dev-dependencies']).map((name) => pdm?.['dev-dependencies']?.[name]),
    uv?.['dev-dependencies'],
  ].flat();
  return entries.flatMap((entry) =>
    typeof entry === 'string' ? (PLAIN_REQUIREMENT_PATTERN.exec(entry)?.[1] ?? []) : [],
  );
}
