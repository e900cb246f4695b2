import * as z from 'zod/mini';
import { FixproofError } from '../../common/errors.ts';
import { toSingleLine } from '../../common/text/format.ts';
import { validate } from '../../common/validate.ts';
import type { Connection } from './connection.ts';

export const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';

/** Creates the schema of a GraphQL connection's page, with the output that `collectPages` expects. */
export const createPageSchema = <T>(node: z.ZodMiniType<T>) =>
  z.pipe(
    z.object({
      nodes: z.array(node),
      pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.nullish(z.string()) }),
    }),
    z.transform(({ nodes, pageInfo }) => ({
      items: nodes,
      next: (pageInfo.hasNextPage && pageInfo.endCursor) || undefined,
    })),
  );

const responseSchema = z.object({
  data: z.optional(z.unknown()),
  errors: z.optional(z.array(z.object({ message: z.string() }))),
});

export async function sendGraphql<T>(
  connection: Connection,
  query: string,
  variables: object,
  schema: z.ZodMiniType<T>,
): Promise<T> {
  await connection.requireToken();
  const name = connection.site.definition.label;
  // On GitHub Enterprise Server, the endpoint is /api/graphql, not /api/v3/graphql.
  const url = `${connection.site.api.replace(/\/v3$/, '')}/graphql`;
  const request = { body: { query, variables }, isIdempotent: query.startsWith('query') };
  const { data, errors } = await connection.http.send('POST', url, responseSchema, request);
  if (!errors?.length) return validate(schema, data, 'service', `${name} sent an unexpected response`);
  const detail = toSingleLine(errors.map(({ message }) => message).join('; '));
  throw new FixproofError(
    /not found/i.test(detail) ? 'not-found' : 'service',
    `${name} refused the request (${detail}).`,
  );
}
