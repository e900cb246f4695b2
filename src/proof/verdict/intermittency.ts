import type { ProofSide } from '../execution/results.ts';
import { isFailureStatus, type TestCase, type TestHistory } from './test-history.ts';

interface Samples {
  failures: number;
  total: number;
}

/** Above this chance, failures that occur only with the change may be those of a test that was flaky already. */
const MAX_CHANCE_OF_COINCIDENCE = 0.05;

export function countSamples(history: TestHistory, test: TestCase, sides: ProofSide[]): Samples {
  const outcomes = sides.flatMap((side) => history.getOutcomes(test, side)).filter(({ inferred }) => !inferred);
  const failures = outcomes.filter(({ status }) => isFailureStatus(status)).length;
  return { failures, total: failures + outcomes.filter(({ status }) => status === 'passed').length };
}

/** Fisher's exact test: the chance that all failures fall in `after` if both sides fail equally often. */
export function getChanceOfCoincidence(after: Samples, base: Samples): number {
  if (base.failures) return 1;
  let chance = 1;
  for (let index = 0; index < after.failures; index++)
    chance *= (after.total - index) / (after.total + base.total - index);
  return chance;
}

/** Returns the evidence that the change made `test` intermittent, or undefined if chance can explain its failures. */
export function describeNewIntermittency(history: TestHistory, test: TestCase): string | undefined {
  const [after, base] = [countSamples(history, test, ['after']), countSamples(history, test, ['base', 'before'])];
  if (getChanceOfCoincidence(after, base) > MAX_CHANCE_OF_COINCIDENCE) return undefined;
  return `It failed in ${after.failures} of ${after.total} runs with the change, and in none of ${base.total} runs without it.`;
}
