import { truncateMiddle } from '../../common/text/format.ts';
import type { CheckRow, TestRole, TestRow } from '../../journal/schema/proof.ts';
import type { TestFinding } from './roles.ts';
import type { InstallRun } from '../../environment/installer.ts';

const ROLE_ORDER: TestRole[] = [
  'broken',
  'weakened',
  'proves',
  'changed-expectation',
  'mended',
  'passes-anyway',
  'flaky',
  'could-not-run',
  'sandboxed',
  'still-red',
];
const MAX_ROWS_PER_ROLE = 100;
const MAX_UNREACHED_ROWS = 3;

/** Returns the test rows of a proof, in `ROLE_ORDER`. */
export function buildTestRows(findings: TestFinding[], sourceRows: TestRow[]): TestRow[] {
  const isListed = (row: TestRow, rows: TestRow[]) =>
    rows.some(({ name, file }) => name === row.name && file === row.file);
  const regressions = findings.filter(({ role }) => role === 'broken' || role === 'weakened');
  const rows = [
    ...findings.filter((row) => !row.unreached && (regressions.includes(row) || !isListed(row, sourceRows))),
    ...findings.filter((row) => row.unreached).slice(0, MAX_UNREACHED_ROWS),
    ...sourceRows.filter((row) => !isListed(row, regressions)),
  ];
  return ROLE_ORDER.flatMap((expectedRole) =>
    rows.filter(({ role }) => role === expectedRole).slice(0, MAX_ROWS_PER_ROLE),
  ).map(({ name, file, line, role, before, after, message }) => ({
    name,
    file,
    line,
    role,
    before,
    after,
    message: message ? truncateMiddle(message.trim(), 1200) : undefined,
  }));
}

export const createInstallRow = ({ directory, command, status, log }: InstallRun): CheckRow => ({
  project: directory,
  kind: 'install',
  command,
  before: status,
  after: status,
  newProblems: [],
  log,
});
