import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { getHomePath } from '../../common/files/home.ts';
import { tryReadText } from '../../common/files/paths.ts';
import { hashContent } from '../../common/text/format.ts';
import { getRunRepository } from '../change/staged-change.ts';
import type { StepContext } from '../engine/step-context.ts';
import type { Transition } from '../engine/transition.ts';

/** How long a repository's first run waits for the base's tests. Tests that cannot run usually fail sooner. */
const WAIT_SECONDS = { application: 30, other: 5 };
const APPLICATION_FILES = [
  '.env',
  '.env.example',
  'compose.yaml',
  'compose.yml',
  'docker-compose.yml',
  'docker-compose.yaml',
];
/** Recorded among the run's consents when the user continues without tests. */
const UNTESTED_CONSENT = 'continue without tests';

/** Returns why the tests cannot run at the base, if that is known within `waitSeconds`. */
async function findTestProblem(
  { commands, stages, signal }: StepContext,
  waitSeconds: number,
): Promise<string | undefined> {
  const baseline = commands.runBaseline();
  stages.runInBackground(baseline);
  const report = await Promise.race([baseline, delay(waitSeconds * 1000, undefined, { signal, ref: false })]);
  if (!report || report.passed) return undefined;
  return (await import('./environment-cause.ts')).findEnvironmentCause(report, await stages.getTrees());
}

/**
 * Opens a gate that offers to set up the environment if no test can run. With `isEarly`, before any model request, it
 * checks only an application. Returns a transition that restarts the step if a setup was saved.
 */
export async function offerSetup(
  context: StepContext,
  { isEarly }: { isEarly: boolean },
): Promise<Transition | undefined> {
  const { journal, execution, gates, consent, loadProject } = context;
  const { root, baseCommit } = getRunRepository(journal.state);
  const { environment, projects } = (await loadProject()).config;
  const isApplication =
    !!environment.services?.length || APPLICATION_FILES.some((file) => fs.existsSync(path.join(root, file)));
  const markerFile = getHomePath('setups', `${hashContent(root)}.checked`);
  const marker = hashContent([environment, projects]);
  if ((isEarly && !isApplication) || tryReadText(markerFile) === marker) return undefined;
  if (journal.state.consents?.includes(UNTESTED_CONSENT) || (await consent.getPendingQuestion())) return undefined;

  const problem = await findTestProblem(context, WAIT_SECONDS[isApplication ? 'application' : 'other']);
  if (!problem) {
    gates.withdrawStaleGate('command');
    fs.mkdirSync(path.dirname(markerFile), { recursive: true, mode: 0o700 });
    fs.writeFileSync(markerFile, marker);
    return undefined;
  }
  const { choice } = await gates.ask('setup', {
    kind: 'command',
    title: 'The tests cannot run, so a fix would be unchecked. Set up their environment first?',
    detail: `${problem}\nApprove to let a model propose a setup, which code verifies and you confirm. Reject to continue without tests. Or fix the cause, with \`fixproof setup\`, and resume.`,
  });
  if (choice === 'approve' && (await (await import('./run-setup.ts')).setUpInRun(context)))
    return { goTo: execution.step, feedback: execution.feedback, baseCommit };
  journal.record({ consents: [...(journal.state.consents ?? []), UNTESTED_CONSENT] });
  return undefined;
}
