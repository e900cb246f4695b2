import { Parser, type Result } from 'tap-parser';
import { createBlocker, type TestResult } from '../runner.ts';

type TapEvent = [type: string, data?: unknown];

const listFailures = (events: TapEvent[]): Result[] =>
  events.flatMap(([type, data]) => {
    if (type === 'child') return listFailures(data as TapEvent[]);
    return type === 'assert' && !(data as Result).ok && !(data as Result).todo ? [data as Result] : [];
  });

function getFailureMessage(events: TapEvent[]): string | undefined {
  const [failure] = listFailures(events);
  return failure && [failure.name, (failure.diag as { diff?: string } | null)?.diff].filter(Boolean).join('\n');
}

/** Each subtest is one test. Its `assert` event follows the `child` event that holds its own events. */
function parseSubtests(events: TapEvent[], file: string, parentTitles: string[]): TestResult[] {
  let pendingEvents: TapEvent[] | undefined;
  return events.flatMap(([type, data]): TestResult[] => {
    if (type === 'child') pendingEvents = data as TapEvent[];
    if (type !== 'assert') return [];
    const { name: title, ok, skip, todo } = data as Result;
    const [childEvents, titles] = [pendingEvents, [...parentTitles, title]];
    pendingEvents = undefined;
    if (!childEvents && !((skip || todo) && !parentTitles.length)) return [];
    const status = skip || todo ? 'skipped' : ok ? 'passed' : 'failed';
    const message = status === 'failed' ? getFailureMessage(childEvents ?? []) : undefined;
    const test = { name: titles.join(' > '), title, file, status, message } as const;
    return [test, ...parseSubtests(childEvents ?? [], file, titles)];
  });
}

/** Parses `text`, the TAP output of the test file `file`. */
export function parseTap(file: string, text: string): TestResult[] {
  const events = Parser.parse(text) as TapEvent[];
  const tests = parseSubtests(events, file, []);
  // Assertions outside any subtest count as one test, named after the file.
  const topLevelAssertions = events.filter(
    ([type, data]) => type === 'assert' && !tests.some(({ name }) => name === (data as Result).name),
  );
  const message = getFailureMessage(topLevelAssertions);
  if (topLevelAssertions.length)
    tests.push({ name: file, title: file, file, status: message === undefined ? 'passed' : 'failed', message });
  const hasPlan = /^1\.\.\d/m.test(text);
  return hasPlan ? tests : [...tests, createBlocker(file, file, text.slice(-2000) || 'The file did not finish.')];
}

/** Parses the TAP output of a whole command, in which each test point is one test. */
export function parseTapStream(text: string): TestResult[] {
  const parsePoints = (events: TapEvent[], parentTitles: string[]): TestResult[] =>
    events.flatMap(([type, data], index): TestResult[] => {
      if (type !== 'assert') return [];
      const { id, name, ok, skip, todo, diag } = data as Result;
      const titles = [...parentTitles, name || `test ${id}`];
      const previous = events.slice(0, index).findLast(([other]) => other === 'child' || other === 'assert');
      const children = previous?.[0] === 'child' ? parsePoints(previous[1] as TapEvent[], titles) : [];
      if (children.length && ok === children.every(({ status }) => status !== 'failed')) return children;
      const status = skip || todo ? 'skipped' : ok ? 'passed' : 'failed';
      const message = status === 'failed' ? getDiagnostics(events, index, diag) : undefined;
      return [...children, { name: titles.join(' > '), title: titles.at(-1) as string, status, message }];
    });
  // A command may run several programs, each with its own plan.
  const streams = text.split(/^1\.\.\d+.*\n?|^TAP version \d+\n/m);
  return streams.flatMap((stream) => parsePoints(Parser.parse(stream) as TapEvent[], []));
}

/** Returns the YAML diagnostics of the test point at `index`, or else the comments that follow it. */
function getDiagnostics(events: TapEvent[], index: number, diagnostics: unknown): string {
  if (diagnostics) return (diagnostics as { message?: string }).message?.toString() ?? JSON.stringify(diagnostics);
  const following = events.slice(index + 1, index + 30).filter(([type]) => type !== 'line');
  const end = following.findIndex(([type]) => type === 'assert' || type === 'complete');
  const comments = following.slice(0, end < 0 ? undefined : end).filter(([type]) => type === 'comment');
  return comments.map(([, comment]) => String(comment).replace(/^\s*# ?/, '')).join('');
}
