import { formatCount, formatLocation, toSingleLine } from '../../common/text/format.ts';
import type { RunOutcome } from '../../journal/constants.ts';
import { describeBisection } from '../../journal/selectors/diagnosis.ts';
import { formatIgnoredFailures } from '../../journal/selectors/heal.ts';
import { buildRunResult, type RunResult } from '../../journal/selectors/result.ts';
import { addUsage, type RunState, ZERO_USAGE } from '../../journal/state.ts';
import { formatOutcomeCounts, formatUsageCost } from '../../presentation/format.ts';
import { EXIT, getErrorExitCode } from '../exit-codes.ts';
import { interruptSignal } from '../interrupt.ts';
import { type CommonOptions, printOutput } from '../output.ts';
import { wrapText } from './style.ts';

const EXIT_CODES: Record<RunOutcome, number> = {
  delivered: EXIT.ok,
  'nothing-to-do': EXIT.ok,
  failed: EXIT.error,
  'needs-person': EXIT.needsUser,
  blocked: EXIT.blocked,
  cancelled: EXIT.cancelled,
};
/** The exit code of several runs is the first of these that any run has. */
const EXIT_CODES_BY_SEVERITY = [EXIT.cancelled, EXIT.error, EXIT.badInput, EXIT.blocked, EXIT.needsUser];

export function getRunsExitCode(states: RunState[]): number {
  const codes = states.map(({ ending }) =>
    ending?.error ? getErrorExitCode(ending.error) : EXIT_CODES[ending?.outcome ?? 'needs-person'],
  );
  return interruptSignal.aborted
    ? EXIT.cancelled
    : (EXIT_CODES_BY_SEVERITY.find((code) => codes.includes(code)) ?? EXIT.ok);
}

function formatRunResult(result: RunResult, hasMultipleRuns: boolean): string {
  const { run, outcome, ticket, reason, questions = [], gate, proof, patch, usage, durationSeconds } = result;
  const diagnosis = outcome === 'delivered' && !proof ? result.diagnosis : undefined;
  const answer = gate?.kind === 'question' ? '--reply "…"' : '--approve';
  return [
    `${outcome}${ticket && (ticket.url || hasMultipleRuns) ? ` (${ticket.id})` : ''}: ${reason ?? gate?.title ?? 'It was interrupted.'}`,
    ...questions.map((question) => `  - ${question}`),
    ...(result.findings ?? []).map(
      (finding) =>
        `  ${finding.severity}, ${formatLocation(finding)}: ${finding.title} (${finding.status})\n    ${toSingleLine(`${finding.problem} ${finding.note ?? ''}`, 600)}`,
    ),
    ...(result.comments ?? []).map(
      ({ author, text, status, reply = '', commit }) =>
        `  ${author}: ${toSingleLine(text, 60)} (${status}${commit ? ` in ${commit.slice(0, 7)}` : ''})\n    ${toSingleLine(reply, 600)}`,
    ),
    ...(result.fixes ?? [])
      .filter(({ requestKey }) => !requestKey)
      .map((fix) => `  ${fix.type}, ${formatLocation(fix) || fix.source}: ${fix.name} (${fix.status})`),
    ...formatIgnoredFailures(result).map((line) => `  ${line}`),
    result.rounds?.length && result.score && `Score: ${result.score.total}`,
    gate?.kind !== 'question' && gate?.detail,
    ...(diagnosis?.evidence ?? []).map((item) => `  ${formatLocation(item)}: ${toSingleLine(item.quote)}`),
    ...(diagnosis?.tests ?? []).map(
      ({ name, file, message = '' }) => `Fails: ${name}${file ? ` (${file})` : ''}: ${toSingleLine(message)}`,
    ),
    diagnosis?.plan && `Plan: ${diagnosis.plan}`,
    result.introducedBy && describeBisection(result.introducedBy),
    proof && `Verdict: ${proof.verdict}. ${proof.summary}`,
    result.prUrl && !reason?.includes(result.prUrl) && `Pull request: ${result.prUrl}`,
    patch && !result.branch && `Patch: ${patch}`,
    diagnosis && `To fix it: fixproof resume ${run} --reply "Fix it."`,
    gate && `To go on: fixproof resume ${run} ${answer}`,
    outcome === 'cancelled' && ticket && `To go on after all: fixproof resume ${run}`,
    (outcome === 'failed' || (outcome === 'needs-person' && !gate)) && ticket && `To try again: fixproof resume ${run}`,
    `Run ${run}: ${formatCount(usage.requests, 'request')}, ${formatUsageCost(usage)}, ${durationSeconds} s`,
  ]
    .filter(Boolean)
    .join('\n');
}

export const printResult = (options: CommonOptions, state: RunState, hasMultipleRuns = false): void =>
  printOutput(options, buildRunResult(state), (result) =>
    wrapText(formatRunResult(result, hasMultipleRuns), process.stdout),
  );

export function formatRunsSummary(states: RunState[]): string {
  const usage = states.map((state) => state.usage).reduce(addUsage, ZERO_USAGE);
  const noun = states[0]?.request.workflow === 'resolve' ? 'ticket' : 'pull request';
  return `${states.length} ${noun}s: ${formatOutcomeCounts(states.map(({ ending }) => ending?.outcome))}; ${formatUsageCost(usage)}`;
}
