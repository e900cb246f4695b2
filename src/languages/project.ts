import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'smol-toml';
import { tryOrUndefined } from '../common/files/paths.ts';
import { platform } from '../common/platform.ts';

/** One command of a project. A script that chains several commands gives one step for each. */
export interface ProjectStep {
  kind: 'build' | 'test' | 'lint';
  command: string;
  /** Tests load the output of this step, so it runs before them in every tree. */
  prepares?: boolean;
  /** The step is the project's build and not part of the test script, so it runs only once per tree. */
  once?: boolean;
  /** The tests may not need the step's output, so they count even if it fails in every tree. */
  isOptional?: boolean;
  /** The step belongs to a further suite, such as `e2e`. The paths of that suite's tests contain this word. */
  suiteName?: string;
  /** Matches the sources of a step that compiles native extensions. It runs only for a tree in which they differ. */
  inputPattern?: RegExp;
  /** Matches the untracked files that such a step writes, if they are all that the tests need from it. */
  outputPattern?: RegExp;
  env?: Record<string, string>;
}

export interface InstallCommand {
  /** A workspace installs once, in its root directory. */
  directory: string;
  command: string;
  env?: Record<string, string>;
  /** Whether anything is missing from the stage at `root`. If undefined, the command always runs. */
  isNeeded?(root: string, runProbe: (command: string) => Promise<boolean>): boolean | Promise<boolean>;
}

export interface Formatter {
  files: RegExp;
  /** Rewrites the files whose paths are appended. */
  command: string[];
}

export interface Project {
  /** Relative to the repository root; `.` for the root itself. */
  directory: string;
  /** The build tool, such as `maven`. Together with `directory` it identifies the project. */
  ecosystem: string;
  /** The `Language.name` of the detector that found the project. */
  language?: string;
  /** The package name by which other projects depend on this one. */
  name?: string;
  steps: ProjectStep[];
  install?: InstallCommand;
  /** Installs what only the build steps need. */
  buildInstall?: InstallCommand;
  /** Directories of the projects whose build output this one loads. */
  needs?: string[];
  /** Directories, relative to the project, to add to the import path of its tests. */
  importRoots?: string[];
  formatter?: Formatter;
}

/** Read access to the files of one git tree. */
export interface SourceTree {
  paths: string[];
  /** Also has the files in hidden, vendored and test data directories. */
  allPaths: string[];
  has(file: string): boolean;
  /** Returns the text of a manifest, or '' if it is missing. Use `readFiles` for other files. */
  getText(file: string): string;
  readFiles(files: string[]): Promise<string[]>;
  /** Returns the directories that contain a manifest whose name matches `namePattern`, parents first. */
  findDirectories(namePattern: RegExp): string[];
}

export interface ProjectDetector {
  /** Matches the base names of the files that `detect` reads with `SourceTree.getText`. */
  manifestPattern: RegExp;
  detect(source: SourceTree): Project[] | Promise<Project[]>;
  /** Removes those of its own `projects` whose tests already run in `otherProjects`, found by the other detectors. */
  removeRedundant?(projects: Project[], otherProjects: Project[]): Project[];
}

/** Returns `{}` for invalid TOML: the project's own tool reports the syntax error. */
export const parseToml = (text: string): object => tryOrUndefined(() => parse(text)) ?? {};

export const joinPath = (directory: string, ...names: string[]): string => path.posix.join(directory, ...names);

export const isInside = (file: string, directory: string): boolean =>
  directory === '.' || file === directory || file.startsWith(`${directory}/`);

/** Returns `directory` itself, then each parent up to `.`. */
export const listAncestors = (directory: string): string[] =>
  directory === '.' ? ['.'] : [directory, ...listAncestors(path.posix.dirname(directory))];

/** Removes the directories that are inside another one: their build tool reaches them from the top. */
export const filterOutermost = (directories: string[]): string[] =>
  directories.filter((directory) => !directories.some((other) => other !== directory && isInside(directory, other)));

export const isProgramInstalled = (name: string): boolean =>
  (process.env.PATH ?? '')
    .split(path.delimiter)
    .some((directory) =>
      (platform.isWindows ? ['.exe', '.cmd', '.bat'] : ['']).some((suffix) =>
        fs.existsSync(path.join(directory, name + suffix)),
      ),
    );

/** Returns the files of `source` under `directory` that match `filePattern`, relative to `directory`. */
export const listProjectFiles = (source: SourceTree, directory: string, filePattern: RegExp): string[] =>
  source.paths
    .filter((file) => isInside(file, directory))
    .map((file) => (directory === '.' ? file : file.slice(directory.length + 1)))
    .filter((file) => filePattern.test(file));

/** Quotes `argument` for the platform's shell. */
export const quoteArgument = (argument: string): string => platform.quoteArgument(argument);
