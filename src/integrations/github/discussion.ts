import * as z from 'zod/mini';
import { collectPages } from '../../common/http/client.ts';
import type { Connection } from '../api/connection.ts';
import { sendGraphql, PAGE_INFO, createPageSchema } from '../api/graphql.ts';
import type { PullComment, PullDiscussion, PullThread } from '../hosts/pull-request.ts';
import { commentSchema } from './tracker.ts';

/** The REST API does not report whether a thread is resolved. */
const THREADS_QUERY = `query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    nodes { isResolved path line comments(first: 100) { nodes { id body url state author { __typename login } } } }
    ${PAGE_INFO} } } } }`;

const lineCommentSchema = z.object({
  id: z.string(),
  body: z.string(),
  url: z.string(),
  state: z.string(),
  author: z.nullable(z.object({ __typename: z.string(), login: z.string() })),
});
const threadSchema = z.object({
  isResolved: z.boolean(),
  path: z.string(),
  line: z.nullable(z.number()),
  comments: z.object({ nodes: z.array(lineCommentSchema) }),
});
const threadsSchema = z.object({
  repository: z.object({ pullRequest: z.object({ reviewThreads: createPageSchema(threadSchema) }) }),
});

export const toPullComment = ({ id, user, body, html_url }: z.output<typeof commentSchema>): PullComment => ({
  id: String(id),
  author: user?.login ?? 'ghost',
  body: body ?? '',
  url: html_url,
});

async function listUnresolvedThreads(
  connection: Connection,
  repository: string,
  number: number,
): Promise<PullThread[]> {
  const [owner, name] = repository.split('/');
  const threads = await collectPages(async (after?: string) => {
    const page = await sendGraphql(connection, THREADS_QUERY, { owner, name, number, after }, threadsSchema);
    return page.repository.pullRequest.reviewThreads;
  });
  return threads
    .filter(({ isResolved }) => !isResolved)
    .map(({ path, line, comments }) => ({
      // The REST API addresses a thread by the number of its first comment.
      id: /#discussion_r(\d+)$/.exec(comments.nodes[0]?.url ?? '')?.[1],
      comments: comments.nodes
        .filter(({ state }) => state !== 'PENDING')
        .map(({ id, body, url, author }) => ({
          id,
          // Without the `[bot]` suffix, an app's name may equal a user's.
          author: `${author?.login ?? 'ghost'}${author?.__typename === 'Bot' ? '[bot]' : ''}`,
          body,
          url,
          path,
          line: line ?? undefined,
        })),
    }))
    .filter(({ comments }) => comments.length);
}

async function listOpenReviews({ http }: Connection, repository: string, number: number): Promise<PullComment[]> {
  const schema = z.array(z.extend(commentSchema, { state: z.string() }));
  const reviews = await http.listAll(`/repos/${repository}/pulls/${number}/reviews`, schema, { per_page: 100 });
  const isApprovedSince = (index: number) =>
    reviews.slice(index).some(({ state, user }) => state === 'APPROVED' && user?.login === reviews[index]?.user?.login);
  return reviews
    .filter(
      ({ body, state }, index) => body && /^(COMMENTED|CHANGES_REQUESTED)$/.test(state) && !isApprovedSince(index),
    )
    .map(toPullComment);
}

export function createGitHubDiscussion(
  connection: Connection,
  repository: string,
  listComments: (number: number) => Promise<PullComment[]>,
): PullDiscussion {
  const { http } = connection;
  const getPullPath = (number: number) => `/repos/${repository}/pulls/${number}`;
  return {
    async listThreads(number) {
      const [comments, reviews, threads] = await Promise.all([
        listComments(number),
        listOpenReviews(connection, repository, number),
        listUnresolvedThreads(connection, repository, number),
      ]);
      return [...[...comments, ...reviews].map((comment) => ({ id: undefined, comments: [comment] })), ...threads];
    },
    async postReply(number, threadId, body) {
      await http.send('POST', `${getPullPath(number)}/comments/${threadId}/replies`, z.unknown(), { body: { body } });
    },
    async updateText(number, { title, body }) {
      await http.send('PATCH', getPullPath(number), z.unknown(), { body: { title, body }, isIdempotent: true });
    },
  };
}
