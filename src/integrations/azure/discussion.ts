import * as z from 'zod/mini';
import type { HttpClient } from '../../common/http/client.ts';
import type { PullComment, PullDiscussion } from '../hosts/pull-request.ts';
import { API_VERSION, createListSchema } from './api.ts';
import { threadSchema } from './schemas.ts';

type Thread = z.output<typeof threadSchema>;

/** A thread without a status is a plain comment, which cannot be resolved. */
const OPEN_STATUS_PATTERN = /^(active|pending|unknown)$/;

/** List responses truncate the description, so the ticket marker moves to the end of the first line. */
export const toDescription = (body: string): string =>
  body.replace(/^(.{0,300})([^]*)\n\n(<!-- fixproof:ticket:\S+ -->)$/, '$1 $3$2');

/** `api` is the repository's path in the API. */
export async function fetchThreads(http: HttpClient, api: string, number: number): Promise<Thread[]> {
  const threads = await http.get(`${api}/pullrequests/${number}/threads`, createListSchema(threadSchema), API_VERSION);
  return threads.filter(({ isDeleted }) => !isDeleted);
}

export function createAzureDiscussion(
  http: HttpClient,
  api: string,
  toComments: (number: number, thread: Thread) => Promise<PullComment[]>,
): PullDiscussion {
  return {
    async listThreads(number) {
      const threads = await fetchThreads(http, api, number);
      const converted = await Promise.all(
        threads
          .filter(({ status = 'unknown' }) => OPEN_STATUS_PATTERN.test(status))
          .map(async (thread) => ({ id: String(thread.id), comments: await toComments(number, thread) })),
      );
      return converted.filter(({ comments }) => comments.length);
    },
    async postReply(number, threadId, content) {
      // Comment ids count from 1 in each thread.
      const request = { query: API_VERSION, body: { parentCommentId: 1, content, commentType: 'text' } };
      await http.send('POST', `${api}/pullrequests/${number}/threads/${threadId}/comments`, z.unknown(), request);
    },
    async updateText(number, { title, body }) {
      const request = { query: API_VERSION, body: { title, description: toDescription(body) }, isIdempotent: true };
      await http.send('PATCH', `${api}/pullrequests/${number}`, z.unknown(), request);
    },
  };
}
