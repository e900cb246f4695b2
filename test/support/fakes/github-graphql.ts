// The part of GitHub's GraphQL schema that Fixproof uses.
import assert from 'node:assert/strict';
import { buildSchema, graphql } from 'graphql';

const schema = buildSchema(`
  scalar URI
  type Query { viewer: User!  repository(owner: String!, name: String!): Repository }
  interface Actor { login: String! }
  type User implements Actor { login: String! }
  type Bot implements Actor { login: String! }
  type Repository { pullRequest(number: Int!): PullRequest  pullRequestTemplates: [PullRequestTemplate!] }
  type PullRequestTemplate { body: String }
  type PullRequest { reviewThreads(first: Int, after: String): PullRequestReviewThreadConnection! }
  type PageInfo { hasNextPage: Boolean!  endCursor: String }
  type PullRequestReviewThreadConnection { nodes: [PullRequestReviewThread]  pageInfo: PageInfo! }
  type PullRequestReviewThread { isResolved: Boolean!  path: String!  line: Int
    comments(first: Int): PullRequestReviewCommentConnection! }
  type PullRequestReviewCommentConnection { nodes: [PullRequestReviewComment] }
  enum PullRequestReviewCommentState { PENDING  SUBMITTED }
  type PullRequestReviewComment { id: ID!  body: String!  url: URI!  state: PullRequestReviewCommentState!  author: Actor }
`);

function paginate(items, { first, after = 0 }) {
  assert.ok(first >= 1 && first <= 100);
  const end = Number(after) + first;
  return { nodes: items.slice(Number(after), end), pageInfo: { hasNextPage: end < items.length, endCursor: `${end}` } };
}

function toComment({ id, author, body, state = 'SUBMITTED' }) {
  const actor = { __typename: author.endsWith('[bot]') ? 'Bot' : 'User', login: author.replace('[bot]', '') };
  return { id: `PRRC_${id}`, body, url: `#discussion_r${id}`, state, author: actor };
}

function toThread(review) {
  const { path, line, isResolved = false, replies = [] } = review;
  return { isResolved, path, line, comments: (paging) => paginate([review, ...replies].map(toComment), paging) };
}

export async function handleGraphql({ body }, login, pulls, { ownerTemplate }) {
  const pullRequest = ({ number }) => {
    const threads = pulls.find((pull) => pull.number === number).reviews.filter(({ path }) => path);
    return { reviewThreads: (paging) => paginate(threads.map(toThread), paging) };
  };
  const repositories = {
    'acme/widgets': { pullRequest },
    'acme/.github': ownerTemplate && { pullRequestTemplates: [{ body: ownerTemplate }] },
  };
  const repository = ({ owner, name }) => repositories[`${owner}/${name}`] ?? null;
  const rootValue = { viewer: { login }, repository };
  const result = await graphql({ schema, source: body.query, variableValues: body.variables, rootValue });
  assert.equal(result.errors?.join(), undefined);
  return result;
}
