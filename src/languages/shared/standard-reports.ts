import fs from 'node:fs';
import path from 'node:path';
import { listDirectoryEntries } from '../../common/files/paths.ts';
import { joinPath } from '../project.ts';
import { createBlocker, readStageFile, type RunnerContext, type TestResult } from '../runner.ts';
import { readReports, toRepositoryPath } from './event-reports.ts';
import { listJunitCases } from './junit-reports.ts';
import { parseTapStream } from './tap.ts';
import { parseXmlReport } from './xml-reports.ts';

const MAX_REPORT_DEPTH = 5;
const UNSEARCHED_DIRECTORY_PATTERN = /^(\.git|node_modules|vendor|\.?venv|CMakeFiles)$/;
const XML_OUTPUT_PATTERN = /^<testsuites\b[^]*?<\/testsuites>|^<testsuite\b[^]*?<\/testsuite>/gm;

/** Returns the contents of the untracked XML files that the command wrote in the project. */
function readWrittenXmlFiles(context: RunnerContext): string[] {
  const getChangeTime = (file: string) => fs.lstatSync(file, { throwIfNoEntry: false })?.ctimeMs;
  // This file is written just before the command starts, so an older report belongs to another run.
  const startTime = getChangeTime(path.join(context.reportsDirectory, 'selection')) ?? Infinity;
  const trackedFiles = new Set(context.paths);
  const listFiles = (directory: string, depth: number): string[] =>
    listDirectoryEntries(path.join(context.root, directory)).flatMap((entry) => {
      const file = joinPath(directory, entry.name);
      if (!entry.isDirectory()) return entry.name.endsWith('.xml') && !trackedFiles.has(file) ? [file] : [];
      return depth < MAX_REPORT_DEPTH && !UNSEARCHED_DIRECTORY_PATTERN.test(entry.name)
        ? listFiles(file, depth + 1)
        : [];
    });
  return listFiles(context.directory, 0)
    .filter((file) => (getChangeTime(path.join(context.root, file)) ?? 0) >= startTime)
    .sort()
    .map((file) => readStageFile(file, context));
}

function readJunitResults(output: string, context: RunnerContext): TestResult[] {
  const sources = [
    () => readReports(context, '.xml'),
    () => output.match(XML_OUTPUT_PATTERN) ?? [],
    () => readWrittenXmlFiles(context),
  ];
  const trackedFiles = new Set(context.paths);
  for (const readTexts of sources) {
    const cases = readTexts().flatMap((text) => listJunitCases(parseXmlReport(text) ?? {}));
    if (!cases.length) continue;
    return cases.map(({ attributes: { name = '', classname, file }, suites, status, message }) => {
      const suite = suites.at(-1);
      const candidates = [file, suite?.file, classname, suite?.name].flatMap((candidate) =>
        candidate ? toRepositoryPath(candidate, context) : [],
      );
      return {
        name: [...new Set([classname || suite?.name, name])].filter(Boolean).join(' > '),
        title: name,
        file: candidates.find((candidate) => trackedFiles.has(candidate)),
        status,
        message,
      };
    });
  }
  return [];
}

function readTapResults(output: string): TestResult[] {
  const plannedCounts = [...output.matchAll(/^1\.\.(\d+)/gm)].map(([, count]) => Number(count));
  if (!plannedCounts.length && !/^TAP version \d+$/m.test(output)) return [];
  const tests = parseTapStream(output);
  const plannedCount = plannedCounts.reduce((sum, count) => sum + count, 0);
  const pointCount = output.match(/^(not )?ok\b/gm)?.length ?? 0;
  if (!tests.length || (plannedCounts.length && pointCount >= plannedCount)) return tests;
  return [...tests, { ...createBlocker('the TAP plan', undefined, output.slice(-2000)), status: 'failed' }];
}

/** Reads JUnit XML or TAP from a command that started no known runner. Returns undefined if it produced neither. */
export function readStandardReports(output: string, context: RunnerContext): TestResult[] | undefined {
  const junitResults = readJunitResults(output, context);
  const tests = junitResults.length ? junitResults : readTapResults(output);
  return tests.length ? tests : undefined;
}
