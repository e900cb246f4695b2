import path from 'node:path';
import { isTestData, isTestPath } from '../../common/test-paths.ts';
import {
  isInside,
  joinPath,
  listAncestors,
  type Project,
  type ProjectDetector,
  type ProjectStep,
  quoteArgument,
  type SourceTree,
} from '../project.ts';
import { type DeclaredCommand, readDeclaredCommands } from '../shared/declared-commands.ts';
import { findExtensionBuild } from './extensions.ts';
import { createPythonInstall, PYTHON_PROGRAM } from './install.ts';
import { readPyproject } from './requirements.ts';
import { findDeclaredTestStep } from './test-command.ts';

const PACKAGE_MANIFEST_PATTERN = /^(pyproject\.toml|setup\.(py|cfg))$/;
const PROJECT_MARKER_PATTERN = /^(pyproject\.toml|setup\.(py|cfg)|pytest\.ini|tox\.ini|manage\.py|requirements\.txt)$/;
const MAX_SAMPLED_TEST_FILES = 30;

const isTestModule = (file: string) => /(^|\/)(test[^/]*|[^/]*_tests?)\.py$/.test(file) && isTestPath(file);

/** Returns undefined if unittest's discovery would miss any of `testFiles`. */
function findUnittestCommand(source: SourceTree, directory: string, testFiles: string[]): string | undefined {
  if (source.has(joinPath(directory, 'manage.py'))) return `${PYTHON_PROGRAM} manage.py test`;
  const isPackage = (candidate: string) => source.has(joinPath(candidate, '__init__.py'));
  // Discovery descends only into packages, so a test directory that is not one must be the start directory.
  const [firstSegment, ...otherSegments] = path.posix.relative(directory, testFiles[0] ?? directory).split('/');
  const needsStartOption = firstSegment && otherSegments.length > 0 && !isPackage(joinPath(directory, firstSegment));
  const startDirectory = needsStartOption ? joinPath(directory, firstSegment) : directory;
  const isDiscovered = (file: string) =>
    isInside(file, startDirectory) &&
    path.posix.basename(file).startsWith('test') &&
    listAncestors(path.posix.dirname(file)).every(
      (ancestor) => isInside(startDirectory, ancestor) || isPackage(ancestor),
    );
  if (!testFiles.every(isDiscovered)) return undefined;
  return `${PYTHON_PROGRAM} -m unittest discover${needsStartOption ? ` -s ${quoteArgument(firstSegment)}` : ''}`;
}

async function createProject(
  source: SourceTree,
  directory: string,
  files: string[],
  commands: DeclaredCommand[],
): Promise<Project> {
  const hasFile = (...names: string[]) => names.some((name) => source.has(joinPath(directory, name)));
  const settings = ['pyproject.toml', 'setup.cfg', 'setup.py', 'tox.ini', 'requirements.txt']
    .map((name) => source.getText(joinPath(directory, name)))
    .join('\n');
  const testFiles = files.filter(isTestModule);
  const samples = await source.readFiles(testFiles.slice(0, MAX_SAMPLED_TEST_FILES));
  const prefersPytest =
    /pytest/.test(settings) ||
    hasFile('pytest.ini') ||
    files.some((file) => file.endsWith('conftest.py')) ||
    samples.some((sample) => /^(import pytest|from pytest|(async )?def test)/m.test(sample)) ||
    !(hasFile('manage.py') || samples.some((sample) => /unittest|TestCase/.test(sample)));
  const runnableTestFiles = testFiles.filter((file) => !isTestData(file));
  const unittestCommand = !prefersPytest && findUnittestCommand(source, directory, runnableTestFiles);
  const usesRuff = hasFile('ruff.toml', '.ruff.toml') || /^\[tool\.ruff/m.test(settings);
  const usesFlake8 = hasFile('.flake8') || /^\[flake8]/m.test(settings);
  const declared = findDeclaredTestStep(source, directory, commands);
  const usesPytest = declared
    ? declared.kind === 'pytest' || (declared.kind === 'script' && /pytest/.test(settings))
    : !unittestCommand;
  const steps: ProjectStep[] = [
    declared?.step ?? { kind: 'test', command: unittestCommand || `${PYTHON_PROGRAM} -m pytest` },
  ];
  if (usesRuff || usesFlake8) steps.push({ kind: 'lint', command: usesRuff ? 'ruff check --no-fix .' : 'flake8' });
  const formatCommand = /^\[tool\.black]/m.test(settings) ? ['black', '-q'] : usesRuff && ['ruff', 'format'];
  const hasSrcLayout = files.some((file) => isInside(file, joinPath(directory, 'src'))) && !hasFile('src/__init__.py');
  const extensionBuild = findExtensionBuild(source, directory);
  const { project, tool } = readPyproject(source, directory);
  return {
    directory,
    ecosystem: 'python',
    name: project?.name ?? tool?.poetry?.name,
    steps: [...extensionBuild.steps, ...steps],
    buildInstall: extensionBuild.buildInstall,
    install: createPythonInstall(source, directory, usesPytest),
    importRoots: hasSrcLayout ? ['src'] : [],
    formatter: formatCommand ? { files: /\.pyi?$/, command: formatCommand } : undefined,
  };
}

export const pythonDetector: ProjectDetector = {
  manifestPattern: new RegExp(String.raw`${PROJECT_MARKER_PATTERN.source}|^(uv|poetry)\.lock$`),
  async detect(source) {
    const pythonFiles = source.paths.filter((file) => file.endsWith('.py'));
    const packages = source.findDirectories(PACKAGE_MANIFEST_PATTERN);
    const directories = source
      .findDirectories(PROJECT_MARKER_PATTERN)
      .filter((directory) => packages.includes(directory) || !packages.some((parent) => isInside(directory, parent)))
      .filter((directory) => !isTestPath(`${directory}/file`));
    const findOwner = (file: string) => directories.findLast((directory) => isInside(file, directory)) ?? '.';
    const filesByDirectory = Map.groupBy(pythonFiles, findOwner);
    // A workspace root without tests of its own would run those of its members again, from the wrong directory.
    const hasNestedTests = (directory: string) =>
      pythonFiles.some((file) => isInside(file, directory) && isTestModule(file));
    const projectFiles = [...new Set([...directories, '.'])]
      .map((directory) => ({ directory, files: filesByDirectory.get(directory) ?? [] }))
      .filter(
        ({ directory, files }) =>
          files.some(isTestModule) || (packages.includes(directory) && files.length > 0 && !hasNestedTests(directory)),
      );
    const commands = await readDeclaredCommands(
      source,
      projectFiles.map(({ directory }) => directory),
    );
    const commandsByDirectory = Map.groupBy(commands, (command) => findOwner(command.directory));
    return Promise.all(
      projectFiles.map(({ directory, files }) =>
        createProject(source, directory, files, commandsByDirectory.get(directory) ?? []),
      ),
    );
  },
};
