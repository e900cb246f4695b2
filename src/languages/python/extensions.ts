import fs from 'node:fs';
import path from 'node:path';
import { joinPath, listProjectFiles, type Project, quoteArgument, type SourceTree } from '../project.ts';
import { type BuildDirectoryRules, listManifestSiblings } from '../shared/dependencies.ts';
import { createExtensionStep, NATIVE_SOURCE_PATTERN } from '../shared/extensions.ts';
import { PYTHON_PROGRAM, VIRTUALENV_PYTHON } from './install.ts';
import { readPyproject } from './requirements.ts';

/** pip normally downloads the build requirements for each build, but builds have no network. */
export const REQUIREMENTS_DIRECTORY = '.fixproof-build-requirements';

const SETUPTOOLS_EXTENSION_PATTERN = /ext[-_]modules|cythonize|rust_extensions|cffi_modules/;
const NATIVE_BACKEND_PATTERN = /^(maturin|scikit_build_core|mesonpy|py_build_cmake)\b/;

export const buildRequirementDirectories: BuildDirectoryRules = {
  isCached: true,
  findDirectories: (files) =>
    files.some((file) => NATIVE_SOURCE_PATTERN.test(file))
      ? [
          ...new Set(
            ['setup.py', 'pyproject.toml'].flatMap((name) => listManifestSiblings(files, name, REQUIREMENTS_DIRECTORY)),
          ),
        ]
      : [],
};

/** Returns the step that compiles the project's native extensions and the install that it needs, if it has any. */
export function findExtensionBuild(source: SourceTree, directory: string): Pick<Project, 'steps' | 'buildInstall'> {
  const { 'build-system': buildSystem } = readPyproject(source, directory);
  const usesSetupScript = SETUPTOOLS_EXTENSION_PATTERN.test(source.getText(joinPath(directory, 'setup.py')));
  const isNative =
    usesSetupScript ||
    NATIVE_BACKEND_PATTERN.test(String(buildSystem?.['build-backend'])) ||
    SETUPTOOLS_EXTENSION_PATTERN.test(source.getText(joinPath(directory, 'pyproject.toml')));
  if (!isNative || !listProjectFiles(source, directory, NATIVE_SOURCE_PATTERN).length) return { steps: [] };
  const declared = [buildSystem?.requires ?? ['setuptools']].flat().filter((entry) => typeof entry === 'string');
  const requirements = [...declared, ...(usesSetupScript ? [] : ['pip'])].map(quoteArgument).join(' ');
  const installArguments = `pip install -q --upgrade --target ${REQUIREMENTS_DIRECTORY} ${requirements}`;
  // The virtualenv is named explicitly, so that pip cannot modify one outside the stage.
  const command = usesSetupScript
    ? `${PYTHON_PROGRAM} setup.py build_ext --inplace --force`
    : `${VIRTUALENV_PYTHON} -m pip install -q --no-index --no-deps --no-build-isolation -e .`;
  const env = { PYTHONPATH: REQUIREMENTS_DIRECTORY, PATH: path.join(REQUIREMENTS_DIRECTORY, 'bin') };
  return {
    steps: [{ ...createExtensionStep(command, usesSetupScript), env }],
    buildInstall: {
      directory,
      command: `${PYTHON_PROGRAM} -m ${installArguments} || uv ${installArguments}`,
      isNeeded: (root) => !fs.existsSync(path.join(root, directory, REQUIREMENTS_DIRECTORY)),
    },
  };
}
