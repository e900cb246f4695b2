// A fake Linear server with the single team ENG in the workspace acme. Queries run on a real GraphQL engine.
import assert from 'node:assert/strict';
import { buildSchema, graphql } from 'graphql';
import { LOGIN, createTicketStore } from './forge.ts';
import { FakeResponse, PNG, startFakeServer } from './server.ts';

/** The part of Linear's schema that Fixproof uses. */
const schema = buildSchema(`
  scalar DateTime
  type Query { issue(id: String!): Issue!  issues(filter: IssueFilter, first: Int, after: String): IssueConnection! }
  type Mutation { commentCreate(input: CommentCreateInput!): CommentPayload! }
  type Issue { identifier: String!  title: String!  url: String!  description: String  priority: Float!  assignee: User
    labels: IssueLabelConnection!  comments(first: Int, after: String): CommentConnection! }
  type Comment { body: String!  url: String!  createdAt: DateTime!  user: User }
  type User { displayName: String! }
  type IssueLabel { name: String! }
  type PageInfo { hasNextPage: Boolean!  endCursor: String }
  type IssueConnection { nodes: [Issue!]!  pageInfo: PageInfo! }
  type CommentConnection { nodes: [Comment!]!  pageInfo: PageInfo! }
  type IssueLabelConnection { nodes: [IssueLabel!]! }
  type CommentPayload { comment: Comment! }
  input CommentCreateInput { issueId: String  body: String }
  input StringComparator { in: [String!]  nin: [String!]  eqIgnoreCase: String  containsIgnoreCase: String }
  input NullableStringComparator { containsIgnoreCase: String }
  input BooleanComparator { eq: Boolean }
  input TeamFilter { key: StringComparator }
  input WorkflowStateFilter { type: StringComparator }
  input IssueLabelFilter { name: StringComparator }
  input IssueLabelCollectionFilter { some: IssueLabelFilter }
  input NullableUserFilter { or: [NullableUserFilter!]  isMe: BooleanComparator  displayName: StringComparator
    name: StringComparator  email: StringComparator }
  input IssueFilter { and: [IssueFilter!]  or: [IssueFilter!]  team: TeamFilter  state: WorkflowStateFilter
    assignee: NullableUserFilter  labels: IssueLabelCollectionFilter  title: StringComparator
    description: NullableStringComparator }
`);

const FILTER_OPERATORS = {
  and: (value, filters) => filters.every((filter) => matches(value, filter)),
  or: (value, filters) => filters.some((filter) => matches(value, filter)),
  some: (value, filter) => value.nodes.some((node) => matches(node, filter)),
  in: (value, list) => list.includes(value),
  nin: (value, list) => !list.includes(value),
  eq: (value, other) => value === other,
  eqIgnoreCase: (value, other) => value?.toLowerCase() === other.toLowerCase(),
  containsIgnoreCase: (value, other) => value?.toLowerCase().includes(other.toLowerCase()),
};
const matches = (value, filter) =>
  Object.entries(filter).every(([key, operand]) =>
    key in FILTER_OPERATORS ? FILTER_OPERATORS[key](value, operand) : matches(value?.[key], operand),
  );

/** Returns a page of `items`, newest first, as Linear does. */
function paginate(items, { first = 50, after = 0 }) {
  assert.ok(first <= 250);
  const end = Number(after) + first;
  return {
    nodes: items.toReversed().slice(Number(after), end),
    pageInfo: { hasNextPage: end < items.length, endCursor: `${end}` },
  };
}

const createErrorResponse = (status, message, code) =>
  new FakeResponse(status, { errors: [{ message, extensions: { code } }] });

/** No environment variable sets Linear's URL, so tests reach this server through `settings`. */
export async function startLinear() {
  const token = 'fake-server-linear-key';
  const state = { token };
  const { issues, post, ...tickets } = createTicketStore((number) => `https://linear.app/acme/issue/ENG-${number}`);

  function getIssue(id) {
    const issue = issues.find(({ number }) => `ENG-${number}` === id);
    if (!issue) throw new Error('Entity not found: Issue');
    return issue;
  }
  const toCommentJson = (issue, { id, author, body }) => ({
    body,
    url: `${issue.url}#comment-${id}`,
    createdAt: new Date(id * 1000).toISOString(),
    user: { displayName: author },
  });
  const toIssueJson = (issue, hasSignedUrls = false) => ({
    identifier: `ENG-${issue.number}`,
    title: issue.title,
    url: `${issue.url}/its-title`,
    description: issue.body.replaceAll(imageUrl, hasSignedUrls ? `${imageUrl}?signature=a.b-c` : imageUrl) || null,
    priority: issue.priority ?? 0,
    team: { key: 'ENG' },
    state: { type: issue.state === 'open' ? 'started' : 'completed' },
    assignee: issue.assignees[0] && { displayName: issue.assignees[0], isMe: issue.assignees[0] === LOGIN },
    labels: { nodes: issue.labels.map((name) => ({ name })) },
    comments: (paging) =>
      paginate(
        issue.comments.map((comment) => toCommentJson(issue, comment)),
        paging,
      ),
  });
  const rootValue = {
    issue: ({ id }, { headers }) => toIssueJson(getIssue(id), 'public-file-urls-expire-in' in headers),
    issues: ({ filter, ...paging }) =>
      paginate(
        issues.map((issue) => toIssueJson(issue)).filter((issue) => matches(issue, filter)),
        paging,
      ),
    commentCreate: ({ input: { issueId, body } }) => ({
      comment: toCommentJson(getIssue(issueId), post(getIssue(issueId), body)),
    }),
  };

  const routes = {
    'POST /graphql': async (request) => {
      if (request.headers.authorization !== state.token)
        return createErrorResponse(401, 'Authentication required', 'AUTHENTICATION_ERROR');
      const { query: source, variables: variableValues } = request.body;
      const result = await graphql({ schema, source, rootValue, variableValues, contextValue: request });
      assert.ok('data' in result, result.errors?.join());
      return result;
    },
    'GET /uploads/shot': ({ query }) => (query.signature ? PNG : new FakeResponse(401)),
  };
  const server = await startFakeServer(routes, createErrorResponse(400, 'Rate limit exceeded', 'RATELIMITED'));
  const imageUrl = `${server.url}/uploads/shot`;
  const settings = { services: { sites: [{ service: 'linear', url: 'https://linear.app', api: server.url }] } };
  return { ...server, ...tickets, state, token, imageUrl, settings, env: { LINEAR_API_KEY: token } };
}
