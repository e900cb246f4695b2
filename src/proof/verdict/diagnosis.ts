import { truncateMiddle } from '../../common/text/format.ts';
import type { InstallRun } from '../../environment/installer.ts';
import type { CheckRow } from '../../journal/schema/proof.ts';
import { joinPath } from '../../languages/project.ts';
import type { SideRun, StepRun } from '../execution/results.ts';
import { findNewProblems } from './diagnostics.ts';
import { extractErrorLines, isSandboxError } from './failure-messages.ts';
import { TestHistory, isFailureStatus } from './test-history.ts';

export interface DiagnosedFailure {
  project: string;
  kind: CheckRow['kind'];
  /** The test name or the command. */
  name: string;
  file?: string;
  line?: number;
  message: string;
  /** `error` is a failure to import or compile. */
  status: 'failed' | 'error';
}

/** The failures in one tree. */
export interface TreeDiagnosis {
  failures: DiagnosedFailure[];
  flaky: string[];
  sandboxed: string[];
  ranNothing: boolean;
}

const MAX_PROBLEMS_PER_COMMAND = 50;

function parseCommandFailures({ step, status, output }: StepRun): DiagnosedFailure[] {
  const { directory } = step.project;
  const failure = { project: directory, kind: step.kind, name: step.command, status: 'failed' as const };
  if (status === 'timed-out') return [{ ...failure, message: 'The command timed out.' }];
  const problems = step.kind === 'test' ? [] : findNewProblems('', output, []).slice(0, MAX_PROBLEMS_PER_COMMAND);
  if (!problems.length) return [{ ...failure, message: extractErrorLines(output) }];
  return problems.map((message) => {
    const [, file, line] = /([\w@./-]+\.[a-z]\w*)(?::\[?|\(| )(\d+)/.exec(message) ?? [];
    const repositoryPath = file?.startsWith(`${directory}/`) ? file : file && joinPath(directory, file);
    return { ...failure, message, file: repositoryPath, line: line ? Number(line) : undefined };
  });
}

/** `runs` are full-suite runs of one tree, with side `after`. The first includes the lint and build steps. */
export function buildDiagnosis(runs: SideRun[], installs: InstallRun[]): TreeDiagnosis {
  const history = new TestHistory(runs);
  const outcomes = history.tests.map((test) => ({ test, ...history.getOutcome(test, 'after') }));
  const flaky = history.tests.filter((test) => history.isFlaky(test));
  const failedOutcomes = outcomes.filter(
    ({ test, status, inferred }) => isFailureStatus(status) && !inferred && !flaky.includes(test),
  );
  const sandboxFailures = failedOutcomes.filter(({ message }) => isSandboxError(message));
  const hasFailedTest = ({ step }: StepRun) =>
    [...failedOutcomes.map(({ test }) => test), ...flaky].some((test) => test.step.id === step.id);
  const commands = (runs[0]?.steps ?? []).filter(
    (stepRun) => (stepRun.status === 'failed' || stepRun.status === 'timed-out') && !hasFailedTest(stepRun),
  );
  return {
    failures: [
      ...installs
        .filter(({ status }) => status !== 'passed')
        .map(
          ({ directory, command, output }): DiagnosedFailure => ({
            project: directory,
            kind: 'install',
            name: command,
            message: extractErrorLines(output),
            status: 'failed',
          }),
        ),
      ...failedOutcomes
        .filter((outcome) => !sandboxFailures.includes(outcome))
        .map(
          ({ test, status, message = '' }): DiagnosedFailure => ({
            project: test.step.project.directory,
            kind: 'test',
            name: test.name,
            file: test.file,
            message: truncateMiddle(message, 2000),
            status: status === 'error' ? 'error' : 'failed',
          }),
        ),
      ...commands.flatMap(parseCommandFailures),
    ],
    flaky: flaky.map(({ name }) => name),
    sandboxed: sandboxFailures.map(({ test }) => test.name),
    ranNothing: !commands.length && !outcomes.some(({ status }) => status === 'passed' || isFailureStatus(status)),
  };
}
