// Separates the tests that the stage cannot run from those that fail in the repository.
import { formatCount } from '../../common/text/format.ts';
import { isInside } from '../../languages/project.ts';
import { declaresTest } from '../change/outline.ts';
import type { AnalyzedChange } from '../change/split.ts';
import type { TestOrder } from '../selection/test-order.ts';
import { findMissingPackage, isSandboxError } from './failure-messages.ts';
import type { TestFinding } from './roles.ts';
import { isFailureStatus, type TestHistory } from './test-history.ts';

/** The files of the user's checkout. */
export interface CheckoutFiles {
  tracked: string[];
  /** Files and directories that git does not track, which the stage may lack. */
  untracked: string[];
}

export interface EnvironmentError {
  kind: 'untracked-file' | 'server' | 'package' | 'program' | 'variable' | 'sandbox';
  /** Completes "The test needs …". */
  need: string;
  action: string;
}

/** A test that could not run. */
export interface BlockedTest extends EnvironmentError {
  finding: TestFinding;
}

const NOT_FOUND_PATTERN =
  /Cannot find|Failed to (resolve|load)|No module named|No such file|ENOENT|not found|cannot load/i;
const CONNECTION_PATTERN =
  /ECONNREFUSED|connection refused|(could not|can't|cannot|failed to) connect to|^fetch failed|ConnectException|Is the server running/im;
const PROGRAM_PATTERN =
  /spawn(?:Sync)? (\S+) ENOENT|sh: (?:(?:line )?\d+: )?([\w.-]+): (?:command )?not found|"([\w.-]+)": executable file not found/;
const VARIABLE_PATTERN =
  /\b([A-Z][A-Z\d]*_[A-Z\d_]+)\W+(?:environment variable )?(?:is not set|must be set|is required)|[Ee]nvironment variable not found: (\w+)/;

const findCapture = (pattern: RegExp, message: string) => pattern.exec(message)?.slice(1).find(Boolean);

function findUntrackedPath(message: string, { untracked }: CheckoutFiles): string | undefined {
  const lines = message.split('\n').filter((line) => NOT_FOUND_PATTERN.test(line));
  const mentions = lines
    .flatMap((line) => line.replace(/ imported from .*/, '').match(/[\w./@-]+/g) ?? [])
    .flatMap((mention) => [mention, mention.replaceAll('.', '/')])
    .filter((mention) => /[./]/.test(mention))
    .map((mention) => `/${mention}/`);
  const listSpellings = (entry: string) => {
    const segments = entry.replace(/\/$/, '').split('/');
    // An import names neither the directories above its own nor the file's extension.
    const name = segments.at(-1) ?? '';
    return [name, name.replace(/(.)\.\w+$/, '$1')].map((spelling) => `/${spelling}/`);
  };
  return untracked.find((entry) =>
    listSpellings(entry).some((spelling) => mentions.some((mention) => mention.includes(spelling))),
  );
}

export function findEnvironmentError(message: string, checkout: CheckoutFiles): EnvironmentError | undefined {
  const untrackedPath = findUntrackedPath(message, checkout);
  if (untrackedPath) {
    const action = /(^|\/)\.env/.test(untrackedPath)
      ? 'Run `fixproof setup` to provide its variables.'
      : 'List it under `environment.include` in .fixproof/config.yaml, or name the command that generates it under `projects`.';
    return { kind: 'untracked-file', need: `${untrackedPath}, which git does not track`, action };
  }
  if (isSandboxError(message)) {
    const action = 'Set `sandbox.allowNetwork`, or rely on CI for it.';
    return { kind: 'sandbox', need: 'access that the sandbox denies', action };
  }
  if (CONNECTION_PATTERN.test(message)) {
    const action = 'Declare it under `environment.services` in .fixproof/config.yaml, or run `fixproof setup`.';
    return { kind: 'server', need: 'a server that does not run in the sandbox', action };
  }
  const variable = findCapture(VARIABLE_PATTERN, message);
  if (variable) {
    const action = 'Set it under `environment.variables` in .fixproof/config.yaml.';
    return { kind: 'variable', need: `the variable ${variable}`, action };
  }
  const program = findCapture(PROGRAM_PATTERN, message);
  if (program) return { kind: 'program', need: `${program}, which is not on the PATH`, action: 'Install it.' };
  const name = findMissingPackage(message);
  // A missing module of the project's own package is an error in the repository.
  if (!name || checkout.tracked.some((file) => `/${file}`.includes(`/${name}/__init__.py`))) return undefined;
  return { kind: 'package', need: `${name}, which is not installed`, action: 'Install it in your checkout.' };
}

/** Returns the failing tests whose cause, which the base has too, is in the environment. */
export function findBlockedTests(
  findings: TestFinding[],
  history: TestHistory,
  checkout: CheckoutFiles,
  serviceErrorsByStep: Map<string, string>,
): BlockedTest[] {
  const errorsByMessage = new Map<string, EnvironmentError | undefined>();
  const findError = (message = '') => {
    if (!errorsByMessage.has(message)) errorsByMessage.set(message, findEnvironmentError(message, checkout));
    return errorsByMessage.get(message);
  };
  const failing = findings.filter(({ after }) => isFailureStatus(after));
  const oldTests = failing.flatMap((finding) => {
    if (finding.role !== 'still-red' && finding.role !== 'sandboxed') return [];
    const action = serviceErrorsByStep.get(finding.test.step.id);
    if (action) return [{ kind: 'server' as const, need: 'working services', action, finding }];
    const error = findError(
      finding.role === 'sandboxed' ? finding.message : history.getOutcome(finding.test, 'base')?.message,
    );
    return error ? [{ ...error, finding }] : [];
  });
  const newTests = failing.flatMap((finding) => {
    const error = finding.role === 'broken' && finding.before === 'absent' && findError(finding.message);
    const isKnown =
      error &&
      (error.kind === 'untracked-file' ||
        (error.kind === 'server' && serviceErrorsByStep.has(finding.test.step.id)) ||
        oldTests.some(({ need }) => need === error.need));
    return isKnown ? [{ ...error, finding }] : [];
  });
  return [...oldTests, ...newTests];
}

const describeNeed = ({ finding, need, action }: BlockedTest) =>
  `The tests in ${finding.file ?? finding.name} need ${need}. ${action}`;

/** Returns why the change counts as unchecked, if the tests that could not run are the ones that matter to it. */
export function describeUncheckedChange(
  blockedTests: BlockedTest[],
  findings: TestFinding[],
  history: TestHistory,
  { paths }: Pick<AnalyzedChange, 'paths'>,
  order: TestOrder,
): string | undefined {
  if (!blockedTests.length) return undefined;
  const findBlockedIn = (files: string[]) => blockedTests.find(({ finding }) => files.includes(finding.file ?? ''));
  const isOwn = ({ finding }: BlockedTest) =>
    paths.includes(finding.file ?? '') && (finding.test.blocker || finding.isEdited);
  const ownTest = findings.some(({ provesChange }) => provesChange) ? undefined : blockedTests.find(isOwn);
  if (ownTest) return `The change’s own tests could not run. ${describeNeed(ownTest)}`;
  const passingFiles = new Set(
    history.tests.flatMap((test) => (history.getOutcome(test, 'after')?.status === 'passed' ? test.file : [])),
  );
  for (const [file, testFiles] of order.directTests) {
    const blocked = !testFiles.some((testFile) => passingFiles.has(testFile)) && findBlockedIn(testFiles);
    if (blocked) return `No test of ${file} could run. ${describeNeed(blocked)}`;
  }
  // These tests run in the user's checkout, so the change could break them there.
  const dependent = blockedTests.find(
    ({ kind, finding }) => kind === 'untracked-file' && order.distances.has(finding.file ?? ''),
  );
  return dependent && `Tests that depend on the change could not run. ${describeNeed(dependent)}`;
}

/** Returns one note for each cause, with the action that fixes it. */
export const describeBlockedTests = (blockedTests: BlockedTest[]): string[] =>
  [...Map.groupBy(blockedTests, ({ need }) => need)].map(
    ([need, tests]) => `${formatCount(tests.length, 'test')} could not run without ${need}. ${tests[0]?.action}`,
  );

/** Returns why none of the tests that the change adds ran, if the runners collected none or skipped all. */
export function describeUnexecutedOwnTests(
  { blocks }: AnalyzedChange['edits'],
  history: TestHistory,
): string | undefined {
  const addedBlocks = blocks.flatMap((edit) => (edit.new && !edit.old ? edit.new : []));
  const files = [...new Set(addedBlocks.map(({ file }) => file))];
  // A result with no file may be that of an added test.
  if (!files.length || history.tests.some(({ file }) => !file)) return undefined;
  const fileTests = history.tests.filter(({ file = '' }) => files.some((ownFile) => isInside(ownFile, file)));
  if (!fileTests.length)
    return `No test command runs the tests in ${files[0]}. Name one that does under \`projects\` in .fixproof/config.yaml.`;
  const isSkipped = (block: (typeof addedBlocks)[number]) => {
    const tests = fileTests.filter((test) => declaresTest(block, test));
    return tests.length > 0 && tests.every((test) => history.getOutcome(test, 'after')?.status === 'skipped');
  };
  return addedBlocks.every(isSkipped)
    ? `The tests that the change adds to ${files[0]} are skipped. Provide what they require, or remove the skip.`
    : undefined;
}
