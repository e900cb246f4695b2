import { toSingleLine, formatCount } from '../../common/text/format.ts';
import type { InstallRun } from '../../environment/installer.ts';
import type { Proof, ProofScope } from '../../journal/schema/proof.ts';
import { formatScope } from '../../journal/selectors/proof-scope.ts';
import { isInside } from '../../languages/project.ts';
import type { AnalyzedChange } from '../change/split.ts';
import type { SideRun } from '../execution/results.ts';
import type { PlannedStep } from '../selection/plan.ts';
import type { TestOrder } from '../selection/test-order.ts';
import { type CheckComparison, compareChecks } from './checks.ts';
import {
  type BlockedTest,
  type CheckoutFiles,
  describeBlockedTests,
  describeUncheckedChange,
  describeUnexecutedOwnTests,
  findBlockedTests,
} from './environment-errors.ts';
import { hasRunWhole } from './scope.ts';
import { extractErrorLines, findMissingPackage } from './failure-messages.ts';
import { type TestFinding, classifyTests } from './roles.ts';
import { describeFailedInstall, findServiceErrors, findSetupError } from './setup-errors.ts';
import { createInstallRow, buildTestRows } from './table.ts';
import { TestHistory, isFailureStatus } from './test-history.ts';
import { findWeakenedTests } from './weakened-tests.ts';

/** The input of `computeVerdict`. */
interface VerdictInput {
  change: Pick<AnalyzedChange, 'paths' | 'edits' | 'harness' | 'declared'>;
  /** One message for each changed file that no longer parses. */
  syntaxErrors?: string[];
  plan: PlannedStep[];
  runs: SideRun[];
  order: TestOrder;
  scope: ProofScope;
  checkout: CheckoutFiles;
  installs: InstallRun[];
  /** The change alters dependencies, but was tested with those that were already installed. */
  lacksDependencies: boolean;
  bug: boolean;
}

type VerdictSummary = Pick<Proof, 'verdict' | 'summary'>;

const UNINSTALLED_DEPENDENCIES_NOTE = 'The change alters dependencies, which were not installed for it.';

const MAX_NAME_LENGTH = 100;
const MAX_UNFINISHED_NOTES = 5;

/** Drops the outer suite names first, because the end of `name` identifies the test. */
function shortenTestName(name: string): string {
  const parts = name.split(' > ');
  while (parts.length > 1 && parts.join(' > ').length > MAX_NAME_LENGTH) parts.shift();
  return toSingleLine(parts.join(' > '), MAX_NAME_LENGTH);
}

const formatTestNames = (rows: { name: string }[]) =>
  `“${shortenTestName(rows[0]?.name ?? '')}”${rows.length > 1 ? ` and ${formatCount(rows.length - 1, 'other test')}` : ''}`;

const formatCommand = (command: string) => `\`${toSingleLine(command, 100)}\``;

function describeFailure(findings: TestFinding[], checks: CheckComparison[]): string | undefined {
  const broken = findings.filter(({ role }) => role === 'broken');
  const failedTests = broken.filter(({ unreached, test }) => !unreached && !test.opaque);
  const check = checks.find((candidate) => candidate.broken);
  if (check?.after === 'timed-out') return `${formatCommand(check.command)} timed out with the change.`;
  if (failedTests.length)
    return `${formatTestNames(failedTests)} ${failedTests.length > 1 ? 'fail' : 'fails'} with the change.`;
  if (check)
    return `${formatCommand(check.command)} ${check.before === 'passed' ? 'fails' : 'finds new problems'} with the change.`;
  return broken.length ? `With the change, the run ends before it reaches ${formatTestNames(broken)}.` : undefined;
}

/** After a failed install, a new failure in a suite that also fails at the base may be caused by the install. */
function findInstallError(
  findings: TestFinding[],
  checks: CheckComparison[],
  installs: InstallRun[],
): string | undefined {
  const broken = new Set(findings.flatMap(({ role, test }) => (role === 'broken' ? test.step.id : [])));
  const brokenChecks = checks.filter((check) => check.broken || broken.has(check.stepRun.step.id));
  const setupErrors = brokenChecks.map(({ before, stepRun }) =>
    before === 'passed' ? undefined : describeFailedInstall(stepRun, installs),
  );
  return setupErrors.every(Boolean) ? setupErrors[0] : undefined;
}

function describeMissingResults(checks: CheckComparison[], { plan }: VerdictInput): string {
  const tests = checks.filter((check) => check.kind === 'test');
  const { command, after, stepRun } = tests.find((check) => check.after !== 'passed') ?? tests[0] ?? {};
  if (!command && plan.some(({ kind }) => kind === 'test'))
    return 'No test finished within proof.budgetSeconds. Raise it, or use --full.';
  if (!command || !stepRun) return 'No test command was found. Name one under `projects` in .fixproof/config.yaml.';
  if (after === 'timed-out') return `${formatCommand(command)} timed out, as it does without the change.`;
  if (after === 'passed' || stepRun.tests?.length === 0) return `${formatCommand(command)} ran no tests.`;
  const cause = toSingleLine(
    extractErrorLines(stepRun.tests?.find((test) => isFailureStatus(test.status))?.message ?? stepRun.output),
    300,
  );
  return `${formatCommand(command)} ${after === 'not-run' ? 'could not be started' : 'fails without the change too'}${cause ? `: ${cause}` : '.'}`;
}

