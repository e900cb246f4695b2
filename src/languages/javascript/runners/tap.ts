import type { TestRunner } from '../../runner.ts';
import { readReports, toRepositoryPath } from '../../shared/event-reports.ts';
import { parseTap } from '../../shared/tap.ts';

/** Reads the reports of `hooks/tap.cjs`: the path of a test file on the first line, then its TAP output. */
export const tapRunner: TestRunner = {
  readResults(_output, context) {
    const reports = readReports(context, '.tap').sort();
    if (!reports.length) return undefined;
    return reports.flatMap((report) => {
      const firstLineEnd = report.indexOf('\n');
      return parseTap(toRepositoryPath(report.slice(0, firstLineEnd), context), report.slice(firstLineEnd + 1));
    });
  },
};
