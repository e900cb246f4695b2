// Names each answer to a gate by its effect, for the panel and the terminal.
import type { DeliveryMode } from '../journal/constants.ts';
import type { Gate, GateDecision } from '../journal/schema/events.ts';
import { getDeliveryMode } from '../journal/selectors/delivery-mode.ts';
import { confirmsDelivery } from '../journal/selectors/delivery.ts';
import type { RunState } from '../journal/state.ts';
import { formatCount } from './format.ts';
import { isConsentGate } from '../journal/selectors/gate-replies.ts';

export interface GateAction {
  label: string;
  icon?: string;
  decision: GateDecision;
}

export interface GateActions {
  approve: GateAction;
  /** Other ways to approve. */
  alternatives: GateAction[];
  rejectLabel: string;
  /** Undefined if a reply would be published or would reach no model. The editor then queues a message instead. */
  replyLabel?: string;
  /** Whether to recommend `approve`. */
  isApprovalPrimary: boolean;
  /** What `approve` makes public without another gate, if its label does not say all of it. */
  publicEffect?: string;
}

const DELIVERY_ICONS: Record<string, string> = {
  pr: 'repo-push',
  branch: 'git-branch',
  patch: 'desktop-download',
  'working-tree': 'desktop-download',
};

function getDeliveryLabel(mode: DeliveryMode, { head, localBranch }: RunState): string {
  if (mode === 'pr') return head ? 'Push commits' : 'Push and open pull request';
  if (mode === 'branch' && localBranch) return 'Commit locally';
  return mode === 'branch' ? 'Create local branch' : 'Apply to working tree';
}

const createDeliveryAction = (delivery: DeliveryMode, state: RunState): GateAction => ({
  label: getDeliveryLabel(delivery, state),
  icon: DELIVERY_ICONS[delivery],
  decision: { choice: 'approve', delivery },
});

const createApproval = (label: string): GateAction => ({ label, decision: { choice: 'approve' } });

function describeComment({ request, ticket, classification, pullRequest }: RunState): string | undefined {
  if (request.workflow === 'revise' || request.comments)
    return pullRequest && 'Fixproof then also replies to the comments, and updates the description.';
  if (request.workflow !== 'resolve') return pullRequest && 'Fixproof then also comments on the pull request.';
  return ticket?.url && classification?.type !== 'security' ? 'Fixproof then also comments on the ticket.' : undefined;
}

function listDeliveryActions(
  { step }: Gate,
  state: RunState,
): Pick<GateActions, 'approve' | 'alternatives' | 'publicEffect'> {
  const mode = getDeliveryMode(state);
  const isLocalCopy = mode !== 'pr' && mode !== 'branch';
  if (step === 'approve' && confirmsDelivery(state) && !isLocalCopy)
    return { approve: createApproval('Accept change'), alternatives: [createDeliveryAction('patch', state)] };
  const otherModes = (['pr', 'branch', 'patch'] as const).filter((other) =>
    other === 'patch' ? !isLocalCopy : other !== mode && (other !== 'pr' || state.repository?.remote),
  );
  const alternatives = otherModes.map((other) => {
    const action = createDeliveryAction(other, state);
    const alsoComments = other === 'pr' && describeComment(state) && !confirmsDelivery({ ...state, delivery: other });
    return alsoComments ? { ...action, label: `${action.label}, and comment` } : action;
  });
  const publicEffect = mode === 'pr' && !confirmsDelivery(state) ? describeComment(state) : undefined;
  return { approve: createDeliveryAction(mode, state), alternatives, publicEffect };
}

/** Returns the label of an approval at a gate before the diff. */
function getContinueLabel(
  { step, offers }: Gate,
  { remarks: findings = [], remarkChoices: choices }: RunState,
): string {
  switch (step) {
    case 'intake':
      return 'Start triage';
    case 'classify':
      return offers.length ? 'Find the root cause' : 'End without a fix';
    case 'investigate':
      return 'Write the fix';
    case 'inspect': {
      const { length } = findings.filter(({ id, status }) => status === 'open' && choices?.[id] !== 'dismiss');
      return length ? `Fix ${formatCount(length, 'finding')}` : 'Finish without fixes';
    }
    case 'diagnose':
      return 'Fix the failures';
    case 'comments':
      return 'Work on the comments';
    case 'update':
      return 'Accept the merge';
    default:
      return 'Continue';
  }
}