function describeFailedBuild(checks: CheckComparison[]): string | undefined {
  const build = checks.find(
    ({ stepRun, kind, after }) =>
      kind === 'build' && stepRun.step.once && !stepRun.step.isOptional && after !== 'passed',
  );
  const cause = build && toSingleLine(extractErrorLines(build.stepRun.output), 300);
  return build && `${formatCommand(build.command)}, which the tests need, fails with and without the change: ${cause}`;
}

/** Names the tests among `findings` that prove the change, in a sentence without its full stop. */
export function describeEvidence(findings: TestFinding[], bug: boolean): string | undefined {
  const provingFindings = findings.filter((finding) => finding.provesChange);
  const runtimeFailures = provingFindings.filter(({ before }) => before === 'failed');
  const proving = runtimeFailures.length || bug ? runtimeFailures : provingFindings;
  if (!proving.length) return undefined;
  const [fails, passes] = proving.length > 1 ? ['fail', 'pass'] : ['fails', 'passes'];
  const failureMode = runtimeFailures.length ? '' : ' to import or compile';
  return `${formatTestNames(proving)} ${fails}${failureMode} without the change and ${passes} with it`;
}

function getPassingVerdict(
  findings: TestFinding[],
  blockedTests: BlockedTest[],
  { bug, scope }: VerdictInput,
): VerdictSummary {
  const subject = scope.complete && !blockedTests.length ? 'nothing' : 'nothing that ran';
  const limits = [
    ...(scope.complete ? [] : [formatScope(scope)]),
    ...(blockedTests.length ? [`${formatTestNames(blockedTests.map(({ finding }) => finding))} could not run.`] : []),
  ];
  const evidence = describeEvidence(findings, bug);
  if (evidence) return { verdict: 'proven', summary: [`${evidence}, and ${subject} got worse.`, ...limits].join(' ') };
  const unloadedFindings = findings.filter((finding) => finding.provesChange);
  const reason = unloadedFindings.length
    ? `without the change ${formatTestNames(unloadedFindings)} cannot be imported or compiled, or uses a name that does not exist yet, which does not show the bug`
    : `no test ${scope.complete ? '' : 'that ran '}fails without the change`;
  return {
    verdict: 'no-regressions',
    summary: [`N${subject.slice(1)} got worse, but ${reason}.`, ...limits].join(' '),
  };
}

function buildNotes(
  { change, plan, runs, installs, lacksDependencies }: VerdictInput,
  history: TestHistory,
  findings: TestFinding[],
  checks: CheckComparison[],
): string[] {
  const unreached = findings.filter((finding) => finding.unreached).length;
  const opaque = history.tests
    .filter((test) => test.opaque && (history.getOutcome(test, 'after')?.status ?? 'not-run') !== 'not-run')
    .map((test) => test.step.id);
  const ranFiles = new Set(history.tests.filter((test) => !test.blocker).map((test) => test.file));
  const editedFiles = change.edits.blocks.flatMap((edit) => (edit.new && !edit.same ? [edit.new.file] : []));
  const unexecutedFiles =
    opaque.length || describeFailure(findings, checks) ? [] : editedFiles.filter((file) => !ranFiles.has(file));
  return [
    ...change.harness,
    ...checks.flatMap(({ stepRun }) => stepRun.environmentError ?? []),
    ...plan
      .filter((step) => !hasRunWhole(runs, 'after', step))
      .map(({ kind, command }) => `${formatCommand(command)} did not run${kind === 'test' ? ' in full' : ''}.`)
      .slice(0, MAX_UNFINISHED_NOTES),
    ...(lacksDependencies ? [UNINSTALLED_DEPENDENCIES_NOTE] : []),
    ...installs
      .filter(({ status }) => status !== 'passed')
      .map(
        ({ directory }) =>
          `The dependencies of ${directory === '.' ? 'the project' : directory} could not be installed.`,
      ),
    ...(unreached ? [`${formatCount(unreached, 'test')} that passed before could not be reached.`] : []),
    ...checks.flatMap(({ stepRun, command, before, after }) => {
      if (before === 'not-run' && after === 'not-run') return [`${formatCommand(command)} could not be started.`];
      if (before === 'timed-out' && after === 'timed-out')
        return [`${formatCommand(command)} times out with and without the change.`];
      return opaque.includes(stepRun.step.id)
        ? [`${formatCommand(command)} reports no per-test results, so only its exit code counts.`]
        : [];
    }),
    ...unexecutedFiles.map((file) => `The tests in ${file} were not run.`),
  ];
}

