import * as z from 'zod/mini';
import { collectPages } from '../../common/http/client.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import type { Connection } from '../api/connection.ts';
import { convertHtmlToMarkdown } from '../tickets/html.ts';
import { parsePriority } from '../tickets/priority.ts';
import type { Site } from '../sites/site.ts';
import {
  PAGE_SIZE,
  type TicketFilter,
  type TicketReference,
  type Tracker,
  appendSections,
} from '../tickets/tracker.ts';
import { adfSchema, convertAdfToMarkdown } from './read-adf.ts';

/** Jira Cloud applies this limit to the whole document, including markup. */
const MAX_COMMENT_LENGTH = 32_767;
const SECTION_NAME_PATTERN =
  /^(acceptance criteria|steps to reproduce|(expected|actual) (results?|behaviou?r)|environment)$/i;

const namedSchema = z.nullish(z.object({ name: z.string() }));
const userSchema = z.nullish(z.object({ displayName: z.optional(z.string()) }));

const issueSchema = z.object({
  key: z.string().check(z.regex(/^\w+-\d+$/)),
  fields: z.looseObject({
    summary: z.string(),
    labels: z.nullish(z.array(z.string())),
    issuetype: namedSchema,
    priority: namedSchema,
    assignee: userSchema,
    attachment: z.nullish(
      z.array(z.object({ id: z.string(), filename: z.string(), mimeType: z.optional(z.string()) })),
    ),
  }),
  renderedFields: z.nullish(z.record(z.string(), z.unknown())),
  names: z.nullish(z.record(z.string(), z.string())),
});

const commentSchema = z.object({
  id: z.string(),
  author: userSchema,
  body: z.optional(z.unknown()),
  renderedBody: z.optional(z.string()),
  visibility: z.optional(z.unknown()),
});

const searchSchema = z.object({
  issues: z.array(issueSchema),
  total: z.optional(z.number()),
  nextPageToken: z.nullish(z.string()),
});

/** Only Jira Cloud authenticates with an email address. */
const isCloud = ({ url, email }: Site) => !!email || /\.(atlassian\.net|jira\.com)$/.test(url);
const getApiPath = (site: Site) => `/rest/api/${isCloud(site) ? 3 : 2}`;
const getCommentUrl = ({ site, key }: TicketReference, id: string) =>
  `${site.url}/browse/${key}?focusedCommentId=${id}`;

/** Jira Cloud returns an ADF document. Data Center returns wiki markup in `value`, and its HTML in `rendered`. */
async function toMarkdown(value: unknown, rendered: unknown): Promise<string> {
  if (typeof value === 'string')
    return typeof rendered === 'string' && rendered ? convertHtmlToMarkdown(rendered) : value;
  const document = adfSchema.safeParse(value).data;
  return document ? convertAdfToMarkdown(document) : '';
}

function toSummary({ key, fields }: z.output<typeof issueSchema>, site: Site) {
  const labels = [...(fields.labels ?? []), ...(fields.issuetype ? [fields.issuetype.name] : [])];
  return { id: key, title: fields.summary, labels, url: `${site.url}/browse/${key}` };
}

async function listComments(reference: TicketReference, { http }: Connection) {
  const { site, key } = reference;
  const schema = z.object({ comments: z.array(commentSchema), total: z.number() });
  const allComments = await collectPages(async (startAt: number = 0) => {
    const query = { startAt, maxResults: 100, expand: isCloud(site) ? undefined : 'renderedBody' };
    const page = await http.get(`${getApiPath(site)}/issue/${key}/comment`, schema, query);
    const next = startAt + page.comments.length;
    return { items: page.comments, next: next < page.total ? next : undefined };
  });
  // Exclude restricted comments, because model input may appear in a pull request with a wider audience.
  const unrestricted = allComments.filter(({ visibility }) => !visibility);
  return Promise.all(
    unrestricted.map(async ({ id, author, body, renderedBody }) => ({
      author: author?.displayName ?? '',
      body: await toMarkdown(body, renderedBody),
      url: getCommentUrl(reference, id),
    })),
  );
}

