import * as z from 'zod/mini';
import { collectPages, type HttpClient } from '../../common/http/client.ts';
import { convertHtmlToMarkdown, unescapeHtml } from '../tickets/html.ts';
import { findImageLinks } from '../tickets/images.ts';
import { parsePriority } from '../tickets/priority.ts';
import type { ProjectLocation } from '../sites/site.ts';
import {
  PAGE_SIZE,
  type TicketFilter,
  type TicketReference,
  type Tracker,
  appendSections,
} from '../tickets/tracker.ts';
import { identitySchema, createListSchema, getPreviewVersion, parseScope, API_VERSION } from './api.ts';

const SECTION_HEADINGS = {
  'Microsoft.VSTS.TCM.ReproSteps': 'Steps to reproduce',
  'Microsoft.VSTS.TCM.SystemInfo': 'System information',
  'Microsoft.VSTS.Common.AcceptanceCriteria': 'Acceptance criteria',
};

const itemSchema = z.object({
  id: z.number(),
  fields: z.looseObject({
    'System.Title': z.string(),
    'System.TeamProject': z.string(),
    'System.WorkItemType': z.optional(z.string()),
    'System.Tags': z.optional(z.string()),
    'System.AssignedTo': z.optional(identitySchema),
    'Microsoft.VSTS.Common.Priority': z.optional(z.number()),
  }),
  multilineFieldsFormat: z.optional(z.record(z.string(), z.string())),
  relations: z.optional(
    z.array(
      z.object({
        rel: z.string(),
        url: z.string(),
        attributes: z.optional(z.object({ name: z.optional(z.string()) })),
      }),
    ),
  ),
});
type WorkItem = z.output<typeof itemSchema>;

const commentSchema = z.object({
  id: z.number(),
  text: z._default(z.string(), ''),
  createdBy: z.optional(identitySchema),
});
const commentsSchema = z.object({ comments: z.array(commentSchema), continuationToken: z.nullish(z.string()) });

/** A multiline field is HTML or, if its `format` says so, Markdown with escaped angle brackets. */
async function toMarkdown(text: unknown, format?: string): Promise<string> {
  if (typeof text !== 'string') return '';
  const isHtml = format?.toLowerCase() !== 'markdown' && /<\/[a-z]+\d?>|<(br|img)\b/i.test(text);
  return isHtml ? convertHtmlToMarkdown(text) : unescapeHtml(text).trim();
}

function toSummary({ id, fields }: WorkItem, location: ProjectLocation) {
  const project = `${parseScope(location).collection}/${encodeURIComponent(fields['System.TeamProject'])}`;
  const tags = fields['System.Tags']?.split(';').map((tag) => tag.trim()) ?? [];
  const labels = [...tags, fields['System.WorkItemType'] ?? ''].filter(Boolean);
  return {
    project,
    id: `WI-${id}`,
    title: fields['System.Title'],
    labels,
    url: `${location.site.url}${project}/_workitems/edit/${id}`,
  };
}

/** Requires a reference whose `path` includes the work item's project. */
const getCommentsPath = ({ path, key }: TicketReference) => `/${path}/_apis/wit/workItems/${key}/comments`;
const getCommentUrl = ({ site, path, key }: TicketReference, id: number) =>
  `${site.url}/${path}/_workitems/edit/${key}#${id}`;

async function listComments(reference: TicketReference, { http }: { http: HttpClient }) {
  const allComments = await collectPages(async (continuationToken?: string) => {
    const page = await http.get(getCommentsPath(reference), commentsSchema, {
      $top: 200,
      order: 'asc',
      continuationToken,
      ...getPreviewVersion(3),
    });
    return { items: page.comments, next: page.continuationToken || undefined };
  });
  return Promise.all(
    allComments.map(async ({ id, text, createdBy }) => ({
      author: createdBy?.displayName ?? '',
      body: await toMarkdown(text),
      url: getCommentUrl(reference, id),
    })),
  );
}

