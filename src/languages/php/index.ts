import type { Language } from '../language.ts';
import { phpImports } from './imports.ts';
import { listManifestSiblings } from '../shared/dependencies.ts';
import { phpGrammar } from './grammar.ts';
import { phpunitRunner } from './phpunit.ts';
import { composerDetector } from './projects.ts';

export const php: Language = {
  name: 'php',
  detectors: [composerDetector],
  runners: [phpunitRunner],
  grammar: phpGrammar,
  dependencies: {
    findInstallDirectories: (files) => listManifestSiblings(files, 'composer.json', 'vendor'),
    findProgramDirectories: () => ['vendor/bin'],
    getGeneratedFilePattern: (files) =>
      files.some((file) => file.endsWith('composer.json')) ? /(^|\/)composer\.lock$/ : undefined,
    incrementalDirectories: ['vendor'],
  },
  environment: {
    programs: ['php'],
    variables: { COMPOSER_NO_INTERACTION: '1', COMPOSER_ALLOW_SUPERUSER: '1' },
    offlineVariables: { COMPOSER_DISABLE_NETWORK: '1' },
  },
  loadErrorPattern: /PHP Parse error|ParseError|(Class|Interface|Trait) ["'][\w\\]+["'] not found/,
  imports: phpImports,
};
