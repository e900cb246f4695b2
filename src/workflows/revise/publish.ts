import { redactSecrets } from '../../common/secrets/redact.ts';
import { formatCount, hashContent, toSingleLine } from '../../common/text/format.ts';
import type { CodeHost } from '../../integrations/hosts/code-host.ts';
import {
  type ChangeRequestResult,
  isUnactionedMessage,
  listChangeRequests,
} from '../../journal/selectors/change-requests.ts';
import type { RunState } from '../../journal/state.ts';
import { encodePayload } from '../code-host/comment-payload.ts';
import { formatCode, formatProse } from '../delivery/markdown.ts';
import { getDeliveryMode } from '../../journal/selectors/delivery-mode.ts';
import type { Services } from '../engine/step-context.ts';
import { planRewrite, type RewriteServices } from './rewrite-text.ts';
import { REPLY_PAYLOAD } from './threads.ts';
import type { PullRequestText } from '../../integrations/hosts/pull-request.ts';
import type { GateDraft } from '../../journal/schema/events.ts';
import { listPullRequestDrafts } from '../delivery/gate-drafts.ts';
import type { Gates } from '../engine/gates.ts';

function formatStatus({ status, commit }: ChangeRequestResult, { fixPullRequest, head, pull }: RunState): string {
  if (status !== 'fixed') return status === 'answered' ? '**Answered.**' : '**Not done.**';
  const isDiverted = head && pull && head.branch !== pull.branch;
  const location = isDiverted
    ? `, which is not on this branch but in ${fixPullRequest?.url ?? formatCode(head.branch)}`
    : '';
  return `**Fixed** in ${commit}${location}.`;
}

function formatReply(request: ChangeRequestResult, state: RunState): Promise<string> {
  const { threadId, author, url, status, reply = '' } = request;
  const hasUnpushedWork = !!state.savepoints?.length || (state.update?.status === 'done' && !state.published);
  const paragraphs = [
    threadId === undefined && `In reply to [this comment](${url}) by ${formatCode(author)}:`,
    formatStatus(request, state),
    formatProse(reply),
    // An answer can refer to the merge, or to the edits for another comment.
    status === 'answered' && hasUnpushedWork && '_The other changes of this revision were not pushed._',
  ];
  return redactSecrets(paragraphs.filter(Boolean).join('\n\n'));
}

async function postReply(
  { journal }: Services<'journal', RunState>,
  host: CodeHost,
  number: number,
  reply: PlannedReply,
) {
  const { key, threadId, commentIds, isUnfinished } = reply.request;
  const payload = encodePayload(REPLY_PAYLOAD.name, isUnfinished ? [] : commentIds);
  await host.replyToThread(number, threadId, `${payload}\n${reply.text}`);
  const { changeRequests = [] } = journal.state;
  journal.record({
    changeRequests: changeRequests.map((each) => (each.key === key ? { ...each, isReplyPosted: true } : each)),
  });
}

interface PlannedReply {
  request: ChangeRequestResult;
  text: string;
}

const planReplies = (state: RunState): Promise<PlannedReply[]> =>
  Promise.all(
    listChangeRequests(state)
      .filter(({ commentIds, status, isReplyPosted }) => commentIds.length && status !== 'open' && !isReplyPosted)
      .map(async (request) => ({ request, text: await formatReply(request, state) })),
  );

const MARKER_PATTERN = /<!-- fixproof:\S+ -->/g;

function listDrafts(replies: PlannedReply[], text: PullRequestText | undefined): GateDraft[] {
  return [
    ...replies.map(({ request, text: reply }): GateDraft => {
      const label = `Reply to ${request.author}: ${toSingleLine(request.text, 60)}`;
      return { name: request.key, label, text: reply, format: 'markdown' };
    }),
    ...(text ? listPullRequestDrafts({ ...text, body: text.body.replace(MARKER_PATTERN, '').trim() }) : []),
  ];
}

/** Returns the user's edits by draft name, or undefined if the user rejects the publication. */
async function approveDrafts(gates: Gates, replies: PlannedReply[], text: PullRequestText | undefined) {
  const drafts = listDrafts(replies, text);
  const replyAction = replies.length && `reply to ${formatCount(replies.length, 'comment')}`;
  const actions = [replyAction, text && 'update the description'].filter(Boolean).join(' and ');
  const { choice, edits = {} } = await gates.ask(`step-${hashContent(drafts)}`, {
    kind: 'step',
    title: `On the pull request, ${actions}?`,
    detail: drafts.map(({ label, text: draft }) => `${label}\n\n${draft}`).join('\n\n---\n\n'),
    drafts,
  });
  return choice === 'approve' ? edits : undefined;
}

/** The hidden markers stay, so the next rewrite treats the user's `edits` like edits made on the host. */
const applyEdits = (text: PullRequestText, { title = text.title, body }: Record<string, string>): PullRequestText => ({
  title,
  body: body ? [body, ...(text.body.match(MARKER_PATTERN) ?? [])].join('\n\n') : text.body,
});

/** Rewrites the pull request's title and body, and replies to each settled request. Asks first if `report` is gated. */
export async function publishRevision(
  context: Omit<RewriteServices, 'journal'> & Services<'journal' | 'gates' | 'getHost', RunState>,
): Promise<void> {
  const { journal, gates, getHost, reportProgress } = context;
  const { repository, ticket, pullRequest } = journal.state;
  if (!repository || !ticket || !pullRequest) return;
  if (getDeliveryMode(journal.state) !== 'pr' || isUnactionedMessage(journal.state)) return;
  const host = await getHost();
  if (!host) return;
  const planText = () => planRewrite(context as RewriteServices, host);
  const [plannedText, replies] = [await planText(), await planReplies(journal.state)];
  if (!plannedText && !replies.length) return;

  const isGated = gates.isGated('report');
  const edits = isGated ? await approveDrafts(gates, replies, plannedText) : {};
  if (!edits) return;
  // A user may have edited the text on the host while the gate was open.
  const text = plannedText && isGated ? await planText() : plannedText;
  if (text) {
    await host.discussion.updateText(pullRequest.number, applyEdits(text, edits));
    reportProgress('Updated the description');
  }
  for (const { request, text: reply } of replies)
    await postReply(context, host, pullRequest.number, { request, text: edits[request.key] ?? reply });
}