function buildWiql({ assignee, label, query }: TicketFilter, hasProject: boolean): string {
  if (query && /^\s*select\b/i.test(query)) return query;
  const quote = (text: string) => `'${text.replaceAll("'", "''")}'`;
  const conditions = [
    hasProject && '[System.TeamProject] = @project',
    !query?.includes('System.State') && "[System.State] NOT IN ('Closed', 'Done', 'Removed', 'Resolved', 'Completed')",
    "[System.WorkItemType] NOT IN ('Test Case', 'Test Plan', 'Test Suite', 'Shared Steps', 'Shared Parameter')",
    assignee && `[System.AssignedTo] = ${assignee === '@me' ? '@Me' : quote(assignee)}`,
    label && `([System.Tags] CONTAINS ${quote(label)} OR [System.WorkItemType] = ${quote(label)})`,
    query && (query.includes('[') ? `(${query})` : `[System.Title] CONTAINS ${quote(query)}`),
  ];
  return `SELECT [System.Id] FROM WorkItems WHERE ${conditions.filter(Boolean).join(' AND ')} ORDER BY [System.Id] DESC`;
}

export const azureTracker: Tracker = {
  hidesComments: false,
  listComments,

  async fetchTicket(reference, connection) {
    const { collection } = parseScope(reference);
    // Work item numbers are unique in the organisation, and the item may be in a different project from the repository.
    const path = `${collection}/_apis/wit/workitems/${reference.key}`;
    const item = await connection.http.get(path, itemSchema, { $expand: 'relations', ...API_VERSION });
    const { project, ...summary } = toSummary(item, reference);
    const readField = (name: string) => toMarkdown(item.fields[name], item.multilineFieldsFormat?.[name]);
    const sections = await Promise.all(
      Object.entries(SECTION_HEADINGS).map(async ([name, heading]) => ({ heading, text: await readField(name) })),
    );
    const body = appendSections(await readField('System.Description'), sections);
    const comments =
      item.fields['System.CommentCount'] === 0
        ? []
        : await listComments({ ...reference, path: project.slice(1) }, connection);
    const attached = (item.relations ?? []).filter(
      ({ rel, attributes }) => rel === 'AttachedFile' && /\.(png|jpe?g|gif|webp)$/i.test(attributes?.name ?? ''),
    );
    const links = [
      ...findImageLinks([body, ...comments.map((comment) => comment.body)]),
      ...attached.map(({ url }) => url),
    ];
    const attachments = links.flatMap((link) => /\/_apis\/wit\/attachments\/[\da-f-]{36}/i.exec(link) ?? []);
    const priority = item.fields['Microsoft.VSTS.Common.Priority'];
    return {
      source: 'azure',
      ...summary,
      body,
      priority: priority ? parsePriority(`P${priority - 1}`) : null,
      comments,
      imageUrls: attachments.map((attachment) => `${project}${attachment}?api-version=${API_VERSION['api-version']}`),
    };
  },

  async addComment(reference, markdown, { http }) {
    const { marked } = await import('marked');
    const request = { query: getPreviewVersion(3), body: { text: await marked(markdown) } };
    return getCommentUrl(reference, (await http.send('POST', getCommentsPath(reference), commentSchema, request)).id);
  },

  async listTickets(location, filter, { http }) {
    const { collection, project } = parseScope(location);
    const api = `${collection}${project ? `/${project}` : ''}/_apis/wit`;
    const [start, end] = [Number(filter.page ?? 0), Number(filter.page ?? 0) + PAGE_SIZE];
    const request = {
      query: { $top: end + 1, ...API_VERSION },
      body: { query: buildWiql(filter, !!project) },
      isIdempotent: true,
    };
    const { workItems } = await http.send(
      'POST',
      `${api}/wiql`,
      z.object({ workItems: z.array(z.object({ id: z.number() })) }),
      request,
    );
    const ids = workItems
      .slice(start, end)
      .map(({ id }) => id)
      .join(',');
    const fields = 'System.Title,System.TeamProject,System.WorkItemType,System.Tags,System.AssignedTo';
    const listedItems = ids
      ? await http.get(`${collection}/_apis/wit/workitems`, createListSchema(itemSchema), {
          ids,
          fields,
          ...API_VERSION,
        })
      : [];
    const items = listedItems.map((item) => {
      const { id, title, labels, url } = toSummary(item, location);
      const assignee = item.fields['System.AssignedTo'];
      return { reference: url, id, title, labels, assignees: assignee ? [assignee.displayName] : [], url };
    });
    return { items, next: workItems.length > end ? String(end) : undefined };
  },
};
