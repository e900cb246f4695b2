import { stringify } from 'csv-stringify/sync';
import { FixproofError } from '../../common/errors.ts';
import { toSingleLine } from '../../common/text/format.ts';
import { type RunSummary, summarizeRuns } from '../../journal/run-summaries.ts';
import { formatDollars, formatTable } from '../../presentation/format.ts';
import { type CommonOptions, printOutput } from '../output.ts';

function formatRunsTable(runs: RunSummary[]): string {
  if (!runs.length) return 'No runs yet. Start one with: fixproof resolve TICKET';
  const rows = runs.map((summary) => [
    summary.run,
    summary.outcome,
    summary.verdict ?? '',
    `${summary.durationSeconds} s`,
    formatDollars(summary.costUsd),
    String(summary.rounds),
    String(summary.confidence ?? ''),
    toSingleLine(summary.title, 40),
    [...new Set(Object.values(summary.models))].join(' '),
  ]);
  const lines = formatTable([
    ['RUN', 'OUTCOME', 'VERDICT', 'TIME', 'COST', 'ROUNDS', 'CONFIDENCE', 'TICKET', 'MODELS'],
    ...rows,
  ]);
  return lines.replace(/.+/g, (line) => line.slice(0, process.stdout.columns || Infinity).toWellFormed());
}

const CSV_COLUMNS = [
  'run',
  'started',
  'repository',
  'ticket',
  'title',
  'outcome',
  'verdict',
  'durationSeconds',
  'costUsd',
  'requests',
  'rounds',
  'confidence',
  'prUrl',
  ...['classify', 'investigate', 'fix', 'review', 'inspect', 'update'].map((step) => `models.${step}`),
];

export function run(_args: string[], options: CommonOptions & { csv?: boolean }): number {
  if (options.csv && options.output === 'json') throw new FixproofError('usage', 'Choose --csv or --output json.');
  const runs = summarizeRuns();
  if (options.csv) process.stdout.write(stringify(runs, { header: true, columns: CSV_COLUMNS, escape_formulas: true }));
  else printOutput(options, runs, formatRunsTable);
  return 0;
}
