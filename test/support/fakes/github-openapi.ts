// Validates the fake GitHub server's requests and responses against GitHub's OpenAPI description.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import Ajv from 'ajv';
import { FakeResponse, createGuardedRoutes, assertOnlyKeys } from './server.ts';

const { operations, schemas } = JSON.parse(
  fs.readFileSync(new URL('fixtures/github-openapi.json', import.meta.url), 'utf8'),
);
const createValidator = (options) =>
  new Ajv({ strict: false, inlineRefs: false, ...options }).addSchema({ schemas }, 'github');
const [exact, coercing] = [createValidator({}), createValidator({ coerceTypes: true })];

const assertValid = (ajv, schema, value) => assert.ok(ajv.validate(schema, value), ajv.errorsText());

/** Adds the required fields that `value` omits, and rejects fields that `schema` does not have. */
function fillRequiredFields(schema, value) {
  if (schema.$ref) return fillRequiredFields(schemas[schema.$ref.split('/').at(-1)], value);
  const choices = schema.anyOf ?? schema.oneOf;
  if (value === null || (value === undefined && choices?.at(-1).type === 'null')) return null;
  if (choices) return fillRequiredFields(choices.find((choice) => choice.type === typeof value) ?? choices[0], value);
  if (schema.allOf) return fillRequiredFields(schema.allOf[0], value);
  if (schema.type === 'array') return (value ?? []).map((item) => fillRequiredFields(schema.items, item));
  if (!schema.properties)
    return value ?? schema.enum?.[0] ?? { string: '', boolean: false, object: {} }[schema.type] ?? 0;
  assertOnlyKeys(value, ...Object.keys(schema.properties));
  const given = Object.keys(value ?? {}).filter((name) => value[name] !== undefined);
  const names = [...new Set([...(schema.required ?? []), ...given])];
  return Object.fromEntries(
    names.map((name) => [name, fillRequiredFields(schema.properties[name] ?? {}, value?.[name])]),
  );
}

/** Creates routes under `/api/v3` that validate the request, then complete and validate the handler's response. */
export function createValidatedRoutes(handlers, authorize) {
  const entries = Object.entries<any>(handlers).map(([name, handler]) => {
    const { query, body, status, response } = operations[name];
    const serve = (request) => {
      assertOnlyKeys(request.query, ...Object.keys(query));
      for (const [key, value] of Object.entries(request.query)) assertValid(coercing, query[key], value);
      if (body) assertValid(exact, body, request.body ?? null);
      if (body?.properties) assertOnlyKeys(request.body, ...Object.keys(body.properties));
      const result = handler(request);
      if (result instanceof FakeResponse) return result;
      const completed = fillRequiredFields(response, result);
      assertValid(exact, response, completed);
      return new FakeResponse(status, completed);
    };
    return [name, serve];
  });
  return createGuardedRoutes('/api/v3', Object.fromEntries(entries), authorize);
}
