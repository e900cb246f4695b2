import { redactSecrets } from '../../common/secrets/redact.ts';
import { toSingleLine, truncateMiddle } from '../../common/text/format.ts';
import type { Investigation } from '../../journal/schema/resolve.ts';
import type { ResolveState } from '../../journal/state.ts';
import { FileRefusal } from '../../stage/files/refusal.ts';
import type { Services } from '../engine/step-context.ts';
import type { Transition } from '../engine/transition.ts';
import { WORK_STAGE } from '../resources/run-stages.ts';
import { bisectRegression } from './bisect.ts';

const MAX_TESTS = 10;
const MAX_MESSAGE_CHARS = 1000;

/** Records the tests on the stage that fail, and that do not at the base. Throws a `FileRefusal` if there is none. */
export async function verifyReproduction({
  journal,
  stages,
  commands,
}: Services<'journal' | 'stages' | 'commands', ResolveState>): Promise<void> {
  const stage = await stages.getStage(WORK_STAGE);
  const tree = await stage.snapshot();
  const files = (await stage.trees.listChanges(tree)).flatMap(({ path, status }) => (status === 'deleted' ? [] : path));
  if (!files.length) throw new FileRefusal('First add a test that fails because of this bug.');

  const [{ formatTestReport }, { isSandboxError }] = await Promise.all([
    import('../../proof/execution/test-report.ts'),
    import('../../proof/verdict/failure-messages.ts'),
  ]);
  const report = await commands.runTests(tree, { files });
  const failures = report.failures.filter(({ status, message }) => status === 'failed' && !isSandboxError(message));
  const baseFailures = failures.length ? (await commands.runTests(stage.trees.baseTree, { files })).failures : [];
  const newFailures = failures.filter(
    ({ name, file }) => !baseFailures.some((other) => other.name === name && other.file === file),
  );
  if (!newFailures.length) throw new FileRefusal(`No test of yours ran and failed:\n${formatTestReport(report)}`);
  const tests = await Promise.all(
    newFailures.slice(0, MAX_TESTS).map(async ({ name, file, message = '' }) => ({
      name,
      file,
      message: truncateMiddle(await redactSecrets(message), MAX_MESSAGE_CHARS),
    })),
  );
  journal.record({ reproduction: { tree, tests } });
}

/** Ends the run with `investigation` and its failing test. */
export async function deliverDiagnosis(
  services: Parameters<typeof bisectRegression>[0],
  investigation: Investigation,
): Promise<Transition> {
  const { journal } = services;
  // An imported run has the findings, but its tests have not run on this machine.
  if (journal.state.reproduction?.tree !== journal.state.change?.tree || !journal.state.reproduction)
    await verifyReproduction(services);
  const { change, reproduction } = journal.state;
  const [test] = reproduction?.tests ?? [];
  if (!change || !test) throw new Error('The diagnosis was accepted without a failing test.');
  await bisectRegression(services, change, test);
  const reason = `Diagnosed, not fixed. ${investigation.rootCause} The test “${toSingleLine(test.name)}” fails.`;
  return { goTo: 'report', data: { isDiagnosed: true, conclusion: { outcome: 'delivered', reason } } };
}
