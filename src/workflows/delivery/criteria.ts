import { findAcceptanceCriteria } from '../../integrations/tickets/criteria.ts';
import type { Proof, TestRole, TestRow } from '../../journal/schema/proof.ts';
import type { FixReview } from '../../journal/schema/shared.ts';
import { formatCode, formatProse } from './markdown.ts';

const RELIABLE_ROLES: TestRole[] = ['proves', 'passes-anyway', 'changed-expectation', 'mended'];

export interface CriterionResult {
  text: string;
  test?: TestRow;
}

/** A reviewer may omit the suite from a test's name, provided that the name stays unambiguous. */
function findPassingTest({ tests }: Proof, name: string): TestRow | undefined {
  const exact = tests.filter((row) => row.name === name);
  const matches =
    exact.length || !name
      ? exact
      : tests.filter((row) => row.name.endsWith(name) && /\W/.test(row.name.at(-name.length - 1) ?? ''));
  const isPassing = ({ after, role }: TestRow) => after === 'passed' && RELIABLE_ROLES.includes(role);
  return new Set(matches.map((row) => row.name)).size === 1 && matches.every(isPassing) ? matches[0] : undefined;
}

/** Pairs each acceptance criterion in `ticketBody` with the test that `review` names for it, if `proof` saw that test pass. */
export function evaluateCriteria(
  ticketBody: string,
  review: FixReview | null | undefined,
  proof: Proof,
): CriterionResult[] {
  return findAcceptanceCriteria(ticketBody).map((text) => {
    const name = review?.criteria?.find((criterion) => criterion.text === text)?.test ?? '';
    return { text, test: findPassingTest(proof, name.trim()) };
  });
}

export const formatCriteria = (criteria: CriterionResult[], untestedLabel: string): string =>
  criteria
    .map(({ text, test }) => `- ${formatProse(text)} — ${test ? formatCode(test.name) : `**${untestedLabel}**`}`)
    .join('\n');
