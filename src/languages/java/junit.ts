import path from 'node:path';
import { isInside } from '../project.ts';
import {
  createBlocker,
  listSelectedFiles,
  NO_TESTS_COMMAND,
  type RunnerContext,
  type TestResult,
  type TestRunner,
} from '../runner.ts';
import { getCaseOutcome } from '../shared/junit-reports.ts';
import { createModuleOptions } from './maven.ts';
import {
  findElements,
  listModuleDirectories,
  readDocuments,
  removeDirectories,
  type XmlElement,
} from '../shared/xml-reports.ts';

const SOURCE_FILE_PATTERN = /\.(java|kt|groovy|scala)$/;
const MAVEN_TEST_COMMAND_PATTERN = /-Dmaven\.test\.failure\.ignore=true test$/;
const GRADLE_TEST_COMMAND_PATTERN = /--continue --offline test$/;

const listMavenDirectories = (context: RunnerContext, subdirectories: string[]) =>
  listModuleDirectories(context, /(^|\/)pom\.xml$/, subdirectories);

const listReportDirectories = (context: RunnerContext) => [
  ...listMavenDirectories(context, ['target/surefire-reports', 'target/failsafe-reports']),
  ...listModuleDirectories(context, /\.gradle(\.kts)?$/, ['build/test-results']),
];

function parseTestCase(
  testCase: XmlElement,
  suiteName: string,
  findSourceFile: (className: string) => string | undefined,
): TestResult {
  const { name = '', classname = suiteName, time } = testCase.$ ?? {};
  const simpleName = classname.slice(classname.lastIndexOf('.') + 1);
  // A class that fails to initialize is reported as a test case without a method name.
  const isClassFailure = ['', classname, 'initializationError', 'classMethod'].includes(name);
  return {
    name: [...simpleName.split('$'), ...(isClassFailure ? [] : [name.replace(/\(\)$/, '')])].join(' > '),
    title: name.replace(/[([{].*/s, '') || name,
    file: findSourceFile(classname) ?? findSourceFile(suiteName),
    ...getCaseOutcome(testCase),
    seconds: time ? Number(time.replaceAll(',', '')) : undefined,
    blocker: isClassFailure,
  };
}

function parseReport(reportFile: string, document: XmlElement, sourceFiles: string[]): TestResult[] {
  const moduleDirectory = reportFile.replace(/(^|\/)(target|build)\/[^/]*-re(ports|sults)\/.*/, '') || '.';
  const filesByClassPath = new Map<string, string | undefined>();
  const findSourceFile = (className: string) => {
    const classPath = `/${className.replace(/\$.*/, '').replaceAll('.', '/')}.`;
    if (!filesByClassPath.has(classPath)) {
      const sourceFile = sourceFiles.find((file) => isInside(file, moduleDirectory) && file.includes(classPath));
      filesByClassPath.set(classPath, sourceFile);
    }
    return filesByClassPath.get(classPath);
  };
  return findElements('testsuite', document).flatMap((suite) =>
    findElements('testcase', suite).map((testCase) => parseTestCase(testCase, suite.$?.name ?? '', findSourceFile)),
  );
}

/** Reads the JUnit XML that Maven and Gradle write. */
export const junitRunner: TestRunner = {
  prepare(command, context) {
    // Some compiler plugins keep the classes of a deleted test, or miss a file that changed within the same second.
    const staleClasses = context.isNewTree
      ? listMavenDirectories(context, ['target/test-classes', 'target/classes'])
      : [];
    removeDirectories([...listReportDirectories(context), ...staleClasses], context);
    const isMaven = MAVEN_TEST_COMMAND_PATTERN.test(command);
    if (!context.selection || !(isMaven || GRADLE_TEST_COMMAND_PATTERN.test(command))) return command;
    const files = listSelectedFiles(context, SOURCE_FILE_PATTERN);
    if (!files.length) return NO_TESTS_COMMAND;
    const classNames = files.map((file) => path.posix.parse(file).name);
    if (!classNames.every((name) => /^\w+$/.test(name))) return command;
    if (isMaven) {
      return `${command}${createModuleOptions(files, context)} "-Dtest=${classNames.map((name) => `${name}*`).join(',')}" -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false`;
    }
    // Gradle fails a module in which the filter matches nothing, but the results of the other modules are unaffected.
    return [command, ...classNames.map((name) => `--tests "*${name}*"`)].join(' ');
  },
  readResults(output, context) {
    const reports = readDocuments(listReportDirectories(context), '.xml', context);
    if (!reports.length) return undefined;
    const sourceFiles = context.paths.filter((file) => SOURCE_FILE_PATTERN.test(file));
    const tests = reports.flatMap(({ file, document }) => parseReport(file, document, sourceFiles));
    // Without a blocker, the tests of a module that does not compile would appear to have been removed.
    const compilerError = /^.*(COMPILATION ERROR|Compilation (failed|error))[^]{0,2000}/m.exec(output)?.[0];
    if (compilerError && /BUILD FAIL/.test(output))
      return [...tests, createBlocker('compilation', undefined, compilerError)];
    const crash = /^.*(The forked VM terminated|finished with non-zero exit value).*/m.exec(output)?.[0];
    return crash ? [...tests, { ...createBlocker('the test process', undefined, crash), status: 'failed' }] : tests;
  },
};
