import type { Language } from '../language.ts';
import { rubyImports } from './imports.ts';
import { rubyGrammar } from './grammar.ts';
import { rubyDependencies, rubyEnvironment } from './environment.ts';
import { rubyDetector } from './projects.ts';
import { rubyRunner } from './runner.ts';

export const ruby: Language = {
  name: 'ruby',
  detectors: [rubyDetector],
  runners: [rubyRunner],
  grammar: rubyGrammar,
  dependencies: rubyDependencies,
  environment: rubyEnvironment,
  loadErrorPattern: /cannot load such file/,
  missingPackagePattern: /cannot load such file -- ([\w-]+)|Could not find (?:gem ')?([\w-]+?)(?:-\d|[ '])/,
  imports: rubyImports,
};
