import path from 'node:path';
import { platform } from '../../common/platform.ts';
import { isInside, joinPath } from '../project.ts';
import {
  createBlocker,
  listSelectedFiles,
  NO_TESTS_COMMAND,
  readStageFile,
  type RunnerContext,
  type TestResult,
  type TestRunner,
} from '../runner.ts';
import { parseCargoManifest } from './projects.ts';
import { createTargetOptions } from './selection.ts';

const TEST_COMMAND = 'cargo test --workspace --no-fail-fast';

// Stable Rust has no machine-readable test report, so these patterns parse the text output of libtest.
const TARGET_HEADER_PATTERN =
  /^ +(?:Running (?:unittests )?(\S+\.rs) \(.*[\\/](.+?)(?:-[\da-f]{16})?(?:\.exe)?\)|Doc-tests (\S+))$/gm;
const RESULT_PATTERN = /^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b/gm;

const STATUSES_BY_LABEL: Record<string, TestResult['status']> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };

/** `name` is the full path of the test, such as `math::tests::adds`. */
type LibtestResult = Pick<TestResult, 'name' | 'status' | 'message'>;

const getFunctionName = (testPath: string) => testPath.split('::').at(-1) ?? testPath;

/** Finds the root file of a target. Cargo prints `targetPath` relative to a crate that it does not name. */
function findRootFile(targetPath: string, binaryName: string, titles: string[], context: RunnerContext): string {
  const candidates = context.paths.filter(
    (file) => isInside(file, context.directory) && `/${file}`.endsWith(`/${targetPath}`),
  );
  const readCrateName = (file: string) => {
    const manifestPath = joinPath(file.slice(0, -targetPath.length) || '.', 'Cargo.toml');
    return parseCargoManifest(readStageFile(manifestPath, context)).package?.name?.replaceAll('-', '_');
  };
  const declaresTests = (file: string) => titles.some((title) => readStageFile(file, context).includes(`fn ${title}(`));
  return (
    candidates.find((file) => readCrateName(file) === binaryName) ??
    candidates.find(declaresTests) ??
    candidates[0] ??
    targetPath
  );
}

/** Returns the file of the innermost of the nested `modules` that has its own file. */
function findModuleFile(modules: string[], rootFile: string, trackedFiles: Set<string>): string {
  if (!modules.length) return rootFile;
  const stem = joinPath(path.posix.dirname(rootFile), ...modules);
  return (
    [`${stem}.rs`, `${stem}/mod.rs`].find((file) => trackedFiles.has(file)) ??
    findModuleFile(modules.slice(0, -1), rootFile, trackedFiles)
  );
}

function extractFailureMessage(testPath: string, output: string): string | undefined {
  const start = output.indexOf(`---- ${testPath} stdout ----\n`);
  if (start < 0) return undefined;
  const [section] = output.slice(start, start + 4000).split(/\n(?:---- |failures:|note: run with)/);
  return section?.replace(/^.*\n/, '');
}

/** The name of a doc test contains its line number, which changes. It is replaced by a stable order. */
function normalizeDocTests(results: LibtestResult[]): TestResult[] {
  const getLineNumber = ({ name }: LibtestResult) => Number(/\(line (\d+)\)/.exec(name)?.[1]);
  return results
    .toSorted((a, b) => getLineNumber(a) - getLineNumber(b))
    .map((result) => {
      const name = result.name.replace(/ \(line \d+\)/, '');
      return { ...result, name, title: name };
    });
}

function parseTargetOutput(header: RegExpExecArray, output: string, context: RunnerContext): TestResult[] {
  const [, targetPath, binaryName = ''] = header;
  const results = [...output.matchAll(RESULT_PATTERN)].map(([, name = '', label = '']): LibtestResult => {
    const status = STATUSES_BY_LABEL[label] ?? 'failed';
    return { name, status, message: status === 'failed' ? extractFailureMessage(name, output) : undefined };
  });
  if (!targetPath) return normalizeDocTests(results);
  const titles = results.map(({ name }) => getFunctionName(name));
  const rootFile = findRootFile(targetPath.replaceAll('\\', '/'), binaryName, titles, context);
  const trackedFiles = new Set(context.paths);
  const toTestResult = (result: LibtestResult): TestResult => ({
    ...result,
    name: result.name.replaceAll('::', ' > '),
    title: getFunctionName(result.name),
    file: findModuleFile(result.name.split('::').slice(0, -1), rootFile, trackedFiles),
  });
  const tests = results.map(toTestResult);
  const hasCrashed = /^running \d+ tests?$/m.test(output)
    ? !/^test result: /m.test(output)
    : /^error: test failed/m.test(output);
  if (!hasCrashed) return tests;
  // A stack overflow or a hang in one test ends the whole test binary.
  const overflowedTest = /^thread '(.+?)'.* has overflowed its stack/m.exec(output)?.[1];
  const directory = path.posix.dirname(rootFile);
  const message = output.slice(-2000);
  if (!overflowedTest) return [...tests, { ...createBlocker(rootFile, directory, message), status: 'failed' }];
  return [...tests, { ...toTestResult({ name: overflowedTest, status: 'failed', message }), halts: directory }];
}

function applySelection(command: string, context: RunnerContext): string {
  if (!context.selection) return command;
  const files = listSelectedFiles(context, /\.rs$/).map((file) => joinPath(context.directory, file));
  if (!files.length) return NO_TESTS_COMMAND;
  const { titles } = context.selection;
  const titleFilter = titles?.every((title) => /^\w+$/.test(title)) ? ['--', ...titles] : [];
  return [command.replace('--workspace', () => createTargetOptions(files, context)), ...titleFilter].join(' ');
}

/**
 * Cargo reuses a compiled dependency only if its source has the same path. So if the user's registry has every
 * dependency, the tests use it, read-only, with the configuration of the repository's own Cargo home.
 */
function preferUserRegistry(command: string): string {
  if (platform.isWindows || !command.startsWith('cargo test ')) return command;
  const probe = 'CARGO_HOME=$FIXPROOF_CARGO_HOME cargo tree --config "$config" --offline --workspace >/dev/null 2>&1';
  const testCommand = command.replace('cargo test', '$& --config "$$config"');
  return `config=$CARGO_HOME/config.toml; [ -n "$FIXPROOF_CARGO_HOME" ] && ${probe} && CARGO_HOME=$FIXPROOF_CARGO_HOME exec ${testCommand}\n${command}`;
}

export const cargoRunner: TestRunner = {
  requiredFlag: { program: 'cargo', flag: '--no-fail-fast' },
  getVariables: () => ({ CARGO_TERM_COLOR: 'never', CARGO_TERM_QUIET: 'false' }),
  prepare: (command, context) =>
    command.endsWith(TEST_COMMAND) ? preferUserRegistry(applySelection(command, context)) : command,
  readResults(output, context) {
    const headers = [...output.matchAll(TARGET_HEADER_PATTERN)];
    if (!headers.length) return undefined;
    return headers.flatMap((header, index) =>
      parseTargetOutput(header, output.slice(header.index, headers[index + 1]?.index), context),
    );
  },
};
