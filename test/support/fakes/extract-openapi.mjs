// Writes fixtures/github-openapi.json. Usage: node extract-openapi.mjs <an unpacked @octokit/openapi>
import fs from 'node:fs';
import path from 'node:path';

const OPERATIONS = `users/get-authenticated repos/get repos/create-fork repos/list-commits
  repos/get-collaborator-permission-level repos/get-combined-status-for-ref issues/list-for-repo issues/get
  issues/list-comments issues/create-comment issues/update-comment issues/add-labels issues/remove-label
  search/issues-and-pull-requests pulls/list pulls/get pulls/create pulls/merge pulls/list-reviews
  pulls/update pulls/create-reply-for-review-comment
  pulls/list-review-comments checks/list-for-ref actions/list-workflow-runs-for-repo actions/get-workflow-run
  actions/list-jobs-for-workflow-run
  actions/download-job-logs-for-workflow-run`.split(/\s+/);
const ANNOTATION_KEY_PATTERN = /^(description|title|examples?|format|default|deprecated|discriminator|readOnly|x-.*)$/;

const readJson = (name) => JSON.parse(fs.readFileSync(path.join(process.argv[2], name), 'utf8'));
const description = readJson('generated/api.github.com.json');
const resolveRef = (node) =>
  node?.$ref
    ?.split('/')
    .slice(1)
    .reduce((parent, key) => parent[key], description) ?? node;
const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, change(v, k)]));
const schemas = {};

/** Removes the annotations from a schema, and converts OpenAPI's `nullable` to JSON Schema. */
function simplifySchema(node) {
  if (Array.isArray(node)) return node.map(simplifySchema);
  if (!node || typeof node !== 'object') return node;
  if (node.$ref) {
    const name = node.$ref.split('/').at(-1);
    if (!(name in schemas)) {
      schemas[name] = {};
      schemas[name] = simplifySchema(resolveRef(node));
    }
    return { $ref: `github#/schemas/${name}` };
  }
  const { nullable, ...rest } = Object.fromEntries(
    Object.entries(node).filter(([key]) => !ANNOTATION_KEY_PATTERN.test(key)),
  );
  const plain = mapValues(rest, (value, key) =>
    key === 'properties' ? mapValues(value, simplifySchema) : simplifySchema(value),
  );
  return nullable ? { anyOf: [plain, { type: 'null' }] } : plain;
}

const getJsonSchema = (part) => simplifySchema(resolveRef(part)?.content?.['application/json']?.schema);
const operations = {};
for (const [template, methods] of Object.entries(description.paths)) {
  for (const [method, { operationId, parameters = [], requestBody, responses }] of Object.entries(methods)) {
    if (!OPERATIONS.includes(operationId)) continue;
    const query = parameters.map(resolveRef).filter((parameter) => parameter.in === 'query');
    const [status, response] = Object.entries(responses)[0];
    operations[`${method.toUpperCase()} ${template}`] = {
      query: Object.fromEntries(query.map(({ name, schema }) => [name, simplifySchema(schema)])),
      body: getJsonSchema(requestBody),
      status: Number(status),
      response: getJsonSchema(response),
    };
  }
}

const credit = `An extract of GitHub's OpenAPI description (github/rest-api-description, MIT licence, copyright GitHub), \
from @octokit/openapi ${readJson('package.json').version}. ${fs.readFileSync(path.join(process.argv[2], 'LICENSE'), 'utf8')}`;
const file = path.join(import.meta.dirname, 'fixtures/github-openapi.json');
fs.writeFileSync(file, `${JSON.stringify({ credit, operations, schemas })}\n`);
