import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isSymlinkFreePath, isWithin } from '../../common/files/paths.ts';
import { platform } from '../../common/platform.ts';
import { quoteArgument } from '../project.ts';
import { NO_TESTS_COMMAND, type RunnerContext } from '../runner.ts';
import { BUILD_COMMAND, BUILD_DIRECTORY, CTEST_COMMAND } from './projects.ts';
import { type CmakeTarget, isTestProgram, readTargets } from './targets.ts';

export const HOOK_DIRECTORY = 'cmake';
const LOADED_TARGET_TYPES = ['EXECUTABLE', 'MODULE_LIBRARY'];
const AUXILIARY_SOURCE_PATTERN = /(^|\/)(examples?|samples?|demos?|bench(marks?)?|fuzz(ing|ers?)?|docs?)\//;

const toBracketArgument = (text: string) => `[==[${text.replaceAll('\\', '/')}]==]`;

/** Whether a test may run or load `target` without declaring a dependency on it. */
const isRuntimeTarget = (target: CmakeTarget) =>
  LOADED_TARGET_TYPES.includes(target.type) &&
  !isTestProgram(target) &&
  !target.sources.some((file) => AUXILIARY_SOURCE_PATTERN.test(file));

/** Writes a test directory that contains the project's tests that run `programs`, and returns its path. */
function writeSelectedTests(programs: CmakeTarget[], context: RunnerContext): string {
  const directory = path.join(context.reportsDirectory, 'ctest');
  const lines = [
    `set(FIXPROOF_PROGRAMS ${programs.map(({ fileName = '' }) => toBracketArgument(fileName)).join(' ')})`,
    `include(${toBracketArgument(path.join(context.toolsDirectory, HOOK_DIRECTORY, 'select-tests.cmake'))})`,
    `subdirs(${toBracketArgument(path.join(context.root, context.directory, BUILD_DIRECTORY))})`,
  ];
  fs.mkdirSync(directory, { recursive: true });
  fs.writeFileSync(path.join(directory, 'CTestTestfile.cmake'), lines.join('\n'));
  return directory;
}

/** A program whose build fails would otherwise keep its executable from another tree. */
function removePrograms(targets: CmakeTarget[], { root }: RunnerContext): void {
  const files = targets.flatMap(({ type, artifacts }) => (LOADED_TARGET_TYPES.includes(type) ? artifacts : []));
  for (const file of files)
    if (isWithin(root, file) && isSymlinkFreePath(root, path.relative(root, file)))
      fs.rmSync(file, { force: true, recursive: true });
}

/** Returns a command that builds `targets`, or all, and then runs the tests of `testDirectory` that could be built. */
function formatCommand(targets: CmakeTarget[], testDirectory: string): string {
  const names = [...new Set(targets.map(({ name }) => quoteArgument(name)))];
  const build = [
    BUILD_COMMAND,
    '--parallel',
    os.availableParallelism(),
    ...(names.length ? ['--target', ...names] : []),
  ].join(' ');
  const test = `${CTEST_COMMAND.replace(BUILD_DIRECTORY, () => quoteArgument(testDirectory))} --verbose`;
  return platform.isWindows ? `${build} && ${test}` : `MAKEFLAGS=-k ${build} && exec ${test}\n${test}; exit 1`;
}

/** Returns the command that builds and runs the selected test programs, or all of them. */
export function createCtestCommand(context: RunnerContext): string {
  const targets = readTargets(context);
  // Without the list of targets, no stale executable can be removed, so the build must succeed.
  if (!targets.length) return `${BUILD_COMMAND} && ${CTEST_COMMAND} --verbose`;
  if (context.isNewTree) removePrograms(targets, context);
  if (!context.selection) return formatCommand([], BUILD_DIRECTORY);
  const { files } = context.selection;
  const programs = targets.filter(
    ({ type, sources }) => type === 'EXECUTABLE' && sources.some((file) => files.includes(file)),
  );
  if (!programs.length) return NO_TESTS_COMMAND;
  return formatCommand([...programs, ...targets.filter(isRuntimeTarget)], writeSelectedTests(programs, context));
}
