import fs from 'node:fs';
import path from 'node:path';
import { parseJsonLines, type RunnerContext, type TestResult, UNFINISHED_MESSAGE } from '../runner.ts';

/** One JSON line from a Fixproof hook. A later event with the same `key` is merged into the earlier one. */
interface TestEvent extends Partial<Omit<TestResult, 'status' | 'halts'>> {
  /** The process exited before all tests of the file were declared. */
  halts?: boolean;
  key: string | number;
  status: TestResult['status'] | 'running' | 'suite';
}

/** Converts `file`, absolute or relative to the project, to a path relative to the repository root. */
export const toRepositoryPath = (file: string, { root, directory }: RunnerContext): string =>
  path.relative(root, path.resolve(root, directory, file)).replaceAll('\\', '/');

/** Returns the contents of the reports whose names end in `extension`, oldest first. */
export function readReports({ reportsDirectory }: RunnerContext, extension: string): string[] {
  const entries = fs.readdirSync(reportsDirectory, { withFileTypes: true }).filter((entry) => entry.isFile());
  const names = entries.map((entry) => entry.name).filter((name) => name.endsWith(extension));
  return names.sort().map((name) => fs.readFileSync(path.join(reportsDirectory, name), 'utf8'));
}

/** Hooks flush each event, so the report of a process that crashed or hung still has the results up to that point. */
export function readEvents(context: RunnerContext, extension: string): TestResult[] | undefined {
  const reports = readReports(context, extension);
  if (!reports.length) return undefined;
  return reports.flatMap((report) => {
    const eventsByKey = new Map<TestEvent['key'], TestEvent>();
    for (const event of parseJsonLines<TestEvent>(report)) {
      const previous = eventsByKey.get(event.key);
      const hasFailed = previous?.status === 'failed' || previous?.status === 'error';
      if (!hasFailed) eventsByKey.set(event.key, { ...previous, ...event });
    }
    return [...eventsByKey.values()].flatMap((event) => toTestResult(event, context) ?? []);
  });
}

function toTestResult(event: TestEvent, context: RunnerContext): TestResult | undefined {
  const { name, title, status, message, blocker, halts } = event;
  if (typeof name !== 'string' || status === 'suite') return undefined;
  const file = event.file ? toRepositoryPath(event.file, context) : undefined;
  const test = { name, title: title ?? name, file, blocker, halts: halts ? file : undefined };
  return status === 'running'
    ? { ...test, status: 'failed', message: UNFINISHED_MESSAGE }
    : { ...test, status, message };
}