function buildJql({ assignee, label, query = '' }: TicketFilter, projects: string[]): string {
  const quote = (text: string) => JSON.stringify(text);
  const [userQuery = '', order = 'ORDER BY created DESC'] = ` ${query}`.split(/\s(?=order\s+by\b[^"']*$)/i);
  const isJql = /[=~<>]|\b(in\s*[\w]*\(|is\s+(not\s+)?(empty|null)\b)/i.test(userQuery);
  const conditions = [
    projects.length && !/\bproject\b/i.test(userQuery) && `project in (${projects.map(quote).join(', ')})`,
    !/\b(status|statusCategory|resolution)\b/i.test(userQuery) && 'statusCategory != Done',
    assignee && `assignee = ${assignee === '@me' ? 'currentUser()' : quote(assignee)}`,
    label && `labels = ${quote(label)}`,
    userQuery.trim() && (isJql ? `(${userQuery.trim()})` : `text ~ ${quote(userQuery.trim())}`),
  ];
  return `${conditions.filter(Boolean).join(' AND ')} ${order}`;
}

export const jiraTracker: Tracker = {
  hidesComments: false,
  listComments,

  async fetchTicket(reference, connection) {
    const { site, key } = reference;
    const expand = isCloud(site) ? 'names' : 'names,renderedFields';
    const issue = await connection.http.get(`${getApiPath(site)}/issue/${key}`, issueSchema, { expand });
    const { fields, renderedFields, names } = issue;
    const readField = (id: string) => toMarkdown(fields[id], renderedFields?.[id]);
    const extra = Object.entries(names ?? {}).filter(([, name]) => SECTION_NAME_PATTERN.test(name));
    const sections = await Promise.all(extra.map(async ([id, heading]) => ({ heading, text: await readField(id) })));
    const images = (fields.attachment ?? []).filter(({ mimeType }) => mimeType?.startsWith('image/'));
    return {
      source: 'jira',
      ...toSummary(issue, site),
      body: appendSections(await readField('description'), sections),
      priority: parsePriority(fields.priority?.name),
      comments: await listComments(reference, connection),
      imageUrls: images.map(({ id, filename }) =>
        isCloud(site)
          ? `${getApiPath(site)}/attachment/content/${id}`
          : `/secure/attachment/${id}/${encodeURIComponent(filename)}`,
      ),
    };
  },

  async addComment(reference, markdown, { http }) {
    const { convertMarkdownToAdf, convertMarkdownToWiki } = await import('./write-comment.ts');
    const { site, key } = reference;
    const convert = isCloud(site) ? convertMarkdownToAdf : convertMarkdownToWiki;
    let body = convert(markdown);
    for (let limit = markdown.length; JSON.stringify(body).length > MAX_COMMENT_LENGTH; limit *= 0.75) {
      body = convert(truncateMiddle(markdown, limit));
    }
    const { id } = await http.send('POST', `${getApiPath(site)}/issue/${key}/comment`, commentSchema, {
      body: { body },
    });
    return getCommentUrl(reference, id);
  },

  async listTickets({ site }, filter, connection, projects) {
    // An anonymous search returns no results and no error.
    await connection.requireToken();
    const { page } = filter;
    const query = {
      jql: buildJql(filter, projects),
      maxResults: PAGE_SIZE,
      fields: 'summary,labels,issuetype,assignee',
    };
    const searchResult = await (isCloud(site)
      ? connection.http.get(`${getApiPath(site)}/search/jql`, searchSchema, { ...query, nextPageToken: page })
      : connection.http.get(`${getApiPath(site)}/search`, searchSchema, { ...query, startAt: page }));
    const items = searchResult.issues.map((issue) => {
      const summary = toSummary(issue, site);
      return { ...summary, reference: summary.url, assignees: [issue.fields.assignee?.displayName ?? []].flat() };
    });
    const end = Number(page ?? 0) + items.length;
    const offset = items.length && end < (searchResult.total ?? 0) ? String(end) : undefined;
    return { items, next: isCloud(site) ? (searchResult.nextPageToken ?? undefined) : offset };
  },
};
