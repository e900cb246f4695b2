// Labels for a run's state, shared by the panel, the sidebar and the status bar.
import type { Autonomy, ChangeType, ProofVerdict, RunOutcome, StepName } from '../journal/constants.ts';
import type { CheckStatus, TestRole, TestStatus } from '../journal/schema/proof.ts';
import type { FindingChoice, ReviewFinding } from '../journal/schema/review.ts';
import type { CiState, FixReview } from '../journal/schema/shared.ts';
import { isResumable, type RunState } from '../journal/state.ts';
import type { StatusLabel } from './protocol.ts';
import { getDeliveryMode } from '../journal/selectors/delivery-mode.ts';
import { endedWithDiagnosis } from '../journal/selectors/diagnosis.ts';
import { describePublishedWork, getOpenedPullRequest } from '../journal/selectors/delivery.ts';

export const STEP_LABELS: Record<StepName, { title: string; activity: string }> = {
  preflight: { title: 'Repository', activity: 'Checking the repository' },
  intake: { title: 'Ticket', activity: 'Reading the ticket' },
  classify: { title: 'Triage', activity: 'Triaging the ticket' },
  investigate: { title: 'Root cause', activity: 'Finding the root cause' },
  fix: { title: 'Fix', activity: 'Writing the fix' },
  prove: { title: 'Proof', activity: 'Running the tests' },
  review: { title: 'Model review', activity: 'Reviewing the change' },
  approve: { title: 'Your review', activity: 'Preparing the diff' },
  deliver: { title: 'Delivery', activity: 'Delivering' },
  report: { title: 'Report', activity: 'Reporting' },
  update: { title: 'Base branch', activity: 'Merging the base branch' },
  inspect: { title: 'Findings', activity: 'Looking for problems' },
  diagnose: { title: 'Failures', activity: 'Finding the failing checks' },
  comments: { title: 'Comments', activity: 'Reading the comments' },
  watch: { title: 'CI', activity: 'Waiting for CI' },
};

export const AUTONOMY_LABELS: Record<Autonomy, { label: string; detail: string }> = {
  guided: { label: 'Guided', detail: 'Stops after every step.' },
  'confirm-plan': {
    label: 'Confirm the plan',
    detail: 'Stops once, at the root cause and plan. Then pushes and comments without asking.',
  },
  'confirm-diff': {
    label: 'Confirm the diff',
    detail: 'Stops once, at the proven diff. Posts its result or its questions without asking.',
  },
  'full-auto': { label: 'Full auto', detail: 'Pushes and comments without asking. Stops only when a guardrail asks.' },
};

export const FINDING_STATUS: Record<ReviewFinding['status'] | FindingChoice, StatusLabel & { icon: string }> = {
  open: { icon: 'comment', tone: 'waiting', text: 'open' },
  fix: { icon: 'wrench', tone: 'working', text: 'to be fixed' },
  dismiss: { icon: 'circle-slash', tone: 'idle', text: 'dismissed' },
  dismissed: { icon: 'circle-slash', tone: 'idle', text: 'dismissed' },
  fixed: { icon: 'pass-filled', tone: 'good', text: 'fixed' },
  unfixed: { icon: 'error', tone: 'bad', text: 'not fixed' },
};

export const isChoosingFindings = ({ gate }: RunState): boolean => gate?.step === 'inspect' && gate.kind === 'step';

export const CI_STATUS: Record<CiState, StatusLabel> = {
  green: { tone: 'good', text: 'CI is green' },
  red: { tone: 'bad', text: 'CI is red' },
  pending: { tone: 'waiting', text: 'CI has not finished' },
  none: { tone: 'idle', text: 'No CI has run' },
};

export const VERDICT_STATUS: Record<ProofVerdict, StatusLabel> = {
  proven: { tone: 'good', text: 'Proven' },
  'no-regressions': { tone: 'idle', text: 'No regressions' },
  unchecked: { tone: 'waiting', text: 'Unchecked' },
  weakened: { tone: 'waiting', text: 'Weakened' },
  failing: { tone: 'bad', text: 'Failing' },
};

export const CHANGE_TYPE_LABELS: Record<ChangeType, string> = {
  security: 'Security',
  bug: 'Bug',
  performance: 'Performance',
  feature: 'Feature',
  refactor: 'Refactoring',
  docs: 'Documentation',
  chore: 'Chore',
};

export const RESULT_LABELS: Record<TestStatus | CheckStatus, [text: string, icon: string, tone: StatusLabel['tone']]> =
  {
    passed: ['passes', 'check', 'good'],
    failed: ['fails', 'close', 'bad'],
    error: ['does not load', 'warning', 'bad'],
    'timed-out': ['times out', 'watch', 'bad'],
    skipped: ['skipped', 'debug-step-over', 'waiting'],
    absent: ['absent', 'dash', 'idle'],
    'not-run': ['not run', 'dash', 'idle'],
  };

