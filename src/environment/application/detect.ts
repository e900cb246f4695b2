import path from 'node:path';
import type { ServiceConfig, SetupCommand } from '../../config/sections/environment.ts';
import type { Trees } from '../../git/trees.ts';
import { matchesPatterns, type Policy } from '../../guard/patterns.ts';
import { joinPath, type SourceTree } from '../../languages/project.ts';
import { readCiJobs } from '../../languages/shared/ci-jobs.ts';
import { loadShellGrammar } from '../../languages/shared/command-chain.ts';
import type { Variables } from '../../sandbox/command-environment.ts';
import { openSourceTree } from '../source-tree.ts';
import { selectCiEnvironment } from './ci.ts';
import { findConnectedServices } from './connections.ts';
import { readComposeServices, toServiceConfigs } from './containers.ts';
import { filterVariables, isInstruction, parseDotenv, replacePrivateValues } from './dotenv.ts';

const EXAMPLE_NAME_PATTERN = /^(\.?env[._-](example|sample|template|dist)|(example|sample)\.env)$/;
const TEST_CONFIG_PATTERN = /^phpunit\.xml(\.dist)?$/;
/** The root and its packages, but no sample application. */
const APPLICATION_FILE_PATTERN = /^(?!(.*\/)?(examples?|samples?|demos?|docs?|e2e|deploy\w*)\/)([^/]+\/){0,2}[^/]+$/;

/** Variables that configure a toolchain or select a mode. Test runners choose their own. */
const RESERVED_NAME_PATTERN =
  /^((NODE|APP|RAILS|RACK|MIX|FLASK)_ENV|CI|HOME|USER|SHELL|TERM|PWD|TE?MP(DIR)?|DEBUG|CC|CXX|\w*(PATH|FLAGS|_HOME|_?OPTS|_OPTIONS|_PROXY|COLORS?|_VERSION)|GO[A-Z0-9]+|(PYTHON|PYTEST|TOX|RUST|MVN|MAVEN|GRADLE|CMAKE|CTEST|MAKE|COVERAGE|DOTNET)\w*|(LD|DYLD|NODE|NPM|YARN|PNPM|PIP|UV|POETRY|CARGO|CGO|BUNDLE|COMPOSER|GIT|GITHUB|FIXPROOF)_\w*)$/i;

const MIGRATION_CONVENTIONS: [filePattern: RegExp, run: string][] = [
  [/(^|\/)alembic\.ini$/, 'alembic upgrade head'],
  [/(^|\/)prisma\/migrations\/migration_lock\.toml$/, 'prisma migrate deploy'],
];

/** What the repository's own files say that its tests need. */
export interface DetectedEnvironment {
  /** A server may occur several times. Earlier entries take precedence. */
  services: ServiceConfig[];
  variables: Variables;
  /** The `.env` files that a contributor would copy from an example, by path. */
  dotenvFiles: Record<string, Variables>;
  /** The variables that the test configuration sets itself. Exporting another value would override it. */
  testVariableNames: string[];
  setup: SetupCommand[];
  sources: string[];
}

export const isExportable = (name: string): boolean => !RESERVED_NAME_PATTERN.test(name);

/** Merges `variableSets`, without the variables on which they disagree. */
function mergeAgreeing(variableSets: Variables[]): Variables {
  const merged = Object.assign({}, ...variableSets) as Variables;
  return filterVariables(merged, (name, value) => variableSets.every((other) => (other[name] ?? value) === value));
}

async function findConventionalMigrations(source: SourceTree, files: string[]): Promise<SetupCommand[]> {
  const [manifest = ''] = await source.readFiles(['package.json']);
  const script = /"((?:db:)?migrate)"\s*:\s*"(?![^"]*(docker|migrate dev))/.exec(manifest)?.[1];
  if (script) return [{ path: '.', run: `npm run ${script}` }];
  return MIGRATION_CONVENTIONS.flatMap(([pattern, run]) =>
    files.filter((file) => pattern.test(file)).map((file) => ({ path: file.replace(pattern, '') || '.', run })),
  );
}

/** Reads the CI jobs, Compose files and dotenv files of `tree`. Runs no command. */
export async function detectEnvironment(trees: Trees, tree: string, policy: Policy): Promise<DetectedEnvironment> {
  const source = await openSourceTree(trees, tree, []);
  const files = source.paths.filter((file) => APPLICATION_FILE_PATTERN.test(file));
  const readFilesNamed = async (pattern: RegExp) => {
    const paths = files.filter(
      (file) => pattern.test(path.posix.basename(file)) && !matchesPatterns(policy.deny, file),
    );
    return [...(await trees.readMany(tree, paths))];
  };
  const readDotenvFiles = async (pattern: RegExp) =>
    (await readFilesNamed(pattern)).map(([file, bytes]) => ({ file, variables: parseDotenv(bytes) }));
  const [examples, committed, testFiles, testConfigs, ci] = await Promise.all([
    readDotenvFiles(EXAMPLE_NAME_PATTERN),
    readDotenvFiles(/^\.env$/),
    readDotenvFiles(/^\.env\.test(ing)?$/),
    readFilesNamed(TEST_CONFIG_PATTERN),
    loadShellGrammar()
      .then(() => readCiJobs(source))
      .then(selectCiEnvironment),
  ]);

  const exampleVariables = mergeAgreeing(examples.map(({ variables }) => variables));
  const testVariables = mergeAgreeing(testFiles.map(({ variables }) => variables));
  const testVariableNames = [
    ...testFiles.flatMap(({ variables }) => Object.keys(variables)),
    ...testConfigs.flatMap(([, bytes]) => bytes.toString().match(/(?<=^\s*<(env|server) name=")\w+/gm) ?? []),
  ];
  const defaults = {
    ...mergeAgreeing(committed.map(({ variables }) => replacePrivateValues(variables))),
    ...filterVariables(exampleVariables, (_name, value) => !isInstruction(value)),
  };
  const compose = ci?.services.length ? [] : await readComposeServices(source, defaults);
  const containers = [...(ci?.services ?? []), ...compose.map(({ container }) => container)];
  const services = [
    ...containers.flatMap(toServiceConfigs),
    ...findConnectedServices({ ...defaults, ...testVariables, ...ci?.variables }),
  ];

  // Only an application with servers needs a substitute for its committed `.env`, which is empty on the stage.
  const isDefault = (name: string, value: string) =>
    !!value && !testVariableNames.includes(name) && (services.length > 0 || name in exampleVariables);
  const variables = filterVariables(
    { ...filterVariables(defaults, isDefault), ...(services.length && testVariables), ...ci?.variables },
    isExportable,
  );
  const hasDatabase = services.some(({ name }) => name !== 'redis');
  const usesCi = ci && (services.length > 0 || Object.keys(ci.variables).some(isExportable));
  const dotenvEntries = examples.map(({ file, variables: values }) => [joinPath(file, '../.env'), values] as const);
  return {
    services,
    variables,
    dotenvFiles: Object.fromEntries(dotenvEntries.filter(([file]) => !source.has(file))),
    testVariableNames,
    setup: !hasDatabase ? [] : ci?.setup.length ? ci.setup : await findConventionalMigrations(source, files),
    sources: [...(usesCi ? [ci] : []), ...compose, ...examples, ...(services.length ? committed : [])].map(
      ({ file }) => file,
    ),
  };
}
