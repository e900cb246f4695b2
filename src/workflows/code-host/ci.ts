import { setTimeout as sleep } from 'node:timers/promises';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { hashContent } from '../../common/text/format.ts';
import type { Trees } from '../../git/trees.ts';
import type { HostCiState } from '../../integrations/hosts/pull-request.ts';
import type { CiSnapshot } from '../../journal/schema/shared.ts';
import type { BranchState } from '../../journal/state.ts';
import type { Services } from '../engine/step-context.ts';
import type { StepJournal } from '../engine/step-journal.ts';

const INITIAL_POLL_INTERVAL_MS = 500;
const MAX_POLL_INTERVAL_MS = 15_000;
/** How long to wait for an expected check to appear. */
const CHECK_START_TIMEOUT_MS = 120_000;
const CI_CONFIG_PATTERN =
  /^(\.github\/workflows\/|\.circleci\/|\.buildkite\/|\.gitlab-ci\.yml$|\.travis\.yml$|Jenkinsfile$)|(^|\/)\.?azure-pipelines/;

export const NO_CI: HostCiState = { state: 'none', failed: [], passed: [] };

/** The host's CI result, with the summary that was recorded as `state.ci`. */
export type RecordedCiResult = HostCiState & { snapshot: CiSnapshot };

type CheckServices = Services<'journal' | 'getHost', BranchState>;

async function hasCiConfig(trees: Trees): Promise<boolean> {
  return (await trees.listFiles(trees.baseTree)).some((filePath) => CI_CONFIG_PATTERN.test(filePath));
}

async function addAwaitedChecks(journal: StepJournal<BranchState>, checks: { name: string }[]): Promise<void> {
  const previous = journal.state.awaitedChecks ?? [];
  const names = await Promise.all(checks.map(({ name }) => redactSecrets(name)));
  const awaitedChecks = [...new Set([...previous, ...names])];
  if (awaitedChecks.length > previous.length) journal.record({ awaitedChecks, hasCi: true });
}

/** Requires each check that did not pass on `commits` to pass on a later commit before that commit counts as green. */
export async function requireFailedChecks({ journal, getHost }: CheckServices, commits: string[]): Promise<void> {
  const host = await getHost();
  for (const sha of commits) {
    const checks = (await host?.listChecks(sha)) ?? [];
    await addAwaitedChecks(
      journal,
      checks.filter(({ state }) => state !== 'green'),
    );
  }
}

/** Requires every check of `sha` on later commits, because CI may start late or not at all for a commit by Fixproof. */
export async function requireAllChecks({ journal, getHost }: CheckServices, sha: string): Promise<void> {
  await addAwaitedChecks(journal, (await (await getHost())?.listChecks(sha)) ?? []);
}

async function pollCi(
  { journal, getHost }: CheckServices,
  sha: string,
  isFinalPoll = false,
): Promise<RecordedCiResult> {
  const result = (await (await getHost())?.getCiState(sha, isFinalPoll)) ?? NO_CI;
  await addAwaitedChecks(journal, result.failed);
  const passed = await Promise.all(result.passed.map((name) => redactSecrets(name)));
  // A fast check can pass before the previously failed check is queued.
  const absent =
    result.state === 'green' ? (journal.state.awaitedChecks ?? []).filter((name) => !passed.includes(name)) : [];
  const snapshot: CiSnapshot = { sha, state: absent.length ? 'pending' : result.state, passed, absent };
  if (result.unapproved) snapshot.unapproved = await redactSecrets(result.unapproved);
  if (hashContent(snapshot) !== hashContent(journal.state.ci ?? {})) {
    journal.record({ ci: snapshot, ...(snapshot.state !== 'none' && { hasCi: true }) });
  }
  return { ...result, state: snapshot.state, snapshot };
}

/** Polls the CI result of commit `sha` until it is final or `timeoutMinutes` have passed. */
export async function waitForCi(
  services: Services<'journal' | 'getHost' | 'stages' | 'signal' | 'reportProgress', BranchState>,
  sha: string,
  timeoutMinutes: number,
): Promise<RecordedCiResult> {
  const { journal, getHost, stages, signal, reportProgress } = services;
  const isCiExpected = async () => !!(await getHost()) && (journal.state.hasCi || hasCiConfig(await stages.getTrees()));
  const { pullRequest, published } = journal.state;
  const startedAt = Date.now();
  for (let intervalMs = INITIAL_POLL_INTERVAL_MS; ; intervalMs = Math.min(2 * intervalMs, MAX_POLL_INTERVAL_MS)) {
    // This is repeated, because a pull request's head is updated some time after the push.
    if (pullRequest && published?.id === sha) await (await getHost())?.startDraftChecks?.(pullRequest.number);
    const ci = await pollCi(services, sha);
    const isAwaitingStart =
      ci.snapshot.absent.length > 0 || (ci.state === 'none' && timeoutMinutes > 0 && (await isCiExpected()));
    const isRunning = ci.state === 'pending' && !ci.unapproved;
    const stateTimeoutMs = isAwaitingStart ? CHECK_START_TIMEOUT_MS : isRunning ? Infinity : 0;
    const remainingMs = startedAt + Math.min(timeoutMinutes * 60_000, stateTimeoutMs) - Date.now();
    if (remainingMs <= 0) return ci.state === 'pending' ? pollCi(services, sha, true) : ci;
    if (intervalMs === INITIAL_POLL_INTERVAL_MS) reportProgress(`Waiting for CI on ${sha.slice(0, 7)}`);
    await sleep(Math.min(intervalMs, remainingMs), undefined, { signal });
  }
}

/** Returns a clause without final punctuation, such as "CI is green". */
export function describeCiStatus({ state, absent: [name], unapproved }: CiSnapshot): string {
  if (unapproved) return `“${unapproved}” is waiting for a maintainer’s approval`;
  if (name) return `“${name}” has not run on this commit`;
  return { green: 'CI is green', red: 'CI is red', pending: 'CI has not finished', none: 'no CI has run' }[state];
}
