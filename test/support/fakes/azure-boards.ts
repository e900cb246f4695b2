// The work item routes of the fake Azure DevOps server.
import assert from 'node:assert/strict';
import { LOGIN } from './forge.ts';
import { FakeResponse, assertOnlyKeys, PNG } from './server.ts';

export const ATTACHMENT_PATH = '/_apis/wit/attachments/0a1b2c3d-0000-4000-8000-0123456789ab';

export const throwResponse = (status, message) => {
  throw new FakeResponse(status, { message });
};
export const requireFound = (thing) =>
  thing ?? throwResponse(404, 'TF401232: It does not exist, or you do not have permissions to read it.');
export const toListJson = (getOperand) => ({ count: getOperand.length, value: getOperand });
export const toIdentityJson = (name) => ({ id: `id-of-${name}`, displayName: name, uniqueName: name });

/** Every request must specify `api-version`, and a preview endpoint rejects a released version. */
export function assertApiVersion({ query }, version, ...names) {
  assert.equal(query['api-version'], version);
  assertOnlyKeys(query, 'api-version', ...names);
}

export function createBoardRoutes(issues, post) {
  const findByNumber = (id) => requireFound(issues.find(({ number }) => `${number}` === id));
  const toItemJson = (issue) => ({
    id: issue.number,
    fields: {
      'System.Title': issue.title,
      'System.TeamProject': 'Big Widgets',
      'System.WorkItemType': 'Bug',
      'System.CommentCount': issue.comments.length,
      'System.Description': issue.body || undefined,
      'System.Tags': issue.labels.join('; ') || undefined,
      'System.AssignedTo': issue.assignees[0] && toIdentityJson(issue.assignees[0]),
      ...issue.fields,
    },
    multilineFieldsFormat: issue.formats ?? {},
  });
  const toCommentJson = ({ id, author, body }) => ({ id, text: body, createdBy: toIdentityJson(author) });

  function createMatcher(wiql) {
    const strings: string[] = [];
    const bare = wiql.replace(/'((?:[^']|'')*)'/g, (_all, text) => `$${strings.push(text.replaceAll("''", "'")) - 1}`);
    if (bare.includes("'") || !bare.startsWith('SELECT [System.Id] FROM WorkItems WHERE'))
      throwResponse(400, 'TF51005: Bad query.');
    const getOperand = (field) => {
      const operand = new RegExp(`\\[System\\.${field}\\] (?:=|CONTAINS) ([$@]\\w+)`).exec(bare)?.[1];
      return operand === '@Me' ? LOGIN : operand && strings[Number(operand.slice(1))];
    };
    const [tag, assignee, title = ''] = ['Tags', 'AssignedTo', 'Title'].map(getOperand);
    return (issue) =>
      (issue.state === 'open' || !bare.includes('[System.State] NOT IN')) &&
      (!tag || issue.labels.includes(tag)) &&
      (!assignee || issue.assignees.includes(assignee)) &&
      issue.title.includes(title);
  }

  function wiql(request) {
    assertApiVersion(request, '6.0', '$top');
    if (!request.params.project && request.body.query.includes('@project'))
      throwResponse(400, 'TF51011: No project is given.');
    const matching = issues.filter(createMatcher(request.body.query)).reverse();
    return { workItems: matching.slice(0, Number(request.query.$top)).map(({ number }) => ({ id: number })) };
  }

  return {
    'GET /_apis/wit/workitems/{id}': (request) =>
      assertApiVersion(request, '6.0', '$expand') ?? toItemJson(findByNumber(request.params.id)),
    'GET /_apis/wit/workitems': (request) => {
      assertApiVersion(request, '6.0', 'ids', 'fields');
      const ids = request.query.ids.split(',');
      assert.ok(ids[0] && ids.length <= 200);
      return toListJson(ids.map(findByNumber).map(toItemJson));
    },
    'POST /_apis/wit/wiql': wiql,
    'POST /{project}/_apis/wit/wiql': wiql,
    'GET /{project}/_apis/wit/workItems/{id}/comments': (request) => {
      assertApiVersion(request, '6.0-preview.3', '$top', 'continuationToken', 'order');
      const { $top, continuationToken = 0, order } = request.query;
      assert.ok(Number($top) <= 200);
      const { comments } = findByNumber(request.params.id);
      const end = Number(continuationToken) + Number($top);
      const page = (order === 'asc' ? comments : comments.toReversed()).slice(Number(continuationToken), end);
      return { comments: page.map(toCommentJson), continuationToken: end < comments.length ? `${end}` : undefined };
    },
    'POST /{project}/_apis/wit/workItems/{id}/comments': (request) => {
      assertApiVersion(request, '6.0-preview.3');
      assertOnlyKeys(request.body, 'text');
      return toCommentJson(post(findByNumber(request.params.id), request.body.text));
    },
    [`GET /{project}${ATTACHMENT_PATH}`]: (request) => assertApiVersion(request, '6.0') ?? PNG,
  };
}