/** Computes the verdict from recorded runs, without side effects. */
export function computeVerdict(input: VerdictInput): Omit<Proof, 'baseCommit' | 'tree' | 'seconds'> {
  const { change, runs, installs } = input;
  const history = new TestHistory(runs);
  const recorded = compareChecks(runs, change.paths);
  const setupErrors = new Map(
    recorded
      .filter(({ after }) => after !== 'passed')
      .map(({ stepRun, baseRun }) => [stepRun.step.id, findSetupError(stepRun, baseRun, installs, change.declared)]),
  );
  const checks = recorded.map(
    (check): CheckComparison =>
      setupErrors.get(check.stepRun.step.id) ? { ...check, after: 'not-run', newProblems: [], broken: false } : check,
  );
  const classified = classifyTests(history, change.edits).filter(
    ({ test, after, message }) =>
      !setupErrors.get(test.step.id) || (after === 'failed' && !test.opaque && !findMissingPackage(message)),
  );
  const blockedTests = findBlockedTests(classified, history, input.checkout, findServiceErrors(runs));
  const blockedFindings = new Set(blockedTests.map(({ finding }) => finding));
  const findings = classified.map(
    (finding): TestFinding =>
      blockedFindings.has(finding) && finding.role !== 'sandboxed' ? { ...finding, role: 'could-not-run' } : finding,
  );
  const tests = buildTestRows(findings, findWeakenedTests(change.edits, history));
  const outcomes = history.tests
    .filter((test) => !test.blocker)
    .map((test) => ({ test, outcome: history.getOutcome(test, 'after') }));
  // A command with only an exit code is listed among the checks, and is not counted as a test.
  const countTests = (status: string) =>
    outcomes.filter(({ test, outcome }) => !test.opaque && outcome?.status === status && !outcome.inferred).length;

  const selectVerdict = (): VerdictSummary => {
    const failing = describeFailure(findings, checks);
    if (input.syntaxErrors?.[0]) return { verdict: 'failing', summary: input.syntaxErrors[0] };
    const brokeOldTest = findings.some(({ role, before }) => role === 'broken' && before === 'passed');
    if (failing && input.lacksDependencies && !brokeOldTest) {
      return { verdict: 'unchecked', summary: `${failing} ${UNINSTALLED_DEPENDENCIES_NOTE}` };
    }
    const installError = failing && !brokeOldTest && findInstallError(findings, checks, installs);
    if (installError) return { verdict: 'unchecked', summary: `${failing} ${installError}` };
    if (failing) return { verdict: 'failing', summary: failing };
    const weakened = tests.filter(({ role }) => role === 'weakened');
    const weakening = weakened.length ? `The change weakens ${formatTestNames(weakened)}.` : change.harness[0];
    if (weakening) return { verdict: 'weakened', summary: weakening };

    const ranAny = outcomes.some(
      ({ test, outcome }) =>
        outcome?.status === 'passed' ||
        (outcome?.status === 'failed' && !test.opaque && !setupErrors.get(test.step.id)),
    );
    const executedChecks = checks.filter(({ kind, after }) => kind === 'test' && after !== 'not-run');
    // If languages share a directory, a setup error in one must not invalidate the test results of another.
    const isCovered = (file: string, project: string) =>
      executedChecks.some((other) => isInside(file, other.project) && isInside(other.project, project));
    const isRelevant = ({ kind, project }: CheckComparison) =>
      kind === 'test' && (!ranAny || change.paths.some((file) => isInside(file, project) && !isCovered(file, project)));
    const setupError = recorded
      .filter(isRelevant)
      .map(({ stepRun }) => setupErrors.get(stepRun.step.id))
      .find(Boolean);
    const timedOutChecks = checks.filter(
      ({ after, stepRun }) => after === 'timed-out' && stepRun.tests?.some((test) => test.status === 'not-run'),
    );
    const blockedReason = describeUncheckedChange(blockedTests, findings, history, change, input.order);
    const failedInstall =
      blockedReason && checks.map(({ stepRun }) => describeFailedInstall(stepRun, installs)).find(Boolean);
    const uncheckedReason = setupError ?? failedInstall ?? blockedReason ?? describeFailedBuild(checks);
    if (uncheckedReason || !ranAny || timedOutChecks.length)
      return {
        verdict: 'unchecked',
        summary: uncheckedReason ?? describeMissingResults(timedOutChecks.length ? timedOutChecks : checks, input),
      };
    const unexecuted =
      !findings.some(({ provesChange }) => provesChange) && describeUnexecutedOwnTests(change.edits, history);
    if (unexecuted) return { verdict: 'unchecked', summary: unexecuted };
    return getPassingVerdict(findings, blockedTests, input);
  };

  return {
    ...selectVerdict(),
    tests,
    totals: {
      passed: countTests('passed'),
      failed: countTests('failed') + countTests('error'),
      skipped: countTests('skipped'),
    },
    checks: [
      ...installs.map(createInstallRow),
      ...checks.map(({ stepRun: _stepRun, baseRun: _baseRun, selection: _selection, broken: _broken, ...row }) => row),
    ],
    notes: [...new Set([...buildNotes(input, history, findings, recorded), ...describeBlockedTests(blockedTests)])],
  };
}
