import { formatCount } from '../../common/text/format.ts';
import { listRecentMessages } from '../../git/ancestry.ts';
import type { HealFailure, HealRound } from '../../journal/schema/heal.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { HealState } from '../../journal/state.ts';
import type { StateWith } from '../engine/step-journal.ts';
import type { Transition } from '../engine/transition.ts';
import { isCommentRound } from './reviewer-requests.ts';

export const ROUND_TRAILER = 'Fixproof-Round:';

/** `rounds` is never empty, because `startNextRound` creates it with the first round. */
export const getCurrentRound = (rounds: HealRound[]): HealRound => rounds.at(-1) as HealRound;

export const updateCurrentRound = (rounds: HealRound[], update: Partial<HealRound>): HealRound[] =>
  rounds.with(-1, { ...getCurrentRound(rounds), ...update });

type RoundState = Pick<StateWith<HealState, 'repository'>, 'repository' | 'pull' | 'healRounds'>;

/**
 * Counts the consecutive commits of earlier heal runs at the tip of a pull request, up to `maxRounds`. They count
 * against the limit, because each failing push can start another run.
 */
export async function countEarlierRounds({ pull, repository }: RoundState, maxRounds: number): Promise<number> {
  if (!pull) return 0;
  const messages = await listRecentMessages(repository.root, repository.baseCommit, maxRounds);
  return [...messages, ''].findIndex((message) => !message.includes(`\n${ROUND_TRAILER} `));
}

/** Returns the transition that starts a round for `failures` and records `data`, or that blocks the run at `maxRounds`. */
export async function startNextRound(
  state: RoundState,
  failures: HealFailure[],
  { maxRounds, data }: { maxRounds: number; data?: RunData },
): Promise<Transition> {
  const { healRounds: rounds = [] } = state;
  // Only a user's comment can start a comment round, so those cannot loop.
  const checkRoundCount = rounds.filter((round) => !isCommentRound(round.failures)).length;
  const roundCount = checkRoundCount + (await countEarlierRounds(state, maxRounds));
  if (roundCount >= maxRounds && !isCommentRound(failures)) {
    const reason = `${formatCount(failures.length, 'failure')} left after ${formatCount(roundCount, 'round')}, such as “${failures[0]?.name}”.`;
    return { goTo: 'report', data: { conclusion: { outcome: 'blocked', reason } } };
  }
  const healRounds = [...rounds, { number: rounds.length + 1, failures }];
  return { goTo: 'fix', data: { ...data, healRounds, rounds: {}, editedByPerson: false, conclusion: null } };
}
