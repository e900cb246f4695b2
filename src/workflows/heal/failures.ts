import type { HostCiState } from '../../integrations/hosts/pull-request.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { decodeLeniently } from '../../common/text/decode.ts';
import { toSingleLine, truncateMiddle } from '../../common/text/format.ts';
import type { Trees } from '../../git/trees.ts';
import type { HealFailure, IgnoredFailures } from '../../journal/schema/heal.ts';
import type { HealState } from '../../journal/state.ts';
import type { DiagnosedFailure } from '../../proof/verdict/diagnosis.ts';
import type { Services } from '../engine/step-context.ts';
import type { StepJournal } from '../engine/step-journal.ts';
import { extractLogExcerpt, findInfrastructureError, findSourceLocations } from './ci-logs.ts';
import { classifyFailure } from './failure-type.ts';

const MAX_MESSAGE_CHARS = 1500;
const MAX_FAILURES = 100;

/** Records that the failures `names` are not healed, under the reason `kind`. */
export function ignoreFailures(journal: StepJournal<HealState>, kind: keyof IgnoredFailures, names: string[]): void {
  if (!names.length) return;
  const ignored = journal.state.setAside ?? {};
  journal.record({ setAside: { ...ignored, [kind]: [...new Set([...(ignored[kind] ?? []), ...names])] } });
}

/** Returns the location that the tool reported, or else one from the message, or else the test's declaration in `tree`. */
async function locateFailure(
  trees: Trees,
  tree: string,
  { name, file, line, message, status }: DiagnosedFailure,
): Promise<Pick<HealFailure, 'path' | 'line'>> {
  if (line) return { path: file, line };
  const locations = findSourceLocations(message, await trees.listFiles(tree));
  // Python lists the innermost frame last.
  if (/^\s*File "|\.py:\d+: in /m.test(message)) locations.reverse();
  const location = status === 'error' ? locations[0] : locations.find(({ path }) => !file || path === file);
  if (location || !file) return location ?? {};
  const [{ declaresTest }, { readTestDeclarations }, bytes] = await Promise.all([
    import('../../proof/change/outline.ts'),
    import('../../languages/parser.ts'),
    trees.read(tree, file),
  ]);
  const test = { file, name, title: name.split(' > ').at(-1) ?? name };
  const declarations = bytes ? await readTestDeclarations(file, decodeLeniently(bytes)) : [];
  return { path: file, line: declarations.find((each) => declaresTest({ ...each, file }, test))?.titleNode.line };
}

/** A command reports many diagnostics. Each is named by its text without the location, because an edit can move it. */
const formatFailureName = ({ kind, name, message }: DiagnosedFailure): string =>
  kind === 'test' ? name : `${name}: ${toSingleLine(message.replace(/^.*?\.\w+[:( ][\d:,)]+/, ''), 100)}`;

/** Runs the checks of every project on `tree`, by default the base, and returns the failures. */
export async function findLocalFailures(
  { journal, stages, commands }: Services<'journal' | 'stages' | 'commands', HealState>,
  tree?: string,
): Promise<{ failures: HealFailure[]; ranNothing: boolean }> {
  const { failures: diagnosed, flaky, sandboxed, ranNothing } = await (await commands.getProver()).diagnose(tree);
  const installFailures = diagnosed.filter(({ kind }) => kind === 'install');
  ignoreFailures(journal, 'flaky', flaky);
  ignoreFailures(journal, 'sandboxed', sandboxed);
  ignoreFailures(
    journal,
    'infrastructure',
    installFailures.map(({ name, message }) => `${name}: ${toSingleLine(message)}`),
  );

  const trees = await stages.getTrees();
  const stagedTree = journal.state.change?.tree ?? trees.baseTree;
  const failures: HealFailure[] = [];
  for (const failure of diagnosed.slice(0, MAX_FAILURES)) {
    const { project, kind, name, message } = failure;
    // Every check of a project fails if its dependencies are not installed.
    if (kind === 'install' || installFailures.some((install) => install.project === project)) continue;
    failures.push({
      type: classifyFailure(kind, name, message),
      source: 'local',
      project,
      name: formatFailureName(failure),
      ...(await locateFailure(trees, stagedTree, failure)),
      message: truncateMiddle(message, MAX_MESSAGE_CHARS),
    });
  }
  return { failures: failures.filter(({ name }) => !journal.state.setAside?.greenInCi?.includes(name)), ranNothing };
}

const reportsTestFailure = (log: string, testName: string): boolean =>
  log.split('\n').some((line) => line.includes(testName) && /fail|not ok|[✖✗×●]|^\s*\d+\) /i.test(line));

/** Returns the failed jobs that are not explained by `localFailures`, a flaky test or the CI infrastructure. */
export async function findCiFailures(
  { journal, stages }: Services<'journal' | 'stages', HealState>,
  { failed: failedJobs }: HostCiState,
  localFailures: HealFailure[],
): Promise<HealFailure[]> {
  const trees = await stages.getTrees();
  const files = await trees.listFiles(journal.state.change?.tree ?? trees.baseTree);
  const failures: HealFailure[] = [];
  for (const job of failedJobs) {
    const [name, message] = await Promise.all([redactSecrets(job.name), extractLogExcerpt(job.log)]);
    const infrastructureError = findInfrastructureError(message);
    const locations = findSourceLocations(message, files);
    const isReproduced = localFailures.some(
      (local) =>
        reportsTestFailure(message, local.name) ||
        locations.some(({ path, line }) => path === local.path && line === local.line),
    );
    const isFlaky = journal.state.setAside?.flaky?.some((testName) => reportsTestFailure(message, testName));
    if (infrastructureError) ignoreFailures(journal, 'infrastructure', [`${name}: ${infrastructureError}`]);
    else if (isReproduced) continue;
    else if (isFlaky) ignoreFailures(journal, 'flaky', [name]);
    else failures.push({ type: classifyFailure('job', name, message), source: 'ci', name, ...locations[0], message });
  }
  return failures;
}
