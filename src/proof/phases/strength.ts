// Phase 5: the checks without the change's suppressions, and the own tests on mutants of the fix.
import { toSingleLine } from '../../common/text/format.ts';
import type { Trees } from '../../git/trees.ts';
import type { TestSelection } from '../../languages/runner.ts';
import { hasFailedTest, type SideRun } from '../execution/results.ts';
import type { ProofSession } from '../session.ts';
import { type StrengthResult, testMutants } from '../strength/mutation-testing.ts';
import { findNewProblems } from '../verdict/diagnostics.ts';
import { extractErrorLines } from '../verdict/failure-messages.ts';
import { isFailureStatus } from '../verdict/test-history.ts';

/** Mutants do not change the verdict, so they may not delay it for longer than this. */
const MAX_MUTATION_SECONDS = 30;
const RESERVED_CHECK_SECONDS = 60;

const composeVariant = (trees: Trees, tree: string, files: { path: string; text: string | undefined }[]) =>
  trees.compose(
    tree,
    files.map(({ path, text }) => ({ path, content: text === undefined ? undefined : Buffer.from(text) })),
  );

/** Returns a message if a lint or build command reports a new problem once the change's suppressions are removed. */
export async function findSilencedCheck(session: ProofSession, trees: Trees): Promise<string[]> {
  const { change, plan, runs } = session;
  const { suppressions } = change.fix;
  const checkRuns = runs
    .filter(({ side }) => side === 'after')
    .flatMap(({ steps }) => steps.filter(({ step, interruption }) => step.kind !== 'test' && !interruption));
  if (!suppressions.length || !checkRuns.length || plan.every(({ kind }) => kind === 'test')) return [];
  session.reserveSeconds(RESERVED_CHECK_SECONDS);
  const files = suppressions.map(({ path, unsuppressedText }) => ({ path, text: unsuppressedText }));
  const variant = await session.runChecks(await composeVariant(trees, change.tree, files));
  for (const { step, status, output } of variant?.steps ?? []) {
    const control = checkRuns.find((stepRun) => stepRun.step.id === step.id);
    // Removing a comment can change how a formatter wraps its line.
    if (!control || status !== 'failed' || /\b(prettier|black|format|fmt)\b/.test(step.command)) continue;
    const [newProblem] = findNewProblems(control.output, output, change.paths);
    const problem = newProblem ?? (control.status === 'passed' ? extractErrorLines(output) : '');
    const { path, line } = suppressions.find((each) => problem.includes(each.path)) ?? suppressions[0] ?? {};
    if (problem)
      return [
        `${path}${line ? `:${line}` : ''} silences \`${toSingleLine(step.command, 100)}\`, which otherwise reports: ${toSingleLine(problem, 200)}`,
      ];
  }
  return [];
}

/** Runs the tests that prove the change on its mutants, and their whole files on those that survive. */
export async function findStrengthWarnings(
  session: ProofSession,
  trees: Trees,
  maxMutantCount: number,
): Promise<StrengthResult> {
  const { change, history, ownSelection } = session;
  const provingFiles = session.findings.flatMap(({ provesChange, file }) => (provesChange && file) || []);
  const files = [...new Set([...(ownSelection?.files ?? []), ...provingFiles])];
  if (!maxMutantCount || !files.length) return { warnings: [], notes: [] };
  const knownFailures = new Set(
    history.tests
      .filter((test) => history.getOutcomes(test, 'after').some(({ status }) => isFailureStatus(status)))
      .map(({ name }) => name),
  );
  const isKilledBy = ({ steps }: SideRun) =>
    !steps.some(({ step }) => step.kind === 'test') ||
    steps.some((stepRun) =>
      hasFailedTest(stepRun)
        ? stepRun.tests?.some(({ name, status }) => isFailureStatus(status) && !knownFailures.has(name))
        : stepRun.status !== 'passed',
    );
  const selections: TestSelection[] = [...(ownSelection?.titles ? [ownSelection] : []), { files }];
  const deadlineSeconds =
    session.getElapsedSeconds() + (session.deadlineSeconds < Infinity ? MAX_MUTATION_SECONDS : Infinity);
  return testMutants(change.fix.codeChanges, maxMutantCount, async (path, text) => {
    if (!session.hasTimeLeft() || session.getElapsedSeconds() > deadlineSeconds) return undefined;
    const tree = await composeVariant(trees, change.tree, [{ path, text }]);
    for (const selection of selections) {
      const run = await session.runOwnTests(tree, selection);
      if (!run) return undefined;
      if (isKilledBy(run)) return false;
    }
    return true;
  });
}
