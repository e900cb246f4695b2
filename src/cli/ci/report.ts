import fs from 'node:fs';
import path from 'node:path';
import { toSingleLine, formatCount } from '../../common/text/format.ts';
import { sanitizeMarkdown } from '../../common/text/untrusted.ts';
import type { RunResult } from '../../journal/selectors/result.ts';
import { addUsage, ZERO_USAGE } from '../../journal/state.ts';
import { formatOutcomeCounts, formatUsageCost } from '../../presentation/format.ts';
import { getOutputDirectory } from './inputs.ts';

const RESULTS_FILE = 'results.json';
/** GitHub discards a job summary larger than 1 MiB. */
const MAX_ROWS = 400;
const OUTCOMES_BY_SEVERITY = ['cancelled', 'failed', 'blocked', 'needs-person', 'delivered', 'nothing-to-do'];

/** The output of a job: the results of its runs, a note, or both. */
export interface CiJobReport {
  results: RunResult[];
  note?: string;
  /** Additional step outputs. */
  outputs?: Record<string, string>;
}

/** Replaces code span delimiters, because a `|` inside a code span would still end the table cell. */
const formatCell = (text = '') =>
  sanitizeMarkdown(
    toSingleLine(
      text.replace(/[`~]/g, (character) => (character === '`' ? "'" : '∼')),
      200,
    ),
  );
const formatLink = (label: string, url: string | null) =>
  url && /^https?:\/\//.test(url)
    ? `[${formatCell(label)}](${url.replace(/[\s()<>|\\`]/g, (character) => `%${Buffer.from(character).toString('hex')}`)})`
    : formatCell(label);

const getOutcomeRank = ({ outcome }: RunResult) => OUTCOMES_BY_SEVERITY.indexOf(outcome);
const sortBySeverity = (results: RunResult[]) => results.toSorted((a, b) => getOutcomeRank(a) - getOutcomeRank(b));

function formatRow({ run, ticket, outcome, proof, prUrl, reason, questions = [], gate, usage }: RunResult): string {
  const details = [reason, ...questions, gate?.kind === 'question' ? '' : gate?.detail].filter(Boolean).join(' ');
  const cells = [
    ticket ? `${formatLink(ticket.id, ticket.url)} ${formatCell(ticket.title)}` : '',
    outcome,
    proof?.verdict ?? '',
    prUrl ? formatLink('Pull request', prUrl) : formatCell(details),
    formatUsageCost(usage),
    `\`${run}\``,
  ];
  return `| ${cells.join(' | ')} |`;
}

export function formatTotals(results: RunResult[]): string {
  const outcomes = OUTCOMES_BY_SEVERITY.flatMap((outcome) =>
    results.filter((result) => result.outcome === outcome).map(() => outcome),
  );
  const usage = results.map((result) => result.usage).reduce(addUsage, ZERO_USAGE);
  return `${formatCount(results.length, 'run')}: ${formatOutcomeCounts(outcomes)}; ${formatUsageCost(usage)}`;
}

function formatJobSummary({ results, note }: CiJobReport): string {
  const rows = sortBySeverity(results).slice(0, MAX_ROWS).map(formatRow);
  const head = ['| Ticket | Outcome | Verdict | Result | Cost | Run |', '| --- | --- | --- | --- | --- | --- |'];
  const parts = [
    '## Fixproof',
    note && sanitizeMarkdown(note),
    rows.length && formatTotals(results),
    rows.length && [...head, ...rows].join('\n'),
    results.length > rows.length && `The other ${results.length - rows.length} are in \`${RESULTS_FILE}\`.`,
    results.some(({ outcome }) => outcome === 'needs-person') &&
      'To finish a ticket’s run that needs user input, download and unpack its job’s artifact. Then, in your clone, choose **Fixproof: Import Run** or run `fixproof import DIRECTORY`.',
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

/** Outputs are interpolated into users' scripts, so none contains text from a ticket or a model. */
function getStepOutputs({ results, outputs }: CiJobReport): Record<string, string> {
  const only = results.length === 1 ? results[0] : undefined;
  return {
    outcome: sortBySeverity(results)[0]?.outcome ?? 'nothing-to-do',
    run: only?.run ?? '',
    verdict: only?.proof?.verdict ?? '',
    'pr-url': only?.prUrl ?? '',
    ...outputs,
  };
}

/** Writes the summary and results to the output directory. On GitHub, also writes the job summary and step outputs. */
export function publishReport(report: CiJobReport): void {
  const { GITHUB_STEP_SUMMARY, GITHUB_OUTPUT } = process.env;
  const summary = formatJobSummary(report);
  const outputs = Object.entries(getStepOutputs(report)).map(
    ([name, value]) => `${name}=${value.replace(/[\r\n]/g, '')}\n`,
  );
  fs.mkdirSync(getOutputDirectory(), { recursive: true });
  fs.writeFileSync(path.join(getOutputDirectory(), 'summary.md'), summary);
  fs.writeFileSync(path.join(getOutputDirectory(), RESULTS_FILE), JSON.stringify(report.results));
  if (GITHUB_STEP_SUMMARY) fs.appendFileSync(GITHUB_STEP_SUMMARY, summary);
  if (GITHUB_OUTPUT) fs.appendFileSync(GITHUB_OUTPUT, outputs.join(''));
}

/** Reads the results of other jobs, whose artifacts were downloaded to `directory`. */
export function collectResults(directory: string): RunResult[] {
  const files = fs.existsSync(directory) ? fs.readdirSync(directory, { recursive: true, encoding: 'utf8' }) : [];
  return files
    .filter((file) => path.basename(file) === RESULTS_FILE)
    .flatMap((file) => JSON.parse(fs.readFileSync(path.join(directory, file), 'utf8')) as RunResult[]);
}
