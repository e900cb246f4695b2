import path from 'node:path';
import { createBlocker, type RunnerContext, type TestResult, type TestRunner } from '../runner.ts';
import {
  findElements,
  listModuleDirectories,
  readDocuments,
  removeDirectories,
  type XmlElement,
} from '../shared/xml-reports.ts';

const STATUSES_BY_OUTCOME = new Map<string | undefined, TestResult['status']>([
  ['Passed', 'passed'],
  ['NotExecuted', 'skipped'],
  ['Inconclusive', 'skipped'],
]);

const listReportDirectories = (context: RunnerContext) =>
  listModuleDirectories(context, /\.[cf]sproj$/, ['TestResults']);

function parseReport(reportFile: string, document: XmlElement, { paths }: RunnerContext): TestResult[] {
  const modulePrefix = reportFile.slice(0, reportFile.lastIndexOf('TestResults/'));
  const filesByClassName = new Map(
    paths
      .filter((file) => file.startsWith(modulePrefix) && /\.[cf]s$/.test(file))
      .map((file) => [path.posix.parse(file).name, file]),
  );
  const methodsById = new Map(findElements('UnitTest', document).map((test) => [test.$?.id, test.TestMethod?.[0]?.$]));
  return findElements('UnitTestResult', document).map((result) => {
    const { testId, testName = '', outcome } = result.$ ?? {};
    const { className = '', name = testName } = methodsById.get(testId) ?? {};
    const qualifiedName = className.replace(/,.*/, '');
    const simpleName = qualifiedName.slice(qualifiedName.lastIndexOf('.') + 1);
    return {
      name: `${simpleName} > ${testName.replace(`${qualifiedName}.`, '')}`,
      title: name.replace(/\s*\(.*/s, '').replace(/.*\./, ''),
      file: filesByClassName.get(simpleName.replace(/\+.*/, '')),
      status: STATUSES_BY_OUTCOME.get(outcome) ?? 'failed',
      message: findElements('Message', result)[0]?.['#text'],
    };
  });
}

/** Reads the TRX files of `dotnet test`. */
export const trxRunner: TestRunner = {
  prepare(command, context) {
    removeDirectories(listReportDirectories(context), context);
    if (!/^dotnet test\b[^|&;]*$/.test(command)) return command;
    const titles = context.selection?.titles ?? [];
    const canFilter = titles.length && titles.every((title) => /^\w+$/.test(title)) && !command.includes('--filter');
    return [
      command,
      ...(/--logger[ :"']+trx/.test(command) ? [] : ['--logger trx']),
      ...(canFilter ? [`--filter "${titles.map((title) => `FullyQualifiedName~${title}`).join('|')}"`] : []),
    ].join(' ');
  },
  readResults(output, context) {
    const reports = readDocuments(listReportDirectories(context), '.trx', context);
    if (!reports.length) return undefined;
    const tests = reports.flatMap(({ file, document }) => parseReport(file, document, context));
    const compilerError = /^.*: error (CS|FS)\d+.*/m.exec(output)?.[0];
    return compilerError ? [...tests, createBlocker('compilation', undefined, compilerError)] : tests;
  },
};
