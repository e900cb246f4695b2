import { truncateMiddle, toSingleLine } from '../common/text/format.ts';
import { sanitizeMarkdown } from '../common/text/untrusted.ts';
import type { CheckRow, Proof, ProofWarning, TestRole, TestRow, TestStatus } from '../journal/schema/proof.ts';
import { formatScope } from '../journal/selectors/proof-scope.ts';

const ROLE_LABELS: Record<TestRole, string> = {
  proves: 'proves the change',
  broken: 'broken',
  weakened: 'weakened',
  'changed-expectation': 'changed expectation',
  mended: 'fixed by a change to the tests',
  'passes-anyway': 'passes without the fix',
  'still-red': 'was failing already',
  flaky: 'flaky',
  sandboxed: 'stopped by the sandbox',
  'could-not-run': 'could not run',
};

const MAX_ROWS_PER_ROLE = 8;

const formatStatus = (status: TestStatus | CheckRow['after']) =>
  status === 'error' ? 'did not load' : status.replace('-', ' ');

const formatCommand = ({ project, command }: CheckRow) => (project === '.' ? command : `${project}: ${command}`);

function formatTotals({ totals: { passed, failed, skipped }, scope, summary }: Proof): string {
  const totals =
    passed + failed + skipped ? `With the change: ${passed} passed, ${failed} failed, ${skipped} skipped.` : '';
  const scopeText = scope && !summary.includes(formatScope(scope)) ? formatScope(scope) : '';
  return `${totals} ${scopeText}`.trim();
}

/** A test command that reports no per-test results is already listed as a test row. */
const hasOwnRow = ({ kind, command }: CheckRow, rows: TestRow[]) =>
  kind === 'test' && rows.some(({ name, file }) => !file && name === command);

/** Returns the first `MAX_ROWS_PER_ROLE` rows of each role, and a note that counts the omitted rows. */
function truncateRows({ tests }: Proof): { rows: TestRow[]; more: string[] } {
  const byRole = [...new Set(tests.map(({ role }) => role))].map((role) => ({
    role,
    rows: tests.filter((row) => row.role === role),
  }));
  return {
    rows: byRole.flatMap(({ rows }) => rows.slice(0, MAX_ROWS_PER_ROLE)),
    more: byRole
      .filter(({ rows }) => rows.length > MAX_ROWS_PER_ROLE)
      .map(({ role, rows }) => `Not listed: ${rows.length - MAX_ROWS_PER_ROLE} more (${ROLE_LABELS[role]}).`),
  };
}

const formatLocation = ({ file, line }: Pick<TestRow, 'file' | 'line'>) => (file && line ? `${file}:${line}` : file);

const formatWarningLocation = ({ path, line }: ProofWarning) => formatLocation({ file: path, line });

export const formatWarning = (warning: ProofWarning): string =>
  [formatWarningLocation(warning), toSingleLine(warning.message, 400)].filter(Boolean).join(': ');

/** Test names are untrusted. A code span keeps them from adding links or mentions, or breaking the table. */
const formatCodeSpan = (text: string) => `\`${toSingleLine(text, 150).replaceAll('`', "'").replace(/\\*\|/g, '\\|')}\``;

/** Formats `proof` as the before-and-after table of a pull request. */
export function formatProofMarkdown(proof: Proof): string {
  const { rows, more } = truncateRows(proof);
  const cells = [
    ...rows.map((row) => [
      [row.name, formatLocation(row)].flatMap((text) => (text ? formatCodeSpan(text) : [])).join(' in '),
      formatStatus(row.before),
      formatStatus(row.after),
      ROLE_LABELS[row.role],
    ]),
    ...proof.checks
      .filter((check) => check.kind !== 'install' && !hasOwnRow(check, rows))
      .map((check) => [
        formatCodeSpan(formatCommand(check)),
        formatStatus(check.before),
        formatStatus(check.after),
        check.newProblems.length ? 'new problems' : check.kind,
      ]),
  ];
  const table = [['Test or command', 'Before', 'After', ''], ['---', '---', '---', '---'], ...cells].map(
    (row) => `| ${row.join(' | ')} |`,
  );
  const notes = [...more, ...proof.notes].map((note) => `- ${sanitizeMarkdown(toSingleLine(note, 400))}`);
  const warnings = (proof.warnings ?? []).map((warning) => {
    const location = formatWarningLocation(warning);
    return `- **Warning**${location ? ` in ${formatCodeSpan(location)}` : ''}: ${sanitizeMarkdown(toSingleLine(warning.message, 400))}`;
  });
  return [cells.length ? table.join('\n') : '', formatTotals(proof), [...warnings, ...notes].join('\n')]
    .filter(Boolean)
    .join('\n\n');
}

const indentMessage = (text: string) => truncateMiddle(text, 700).replace(/^/gm, '      ');

function formatCheckOutcome({ kind, before, after, newProblems }: CheckRow): string {
  if (kind === 'install') return formatStatus(after);
  const hasSameFailures = before === 'failed' && after === 'failed' && !newProblems.length && kind !== 'test';
  if (hasSameFailures) return 'was failing already, and has no new problem';
  if (before === 'failed' && after === 'not-run') return 'was failing already, and was not run again';
  return `${formatStatus(before)} → ${formatStatus(after)}`;
}

/** Formats `proof` as plain text for the terminal and the model. */
export function formatProofText(proof: Proof): string {
  const { rows, more } = truncateRows(proof);
  const tests = rows.flatMap((row) => [
    `  ${ROLE_LABELS[row.role]}: ${toSingleLine(row.name)}${row.file ? ` (${formatLocation(row)})` : ''}: ${formatStatus(row.before)} → ${formatStatus(row.after)}`,
    ...(row.message && (row.role === 'broken' || row.role === 'weakened') ? [indentMessage(row.message)] : []),
  ]);
  const passing = proof.checks.filter(
    ({ before, after }) => (before === 'passed' || before === 'not-run') && after === 'passed',
  );
  const checks = proof.checks
    .filter((check) => !passing.includes(check) && !hasOwnRow(check, rows))
    .flatMap((check) => [
      `  ${check.kind}: ${toSingleLine(formatCommand(check), 120)}: ${formatCheckOutcome(check)}`,
      ...check.newProblems.slice(0, MAX_ROWS_PER_ROLE).map(indentMessage),
    ]);
  const notes = [...more, ...proof.notes].filter((note) => note !== proof.summary);
  const passingCommands = [
    ...new Set(passing.filter(({ kind }) => kind !== 'install').map((check) => toSingleLine(formatCommand(check), 80))),
  ];
  return [
    `${proof.verdict}: ${proof.summary}`,
    ...tests,
    ...checks,
    passingCommands.length ? `  passed with the change: ${toSingleLine(passingCommands.join('; '), 300)}` : '',
    formatTotals(proof),
    ...(proof.warnings ?? []).map((warning) => `warning: ${formatWarning(warning)}`),
    ...notes,
  ]
    .filter(Boolean)
    .join('\n');
}