function listContinueActions(
  gate: Gate,
  state: RunState,
): Pick<GateActions, 'approve' | 'alternatives' | 'publicEffect'> {
  const label = getContinueLabel(gate, state);
  const alternatives: GateAction[] = gate.offers.includes('continue-to-diff')
    ? [{ label: 'Continue to the diff', icon: 'debug-continue', decision: { choice: 'approve', continueToDiff: true } }]
    : [];
  const { autonomy, extraGates, request } = state;
  const stopsAgain = autonomy === 'guided' || autonomy === 'confirm-diff' || !!extraGates?.length;
  if (stopsAgain || getDeliveryMode(state) !== 'pr' || request.review?.dryRun)
    return { approve: createApproval(label), alternatives };
  const publication = state.head ? 'push' : 'open pull request';
  const publicEffect = ['There is no further stop before the change is pushed.', describeComment(state)]
    .join(' ')
    .trim();
  return { approve: createApproval(`${label}, then ${publication}`), alternatives, publicEffect };
}

/** The drafts of a revision are its replies and the pull request's text. */
function getPublicationLabel({ drafts = [] }: Gate): string {
  const hasReplies = drafts.some(({ name }) => name.startsWith('comment-'));
  const hasDescription = drafts.some(({ name }) => name === 'body');
  if (hasReplies) return hasDescription ? 'Post replies and description' : 'Post replies';
  return hasDescription ? 'Update description' : 'Post comment';
}

function describeStepGate(gate: Gate, state: RunState): GateActions {
  if (gate.step === 'report')
    return {
      approve: createApproval(getPublicationLabel(gate)),
      alternatives: [],
      rejectLabel: 'Don’t post',
      isApprovalPrimary: true,
    };
  const common = { rejectLabel: 'Discard run', replyLabel: 'Send', isApprovalPrimary: true };
  if (!gate.offers.includes('choose-delivery')) {
    const actions = listContinueActions(gate, state);
    // At these gates a reply also approves. At the others, the step runs again and then asks again.
    const approvesOnReply = ['intake', 'diagnose', 'comments'].includes(gate.step);
    return {
      ...common,
      ...actions,
      replyLabel: approvesOnReply ? `Send and ${actions.approve.label.toLowerCase()}` : 'Send',
    };
  }
  const commentCount = state.hunkComments?.length ?? 0;
  const isSuspect = ['weakened', 'failing'].includes(state.proof?.verdict ?? '') || !!state.readdedHunks?.length;
  return {
    ...common,
    ...listDeliveryActions(gate, state),
    replyLabel: commentCount ? `Send ${formatCount(commentCount, 'comment')}` : 'Send',
    isApprovalPrimary: !isSuspect && !commentCount,
  };
}

export function listGateActions(gate: Gate, state: RunState): GateActions {
  const createActions = (approveLabel: string, rejectLabel: string, replyLabel: string): GateActions => ({
    approve: createApproval(approveLabel),
    alternatives: [],
    rejectLabel: gate.cancelsOnReject ? 'Discard run' : rejectLabel,
    replyLabel: isConsentGate(gate) ? undefined : replyLabel,
    isApprovalPrimary: gate.kind !== 'question',
  });
  switch (gate.kind) {
    case 'step':
      return describeStepGate(gate, state);
    case 'limit':
      return createActions('Raise limit and continue', 'Discard run', 'Send and raise limit');
    case 'question':
      return createActions('Continue without answering', 'Discard run', 'Send answer');
    case 'command':
      return createActions('Allow and run', 'Don’t run it', 'Refuse and send');
    case 'guardrail': {
      const action = /^Allow Fixproof to ((?:push|publish) .*)\?$/.exec(gate.title)?.[1];
      if (action) return createActions(`Allow: ${action}`, 'Discard run', 'Refuse and send');
      return gate.diff === undefined
        ? createActions('Allow', 'Refuse', 'Refuse and send')
        : createActions('Allow this edit', 'Refuse this edit', 'Refuse and send');
    }
  }
}
