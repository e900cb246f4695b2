import fs from 'node:fs';
import path from 'node:path';
import { tryOrUndefined } from '../../common/files/paths.ts';
import {
  joinPath,
  listProjectFiles,
  type Project,
  type ProjectDetector,
  type ProjectStep,
  type SourceTree,
} from '../project.ts';

interface ComposerManifest {
  name?: string;
  'require-dev'?: Record<string, string>;
  autoload?: { classmap?: unknown };
  'autoload-dev'?: { classmap?: unknown };
}

const CONFIGURATION_NAMES = ['phpunit.xml', 'phpunit.xml.dist', 'phpunit.dist.xml'];

/** Returns the arguments that tell PHPUnit where the tests are, or undefined if the project has none. */
function findTestArguments(source: SourceTree, directory: string): string[] | undefined {
  const hasConfiguration = (subdirectory: string) =>
    CONFIGURATION_NAMES.some((name) => source.has(joinPath(directory, subdirectory, name)));
  if (hasConfiguration('.')) return [];
  const testDirectory = listProjectFiles(source, directory, /^tests?\/.*Test\.php$/i)[0]?.split('/')[0];
  if (!testDirectory) return undefined;
  return hasConfiguration(testDirectory)
    ? ['-c', testDirectory]
    : ['--bootstrap', 'vendor/autoload.php', testDirectory];
}

function createProject(source: SourceTree, directory: string): Project | undefined {
  const text = source.getText(joinPath(directory, 'composer.json'));
  const manifest = tryOrUndefined(() => JSON.parse(text) as ComposerManifest | null) ?? {};
  const testArguments = findTestArguments(source, directory);
  if (!testArguments) return undefined;
  const program = manifest['require-dev']?.['pestphp/pest'] ? 'pest' : 'phpunit';
  const steps: ProjectStep[] = [{ kind: 'test', command: [program, ...testArguments].join(' ') }];
  // A class map lists the files of one tree.
  if (manifest.autoload?.classmap ?? manifest['autoload-dev']?.classmap)
    steps.unshift({ kind: 'build', command: 'composer dump-autoload --dev --no-scripts', prepares: true, once: true });
  const install = {
    directory,
    // A library without dependencies needs only its autoloader and a system-wide PHPUnit.
    command: 'composer install --no-progress || composer dump-autoload --dev --no-scripts',
    isNeeded: (root: string) => !fs.existsSync(path.join(root, directory, 'vendor/autoload.php')),
  };
  return { directory, ecosystem: 'composer', name: manifest.name, steps, install: text ? install : undefined };
}

export const composerDetector: ProjectDetector = {
  manifestPattern: /^(composer\.json|phpunit\.(xml(\.dist)?|dist\.xml))$/,
  detect: (source) =>
    source
      .findDirectories(composerDetector.manifestPattern)
      .filter((directory) => source.has(joinPath(directory, 'composer.json')) || !/(^|\/)tests?$/i.test(directory))
      .flatMap((directory) => createProject(source, directory) ?? []),
};
