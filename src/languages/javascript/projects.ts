import { isTestPath } from '../../common/test-paths.ts';
import {
  type Formatter,
  isInside,
  joinPath,
  type Project,
  type ProjectDetector,
  type ProjectStep,
  quoteArgument,
  type SourceTree,
} from '../project.ts';
import { listGeneratorSteps } from './install-scripts.ts';
import { createExtensionStep } from '../shared/extensions.ts';
import { areTestsIndependentOfBuild, hasBuiltEntryPoint } from './build-output.ts';
import { createNodeInstall } from './install.ts';
import {
  findWorkspaceRoot,
  listDependencyNames,
  type PackageJson,
  readPackageJson,
  readWorkspaceGlobs,
} from './package-json.ts';
import { expandScript } from './scripts.ts';

const COMMANDS_BY_RUNNER_PACKAGE = {
  vitest: 'vitest run',
  jest: 'jest',
  mocha: 'mocha',
  jasmine: 'jasmine',
  '@playwright/test': 'playwright test',
};
/** npm provides node-gyp. Without `nodedir`, it would download the headers that Node.js is installed with. */
const NODE_GYP_COMMAND = `npm exec --offline -c ${quoteArgument(
  'node-gyp rebuild --nodedir="$(node -p "path.join(process.execPath, \\"../..\\")")"',
)}`;
/** Captures the name of a suite that the test script usually leaves out. */
const SUITE_SCRIPT_PATTERN = /^(?:test[:-])?(e2e|integration|functional|acceptance|browser|smoke)$/;
const FORMATTED_FILE_PATTERN = /\.([cm]?[jt]sx?|json|css)$/;
const MAX_SAMPLED_TEST_FILES = 20;

/** Infers the test command of a package that has no test script. */
async function inferTestSteps(source: SourceTree, directory: string, manifest: PackageJson): Promise<ProjectStep[]> {
  const testFiles = source.paths.filter(
    (file) => isInside(file, directory) && isTestPath(file) && /\.[cm]?[jt]sx?$/.test(file),
  );
  const dependencyNames = listDependencyNames(manifest);
  const runnerCommand = Object.entries(COMMANDS_BY_RUNNER_PACKAGE).find(([name]) =>
    dependencyNames.includes(name),
  )?.[1];
  const samples = await source.readFiles(testFiles.slice(0, MAX_SAMPLED_TEST_FILES));
  const [, runtime] = /['"](node|bun):test['"]/.exec(samples.join('\n')) ?? [];
  const runtimeCommand = runtime && (runtime === 'bun' ? 'bun test' : 'node --test');
  const command = runtimeCommand ?? (testFiles.length > 0 && runnerCommand);
  return command ? [{ kind: 'test', command }] : [];
}

function chooseFormatter(dependencyNames: string[]): Formatter | undefined {
  const files = FORMATTED_FILE_PATTERN;
  if (dependencyNames.includes('@biomejs/biome')) return { files, command: ['biome', 'format', '--write'] };
  return dependencyNames.includes('prettier') ? { files, command: ['prettier', '--write'] } : undefined;
}

async function createProject(
  source: SourceTree,
  directory: string,
  directoriesByPackage: Map<string | undefined, string>,
): Promise<Project> {
  const manifest = readPackageJson(source, directory);
  const dependencyNames = listDependencyNames(manifest);
  const workspaceRoot = findWorkspaceRoot(source, directory);
  const isWorkspaceRoot = readWorkspaceGlobs(source, directory).length > 0;
  const scripts = Object.fromEntries(
    Object.entries(manifest.scripts ?? {}).filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
  );
  const expandFirstScript = (kind: ProjectStep['kind'], ...names: string[]) =>
    names.map((name) => expandScript(scripts, name, kind, isWorkspaceRoot)).find((steps) => steps.length) ?? [];

  const testSteps = expandFirstScript('test', 'test', 'test:unit', 'tests', 'test:ci', 'test:integration');
  if (!testSteps.length && !isWorkspaceRoot && workspaceRoot === directory)
    testSteps.push(...(await inferTestSteps(source, directory, manifest)));
  const isNotInTestScript = ({ command }: ProjectStep) => !testSteps.some((step) => step.command === command);
  const suiteSteps = Object.keys(scripts).flatMap((name) => {
    const suiteName = SUITE_SCRIPT_PATTERN.exec(name)?.[1];
    const steps = suiteName ? expandFirstScript('test', name).filter(isNotInTestScript) : [];
    return steps.filter(({ kind }) => kind !== 'lint').map((step) => ({ ...step, suiteName }));
  });
  const buildSteps = expandFirstScript('build', 'build').filter(isNotInTestScript);
  const lintSteps = [
    ...expandFirstScript('lint', 'lint:check', 'lint'),
    ...expandFirstScript('lint', 'typecheck', 'type-check'),
  ].filter(isNotInTestScript);
  const isStandalone = !isWorkspaceRoot && workspaceRoot === directory;
  const buildsFirst =
    hasBuiltEntryPoint(source, directory, manifest) &&
    !(
      isStandalone &&
      (await areTestsIndependentOfBuild(source, directory, manifest, { build: buildSteps, test: testSteps }))
    );
  const steps = buildsFirst
    ? [...buildSteps.map((step) => ({ ...step, prepares: true, once: true })), ...testSteps, ...lintSteps]
    : [...testSteps, ...lintSteps, ...buildSteps];
  steps.push(...suiteSteps);
  if (source.has(joinPath(directory, 'binding.gyp'))) steps.unshift(createExtensionStep(NODE_GYP_COMMAND, true));
  const env = { npm_package_name: String(manifest.name ?? ''), npm_package_version: String(manifest.version ?? '') };
  return {
    directory,
    ecosystem: 'node',
    name: manifest.name && String(manifest.name),
    steps: [...listGeneratorSteps(scripts, isWorkspaceRoot), ...steps].map((step) => ({
      ...step,
      env: { ...env, ...step.env },
    })),
    install: createNodeInstall(source, directory, workspaceRoot),
    needs: [...directoriesByPackage]
      .filter(([name, other]) => (isWorkspaceRoot ? other !== directory : dependencyNames.includes(name ?? '')))
      .map(([, other]) => other)
      .filter((other) => findWorkspaceRoot(source, other) === workspaceRoot),
    formatter: chooseFormatter([...dependencyNames, ...listDependencyNames(readPackageJson(source, workspaceRoot))]),
  };
}

export const nodeDetector: ProjectDetector = {
  manifestPattern: /^(package\.json|pnpm-(workspace|lock)\.yaml)$/,
  async detect(source) {
    const directories = source.findDirectories(/^package\.json$/);
    if (!directories.length) {
      const steps = await inferTestSteps(source, '.', {});
      return steps.length ? [{ directory: '.', ecosystem: 'node', steps }] : [];
    }
    const directoriesByPackage = new Map(
      directories.map((directory) => [readPackageJson(source, directory).name, directory]),
    );
    return Promise.all(directories.map((directory) => createProject(source, directory, directoriesByPackage)));
  },
};
