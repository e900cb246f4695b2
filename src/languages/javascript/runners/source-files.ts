import path from 'node:path';
import { isInside } from '../../project.ts';
import type { RunnerContext, TestRunner } from '../../runner.ts';

const getStem = (file: string) => path.posix.basename(file).replace(/\.[cm]?[jt]sx?$/, '');
const getParentName = (file: string) => path.posix.basename(path.posix.dirname(file));

function findSourceFile(compiledFile: string, { paths, directory }: RunnerContext): string {
  const candidates = paths.filter((file) => getStem(file) === getStem(compiledFile) && isInside(file, directory));
  return (
    candidates.find((file) => getParentName(file) === getParentName(compiledFile)) ?? candidates[0] ?? compiledFile
  );
}

/** Wraps `runner` so that a test that ran from an untracked, compiled file is attributed to its source file. */
export const addSourceFileMapping = (runner: TestRunner): TestRunner => ({
  ...runner,
  readResults(output, context) {
    const tests = runner.readResults(output, context);
    if (!tests) return undefined;
    const sourceFiles = new Map(context.paths.map((file) => [file, file]));
    return tests.map((test) => {
      if (!test.file || !/\.[cm]?js$/.test(test.file)) return test;
      if (!sourceFiles.has(test.file)) sourceFiles.set(test.file, findSourceFile(test.file, context));
      return { ...test, file: sourceFiles.get(test.file) };
    });
  },
});
