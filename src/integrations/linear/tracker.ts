import * as z from 'zod/mini';
import { FixproofError } from '../../common/errors.ts';
import { collectPages } from '../../common/http/client.ts';
import { toSingleLine } from '../../common/text/format.ts';
import type { Connection } from '../api/connection.ts';
import { sendGraphql, PAGE_INFO, createPageSchema } from '../api/graphql.ts';
import { findImageUrls } from '../tickets/images.ts';
import { parsePriority } from '../tickets/priority.ts';
import { PAGE_SIZE, type TicketFilter, type TicketReference, type Tracker } from '../tickets/tracker.ts';

const SUMMARY_FIELDS = 'identifier title url labels { nodes { name } } assignee { displayName }';
const QUERIES = {
  issue: `query Issue($id: String!) { issue(id: $id) { ${SUMMARY_FIELDS} description priority } }`,
  comments: `query Comments($id: String!, $after: String) { issue(id: $id) {
    comments(first: 250, after: $after) { nodes { body url createdAt user { displayName } } ${PAGE_INFO} } } }`,
  issues: `query Issues($filter: IssueFilter, $after: String) {
    issues(filter: $filter, first: ${PAGE_SIZE}, after: $after) { nodes { ${SUMMARY_FIELDS} } ${PAGE_INFO} } }`,
  comment: 'mutation Comment($input: CommentCreateInput!) { commentCreate(input: $input) { comment { url } } }',
};

const userSchema = z.nullish(z.object({ displayName: z.string() }));
const summarySchema = z.object({
  identifier: z.string().check(z.regex(/^\w+-\d+$/)),
  title: z.string(),
  url: z.url(),
  labels: z.object({ nodes: z.array(z.object({ name: z.string() })) }),
  assignee: userSchema,
});
const issueSchema = z.extend(summarySchema, { description: z.nullish(z.string()), priority: z.number() });
const commentSchema = z.object({ body: z.string(), url: z.string(), createdAt: z.string(), user: userSchema });

/** A signed URL makes the file public for some minutes, so the signature is used once and never stored. */
const removeSignatures = (text: string) => text.replace(/\?signature=[\w.-]+/g, '');

const toSummary = ({ identifier, title, url, labels }: z.output<typeof summarySchema>) => ({
  id: identifier,
  title,
  labels: labels.nodes.map(({ name }) => name),
  // Remove the title slug, which can change.
  url: url.replace(/(\/issue\/[^/]+).*/, '$1'),
});

async function listComments({ key }: TicketReference, connection: Connection) {
  const schema = z.object({ issue: z.object({ comments: createPageSchema(commentSchema) }) });
  const allComments = await collectPages(
    async (after?: string) =>
      (await sendGraphql(connection, QUERIES.comments, { id: key, after }, schema)).issue.comments,
  );
  return allComments
    .toSorted((a, b) => a.createdAt.localeCompare(b.createdAt))
    .map(({ user, body, url }) => ({ author: user?.displayName ?? '', body, url }));
}

function parseUserFilter(query: string): unknown {
  if (!query.trim().startsWith('{'))
    return { or: ['title', 'description'].map((field) => ({ [field]: { containsIgnoreCase: query } })) };
  try {
    return JSON.parse(query);
  } catch {
    throw new FixproofError('bad-config', `The Linear query ${toSingleLine(query)} is not valid JSON.`);
  }
}

function buildFilter({ assignee, label, query }: TicketFilter, teams: string[]) {
  const nameConditions = ['displayName', 'name', 'email'].map((field) => ({ [field]: { eqIgnoreCase: assignee } }));
  const conditions = [
    teams.length && !query?.includes('"team"') && { team: { key: { in: teams } } },
    !query?.includes('"state"') && { state: { type: { nin: ['completed', 'canceled', 'duplicate'] } } },
    assignee && { assignee: assignee === '@me' ? { isMe: { eq: true } } : { or: nameConditions } },
    label && { labels: { some: { name: { eqIgnoreCase: label } } } },
    query && parseUserFilter(query),
  ];
  return { and: conditions.filter(Boolean) };
}

export const linearTracker: Tracker = {
  hidesComments: false,
  listComments,

  async fetchTicket(reference, connection) {
    const { site, path, key } = reference;
    const { issue } = await sendGraphql(connection, QUERIES.issue, { id: key }, z.object({ issue: issueSchema }));
    // An API key belongs to one workspace, where the same identifier may name a different ticket.
    const workspace = new URL(issue.url).pathname.split('/')[1];
    if (path && path.toLowerCase() !== workspace?.toLowerCase()) {
      throw new FixproofError('auth', `The Linear key is for the workspace ${workspace}, but ${key} is in ${path}.`);
    }
    const comments = await listComments(reference, connection);
    const storage = `${site.api.replace('//api.', '//uploads.')}/`;
    const texts = [issue.description ?? '', ...comments.map(({ body }) => body)];
    return {
      source: 'linear',
      ...toSummary(issue),
      body: removeSignatures(issue.description ?? ''),
      priority: issue.priority ? parsePriority(`P${issue.priority - 1}`) : null,
      comments: comments.map((comment) => ({ ...comment, body: removeSignatures(comment.body) })),
      imageUrls: findImageUrls(texts, site.url).filter((url) => url.startsWith(storage)),
    };
  },

  async addComment({ key }, body, connection) {
    const schema = z.object({ commentCreate: z.object({ comment: z.object({ url: z.string() }) }) });
    return (await sendGraphql(connection, QUERIES.comment, { input: { issueId: key, body } }, schema)).commentCreate
      .comment.url;
  },

  async listTickets(_location, filter, connection, teams) {
    const variables = { filter: buildFilter(filter, teams), after: filter.page };
    const { issues } = await sendGraphql(
      connection,
      QUERIES.issues,
      variables,
      z.object({ issues: createPageSchema(summarySchema) }),
    );
    const items = issues.items.map((issue) => {
      const summary = toSummary(issue);
      return { ...summary, reference: summary.url, assignees: issue.assignee ? [issue.assignee.displayName] : [] };
    });
    return { items, next: issues.next };
  },
};
