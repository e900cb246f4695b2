import { isTestData, isTestPath } from '../../common/test-paths.ts';
import { formatCount, toSingleLine } from '../../common/text/format.ts';
import type { RepositoryConfig, Settings } from '../../config/schema.ts';
import { type Application, resolveApplication } from '../../environment/application/application.ts';
import type { SavedSetup } from '../../environment/application/saved-setup.ts';
import { describeCommands, findProjects, formatCommand } from '../../environment/projects.ts';
import { createShell } from '../../environment/shell.ts';
import type { Trees } from '../../git/trees.ts';
import { createPolicy } from '../../guard/policy.ts';
import { isInside, type Project } from '../../languages/project.ts';
import { formatTestReport, type TestReport } from '../../proof/execution/test-report.ts';
import { createProofLogDirectory } from '../../proof/log-directory.ts';
import { Prover } from '../../proof/prover.ts';
import { findLanguage } from '../../proof/selection/import-graph.ts';
import { isAuxiliaryProject } from '../../proof/selection/plan.ts';
import { extractErrorLines } from '../../proof/verdict/failure-messages.ts';
import { Stage } from '../../stage/stage.ts';
import { findEnvironmentCause } from './environment-cause.ts';

export interface VerificationOptions {
  config: RepositoryConfig;
  settings: Settings;
  saved: SavedSetup;
  sandboxed: boolean;
  signal: AbortSignal;
  onProgress: (text: string) => void;
  /** Runs only a few test files of each project, unless none of their tests passes. */
  isQuick?: boolean;
}

/** The result of running the tests at the base. */
export interface Verification {
  /** `partial` if some tests pass, but others cannot run or load. `unknown` if none finished in time. */
  status: 'ready' | 'partial' | 'broken' | 'unknown';
  /** Counts only tests that a runner reported, because any command can exit with code 0. */
  passedCount: number;
  /** One line for each project, with the cause and its fix if tests cannot run. */
  results: string[];
  /** The failures, for a model. */
  output: string;
}

const MAX_PROJECTS = 3;
const QUICK_FILE_COUNT = 3;
const QUICK_TIMEOUT_SECONDS = 30;
const HELPER_FILE_PATTERN = /(^|\/)(__init__|conftest|\w*helpers?|\w*utils?|setup\w*)[./]/i;

/** Returns the commands and the application that `saved` and `config` give. Runs no project command. */
export async function inspectSetup(
  trees: Trees,
  { config, settings, saved }: Pick<VerificationOptions, 'config' | 'settings' | 'saved'>,
) {
  const policy = createPolicy(settings, config);
  const [projects, application] = await Promise.all([
    findProjects(trees, config, trees.baseTree, saved),
    resolveApplication(trees, { config, policy, settings: settings.sandbox, saved }),
  ]);
  return { policy, projects, application, commands: describeCommands(projects) };
}

/** Returns the main projects that have tests, with their test files, largest first. */
function listTestedProjects(projects: Project[], files: string[]) {
  const testFiles = files.filter((file) => isTestPath(file) && !isTestData(file) && !HELPER_FILE_PATTERN.test(file));
  const isOwnedBy = ({ directory, language }: Project, file: string) =>
    isInside(file, directory) && !!findLanguage(file) && (!language || findLanguage(file)?.name === language);
  return projects
    .filter((project) => !isAuxiliaryProject(project) && project.steps.some(({ kind }) => kind === 'test'))
    .map((project) => ({ project, files: testFiles.filter((file) => isOwnedBy(project, file)) }))
    .sort((a, b) => b.files.length - a.files.length);
}

const pickSample = (files: string[]) =>
  files.filter((_, index) => index % Math.ceil(files.length / QUICK_FILE_COUNT) === 0);

async function describeReport(report: TestReport, trees: Trees, { missingTools }: Application) {
  const { passed, failed, timedOut, failures, output } = report;
  const unloaded = failures.find(({ status }) => status === 'error');
  const error = unloaded?.message ?? (passed || failed || timedOut ? undefined : (output ?? 'No test ran.'));
  const cause =
    (await findEnvironmentCause(report, trees)) ??
    (error === undefined ? undefined : [toSingleLine(extractErrorLines(error), 300), ...missingTools].join(' '));
  const totals = `${formatCount(passed, passed && report.isOpaque ? 'command' : 'test')} passed${failed ? `, ${failed} failed` : ''}${timedOut ? ' before the time limit' : ''}.`;
  return { hasProblem: cause !== undefined, text: [totals, cause].filter(Boolean).join(' ') };
}

/** Runs the tests of the base commit on a new stage, as a proof would. */
export async function verifyTests(trees: Trees, options: VerificationOptions): Promise<Verification> {
  const { settings, sandboxed, signal, onProgress, isQuick } = options;
  const { policy, projects, application } = await inspectSetup(trees, options);
  const tested = listTestedProjects(projects, await trees.listFiles(trees.baseTree));
  if (!tested.length)
    return {
      status: 'broken',
      passedCount: 0,
      results: ['No test command was found.'],
      output: 'No test command was found.',
    };

  const stage = await Stage.open(trees, 'setup');
  try {
    const shell = createShell(stage, { sandboxed, settings: settings.sandbox, policy, application });
    const prover = new Prover(shell, {
      projects,
      settings: settings.proof,
      logDirectory: createProofLogDirectory(),
      signal,
      onProgress,
    });
    const timeoutSeconds = isQuick ? QUICK_TIMEOUT_SECONDS : settings.proof.budgetSeconds;
    const outcomes = [];
    for (const { project, files } of tested.slice(0, MAX_PROJECTS)) {
      const runFiles = (selected?: string[]) =>
        prover.runTests(trees.baseTree, selected && { files: selected }, { timeoutSeconds, project });
      const sample = isQuick && files.length > QUICK_FILE_COUNT ? await runFiles(pickSample(files)) : undefined;
      const report = sample?.passed || sample?.timedOut ? sample : await runFiles();
      outcomes.push({ project, report, ...(await describeReport(report, trees, application)) });
    }
    const passedCount = outcomes.reduce((sum, { report }) => sum + (report.isOpaque ? 0 : report.passed), 0);
    const hasProblem = outcomes.some((outcome) => outcome.hasProblem);
    const hasResult = outcomes.some(({ report }) => report.passed || report.failed);
    const untriedCount = tested.length - outcomes.length;
    return {
      status: hasProblem
        ? outcomes.some(({ report }) => report.passed)
          ? 'partial'
          : 'broken'
        : hasResult
          ? 'ready'
          : 'unknown',
      passedCount,
      results: [
        ...outcomes.map(({ project, text }) => formatCommand(project.directory, text)),
        ...(untriedCount ? [`${formatCount(untriedCount, 'smaller project')} not tried.`] : []),
      ],
      output: outcomes
        .map(({ project, report }) => formatCommand(project.directory, formatTestReport(report)))
        .join('\n'),
    };
  } finally {
    await stage.close();
  }
}
