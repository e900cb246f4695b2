import type { Proof, TestRow } from '../../journal/schema/proof.ts';
import type { Services } from '../engine/step-context.ts';

const BASE_RUN_COUNT = 3;

export const DISPUTE_HINT = 'If your change cannot be the cause, call `done` without edits, and code checks that.';
export const REJECTED_DISPUTE_MESSAGE = `Checked: this does not fail in ${BASE_RUN_COUNT} more runs without your change.`;

/** Returns the broken tests of `proof` if they all passed at the base. The change's own tests cannot be disputed. */
export function listDisputableTests({ verdict, tests }: Proof): TestRow[] {
  const broken = tests.filter(({ role }) => role === 'broken');
  return verdict === 'failing' && broken.every(({ before, file }) => before === 'passed' && file) ? broken : [];
}

/**
 * Whether each of `tests` also fails at the base. The change is not rerun instead, because that would excuse a test
 * that it made intermittent.
 */
export async function failsAtBase(
  { stages, commands }: Services<'stages' | 'commands'>,
  tests: TestRow[],
): Promise<boolean> {
  const { baseTree } = await stages.getTrees();
  const files = [...new Set(tests.flatMap(({ file }) => file ?? []))];
  let remaining = tests;
  for (let runCount = 0; remaining.length && runCount < BASE_RUN_COUNT; runCount++) {
    const { failures } = await commands.runTests(baseTree, { files });
    remaining = remaining.filter(
      ({ name, file }) => !failures.some((failure) => failure.name === name && failure.file === file),
    );
  }
  return !remaining.length;
}
