import * as z from 'zod/mini';
import { FixproofError } from '../../common/errors.ts';
import { parseQuery } from '../../common/http/client.ts';
import type { Connection } from '../api/connection.ts';
import { findImageUrls } from '../tickets/images.ts';
import { parseLabelPriority } from '../tickets/priority.ts';
import { getPathWithinSite, type ProjectLocation, type Site } from '../sites/site.ts';
import { PAGE_SIZE, type TicketReference, type Tracker } from '../tickets/tracker.ts';

export const userSchema = z.object({ login: z.string() });
const bodyFields = { body: z.nullish(z.string()), body_html: z.nullish(z.string()) };

const issueSchema = z.object({
  ...bodyFields,
  number: z.number(),
  title: z.string(),
  html_url: z.optional(z.string()),
  labels: z._default(z.array(z.union([z.string(), z.object({ name: z.string() })])), []),
  assignees: z.nullish(z.array(userSchema)),
  comments: z.optional(z.number()),
  pull_request: z.optional(z.unknown()),
});
type Issue = z.output<typeof issueSchema>;

export const commentSchema = z.object({
  ...bodyFields,
  id: z._default(z.number(), 0),
  html_url: z._default(z.string(), ''),
  user: z.nullish(userSchema),
});

function toSummary(issue: Issue, { site, path }: ProjectLocation) {
  // A transferred issue has a new URL.
  const url =
    issue.html_url && getPathWithinSite(site, issue.html_url)
      ? issue.html_url
      : `${site.url}/${path}/issues/${issue.number}`;
  const labels = issue.labels.map((label) => (typeof label === 'string' ? label : label.name));
  return { id: `GH-${issue.number}`, title: issue.title, labels, url };
}

function isAttachment(url: string, site: Site): boolean {
  const isCloud = site.url === 'https://github.com';
  if (isCloud && /^https:\/\/(private-)?user-images\.githubusercontent\.com\//.test(url)) return true;
  const isOnSite = /^(user-attachments\/assets|storage\/user|[\w.-]+\/[\w.-]+\/assets\/\d+)\//.test(
    getPathWithinSite(site, url) ?? '',
  );
  return isOnSite || url.startsWith(`${site.url.replace('//', '//media.')}/user/`);
}

async function listComments({ path, key }: TicketReference, { http }: Connection) {
  const allComments = await http.listAll(`/repos/${path}/issues/${key}/comments`, z.array(commentSchema), {
    per_page: 100,
  });
  return allComments.map(({ user, body, body_html, html_url }) => ({
    author: user?.login ?? 'ghost',
    body: body ?? '',
    html: body_html,
    url: html_url,
  }));
}

export const githubTracker: Tracker = {
  hidesComments: true,
  listComments,

  async fetchTicket(reference, connection) {
    const { site, path, key } = reference;
    const issue = await connection.http.get(`/repos/${path}/issues/${key}`, issueSchema);
    if (issue.pull_request) throw new FixproofError('bad-ticket', `${path}#${key} is a pull request, not an issue.`);
    const comments = issue.comments === 0 ? [] : await listComments(reference, connection);
    const summary = toSummary(issue, reference);
    const texts = [issue.body_html ?? issue.body ?? '', ...comments.map(({ html, body }) => html ?? body)];
    return {
      source: 'github',
      ...summary,
      body: (issue.body ?? '').replaceAll('\r\n', '\n'),
      priority: parseLabelPriority(summary.labels),
      comments,
      imageUrls: findImageUrls(texts, summary.url).filter((url) => isAttachment(url, site)),
    };
  },

  async addComment({ path, key }, body, { http }) {
    return (await http.send('POST', `/repos/${path}/issues/${key}/comments`, commentSchema, { body: { body } }))
      .html_url;
  },

  async listTickets(location, { assignee, label, query, page }, connection) {
    const { http } = connection;
    const paging = { per_page: PAGE_SIZE, ...parseQuery(page) };
    if (assignee === '@me') await connection.requireToken();
    let issuePage: { value: Issue[]; next?: string };
    // The list endpoint treats a comma as a separator of labels, so use the search endpoint.
    if (query || label?.includes(',')) {
      const state = /\b(is|state):(open|closed)\b/.test(query ?? '') ? '' : 'is:open';
      const terms = [
        `repo:${location.path} is:issue`,
        state,
        assignee && `assignee:${assignee}`,
        label && `label:${JSON.stringify(label)}`,
        query,
      ];
      const schema = z.pipe(
        z.object({ items: z.array(issueSchema) }),
        z.transform(({ items }) => items),
      );
      issuePage = await http.getPage('/search/issues', schema, { q: terms.filter(Boolean).join(' '), ...paging });
    } else {
      const login = assignee === '@me' ? (await http.get('/user', userSchema)).login : assignee;
      const filter = { state: 'open', assignee: login || undefined, labels: label || undefined };
      issuePage = await http.getPage(`/repos/${location.path}/issues`, z.array(issueSchema), { ...filter, ...paging });
    }
    const items = issuePage.value
      .filter((issue) => !issue.pull_request)
      .map((issue) => {
        const summary = toSummary(issue, location);
        return { ...summary, reference: summary.url, assignees: issue.assignees?.map(({ login }) => login) ?? [] };
      });
    return { items, next: issuePage.next };
  },
};
