import type { HealFailure, IgnoredFailures } from '../schema/heal.ts';
import type { HealState } from '../state.ts';
import { listChangeRequests } from './change-requests.ts';

const BASE_SCORE = 100;
const SPEED_BONUS = { minutes: 5, bonus: 10 };
const PENALTY_PER_EXTRA_ROUND = 5;

export interface HealFixRow extends Omit<HealFailure, 'message'> {
  /** The round that fixed the failure, or else the last round in which it occurred. */
  round: number;
  status: 'fixed' | 'awaiting CI' | 'open' | 'answered' | 'not-done';
  /** The model's description of that round's change. */
  fix?: string;
  commit?: string;
}

/** The key omits `line`, which can change between rounds. */
export const getFailureKey = ({ source, name, path }: HealFailure): string => JSON.stringify([source, name, path]);

/** Returns every failure that `heal` found, with its current status. */
export function listHealFixes(state: HealState): HealFixRow[] {
  const { healRounds = [], commitIds, commitSummaries, ci } = state;
  const requests = listChangeRequests(state);
  const rows = new Map<string, HealFixRow>();
  for (const { number, failures, cured = [], title } of healRounds) {
    const fixedKeys = new Set(cured);
    for (const failure of failures) {
      const { message: _message, ...row } = failure;
      const request = requests.find(({ key }) => key === failure.requestKey);
      if (request) {
        const { key, status, reply, commit } = request;
        rows.set(key, { ...row, round: number, status, fix: reply, commit });
        continue;
      }
      const awaitsCi = failure.source === 'ci' && !ci?.passed.includes(failure.name);
      const isFixed = fixedKeys.has(getFailureKey(failure)) && !(awaitsCi && healRounds[number - 1]?.ci === 'red');
      const status = isFixed ? (awaitsCi ? 'awaiting CI' : 'fixed') : 'open';
      const fixDetails = isFixed && { fix: commitSummaries?.[number]?.title ?? title, commit: commitIds?.[number] };
      rows.set(getFailureKey(failure), { ...row, round: number, status, ...fixDetails });
    }
  }
  return [...rows.values()];
}

const IGNORED_FAILURE_LABELS: Record<keyof IgnoredFailures, string> = {
  flaky: 'Flaky',
  infrastructure: 'Infrastructure',
  sandboxed: 'Stopped by the sandbox',
  greenInCi: 'Red only on this machine',
};

export const formatIgnoredFailures = ({ setAside = {} }: { setAside?: IgnoredFailures }): string[] =>
  Object.entries(setAside).flatMap(([kind, names]) =>
    names.map((name) => `${IGNORED_FAILURE_LABELS[kind as keyof IgnoredFailures]}: ${name}`),
  );

/** Returns an approximate score for a finished `heal` run, or null for any other run. It is only displayed. */
export function computeHealScore(state: HealState) {
  const { ending, conclusion, healRounds = [], ms, request, pull, pullRequest, fixPullRequest } = state;
  if (request.workflow !== 'heal' || !ending) return null;
  // `nothing-to-do` is also the outcome for a closed pull request, and for a failing branch with an open fix pull
  // request.
  const isWaiting = fixPullRequest || (pullRequest && !pull);
  const wasGreen = ending.outcome === 'nothing-to-do' && conclusion?.step === 'diagnose' && !isWaiting;
  const isGreen = ending.outcome === 'delivered' || wasGreen;
  const base = isGreen ? BASE_SCORE : 0;
  const speedBonus = isGreen && ms < SPEED_BONUS.minutes * 60_000 ? SPEED_BONUS.bonus : 0;
  const roundPenalty = isGreen ? Math.max(0, healRounds.length - 1) * PENALTY_PER_EXTRA_ROUND : 0;
  return { base, speedBonus, roundPenalty, total: Math.max(0, base + speedBonus - roundPenalty) };
}
