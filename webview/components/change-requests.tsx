import {
  type ChangeRequestResult,
  getWholeChange,
  listChangeRequests,
} from '../../src/journal/selectors/change-requests.ts';
import type { RunState } from '../../src/journal/state.ts';
import type { StatusLabel } from '../../src/presentation/protocol.ts';
import { PlainText, StatusLine, WebLink } from './primitives.tsx';
import { VERDICT_STATUS } from '../../src/presentation/labels.ts';

const REQUEST_STATUS: Record<ChangeRequestResult['status'], StatusLabel> = {
  open: { tone: 'idle', text: 'Open' },
  fixed: { tone: 'good', text: 'Fixed' },
  answered: { tone: 'good', text: 'Answered' },
  'not-done': { tone: 'bad', text: 'Not done' },
};

function ChangeRequestRow({ author, url, path, line, text, status, reply, commit }: ChangeRequestResult) {
  const { tone, text: statusText } = REQUEST_STATUS[status];
  const source = `From ${author}${path ? `, on ${path}${line ? `:${line}` : ''}` : ''}`;
  return (
    <div class="stack">
      <h3>{url ? <WebLink url={url}>{source}</WebLink> : source}</h3>
      <PlainText text={text} />
      <StatusLine status={{ tone, text: commit ? `${statusText} in ${commit.slice(0, 7)}` : statusText }} />
      {reply && <PlainText text={reply} />}
    </div>
  );
}

/** Lists the pull request's comments and the user's instruction, each with its result. */
export function ChangeRequestList({ state }: { state: RunState }) {
  return (
    <>
      {listChangeRequests(state).map((request) => (
        <ChangeRequestRow {...request} />
      ))}
    </>
  );
}

/** Precedes the proof of a revision's own edits with the verdict for the whole pull request. */
export function WholeChangeProof({ state }: { state: RunState }) {
  const proof = getWholeChange(state)?.proof;
  if (!proof) return null;
  return (
    <>
      <h3>The whole change</h3>
      <StatusLine status={VERDICT_STATUS[proof.verdict]} />
      <PlainText text={proof.summary} />
      <h3>This revision</h3>
    </>
  );
}
