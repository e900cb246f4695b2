import * as z from 'zod/mini';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import { splitHiddenText } from '../../common/text/untrusted.ts';
import type { CodeHost } from '../../integrations/hosts/code-host.ts';
import type { PullComment, PullThread } from '../../integrations/hosts/pull-request.ts';
import type { ChangeRequest } from '../../journal/schema/revise.ts';
import { readPayload } from '../code-host/comment-payload.ts';

const MAX_COMMENT_CHARS = 4000;
const MAX_CONTEXT_CHARS = 8000;

/** The payload of a reply: the ids of the comments that it settles. */
export const REPLY_PAYLOAD = { name: 'reply', schema: z.array(z.string()) };
/** The payload of heal's comment. Release 0.1 listed the ids of the comments that it had handled in `heard`. */
export const HEAL_PAYLOAD = { name: 'heal', schema: z.object({ heard: z.array(z.string()) }) };

const isFromFixproof = ({ body }: PullComment) => body.startsWith('<!-- fixproof:');

const formatText = async ({ body }: PullComment) =>
  truncateMiddle(await redactSecrets(splitHiddenText(body).visible.trim()), MAX_COMMENT_CHARS);

/** Other accounts can forge a payload, so only the comments of the current account are returned. */
export async function listOwnComments(host: CodeHost, threads: PullThread[]): Promise<PullComment[]> {
  const candidates = threads.flatMap(({ comments }) => comments).filter(isFromFixproof);
  const login = candidates.length ? await host.getLogin() : undefined;
  return candidates.filter(({ author }) => author === login);
}

/** Splits each thread's comments that have no reply yet by whether their author has write access. */
export async function listPendingThreads(host: CodeHost, threads: PullThread[], knownIds: string[] = []) {
  const repliedIds = (await listOwnComments(host, threads)).flatMap(({ body }) => [
    ...(readPayload(body, REPLY_PAYLOAD.name, REPLY_PAYLOAD.schema) ?? []),
    ...(readPayload(body, HEAL_PAYLOAD.name, HEAL_PAYLOAD.schema)?.heard ?? []),
  ]);
  const settledIds = new Set([...knownIds, ...repliedIds]);
  const isPending = (comment: PullComment) => !isFromFixproof(comment) && !settledIds.has(comment.id);
  const ignoredAuthors = new Set<string>();
  for (const author of new Set(
    threads.flatMap(({ comments }) => comments.filter(isPending).map((each) => each.author)),
  ))
    if ((await host.hasWriteAccess?.(author)) === false) ignoredAuthors.add(author);
  const pendingThreads = threads.flatMap((thread) => {
    const pending = thread.comments.filter((comment) => isPending(comment) && !ignoredAuthors.has(comment.author));
    return pending.length ? { ...thread, pending } : [];
  });
  return { pendingThreads, ignoredAuthors: [...ignoredAuthors] };
}

/**
 * Returns `known`, followed by a request for each thread of pull request `number` that awaits a reply. Comments by users
 * without write access are only context, and only before a maintainer's comment in the same thread.
 */
export async function fetchChangeRequests(host: CodeHost, number: number, known: ChangeRequest[] = []) {
  const knownIds = known.flatMap(({ commentIds }) => commentIds);
  const threads = await host.discussion.listThreads(number);
  const { pendingThreads, ignoredAuthors } = await listPendingThreads(host, threads, knownIds);
  const changeRequests = [...known];
  for (const { id: threadId, comments, pending } of pendingThreads) {
    const newest = pending.at(-1) as PullComment;
    const earlier = await Promise.all(
      comments.slice(0, comments.indexOf(newest)).map(async (each) => `${each.author}: ${await formatText(each)}`),
    );
    const { author, url, path, line } = newest;
    changeRequests.push({
      key: `comment-${changeRequests.length + 1}`,
      threadId,
      commentIds: pending.map(({ id }) => id),
      author,
      url,
      path,
      line,
      text: await formatText(newest),
      context: truncateMiddle(earlier.join('\n'), MAX_CONTEXT_CHARS) || undefined,
      status: 'open',
    });
  }
  return { changeRequests, ignoredAuthors };
}
