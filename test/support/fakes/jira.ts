// A fake Jira Cloud (REST version 3) or Data Center (version 2) server with the single project OPS.
import assert from 'node:assert/strict';
import { marked } from 'marked';
import { LOGIN, createTicketStore } from './forge.ts';
import {
  FakeResponse,
  formatBasicAuthorization,
  createGuardedRoutes,
  assertOnlyKeys,
  PNG,
  startFakeServer,
} from './server.ts';

const EMAIL = `${LOGIN}@example.com`;
const GATEWAY_PATH = '/ex/jira/cloud-id';
const INLINE_NODE_TYPES = ['text', 'hardBreak'];
/** The allowed children of each Atlassian Document Format node type that Fixproof writes. */
const ALLOWED_CHILD_TYPES = {
  doc: ['paragraph', 'codeBlock', 'bulletList', 'orderedList'],
  listItem: ['paragraph', 'codeBlock', 'bulletList', 'orderedList'],
  bulletList: ['listItem'],
  orderedList: ['listItem'],
  paragraph: INLINE_NODE_TYPES,
  codeBlock: ['text'],
};

const throwResponse = (status, message, headers?) => {
  throw new FakeResponse(status, { errorMessages: [message], errors: {} }, headers);
};

function assertValidDocument(node) {
  if (node.type === 'text') assert.ok(node.text, 'a text node may not be empty');
  for (const child of node.content ?? []) {
    assert.ok(ALLOWED_CHILD_TYPES[node.type].includes(child.type), `${node.type} may not hold ${child.type}`);
    assertValidDocument(child);
  }
}

const toDocument = (body) =>
  typeof body === 'string'
    ? { type: 'doc', version: 1, content: [{ type: 'paragraph', content: [{ type: 'text', text: body }] }] }
    : body;

