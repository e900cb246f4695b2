// Distinguishes a test that the change makes intermittent from one that was flaky already.
import type { ProofSession } from '../session.ts';
import { countSamples, getChanceOfCoincidence } from '../verdict/intermittency.ts';
import type { TestCase } from '../verdict/test-history.ts';
import { selectNearestFiles } from './selections.ts';

/** Sampling continues until a coincidence is this unlikely. */
const TARGET_CHANCE = 0.005;
const MAX_SAMPLING_SECONDS = 30;
const MAX_ROUNDS = 14;
/** A test that fails only once in this many runs with the change fails too rarely to be compared. */
const MAX_RUNS_FOR_SECOND_FAILURE = 9;
const BASE_RUNS_PER_ROUND = 3;
const CHANGE_RUNS_PER_ROUND = 2;
/** A test that fails half the time passes this many runs and one more with a chance of 1 in 256. */
const STABILITY_RUN_COUNT = 7;
const MAX_STABILITY_SECONDS = 15;

/** Matches code whose result can differ between runs: unordered collections, randomness, clocks and concurrency. */
const NONDETERMINISM_PATTERN =
  /\b(frozen)?set\(|\{[^{}:]* for .*\}|\bhash\(|[rR]andom|\brand\b|shuffle|uuid|\b(Concurrent)?Hash(Map|Set)\b|\b(Map|Set)\.of\(|\bmaps?\[|\bmaps\.|, \w+ :?= range\b|\b(listdir|scandir|i?glob)\(|\b(now|time|monotonic|perf_counter)\(\)|\b(Now|hrtime|nanoTime|currentTimeMillis)\b|\bset(Timeout|Immediate)\b|Promise\.(race|any)|\bgo (func|\w+)\(|[tT]hread|\bspawn\(|parallel|as_completed/;

export const isNondeterministicCode = (line: string): boolean => NONDETERMINISM_PATTERN.test(line);

/** Repeats the nearest tests, which one passing run says little about if the change is not deterministic. */
export async function repeatNearestTests(session: ProofSession): Promise<void> {
  if (!(await session.getOrder()).addedLines.some(isNondeterministicCode)) return;
  const selection = await selectNearestFiles(session);
  const endSeconds = session.getElapsedSeconds() + Math.min(MAX_STABILITY_SECONDS, session.getRemainingSeconds());
  for (let count = 0; count < STABILITY_RUN_COUNT && selection.files.length; count++) {
    const limitSeconds = endSeconds - session.getElapsedSeconds();
    if (limitSeconds <= 0) break;
    await session.run('after', selection, { limitSeconds });
  }
  await sampleIntermittentTests(session);
}

/** Repeats on both sides the existing tests that both passed and failed with the change. */
export async function sampleIntermittentTests(session: ProofSession): Promise<void> {
  const isUndecided = (test: TestCase) => {
    const { history } = session;
    const [after, base] = [countSamples(history, test, ['after']), countSamples(history, test, ['base', 'before'])];
    if (!after.failures || base.failures || history.getOutcome(test, 'base')?.status === 'absent') return false;
    if (after.failures < 2) return after.total < MAX_RUNS_FOR_SECOND_FAILURE;
    return getChanceOfCoincidence(after, base) > TARGET_CHANCE;
  };
  const endSeconds = session.getElapsedSeconds() + MAX_SAMPLING_SECONDS;
  const hasTime = () => session.getElapsedSeconds() < endSeconds;
  for (let round = 0; round < MAX_ROUNDS && hasTime(); round++) {
    const suspects = session.findings.flatMap(({ test }) =>
      test.file && !test.blocker && session.history.isFlaky(test) && isUndecided(test) ? test : [],
    );
    if (!suspects.length) return;
    const selection = { files: [...new Set(suspects.flatMap(({ file }) => file ?? []))].sort() };
    const hasRepeatedFailure = suspects.some((test) => countSamples(session.history, test, ['after']).failures > 1);
    const baseRunCount = hasRepeatedFailure ? BASE_RUNS_PER_ROUND : Number(round === 0);
    const sides = [...Array<'base'>(baseRunCount).fill('base'), ...Array<'after'>(CHANGE_RUNS_PER_ROUND).fill('after')];
    for (const side of sides) if (hasTime() && suspects.some(isUndecided)) await session.run(side, selection);
  }
}