export const ROLE_LABELS: Record<TestRole, string> = {
  proves: 'Proves the change',
  broken: 'Broken by the change',
  weakened: 'Weakened',
  'changed-expectation': 'Changed expectation',
  mended: 'Fixed by a change to the tests',
  'passes-anyway': 'Passes without the change too',
  'could-not-run': 'Could not run here',
  'still-red': 'Was failing already; not counted',
  flaky: 'Flaky; not counted',
  sandboxed: 'Stopped by the sandbox; not counted',
};

export const REVIEW_VERDICT_LABELS: Record<FixReview['verdict'], string> = {
  approve: 'Approved',
  'request-changes': 'Changes requested',
  block: 'Blocked',
};

const OUTCOME_STATUS: Record<RunOutcome, StatusLabel> = {
  delivered: { tone: 'good', text: 'Delivered' },
  'nothing-to-do': { tone: 'idle', text: 'Nothing to do' },
  'needs-person': { tone: 'waiting', text: 'Needs you' },
  blocked: { tone: 'bad', text: 'Blocked' },
  failed: { tone: 'bad', text: 'Failed' },
  cancelled: { tone: 'idle', text: 'Stopped' },
};

/** Codicon names. */
export const TONE_ICONS: Record<StatusLabel['tone'], string> = {
  working: 'loading',
  waiting: 'bell-dot',
  good: 'pass-filled',
  bad: 'error',
  idle: 'circle-slash',
};

function getOutcomeStatus(state: RunState, outcome: RunOutcome): StatusLabel {
  const mode = getDeliveryMode(state);
  if (outcome === 'delivered' && mode !== 'pr' && mode !== 'branch' && state.appliedChange?.isUndone)
    return { tone: 'idle', text: 'Undone' };
  if (endedWithDiagnosis(state)) return { tone: 'good', text: 'Diagnosed' };
  if (outcome === 'cancelled' && describePublishedWork(state))
    return { tone: 'good', text: getOpenedPullRequest(state) ? 'Pull request opened' : 'Pushed' };
  return OUTCOME_STATUS[outcome];
}

/** Returns the runs that failed, were blocked or were interrupted, unless a later one of `runs` has the same ticket. */
export function listRunsNeedingAttention<Run extends { state: RunState; owned: boolean }>(runs: Run[]): Run[] {
  const runsByTicket = Map.groupBy(runs, ({ state: { request, ticket } }) =>
    [request.workflow, request.repoPath, ticket?.url ?? request.ticket].join(' '),
  );
  const latestRuns = [...runsByTicket.values()].map((group) =>
    group.reduce((a, b) => (a.state.startedAt >= b.state.startedAt ? a : b)),
  );
  return latestRuns.filter(({ state: { ending, gate, isDismissed }, owned }) => {
    if (gate || isDismissed) return false;
    return ending ? ending.outcome === 'failed' || ending.outcome === 'blocked' : !owned;
  });
}

export function getRunStatus(state: RunState, owned: boolean): StatusLabel {
  if (state.request.workflow === 'prove' && state.proof) return VERDICT_STATUS[state.proof.verdict];
  if (state.gate) return { tone: 'waiting', text: 'Waiting for you' };
  if (state.ending) return getOutcomeStatus(state, state.ending.outcome);
  if (!owned) return { tone: 'idle', text: 'Interrupted' };
  if (state.stopRequested) return { tone: 'working', text: 'Stopping' };
  return { tone: 'working', text: STEP_LABELS[state.visit?.step ?? 'preflight'].activity };
}

export const canResume = (state: RunState, owned: boolean): boolean => !owned && !state.gate && isResumable(state);

export const canStop = ({ gate, ending }: RunState): boolean => !!gate || !ending;

/** Returns `#42` for the ids `GH-42`, `GL-42` and `PR-42`, as the code hosts show them. */
export const formatTicketId = (id: string): string => id.replace(/^(GH|GL|PR)-(?=\d+$)/, '#');

export function getRunTitle({ ticket, request }: RunState): string {
  const title = ticket ? `${ticket.url ? `${formatTicketId(ticket.id)} ` : ''}${ticket.title}` : request.ticket;
  const kind = { resolve: '', review: 'Review: ', heal: 'Heal: ', revise: 'Revise: ', prove: '' }[request.workflow];
  return (kind + title).slice(0, 200).replace(/\s+/g, ' ').trim();
}

export const SETUP_STATUS_LABELS = {
  ready: 'The tests run in the sandbox.',
  partial: 'Some tests cannot run in the sandbox.',
  broken: 'The tests cannot run in the sandbox.',
  unknown: 'No test finished within proof.budgetSeconds.',
};
