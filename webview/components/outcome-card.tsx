import { hasUnhandledMessages, isResumable, type RunState } from '../../src/journal/state.ts';
import { useCommandSender } from '../host.ts';
import { LinkButton, BulletList, FooterCard, Icon, PlainText, WebLink } from './primitives.tsx';
import type { RunHostState } from '../../src/presentation/protocol.ts';
import { Button } from './toolkit.tsx';
import { canResume, getRunStatus } from '../../src/presentation/labels.ts';

function describeOutcome(
  { ending, delivery, appliedChange, change }: RunState,
  { applied }: RunHostState,
  status: string,
): string {
  if (!ending) return 'The window or terminal that ran this has closed. Its work is kept.';
  if (status === 'Undone') return 'The change is no longer in your working tree. Its patch is kept.';
  const isCurrent = !appliedChange || appliedChange.tree === change?.tree;
  if (ending.outcome === 'delivered' && applied && isCurrent && delivery === 'patch')
    return 'The change is in your working tree.';
  return ending.reason === 'Stopped.'
    ? 'Its work is kept.'
    : ending.reason.replace(/^Stopped\. (.*)/, '$1 You stopped the run after that.');
}

/** Shows the outcome of a finished or interrupted run, and the available actions. */
export function OutcomeCard({ state, hostState }: { state: RunState; hostState: RunHostState }) {
  const sendCommand = useCommandSender();
  const { ending, change, revisionRun } = state;
  const pullRequest = state.fixPullRequest ?? state.pullRequest;
  const { tone, text } = getRunStatus(state, hostState.owned);
  const needsKey = ending?.error?.code === 'no-key' || ending?.error?.code === 'auth';
  return (
    <FooterCard label="Outcome" tone={tone}>
      <h2>{text}</h2>
      <div class="detail" tabIndex={0}>
        <PlainText text={describeOutcome(state, hostState, text)} />
        <BulletList items={ending?.questions} />
      </div>
      {canResume(state, hostState.owned) && (
        <div class="buttons">
          <Button primary onClick={() => sendCommand('resume')}>
            Resume
          </Button>
          {needsKey && <Button onClick={() => sendCommand('setApiKey')}>Set a key or token…</Button>}
          {needsKey && <Button onClick={() => sendCommand('chooseModel')}>Choose model…</Button>}
        </div>
      )}
      <div class="row">
        {!isResumable(state) && hasUnhandledMessages(state) && (
          <LinkButton icon="send" onClick={() => sendCommand('sendQueuedMessages')}>
            Act on your unread message
          </LinkButton>
        )}
        {revisionRun && (
          <LinkButton icon="arrow-right" onClick={() => sendCommand('showRun', { run: revisionRun })}>
            Show the revision
          </LinkButton>
        )}
        {pullRequest && (
          <WebLink url={pullRequest.url}>
            <Icon name="git-pull-request-draft" /> Pull request #{pullRequest.number}
          </WebLink>
        )}
        {hostState.applied ? (
          <LinkButton icon="discard" onClick={() => sendCommand('undoApply')}>
            Undo in working tree
          </LinkButton>
        ) : (
          !!change?.files.length && (
            <LinkButton icon="desktop-download" onClick={() => sendCommand('applyToWorkingTree')}>
              Apply to working tree
            </LinkButton>
          )
        )}
      </div>
    </FooterCard>
  );
}
