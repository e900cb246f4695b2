import path from 'node:path';
import { type InstallCommand, joinPath, listAncestors, quoteArgument, type SourceTree } from '../project.ts';
import { listDeclaredRequirements, listToolRequirements, readPyproject, selectTestGroups } from './requirements.ts';
import { isVirtualenv } from './virtualenv.ts';
import { platform } from '../../common/platform.ts';

const IS_WINDOWS = platform.isWindows;

/** Every virtualenv has a program of this name, and the project's own comes first on PATH. */
export const PYTHON_PROGRAM = IS_WINDOWS ? 'python' : 'python3';

export const VIRTUALENV_PYTHON = IS_WINDOWS ? '.venv\\Scripts\\python' : '.venv/bin/python';

const PIP_INSTALL = `${VIRTUALENV_PYTHON} -m pip install --disable-pip-version-check -q`;
const PYTEST_PROBE = `${PYTHON_PROGRAM} -c "import importlib.util as u, sys; sys.exit(not u.find_spec('pytest'))"`;

const ADDOPTS_PATTERN = /^addopts *=.*(?:\n[ \t].*)*/gm;
/** pytest fails to start if `addopts` has an option of a missing plugin. Projects often list plugins only in CI. */
const PLUGINS_BY_OPTION: [RegExp, string][] = [
  [/--cov\b/, 'pytest-cov'],
  [/--numprocesses|["'\s]-n\b/, 'pytest-xdist'],
  [/--timeout\b/, 'pytest-timeout'],
  [/--benchmark-/, 'pytest-benchmark'],
];

type TextGetter = (fileName: string) => string;

function findPytestPlugins(getText: TextGetter): string[] {
  const options = ['pytest.ini', 'pyproject.toml', 'setup.cfg', 'tox.ini']
    .flatMap((name) => getText(name).match(ADDOPTS_PATTERN) ?? [])
    .join(' ');
  return PLUGINS_BY_OPTION.flatMap(([optionPattern, plugin]) => (optionPattern.test(options) ? plugin : []));
}

function findLockedPytestVersion(getText: TextGetter): string | undefined {
  const lockfiles = getText('uv.lock') + getText('poetry.lock');
  return [...lockfiles.matchAll(/^name = "pytest"\nversion = "(.+)"/gm)].at(-1)?.[1];
}

/** Returns a command that creates `.venv` and runs pip with each of `argumentLists` until one succeeds. */
function createPipCommand(argumentLists: string[][]): string {
  const commands = argumentLists
    .filter((args) => args.length)
    .map((args) => `${PIP_INSTALL} ${args.map(quoteArgument).join(' ')}`);
  return `${PYTHON_PROGRAM} -m venv --system-site-packages .venv && (${[...new Set(commands)].join(' || ') || PIP_INSTALL})`;
}

const hasVirtualenv = (root: string, directory: string) =>
  listAncestors(directory).some((ancestor) =>
    ['.venv', 'venv', 'env'].some((name) => isVirtualenv(path.join(root, ancestor, name))),
  );

export function createPythonInstall(source: SourceTree, directory: string, usesPytest: boolean): InstallCommand {
  const getText: TextGetter = (name) => source.getText(joinPath(directory, name));
  const { project, tool } = readPyproject(source, directory);
  const setupText = getText('setup.py') + getText('setup.cfg');
  const extras = project
    ? selectTestGroups(project['optional-dependencies'])
    : (setupText.match(/\b(tests?|testing)(?=["']?\s*[:=])/)?.slice(1) ?? []);
  const requirements = listDeclaredRequirements(source, directory);
  const hasTestRequirements = requirements.some((argument) => !/^(-r|requirements\.txt)$/.test(argument));
  if (!hasTestRequirements && !extras.length) requirements.push(...listToolRequirements(source, directory));
  const declaresDependencies =
    requirements.length + extras.length > 0 ||
    !!(project?.dependencies?.length ?? project?.dynamic ?? tool?.poetry) ||
    /install_requires|scm/.test(setupText);
  const isPackage = !!(project ?? tool?.poetry) || /setup\(|\[metadata]/.test(setupText);
  const editablePackage = isPackage ? ['-e', extras.length ? `.[${extras.join(',')}]` : '.'] : [];
  const runtimeRequirements = [project?.dependencies ?? []].flat().filter((entry) => typeof entry === 'string');

  const plugins = findPytestPlugins(getText);
  const runner = usesPytest ? ['pytest', ...plugins] : [];
  // A pytest that is newer than the locked version may reject the project's tests.
  const lockedVersion = findLockedPytestVersion(getText);
  const lockedRunner = usesPytest && lockedVersion ? [`pytest<=${lockedVersion}`, ...plugins] : runner;
  // Old pins may no longer install, and most tests still run with fewer packages. A package that cannot be built is
  // still imported from its directory.
  const pipCommand = createPipCommand([
    [...editablePackage, ...requirements, ...lockedRunner],
    [...editablePackage, ...runner],
    [...runtimeRequirements, ...requirements, ...runner],
    runner,
  ]);
  const hasUvLock = listAncestors(directory).some((ancestor) => source.has(joinPath(ancestor, 'uv.lock')));
  const uvCommand = `uv sync --frozen${extras.map((extra) => ` --extra ${extra}`).join('')}`;
  return {
    directory,
    command: hasUvLock ? `${uvCommand} || (${pipCommand})` : pipCommand,
    async isNeeded(root, runProbe) {
      if (!hasVirtualenv(root, directory) && (declaresDependencies || plugins.length)) return true;
      return usesPytest && !(await runProbe(PYTEST_PROBE));
    },
  };
}
