import fs from 'node:fs';
import path from 'node:path';
import type { TestStatus } from '../journal/schema/proof.ts';
import { platform } from '../common/platform.ts';
import { isInside, type Project } from './project.ts';

export interface TestResult {
  /** The suite names and the title, joined by ` > `. */
  name: string;
  /** The title string or the function name, as written in the source. */
  title: string;
  /** Relative to the repository root. */
  file?: string;
  status: Exclude<TestStatus, 'absent'>;
  message?: string;
  /** Set by runners whose startup may take longer than their tests. */
  seconds?: number;
  /** The result is not a test but a file, package or hook whose failure prevented tests from running. */
  blocker?: boolean;
  /** The test terminated the process, so other tests in this file or directory may not have run. */
  halts?: string;
}

/** A subset of the tests. A runner may run more than the subset. */
export interface TestSelection {
  files: string[];
  /** If undefined, every test in `files`. */
  titles?: string[];
}

export interface RunnerContext extends Pick<Project, 'directory' | 'importRoots'> {
  /** The absolute path of the stage. */
  root: string;
  /** All files of the tree under test. */
  paths: string[];
  /** Contains the files from each runner's `getToolFiles`. */
  toolsDirectory: string;
  /** Receives the reports of this command only. */
  reportsDirectory: string;
  selection?: TestSelection;
  /** The same command already ran on this tree, so the runner must bypass its result cache. */
  isRerun: boolean;
  /** Existing build output may belong to another tree. */
  isNewTree: boolean;
}

/** Every runner is applied to every test command, because a script may start any of them through any wrapper. */
export interface TestRunner {
  /** The runner reports every test only if `PROGRAM test` gets `flag`. It is added however the program is started. */
  requiredFlag?: { program: string; flag: string };
  /** Returns hooks and shims, keyed by their path under `RunnerContext.toolsDirectory`. */
  getToolFiles?(): Record<string, string>;
  getVariables?(context: RunnerContext): Record<string, string>;
  /** Deletes stale reports, and returns `command`, restricted to `context.selection` if the runner recognizes it. */
  prepare?(command: string, context: RunnerContext): string;
  /** Returns undefined if the command did not start this runner. */
  readResults(output: string, context: RunnerContext): TestResult[] | undefined;
}

/** The message of a test that had started when its process ended. */
export const UNFINISHED_MESSAGE = 'The test did not finish.';

/** Replaces a test command when the selection contains none of its tests. */
export const NO_TESTS_COMMAND = 'exit 0';

/** Returns the selected files of the project that match `filePattern`, relative to the project's directory. */
export function listSelectedFiles({ selection, directory }: RunnerContext, filePattern: RegExp): string[] {
  return (selection?.files ?? [])
    .filter((file) => isInside(file, directory))
    .map((file) => path.posix.relative(directory, file))
    .filter((file) => filePattern.test(file));
}

export const createBlocker = (name: string, file: string | undefined, message: string): TestResult => ({
  name,
  title: name,
  file,
  status: 'error',
  message,
  blocker: true,
});

/** Returns '' if `file` is missing or is not a regular file. */
export function readStageFile(file: string, { root }: RunnerContext): string {
  const absolutePath = path.join(root, file);
  return fs.lstatSync(absolutePath, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(absolutePath, 'utf8') : '';
}

export function parseJsonLines<T>(text: string): T[] {
  return text.split('\n').flatMap((line) => {
    try {
      return line.startsWith('{') ? [JSON.parse(line) as T] : [];
    } catch {
      // The line is other output, or was truncated when the process was killed.
      return [];
    }
  });
}

/** The subdirectory of `RunnerContext.toolsDirectory` that is first on the PATH of a test command. */
export const SHIM_DIRECTORY = 'bin';

/**
 * Returns a tool file that shadows `program`: it removes itself from PATH, runs `script`, then the real program. Windows
 * gets none, because a batch file that starts a `.cmd` shim without `call` would end there.
 */
export const createShim = (program: string, script: string): Record<string, string> =>
  platform.isWindows
    ? {}
    : {
        [`${SHIM_DIRECTORY}/${program}`]: `#!/bin/sh
here=\${0%/*}
PATH=":$PATH:"
while [ "$PATH" != "\${PATH#*":$here:"}" ]; do PATH="\${PATH%%":$here:"*}:\${PATH#*":$here:"}"; done
PATH=\${PATH#:}
PATH=\${PATH%:}
if [ -n "$FIXPROOF_REPORTS" ]; then ${script}; fi
exec ${program} "$@"
`,
      };
