import { getErrorMessage } from '../../common/errors.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { isTestPath } from '../../common/test-paths.ts';
import { toSingleLine } from '../../common/text/format.ts';
import type { StagedChange } from '../../journal/schema/shared.ts';
import { describeBisection } from '../../journal/selectors/diagnosis.ts';
import type { ResolveState } from '../../journal/state.ts';
import type { Services } from '../engine/step-context.ts';
import { Halt } from '../engine/transition.ts';

const isRegression = ({ classification, ticket }: ResolveState): boolean =>
  !!classification?.regression ||
  [ticket?.title ?? '', ...(ticket?.labels ?? [])].some((text) => /\bregress(ion|ed)\b/i.test(text));

/** If the ticket reports a regression, records the commit at which `test` of `change` began to fail. Runs once. */
export async function bisectRegression(
  services: Services<
    'journal' | 'frontend' | 'signal' | 'stages' | 'commands' | 'loadProject' | 'reportProgress',
    ResolveState
  >,
  change: StagedChange,
  test: { name: string; file?: string } | undefined,
): Promise<void> {
  const { journal, frontend, signal, stages, commands, loadProject, reportProgress } = services;
  const { repository, findings: investigation, bisection } = journal.state;
  const { bisectSeconds } = frontend.settings.proof;
  if (!test?.file || !repository || bisection !== undefined || !bisectSeconds || !isRegression(journal.state)) return;

  reportProgress('Searching the history for the commit that introduced this');
  const [{ findIntroducingCommit }, trees, { policy }] = await Promise.all([
    import('../../proof/bisect.ts'),
    stages.getTrees(),
    loadProject(),
  ]);
  const paths = change.files.map(({ path }) => path);
  const files = [test.file];
  const budget = AbortSignal.timeout(Math.ceil(bisectSeconds * 1000));
  let failureReason = 'the test passes at no earlier commit that can run it.';
  const found = await findIntroducingCommit({
    trees,
    policy,
    startCommit: repository.uncommitted?.headCommit ?? repository.baseCommit,
    testName: test.name,
    testTree: change.tree,
    testPaths: [...new Set([...paths.filter(isTestPath), ...files.filter(isTestPath)])],
    suspectPaths: [...paths, ...(investigation?.evidence ?? []).map(({ path }) => path)].filter(
      (path) => !isTestPath(path),
    ),
    runTest(tree) {
      budget.throwIfAborted();
      return commands.runTests(tree, { files }, { signal: budget });
    },
  }).catch((error: unknown) => {
    signal.throwIfAborted();
    if (error instanceof Halt) throw error;
    // An old commit may be impossible to check out, as in a partial clone. The fix is delivered regardless.
    failureReason = budget.aborted ? `proof.bisectSeconds (${bisectSeconds}) ran out.` : getErrorMessage(error);
  });
  const result = found
    ? { commit: found.commit, subject: toSingleLine(await redactSecrets(found.subject)), test: test.name }
    : null;
  journal.record({ bisection: result });
  reportProgress(result ? describeBisection(result) : `No commit was identified: ${failureReason}`);
}
