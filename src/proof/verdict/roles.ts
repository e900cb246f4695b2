import type { TestRole, TestRow, TestStatus } from '../../journal/schema/proof.ts';
import { formatLiteral } from '../../languages/shared/tokens.ts';
import { findReadSourceFile, mocksNewDefinition } from '../change/fix/reproduction.ts';
import type { TestEdits } from '../change/test-edits.ts';
import { findReplacedInput } from '../change/tests/comparison.ts';
import { type TestHistory, isFailureStatus, type TestOutcome, type TestCase } from './test-history.ts';
import { TestMatcher } from './test-matcher.ts';
import { classifyFailure } from './failure-cause.ts';
import { isSandboxError } from './failure-messages.ts';
import { describeNewIntermittency } from './intermittency.ts';
import { isSameSelection } from '../execution/results.ts';

export interface TestFinding extends TestRow {
  test: TestCase;
  /** The test fails without the fix and passes with it. */
  provesChange: boolean;
  /** An earlier failure kept the test from running. */
  unreached: boolean;
  /** The change added or edited the test. */
  isEdited: boolean;
}

/** A failure counts only if the same selection passes with the change, because some tests fail in isolation. */
function findFailureWithoutFix(history: TestHistory, test: TestCase, newNames: string[]): TestOutcome | undefined {
  const outcomes = history.getOutcomes(test, 'before');
  if (outcomes.some(({ status }) => status === 'passed')) return undefined;
  const passes = history.getOutcomes(test, 'after').filter(({ status }) => status === 'passed');
  const controlled = outcomes
    .filter(
      ({ status, run }) =>
        isFailureStatus(status) && passes.some((pass) => isSameSelection(pass.run.selection, run.selection)),
    )
    .map((outcome) => ({ ...outcome, status: classifyFailure(test, outcome, newNames) }));
  return controlled.find(({ status }) => status === 'failed') ?? controlled[0];
}

