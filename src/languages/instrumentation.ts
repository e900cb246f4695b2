import path from 'node:path';
import type { ProjectStep } from './project.ts';
import { collectFromLanguages } from './registry.ts';
import { platform } from '../common/platform.ts';
import { createShim, type RunnerContext, SHIM_DIRECTORY, type TestResult } from './runner.ts';
import { readStandardReports } from './shared/standard-reports.ts';

const RUNNERS = collectFromLanguages((language) => language.runners);

const REQUIRED_FLAGS = RUNNERS.flatMap(({ requiredFlag }) => requiredFlag ?? []);

/** Adds the flag where a script or Make starts the program. */
const createFlagShim = ({ program, flag }: (typeof REQUIRED_FLAGS)[number]) =>
  createShim(program, `case " $* " in *" ${flag} "*) ;; " test "*) shift; set -- test ${flag} "$@" ;; esac`);

/** Adds the flags where `command` itself starts the program, for Windows, which has no shims. */
const addRequiredFlags = (command: string) =>
  REQUIRED_FLAGS.reduce(
    (line, { program, flag }) =>
      line.includes(` ${flag}`) ? line : line.replace(new RegExp(`\\b${program} test\\b`, 'g'), `$& ${flag}`),
    command,
  );

let toolFiles: Record<string, string> | undefined;

/** Returns the hooks and shims of all runners, keyed by their path under `RunnerContext.toolsDirectory`. */
export function getToolFiles(): Record<string, string> {
  toolFiles ??= Object.fromEntries(
    [...RUNNERS.map((runner) => runner.getToolFiles?.() ?? {}), ...REQUIRED_FLAGS.map(createFlagShim)].flatMap(
      (files) => Object.entries(files),
    ),
  );
  return toolFiles;
}

/** Returns the command line and the variables with which every runner that `step` starts reports its tests. */
export function instrumentTestStep(
  step: ProjectStep,
  context: RunnerContext,
): { command: string; env: Record<string, string> } {
  return {
    command: RUNNERS.reduce(
      (command, runner) => runner.prepare?.(command, context) ?? command,
      platform.isWindows ? addRequiredFlags(step.command) : step.command,
    ),
    env: Object.assign({}, step.env, ...RUNNERS.map((runner) => runner.getVariables?.(context)), {
      FIXPROOF_REPORTS: context.reportsDirectory,
      PATH: path.join(context.toolsDirectory, SHIM_DIRECTORY),
    }),
  };
}

/**
 * Returns the results of every runner that the command started, or else its JUnit XML or TAP. Returns undefined if it
 * reported no tests in any known format.
 */
export function readTestResults(output: string, context: RunnerContext): TestResult[] | undefined {
  const results = RUNNERS.map((runner) => runner.readResults(output, context)).filter((tests) => tests !== undefined);
  return results.length ? results.flat() : readStandardReports(output, context);
}
