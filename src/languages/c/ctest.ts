import path from 'node:path';
import { readHookFiles } from '../hook-files.ts';
import { isInside, listAncestors } from '../project.ts';
import { createBlocker, createShim, type TestResult, type TestRunner, UNFINISHED_MESSAGE } from '../runner.ts';
import { createCtestCommand, HOOK_DIRECTORY } from './ctest-command.ts';
import { BUILD_COMMAND, CTEST_COMMAND } from './projects.ts';
import { type CmakeTarget, isTestProgram, readTargets } from './targets.ts';
import { DeclarationIndex, parseTestCases, SOURCE_FILE_PATTERN } from './test-cases.ts';

/** Captures the number and the name of a test that starts. */
const START_PATTERN = /^ +Start +(\d+): (.+)$/gm;
/** Captures the number and the result of a test that ends. */
const RESULT_PATTERN = /^ *\d+\/\d+ Test +#(\d+): .*? \.*(?: {3}|\*{3}|(?<=\.)(?=\w))(\w.*?) +[\d.]+ sec$/gm;
const COMPILER_ERROR_PATTERN = /^.*(: (fatal )?error\b|undefined reference to)[^]{0,2000}/m;
/** Captures the target that Make or Ninja failed to build. */
const FAILED_TARGET_PATTERN = /^(?:g?make.*\*\*\* \[|FAILED: ).*?CMakeFiles\/([^/]+)\.dir\//gm;

function toStatus(result: string | undefined): TestResult['status'] {
  if (result === 'Passed') return 'passed';
  return /^Skipped|\(Disabled\)/.test(result ?? '') ? 'skipped' : 'failed';
}

/** Returns the cases that one CTest test printed, or else the test itself. `result` is undefined if it did not end. */
function parseCtestTest(
  name: string,
  result: string | undefined,
  output: string,
  programs: CmakeTarget[],
  index: DeclarationIndex,
): TestResult[] {
  const words = /^Test command: (.*)/m.exec(output)?.[1]?.split(/[\s"/\\]+/) ?? [];
  const program = programs.find(({ fileName = '' }) => words.includes(fileName));
  const sources = program?.sources.filter((file) => SOURCE_FILE_PATTERN.test(file));
  const cases = parseTestCases(output, index, sources);
  const status = toStatus(result);
  const stem = (file: string) => path.posix.parse(file).name;
  const file =
    index.findFile(name, sources) ??
    (sources?.length === 1 ? sources[0] : sources?.find((source) => [name, program?.name].includes(stem(source))));
  const text = output.replace(/^(Test command|Working Directory|Test timeout computed).*\n/gm, '');
  const message = status === 'failed' ? (result ? `${result}\n${text.slice(-2000)}` : UNFINISHED_MESSAGE) : undefined;
  const test = { name, title: name, file, status, message, halts: status === 'failed' ? file : undefined };
  const hasFailedCase = cases.some((testCase) => testCase.status === 'failed');
  // A test that is expected to fail passes although its cases fail.
  if (!cases.length || (hasFailedCase && status !== 'failed')) return [test];
  // GoogleTest announces each case, so it attributes a crash. Only a failure outside the cases is left.
  if (output.includes('[ RUN      ]'))
    return status === 'failed' && !hasFailedCase ? [...cases, { ...test, blocker: true }] : cases;
  // A crash loses Unity's buffered output, so the program is a test too: it fails unless it reaches its summary.
  const hasSummary = /^\d+ Tests \d+ Failures/m.test(output);
  return [...cases, hasFailedCase && hasSummary ? { name, title: name, file, status: 'passed' } : test];
}

/** Returns a blocker for each target that failed to build. One for a test program blocks only its own tests. */
function listBuildFailures(output: string, targets: CmakeTarget[]): TestResult[] {
  const names = new Set([...output.matchAll(FAILED_TARGET_PATTERN)].map(([, name = '']) => name));
  return [...names].map((name) => {
    const program = targets.find((target) => target.name === name && isTestProgram(target));
    const sources = program?.sources.filter((file) => SOURCE_FILE_PATTERN.test(file)) ?? [];
    const commonPath = listAncestors(sources[0] ?? '.').find((ancestor) =>
      sources.every((file) => isInside(file, ancestor)),
    );
    const targetOutput = output.slice(Math.max(0, output.indexOf(`CMakeFiles/${name}.dir/`)));
    const message = COMPILER_ERROR_PATTERN.exec(targetOutput)?.[0] ?? targetOutput.slice(0, 2000);
    return createBlocker(`the target ${name}`, commonPath === '.' ? undefined : commonPath, message);
  });
}

function parseCtestOutput(output: string, targets: CmakeTarget[], index: DeclarationIndex): TestResult[] {
  const programs = targets.filter(({ type }) => type === 'EXECUTABLE');
  const resultsByNumber = new Map([...output.matchAll(RESULT_PATTERN)].map(([, number, result]) => [number, result]));
  // In verbose mode, each line of a test's output starts with its number.
  const linesByNumber = Map.groupBy(output.matchAll(/^(\d+): ?(.*)/gm), ([, number]) => number);
  return [...output.matchAll(START_PATTERN)].flatMap(([, number, name = '']) => {
    // Its program was not built.
    if (resultsByNumber.get(number) === 'Not Run') return [];
    const text = (linesByNumber.get(number) ?? []).map(([, , line]) => `${line}\n`).join('');
    return parseCtestTest(name, resultsByNumber.get(number), text, programs, index);
  });
}

/** Reads the output of CTest, and of GoogleTest and Unity programs however they were started. */
export const ctestRunner: TestRunner = {
  getToolFiles: () => ({
    ...readHookFiles('c/hooks', HOOK_DIRECTORY),
    ...createShim('ctest', 'set -- "$@" --verbose'),
  }),
  prepare: (command, context) =>
    command === `${BUILD_COMMAND} && ${CTEST_COMMAND}` ? createCtestCommand(context) : command,
  readResults(output, context) {
    const index = new DeclarationIndex(context);
    const [buildOutput = '', testOutput] = output.split(/^Test project ([^]*)/m);
    if (testOutput !== undefined) {
      const targets = readTargets(context);
      return [...listBuildFailures(buildOutput, targets), ...parseCtestOutput(testOutput, targets, index)];
    }
    // Another language's tests may print such lines, as data.
    const cases = index.listTestFiles().length ? parseTestCases(output, index) : [];
    return cases.length ? cases : undefined;
  },
};
