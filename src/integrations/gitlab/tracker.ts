import * as z from 'zod/mini';
import { type HttpClient, parseQuery } from '../../common/http/client.ts';
import type { Connection } from '../api/connection.ts';
import { findImageLinks } from '../tickets/images.ts';
import { parseLabelPriority } from '../tickets/priority.ts';
import type { ProjectLocation } from '../sites/site.ts';
import { PAGE_SIZE, type TicketReference, type Tracker } from '../tickets/tracker.ts';

export const userSchema = z.object({ username: z.string() });

const issueSchema = z.object({
  iid: z.number(),
  title: z.string(),
  description: z.nullish(z.string()),
  labels: z._default(z.array(z.string()), []),
  assignees: z._default(z.array(userSchema), []),
  user_notes_count: z.optional(z.number()),
});

export const noteSchema = z.object({
  id: z.number(),
  body: z.string(),
  author: userSchema,
  system: z.optional(z.boolean()),
  internal: z.nullish(z.boolean()),
  resolved: z.nullish(z.boolean()),
  position: z.nullish(z.object({ new_path: z.nullish(z.string()), new_line: z.nullish(z.number()) })),
});

export const getProjectPath = (path: string) => `/projects/${encodeURIComponent(path)}`;

/** Lists users' notes. Excludes internal notes, because model input may appear in a public merge request. */
export async function listNotes(http: HttpClient, api: string) {
  const notes = await http.listAll(`${api}/notes`, z.array(noteSchema), { sort: 'asc', per_page: 100 });
  return notes.filter(({ system, internal }) => !system && !internal);
}

const getIssuePath = ({ path, key }: TicketReference) => `${getProjectPath(path)}/issues/${key}`;
const getIssueUrl = ({ site, path }: ProjectLocation, key: string | number) => `${site.url}/${path}/-/issues/${key}`;

async function listComments(reference: TicketReference, { http }: Connection) {
  return (await listNotes(http, getIssuePath(reference))).map(({ id, author, body }) => ({
    author: author.username,
    body,
    url: `${getIssueUrl(reference, reference.key)}#note_${id}`,
  }));
}

export const gitlabTracker: Tracker = {
  hidesComments: true,
  listComments,

  async fetchTicket(reference, connection) {
    const { iid, title, description, labels, user_notes_count } = await connection.http.get(
      getIssuePath(reference),
      issueSchema,
    );
    const comments = user_notes_count === 0 ? [] : await listComments(reference, connection);
    const body = (description ?? '').replaceAll('\r\n', '\n');
    const uploads = findImageLinks([body, ...comments.map((comment) => comment.body)]).flatMap(
      (link) => /\/uploads\/[\da-f]{32}\/(?!\.|%2e)[^/\\?#]+$/i.exec(link) ?? [],
    );
    return {
      source: 'gitlab',
      id: `GL-${iid}`,
      title,
      body,
      labels,
      priority: parseLabelPriority(labels),
      url: getIssueUrl(reference, iid),
      comments,
      imageUrls: uploads.map((upload) => `${getProjectPath(reference.path)}${upload}`),
    };
  },

  async addComment(reference, body, { http }) {
    const { id } = await http.send('POST', `${getIssuePath(reference)}/notes`, noteSchema, { body: { body } });
    return `${getIssueUrl(reference, reference.key)}#note_${id}`;
  },

  async listTickets(location, { assignee, label, query, page }, { http }) {
    const { value, next } = await http.getPage(`${getProjectPath(location.path)}/issues`, z.array(issueSchema), {
      state: 'opened',
      per_page: PAGE_SIZE,
      ...(query?.includes('=') ? parseQuery(query) : { search: query || undefined }),
      ...(label && { labels: label }),
      ...(assignee && (assignee === '@me' ? { scope: 'assigned_to_me' } : { assignee_username: assignee })),
      page: parseQuery(page).page,
    });
    const items = value.map(({ iid, title, labels, assignees }) => {
      const url = getIssueUrl(location, iid);
      return { reference: url, id: `GL-${iid}`, title, labels, assignees: assignees.map((user) => user.username), url };
    });
    return { items, next };
  },
};
