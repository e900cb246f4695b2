import path from 'node:path';
import { listDirectoryEntries } from '../../common/files/paths.ts';
import { joinPath } from '../project.ts';
import {
  createDeclarationExtractor,
  type DependencyRules,
  extractNonCommentLines,
  extractTomlDependencies,
} from '../shared/dependencies.ts';
import { buildRequirementDirectories, REQUIREMENTS_DIRECTORY } from './extensions.ts';
import { createVirtualenvRelocator, isVirtualenv } from './virtualenv.ts';
import { platform } from '../../common/platform.ts';

const MANIFEST_PATTERN = /(^|\/)(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|Pipfile|tox\.ini)$/;
/** The version module and the compiled extensions that an editable install writes among the sources. */
const GENERATED_FILE_PATTERN = /(^|\/)_*version_*\.py$|\.(cpython-[^/]+\.so|abi3\.so|pyd)$/;
const PROGRAM_DIRECTORY = platform.isWindows ? 'Scripts' : 'bin';

const extractInstallRequires = createDeclarationExtractor(/install_requires\s*=\s*(\[[^]*?]|.*(\n[ \t].*)*)/g);

function findInstallDirectories(files: string[], root: string): string[] {
  const manifestDirectories = files
    .filter((file) => MANIFEST_PATTERN.test(file))
    .map((file) => path.posix.dirname(file));
  const listEntries = (directory: string) =>
    listDirectoryEntries(path.join(root, directory)).map((entry) => ({
      entry,
      entryPath: joinPath(directory, entry.name),
    }));
  return [...new Set(['.', ...manifestDirectories])].flatMap((directory) => {
    const entries = listEntries(directory);
    const virtualenvs = entries.filter(
      ({ entry, entryPath }) => !entry.isFile() && isVirtualenv(path.join(root, entryPath)),
    );
    // An editable install keeps its entry points and version beside the source.
    const eggInfos = [...entries, ...listEntries(joinPath(directory, 'src'))].filter(
      ({ entry }) => entry.isDirectory() && entry.name.endsWith('.egg-info'),
    );
    return [...virtualenvs, ...eggInfos].map(({ entryPath }) => entryPath);
  });
}

function listSitePackages(virtualenv: string): string[] {
  const libraries = listDirectoryEntries(path.join(virtualenv, 'lib')).map(({ name }) => path.join('lib', name));
  return [...libraries, 'Lib'].map((library) => path.join(virtualenv, library, 'site-packages'));
}

export const pythonDependencies: DependencyRules = {
  declarations: [
    { filePattern: /requirements[^/]*\.txt$|(^|\/)requirements\/.*\.txt$/, extract: extractNonCommentLines },
    { filePattern: /(^|\/)pyproject\.toml$/, extract: extractTomlDependencies },
    {
      filePattern: /(^|\/)setup\.(py|cfg)$/,
      extract: (text) => extractInstallRequires(text).flatMap(extractNonCommentLines),
    },
  ],
  findInstallDirectories,
  findProgramDirectories: (projectDirectory) =>
    ['.venv', 'venv', 'env', '.env']
      .filter((name) => isVirtualenv(path.join(projectDirectory, name)))
      .map((name) => path.join(name, PROGRAM_DIRECTORY)),
  getGeneratedFilePattern: (files) =>
    files.some((file) => MANIFEST_PATTERN.test(file)) ? GENERATED_FILE_PATTERN : undefined,
  uncopiedFilePattern: /^(pip\.(conf|ini)|(bin|Scripts)\/((pre|post)(de)?activate|activate\.(csh|fish|nu)))$/,
  createRelocator: (context) =>
    isVirtualenv(context.sourceDirectory) ? createVirtualenvRelocator(context) : undefined,
  listInstallMarkers: (projectDirectory) =>
    ['.venv', 'venv']
      .map((name) => path.join(projectDirectory, name))
      .flatMap((virtualenv) => [virtualenv, ...listSitePackages(virtualenv)]),
  buildDirectories: buildRequirementDirectories,
  incrementalDirectories: ['.venv', 'venv', 'env', REQUIREMENTS_DIRECTORY],
};