/** A body is plain text, a document (cloud), or wiki markup with its rendering in `html` (Data Center). */
export async function startJira({ isCloud = true, isTokenScoped = false } = {}) {
  const token = 'fake-server-jira-token';
  const state = { token };
  const context = isCloud ? '' : '/jira';
  const version = `/rest/api/${isCloud ? 3 : 2}`;
  const { issues, post, ...tickets } = createTicketStore((number) => `${server.url}${context}/browse/OPS-${number}`);

  const getIssue = ({ params }) =>
    issues.find(({ number }) => `OPS-${number}` === params.key) ??
    throwResponse(404, 'Issue does not exist or you do not have permission to see it.');
  const toRichText = (body) => (body ? (isCloud ? toDocument(body) : body) : null);
  const toIssueJson = (issue, expand = '') => ({
    key: `OPS-${issue.number}`,
    fields: {
      summary: issue.title,
      description: toRichText(issue.body),
      labels: issue.labels,
      issuetype: { name: 'Bug' },
      priority: issue.priority && { name: issue.priority },
      assignee: issue.assignees[0] ? { displayName: issue.assignees[0] } : null,
      attachment: issue.hasImage ? [{ id: '10001', filename: 'a shot.png', mimeType: 'image/png' }] : [],
      customfield_10035: toRichText(issue.criteria),
    },
    names: expand.includes('names') ? { summary: 'Summary', customfield_10035: 'Acceptance Criteria' } : undefined,
    renderedFields: expand.includes('renderedFields') ? { description: issue.html ?? marked(issue.body) } : undefined,
  });
  const toCommentJson = ({ id, author, body, isPrivate }: any, expand?) => ({
    id: `${id}`,
    author: { displayName: author },
    body: toRichText(body),
    renderedBody: expand === 'renderedBody' ? marked(body) : undefined,
    visibility: isPrivate && { type: 'role', value: 'Administrators' },
  });

  function search({ query }, offset) {
    assertOnlyKeys(query, 'jql', 'maxResults', 'fields', offset);
    const strings: string[] = [];
    const bare = query.jql.replace(/"(?:[^"\\]|\\.)*"/g, (text) => `$${strings.push(JSON.parse(text)) - 1}`);
    if (bare.includes('"') || /^\s*ORDER/.test(bare)) throwResponse(400, 'The JQL query is wrong, or unbounded.');
    const getOperand = (field) => strings[Number(new RegExp(`${field} \\(?\\$(\\d+)`).exec(bare)?.[1])];
    const [label, project = 'OPS', text = ''] = ['labels =', 'project in', 'text ~'].map(getOperand);
    const assignee = bare.includes('currentUser()') ? LOGIN : getOperand('assignee =');
    const matches = (issue) =>
      project === 'OPS' &&
      (issue.state === 'open' || !bare.includes('statusCategory != Done')) &&
      (!label || issue.labels.includes(label)) &&
      (!assignee || issue.assignees.includes(assignee)) &&
      issue.title.includes(text);
    const all = issues.filter(matches).reverse();
    const [start, end] = [Number(query[offset] ?? 0), Number(query[offset] ?? 0) + Number(query.maxResults)];
    const paging = isCloud ? { nextPageToken: end < all.length ? `${end}` : undefined } : { total: all.length };
    return { issues: all.slice(start, end).map((issue) => toIssueJson(issue)), ...paging };
  }

  function authorize({ headers: { authorization }, path }) {
    const expected = isCloud ? formatBasicAuthorization(`${EMAIL}:${state.token}`) : `Bearer ${state.token}`;
    const isGateway = path.startsWith(GATEWAY_PATH);
    if (authorization === expected && (isGateway || !isTokenScoped)) return;
    if (isGateway || path.endsWith('/myself'))
      throwResponse(401, 'Client must be authenticated to access this resource.');
    if (!isCloud) throwResponse(401, 'You do not have the permission to see the specified issue.');
    // Jira Cloud treats an invalid token as no token, and reports that only in a header.
    throwResponse(404, 'Issue does not exist.', authorization && { 'x-seraph-loginreason': 'AUTHENTICATED_FAILED' });
  }

  const api = {
    [`GET ${version}/myself`]: () => ({ displayName: LOGIN }),
    [`GET ${version}/issue/{key}`]: (request) =>
      assertOnlyKeys(request.query, 'expand') ?? toIssueJson(getIssue(request), request.query.expand),
    [`GET ${version}/issue/{key}/comment`]: (request) => {
      assertOnlyKeys(request.query, 'startAt', 'maxResults', 'expand');
      const { comments } = getIssue(request);
      // Jira may return fewer than `maxResults`.
      const page = comments.slice(Number(request.query.startAt)).slice(0, 80);
      return { total: comments.length, comments: page.map((comment) => toCommentJson(comment, request.query.expand)) };
    },
    [`POST ${version}/issue/{key}/comment`]: (request) => {
      const { body } = request.body;
      assert.equal(typeof body, isCloud ? 'object' : 'string');
      if (isCloud) assertValidDocument(body);
      if ((isCloud ? JSON.stringify(body) : body).length > 32_767) throwResponse(400, 'CONTENT_LIMIT_EXCEEDED');
      return new FakeResponse(201, toCommentJson(post(getIssue(request), body)));
    },
    ...(isCloud
      ? {
          [`GET ${version}/search/jql`]: (request) => search(request, 'nextPageToken'),
          [`GET ${version}/attachment/content/10001`]: () => PNG,
        }
      : {
          [`GET ${version}/search`]: (request) => search(request, 'startAt'),
          'GET /secure/attachment/10001/a%20shot.png': () => PNG,
        }),
  };

  const server = await startFakeServer({
    ...createGuardedRoutes(context, api, authorize),
    ...createGuardedRoutes(GATEWAY_PATH, api, authorize),
    'GET /_edge/tenant_info': () => ({ cloudId: 'cloud-id' }),
  });
  const env = {
    JIRA_BASE_URL: `${server.url}${context}`,
    JIRA_API_TOKEN: token,
    ...(isCloud && { JIRA_EMAIL: EMAIL }),
  };
  return { ...server, ...tickets, state, token, env };
}
