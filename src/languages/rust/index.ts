import type { Language } from '../language.ts';
import { rustImports } from './imports.ts';
import { extractTomlDependencies } from '../shared/dependencies.ts';
import { createMatchExtractor, createTestSubcommandPattern } from '../shared/harness.ts';
import { cargoBuildDirectories } from './build-directory.ts';
import { rustEnvironment } from './environment.ts';
import { cargoDetector } from './projects.ts';
import { cargoRunner } from './runner.ts';
import { rustGrammar } from './grammar.ts';

const CARGO_MANIFEST_PATTERN = /(^|\/)Cargo\.toml$/;

export const rust: Language = {
  name: 'rust',
  detectors: [cargoDetector],
  runners: [cargoRunner],
  grammar: rustGrammar,
  harness: {
    settings: [
      { filePattern: CARGO_MANIFEST_PATTERN, extract: createMatchExtractor(/^(test|doctest|autotests)\s*=\s*false/gm) },
      { filePattern: /(^|\/)\.cargo\/config(\.toml)?$/, extract: createMatchExtractor(/^(runner|test)\s*=.*/gm) },
    ],
    ciCommandPattern: createTestSubcommandPattern(['cargo']),
  },
  dependencies: {
    declarations: [{ filePattern: CARGO_MANIFEST_PATTERN, extract: extractTomlDependencies }],
    buildDirectories: cargoBuildDirectories,
    // A library ignores its lock file, without which the stage would resolve other versions.
    getGeneratedFilePattern: (files) =>
      files.some((file) => CARGO_MANIFEST_PATTERN.test(file)) ? /(^|\/)Cargo\.lock$/ : undefined,
    incrementalDirectories: ['target'],
  },
  getAddCommand: ({ isDev }) => (isDev ? 'cargo add --dev' : 'cargo add'),
  environment: rustEnvironment,
  loadErrorPattern: /error\[E\d+]/,
  missingPackagePattern: /no matching package named `(.+?)`|failed to download `(\S+)/,
  imports: rustImports,
};
