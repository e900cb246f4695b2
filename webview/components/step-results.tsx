import type { ComponentChildren } from 'preact';
import type { StepName } from '../../src/journal/constants.ts';
import { describeBisection } from '../../src/journal/selectors/diagnosis.ts';
import { isProofStale, type RunState } from '../../src/journal/state.ts';
import { formatCount } from '../../src/presentation/format.ts';
import { ChangedFiles } from './changed-files.tsx';
import { FindingList } from './findings.tsx';
import type { CommandSender } from '../host.ts';
import { LinkButton, BulletList, Notice, PlainText, WebLink } from './primitives.tsx';
import { ProofProgressView } from './proof-progress.tsx';
import { ProofTable } from './proof-table.tsx';
import type { RunHostState } from '../../src/presentation/protocol.ts';
import { CI_STATUS, REVIEW_VERDICT_LABELS, VERDICT_STATUS } from '../../src/presentation/labels.ts';
import { describeSnapshot } from '../../src/journal/selectors/snapshot.ts';
import { ChangeRequestList, WholeChangeProof } from './change-requests.tsx';

/** `summary` is shown next to the step's name; `details` expands below it. */
type StepResult = { summary?: string | null; details?: ComponentChildren } | null | undefined;

function Section({ title, text }: { title: string; text: string }) {
  if (!text.trim()) return null;
  return (
    <>
      <h3>{title}</h3>
      <PlainText text={text} />
    </>
  );
}

const hasReachedApproval = ({ steps }: RunState) => steps.some(({ name, visits }) => name === 'approve' && visits > 0);

export const STEP_RESULTS: Record<
  StepName,
  (state: RunState, hostState: RunHostState, sendCommand: CommandSender) => StepResult
> = {
  preflight: ({ repository, pull }) =>
    repository && {
      summary: repository.uncommitted
        ? describeSnapshot(repository.uncommitted)
        : `${pull?.branch ?? ((!repository.trustedCommit && repository.baseBranch) || 'HEAD')} at ${repository.baseCommit.slice(0, 7)}`,
      details: <PlainText text={`${repository.root}\n${repository.remote?.url ?? 'No remote'}`} />,
    },

  intake: ({ ticket, hiddenText }) =>
    ticket && {
      summary: hiddenText?.length ? 'Has hidden text' : ticket.labels.join(', '),
      details: (
        <>
          {!!hiddenText?.length && (
            <Notice icon="eye-closed" tone="waiting">
              <strong>This ticket has text that its page does not show</strong>
              <BulletList items={hiddenText} />
            </Notice>
          )}
          <PlainText text={ticket.body || 'The ticket has no description.'} />
          {ticket.url && <WebLink url={ticket.url}>Open {ticket.id} in the browser</WebLink>}
        </>
      ),
    },

  classify: ({ classification }) =>
    classification && {
      summary: `${classification.type}, ${classification.complexity}`,
      details: (
        <>
          <PlainText text={classification.reason} />
          <BulletList items={classification.questions} />
        </>
      ),
    },

  investigate: ({ findings, reproduction, bisection }, _hostState, sendCommand) =>
    findings && {
      summary: findings.evidence[0]?.path.split('/').at(-1),
      details: (
        <>
          <PlainText text={findings.rootCause} />
          {findings.evidence.map(({ path, line, quote }) => (
            <div>
              <LinkButton icon="go-to-file" onClick={() => sendCommand('openCode', { path, line, side: 'base' })}>
                {path}:{line}
              </LinkButton>
              <code class="block">{quote.trim()}</code>
            </div>
          ))}
          {reproduction?.tests.map(({ name, message }) => (
            <Section title="Failing test" text={[name, message].filter(Boolean).join('\n')} />
          ))}
          {bisection && <Section title="History" text={describeBisection(bisection)} />}
          <Section title="Plan" text={findings.plan} />
          <Section title="Risks" text={findings.risks} />
        </>
      ),
    },

  fix: (state) =>
    (state.fix ?? state.change) && {
      summary: state.change && formatCount(state.change.files.length, 'file'),
      details: (
        <>
          {state.fix && <PlainText text={state.fix.changes} />}
          {!hasReachedApproval(state) && <ChangedFiles state={state} />}
        </>
      ),
    },

  prove(state, hostState, sendCommand) {
    const { proof, proofProgress, ending } = state;
    const progress = proofProgress && hostState.owned && !ending && <ProofProgressView progress={proofProgress} />;
    const isCurrent = !!proof && !isProofStale(state);
    if (progress && !isCurrent) return { details: progress };
    return (
      proof && {
        summary: isCurrent ? VERDICT_STATUS[proof.verdict].text : 'Stale',
        details: (
          <>
            <WholeChangeProof state={state} />
            <ProofTable
              proof={proof}
              stale={!isCurrent}
              openTest={(path, line) => sendCommand('openCode', { path, line, side: 'proposed' })}
            />
            {progress}
          </>
        ),
      }
    );
  },

  review: ({ review, editedByPerson: editedByUser }) =>
    review && {
      summary: editedByUser ? 'Before your edits' : REVIEW_VERDICT_LABELS[review.verdict],
      details: (
        <>
          <PlainText text={review.summary} />
          <BulletList items={review.concerns} />
        </>
      ),
    },

  approve: (state, { acceptedFiles }) =>
    hasReachedApproval(state)
      ? {
          summary: state.editedByPerson ? 'Edited by you' : '',
          details: <ChangedFiles state={state} accepted={acceptedFiles} />,
        }
      : undefined,

  deliver: ({ branch, commit, pullRequest }) =>
    commit && {
      summary: pullRequest ? `#${pullRequest.number}` : branch,
      details: <PlainText text={`Commit \`${commit.id.slice(0, 7)}\`${branch ? ` on \`${branch}\`` : ''}`} />,
    },

  report: ({ commentUrl, changeRequests = [] }) => {
    if (commentUrl) return { summary: 'Commented', details: <WebLink url={commentUrl}>Open the comment</WebLink> };
    const { length } = changeRequests.filter(({ isReplyPosted }) => isReplyPosted);
    return length ? { summary: `Replied to ${formatCount(length, 'comment')}` } : undefined;
  },

  comments: (state) =>
    state.changeRequests && {
      summary: formatCount(state.changeRequests.length, 'request'),
      details: state.changeRequests.length > 0 && <ChangeRequestList state={state} />,
    },
  update: ({ update }) => update && { summary: update.status, details: <PlainText text={update.note ?? ''} /> },
  inspect: (state) =>
    state.remarks && { summary: formatCount(state.remarks.length, 'finding'), details: <FindingList state={state} /> },
  diagnose: ({ healRounds }) => healRounds?.[0] && { summary: formatCount(healRounds[0].failures.length, 'failure') },
  watch: ({ ci, steps }) =>
    ci && steps.some(({ name, visits }) => name === 'watch' && visits)
      ? { summary: CI_STATUS[ci.state].text }
      : undefined,
};
