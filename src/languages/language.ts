import type { ProjectDetector } from './project.ts';
import type { TestRunner } from './runner.ts';
import type { DependencyRules } from './shared/dependencies.ts';
import type { LanguageEnvironment } from './shared/environment.ts';
import type { Grammar } from './shared/grammar.ts';
import type { HarnessRules } from './shared/harness.ts';
import type { ImportRules } from './shared/imports.ts';

export interface AddCommandContext {
  /** The project's install command, which names its package manager. */
  installCommand: string;
  /** Whether the project's directory, or one above it, has the file `name`. */
  hasFile: (name: string) => boolean;
  /** Only the tests and tools need the packages. */
  isDev: boolean;
}

/** Everything that Fixproof knows about one language. Omit the parts that do not apply. */
export interface Language {
  /** The name of the language's directory in `src/languages`. */
  name: string;
  /** One detector per build tool. */
  detectors?: ProjectDetector[];
  runners?: TestRunner[];
  grammar?: Grammar;
  imports?: ImportRules;
  harness?: HarnessRules;
  dependencies?: DependencyRules;
  /** Returns the command that adds the packages appended to it and updates the lock file, if the project has one. */
  getAddCommand?: (context: AddCommandContext) => string | undefined;
  environment?: LanguageEnvironment;
  /** Matches the message of a test that failed to import or compile. */
  loadErrorPattern?: RegExp;
  /** Matches a message that reports a missing package. The first non-empty group is the package name. */
  missingPackagePattern?: RegExp;
}
