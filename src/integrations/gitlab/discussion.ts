import * as z from 'zod/mini';
import type { HttpClient } from '../../common/http/client.ts';
import type { PullComment, PullDiscussion } from '../hosts/pull-request.ts';
import { noteSchema } from './tracker.ts';

const discussionSchema = z.object({ id: z.string(), notes: z.array(noteSchema) });

/** `api` is the project's path in the API. Every comment is a discussion, so each can be replied to. */
export function createGitLabDiscussion(
  http: HttpClient,
  api: string,
  toPullComment: (number: number, note: z.output<typeof noteSchema>) => PullComment,
): PullDiscussion {
  const getRequestPath = (number: number) => `${api}/merge_requests/${number}`;
  return {
    async listThreads(number) {
      const path = `${getRequestPath(number)}/discussions`;
      return (await http.listAll(path, z.array(discussionSchema), { per_page: 100 })).flatMap(({ id, notes }) => {
        const visible = notes.filter(({ system, internal }) => !system && !internal);
        if (visible.every(({ resolved }) => resolved)) return [];
        return { id, comments: visible.map((note) => toPullComment(number, note)) };
      });
    },
    async postReply(number, threadId, body) {
      const path = `${getRequestPath(number)}/discussions/${threadId}/notes`;
      await http.send('POST', path, z.unknown(), { body: { body } });
    },
    async updateText(number, { title, body: description }) {
      await http.send('PUT', getRequestPath(number), z.unknown(), { body: { title, description } });
    },
  };
}