function classifyTest(
  test: TestCase,
  history: TestHistory,
  matcher: TestMatcher,
  { files, fix }: TestEdits,
): TestFinding | undefined {
  const baseTest = matcher.getBaseTest(test);
  const edit = matcher.findEdit(test);
  const isEdited = !!edit && !edit.same;
  const base = history.getOutcome(baseTest, 'base');
  const isAdded = (!base || base.inferred) && ((!!edit && !edit.old) || (!base && matcher.isInNewFile(test)));
  const baseStatus: TestStatus = isAdded ? 'absent' : (base?.status ?? 'not-run');
  const fullSuiteOutcome = history.getOutcomes(test, 'after').find(({ run }) => !run.selection);
  const afterOutcome =
    baseStatus === 'passed' && fullSuiteOutcome ? fullSuiteOutcome : history.getOutcome(test, 'after');
  if (!afterOutcome) return undefined;
  const beforeOutcome = history.getOutcome(test, 'before');
  const readsSource = isEdited && !!edit.new && !!findReadSourceFile(edit.new, fix?.sourcePaths ?? []);
  const failure =
    afterOutcome.status === 'passed' && !readsSource
      ? findFailureWithoutFix(history, test, fix?.newNames ?? [])
      : undefined;
  if (failure && edit?.new && mocksNewDefinition(edit.new, fix?.definedNames ?? [])) failure.status = 'error';
  const unreached = afterOutcome.status === 'not-run' || (!!afterOutcome.inferred && afterOutcome.status !== 'absent');
  const createFinding = (
    role: TestRole,
    message?: string,
    before = failure?.status ?? beforeOutcome?.status ?? baseStatus,
  ): TestFinding => ({
    test,
    name: test.name,
    file: test.file,
    line: edit?.new?.line,
    role,
    before,
    after: unreached ? 'not-run' : afterOutcome.status,
    message,
    provesChange: !!failure && (role === 'proves' || role === 'changed-expectation'),
    unreached: unreached && role === 'broken',
    isEdited,
  });

  if (history.isFlaky(test)) {
    const sides = ['after', 'before', 'base'] as const;
    const failedOutcome = sides
      .flatMap((side) => history.getOutcomes(test, side))
      .find(({ status, inferred }) => isFailureStatus(status) && !inferred);
    const intermittency = failedOutcome && describeNewIntermittency(history, test);
    if (intermittency)
      return {
        ...createFinding('broken', `${intermittency} ${failedOutcome.message ?? ''}`, 'passed'),
        after: 'failed',
      };
    return failedOutcome && createFinding('flaky', failedOutcome.message);
  }
  if (unreached)
    return baseStatus === 'passed'
      ? createFinding('broken', afterOutcome.message ?? 'The run ended before it reached this test.', baseStatus)
      : undefined;
  if (isFailureStatus(afterOutcome.status)) {
    if (baseStatus !== 'passed' && isSandboxError(afterOutcome.message))
      return createFinding('sandboxed', afterOutcome.message);
    if (
      baseStatus === 'passed' &&
      !history.hasControlRun(test, baseTest) &&
      history.getOutcomes(test, 'after').some(({ status }) => status === 'passed')
    )
      return createFinding('flaky', afterOutcome.message, baseStatus);
    const failedAtBase = isFailureStatus(baseStatus) || (baseStatus === 'not-run' && !isEdited && !test.blocker);
    return createFinding(failedAtBase ? 'still-red' : 'broken', afterOutcome.message, baseStatus);
  }
  if (test.blocker) return undefined;
  if (afterOutcome.status !== 'passed') {
    const ranBefore = (baseStatus === 'passed' || isFailureStatus(baseStatus)) && !base?.inferred;
    const message = afterOutcome.status === 'skipped' ? 'It is now skipped.' : 'It was removed, or is no longer run.';
    return ranBefore ? createFinding('weakened', message, baseStatus) : undefined;
  }
  const originals = history
    .getOutcomes(baseTest, 'original')
    .filter(({ status }) => status === 'passed' || isFailureStatus(status));
  const originalFailure =
    baseStatus !== 'absent' &&
    originals.length > 1 &&
    originals.every(({ status }) => isFailureStatus(status)) &&
    originals[0];
  // If the original file fails to load, only its edited tests count as changed expectations.
  if (originalFailure && (isEdited || !originalFailure.inferred)) {
    if (beforeOutcome?.status === 'passed') {
      return createFinding(
        'weakened',
        `The original test fails on the new code, and the edited test passes without the fix. ${originalFailure.message ?? ''}`,
      );
    }
    // A table can also be declared outside the test.
    const input = [edit, files.find(({ path }) => path === test.file)?.rest]
      .map(
        (each) => originalFailure.status === 'failed' && each?.old && each.new && findReplacedInput(each.old, each.new),
      )
      .find(Boolean);
    if (input)
      return createFinding(
        'weakened',
        `The original test fails on the new code, and the edited test no longer uses its input ${formatLiteral(input)}. ${originalFailure.message ?? ''}`,
      );
    return createFinding(
      'changed-expectation',
      `The original test fails on the new code. ${originalFailure.message ?? ''}`,
    );
  }
  // The test may pass at the base when it has network access.
  if (failure && !isEdited && isFailureStatus(baseStatus) && isSandboxError(failure.message))
    return createFinding('sandboxed', failure.message);
  if (failure) return createFinding('proves', failure.message);
  if (beforeOutcome?.status === 'passed' && isFailureStatus(baseStatus))
    return createFinding('mended', undefined, baseStatus);
  return beforeOutcome?.status === 'passed' && (baseStatus === 'absent' || isEdited)
    ? createFinding('passes-anyway')
    : undefined;
}

/**
 * A table may lose a row that the change breaks if its test gains an assertion for the new behaviour, and another row
 * then fails without the fix. That changes an expectation. Dropping the row alone weakens the test.
 */
function reclassifyReplacedRow(finding: TestFinding, findings: TestFinding[], matcher: TestMatcher): TestFinding {
  if (finding.role !== 'weakened' || finding.after !== 'absent') return finding;
  const edit = matcher.findEdit(finding.test);
  if (!edit?.old || !edit.new || edit.new.assertions.length <= edit.old.assertions.length) return finding;
  if (!findings.some(({ provesChange, test }) => provesChange && matcher.findEdit(test) === edit)) return finding;
  return {
    ...finding,
    role: 'changed-expectation',
    message: 'This row was replaced, and the test has new assertions.',
  };
}

/** Assigns each test its role in the proof. Unedited tests that pass on both sides are omitted. */
export function classifyTests(history: TestHistory, edits: TestEdits): TestFinding[] {
  const matcher = new TestMatcher(history, edits);
  const renamed = matcher.renamedTests;
  const findings = history.tests
    .flatMap((test) => (renamed.has(test) ? [] : (classifyTest(test, history, matcher, edits) ?? [])))
    .map((finding, _index, all) => reclassifyReplacedRow(finding, all, matcher));
  // A new test that fails to load without the fix also fails the unedited tests in its file.
  const isCollateralFailure = ({ test, role, before }: TestFinding) =>
    role === 'proves' &&
    before === 'error' &&
    history.getOutcome(test, 'base')?.status === 'passed' &&
    (matcher.findEdit(test)?.same ?? true);
  const others = findings.filter((finding) => !isCollateralFailure(finding));
  return others.some(({ provesChange }) => provesChange) ? others : findings;
}
