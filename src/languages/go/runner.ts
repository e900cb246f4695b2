import path from 'node:path';
import { isInside, joinPath, quoteArgument } from '../project.ts';
import {
  createBlocker,
  NO_TESTS_COMMAND,
  parseJsonLines,
  readStageFile,
  type RunnerContext,
  type TestResult,
  type TestRunner,
} from '../runner.ts';
import { parseModuleName } from './projects.ts';

/** One line of `go test -json`. */
interface GoTestEvent {
  Action?: string;
  Package?: string;
  ImportPath?: string;
  Test?: string;
  Output?: string;
  FailedBuild?: string;
}

const STATUSES_BY_ACTION: Record<string, TestResult['status']> = { pass: 'passed', fail: 'failed', skip: 'skipped' };

const joinOutput = (events: GoTestEvent[]) =>
  events.map(({ Output = '' }) => (/^\s*(=== |--- |FAIL\s*$)/.test(Output) ? '' : Output)).join('');

function findPackageDirectory(packageName: string, context: RunnerContext): string {
  const goModFiles = context.paths.filter((file) => path.posix.basename(file) === 'go.mod');
  const directories = goModFiles.flatMap((file) => {
    const moduleName = parseModuleName(readStageFile(file, context));
    if (!moduleName || !isInside(packageName, moduleName)) return [];
    return [joinPath(path.posix.dirname(file), `.${packageName.slice(moduleName.length)}`)];
  });
  return directories.find((directory) => isInside(directory, context.directory)) ?? directories[0] ?? context.directory;
}

/** Maps the name of each function and method in the test files of `directory` to its file. */
function indexTestFunctions(directory: string, context: RunnerContext): Map<string | undefined, string> {
  const testFiles = context.paths.filter((file) => file.endsWith('_test.go') && path.posix.dirname(file) === directory);
  return new Map(
    testFiles.flatMap((file) =>
      [...readStageFile(file, context).matchAll(/^func (?:\(.*?\) )?(\w+)\(/gm)].map(([, name]) => [name, file]),
    ),
  );
}

function parsePackageEvents(
  packageName: string,
  events: GoTestEvent[],
  getBuildOutput: (importPath?: string) => string,
  context: RunnerContext,
): TestResult[] {
  const directory = findPackageDirectory(packageName, context);
  const filesByFunction = indexTestFunctions(directory, context);
  const eventsByTest = Map.groupBy(events, (event) => event.Test);
  const tests = [...eventsByTest].flatMap(([testName, testEvents]): TestResult[] => {
    if (testName === undefined) return [];
    const names = testName.split('/');
    // The tests of a suite are methods, which run as subtests.
    const title = names[1]?.startsWith('Test') && filesByFunction.has(names[1]) ? names[1] : (names[0] ?? testName);
    const finalAction = testEvents.findLast(({ Action = '' }) => Action in STATUSES_BY_ACTION)?.Action;
    const isPaused = testEvents.findLast(({ Action }) => Action !== 'output')?.Action === 'pause';
    const status = STATUSES_BY_ACTION[finalAction ?? ''] ?? (isPaused ? 'not-run' : 'failed');
    const failureEvents =
      status === 'failed' ? events.filter(({ Test }) => Test !== undefined && isInside(Test, testName)) : [];
    const isRunning = status === 'failed' && !finalAction;
    const message =
      `${isRunning ? 'The test did not finish.\n' : ''}${joinOutput(failureEvents)}`.trimEnd() || undefined;
    return [{ name: names.join(' > '), title, file: filesByFunction.get(title), status, message }];
  });
  const packageEvents = eventsByTest.get(undefined) ?? [];
  const failure = packageEvents.find(({ Action }) => Action === 'fail');
  if (!failure) return tests;
  if (failure.FailedBuild || /\[(build|setup) failed]/.test(joinOutput(packageEvents)))
    return [createBlocker(packageName, directory, getBuildOutput(failure.FailedBuild))];
  // After a panic, the remaining tests of the package never start.
  const panic = /^(panic: |fatal error: )[^]*/m.exec(joinOutput(events))?.[0];
  if (tests.some(({ status }) => status === 'failed'))
    return panic ? tests.map((test) => ({ ...test, halts: test.status === 'failed' ? directory : undefined })) : tests;
  return [...tests, { ...createBlocker(packageName, directory, panic ?? joinOutput(packageEvents)), status: 'failed' }];
}

export const goRunner: TestRunner = {
  requiredFlag: { program: 'go', flag: '-json' },
  prepare(command, { selection, isRerun, directory }) {
    if (!command.endsWith('go test -json ./...')) return command;
    const files = selection?.files.filter((file) => file.endsWith('.go') && isInside(file, directory)) ?? [];
    if (selection && !files.length) return NO_TESTS_COMMAND;
    const packages = new Set(
      files.map((file) => quoteArgument(`./${path.posix.relative(directory, path.posix.dirname(file))}`)),
    );
    const titleFilter = selection?.titles?.every((title) => /^\w+$/.test(title))
      ? ['-run', quoteArgument(`^(${selection.titles.join('|')})$`)]
      : [];
    return command.replace('./...', () =>
      [...(isRerun ? ['-count=1'] : []), ...titleFilter, ...(packages.size ? packages : ['./...'])].join(' '),
    );
  },
  readResults(output, context) {
    const events = parseJsonLines<GoTestEvent>(output).filter(
      ({ Action, Package, ImportPath }) => Action && (Package ?? ImportPath),
    );
    if (!events.length) return undefined;
    // Before Go 1.24, compiler errors are plain text.
    const getBuildOutput = (importPath?: string) =>
      joinOutput(events.filter(({ ImportPath }) => importPath && ImportPath === importPath)) ||
      output.replace(/^\{.*\n/gm, '');
    return [...Map.groupBy(events, (event) => event.Package)].flatMap(([packageName, packageEvents]) =>
      packageName ? parsePackageEvents(packageName, packageEvents, getBuildOutput, context) : [],
    );
  },
};
