import type { RunnerContext, TestResult } from '../runner.ts';
import { readReports } from './event-reports.ts';
import { parseXmlReport, type XmlElement } from './xml-reports.ts';

export interface JunitCase extends Pick<TestResult, 'status' | 'message'> {
  attributes: Record<string, string | undefined>;
  /** The attributes of the enclosing `testsuite` elements, outermost first. */
  suites: Record<string, string | undefined>[];
}

export function getCaseOutcome(testCase: XmlElement): Pick<TestResult, 'status' | 'message'> {
  const failure = (testCase.failure ?? testCase.error)?.[0];
  return {
    status: failure ? 'failed' : testCase.skipped ? 'skipped' : 'passed',
    message: failure && (failure['#text'] || failure.$?.message),
  };
}

/** Returns every `testcase` under `parent`, a JUnit XML document or one of its suites. */
export function listJunitCases(parent: XmlElement, suites: JunitCase['suites'] = []): JunitCase[] {
  return [
    ...(parent.testcase ?? []).map((testCase) => ({
      attributes: testCase.$ ?? {},
      suites,
      ...getCaseOutcome(testCase),
    })),
    ...(parent.testsuites ?? []).flatMap((root) => listJunitCases(root, suites)),
    ...(parent.testsuite ?? []).flatMap((suite) => listJunitCases(suite, [...suites, suite.$ ?? {}])),
  ];
}

/** Returns the cases of the complete reports whose names end in `extension`, or undefined if there is none. */
export function readJunitReports(context: RunnerContext, extension: string): JunitCase[] | undefined {
  const documents = readReports(context, extension)
    .map(parseXmlReport)
    .filter((document) => document !== undefined);
  return documents.length ? documents.flatMap((document) => listJunitCases(document)) : undefined;
}
