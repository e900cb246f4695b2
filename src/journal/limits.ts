import type { RepositoryConfig, Settings } from '../config/schema.ts';
import type { SharedState } from './state.ts';

export type RunLimits = Settings['limits'];

/** The minimum of the user's and the repository's value for each limit: a repository cannot raise one. */
export function getEffectiveLimits({ limits }: Settings, config: RepositoryConfig): RunLimits {
  const effectiveLimits = { ...limits };
  for (const name of Object.keys(config.limits) as (keyof RepositoryConfig['limits'])[]) {
    effectiveLimits[name] = Math.min(limits[name], config.limits[name] ?? Infinity);
  }
  return effectiveLimits;
}

export interface LimitCounters {
  /** The number of repeated or failed replies in the current turn. */
  repeatCount: number;
  /** The total cost of the backlog that this run belongs to. */
  backlogDollars: number;
}

const formatDollars = (dollars: number) => `$${dollars.toFixed(dollars < 0.01 ? 4 : 2)}`;

/** Returns the first limit that the run has reached. Each extension by the user adds the original amount again. */
export function findReachedLimit(
  state: SharedState,
  limits: RunLimits,
  { repeatCount, backlogDollars }: LimitCounters,
): { name: string; reason: string } | undefined {
  const getElapsedMinutes = (ms = 0) => (ms + Date.now() - state.updatedAt) / 60_000;
  const investigation = state.steps.find(({ name, status }) => name === 'investigate' && status === 'running');
  // The `watch` step, which waits for CI, has a separate time limit.
  const waitedMs = state.steps.find(({ name }) => name === 'watch')?.ms ?? 0;
  const proverMs = Object.values(state.proverWaitMs ?? {}).reduce((sum, ms) => sum + ms, 0);
  const activeMinutes = getElapsedMinutes(state.ms - waitedMs - proverMs);
  const investigateMinutes = investigation
    ? getElapsedMinutes(investigation.ms - (state.proverWaitMs?.investigate ?? 0))
    : 0;
  const { costUsd, requests } = state.usage;
  const counters: [name: keyof RunLimits, value: number, description: string][] = [
    ['dollars', costUsd, `Cost ${formatDollars(costUsd)}`],
    ['backlogDollars', backlogDollars, `Backlog cost ${formatDollars(backlogDollars)}`],
    ['requests', requests, `Model request count ${requests}`],
    ['minutes', activeMinutes, `Active time ${activeMinutes.toFixed(1)} min`],
    [
      'investigateMinutes',
      investigateMinutes,
      `No root cause was found: investigation time ${investigateMinutes.toFixed(1)} min`,
    ],
    ['repeats', repeatCount, `The model’s count of repeated or failed replies, ${repeatCount},`],
  ];
  for (const [name, value, description] of counters) {
    const factor = 1 + (state.extensions?.[name] ?? 0);
    if (value < limits[name] * factor) continue;
    const limit = factor === 1 ? limits[name] : `${limits[name]} × ${factor}`;
    return { name, reason: `${description} reached limits.${name} (${limit}).` };
  }
  return undefined;
}
