import type * as z from 'zod/mini';
import type { CodeHost } from '../../integrations/hosts/hosts.ts';

/** Encodes `data` as an HTML comment. It is read only at the start of a comment's body, so quoted text cannot forge it. */
export const encodePayload = (name: string, data: unknown): string =>
  `<!-- fixproof:${name}:${Buffer.from(JSON.stringify(data)).toString('base64')} -->`;

const createPayloadPattern = (name: string) => new RegExp(`^<!-- fixproof:${name}:([\\w+/=]*) -->`);

/** Returns undefined unless `body` starts with a valid payload `name`. */
export const readPayload = <T>(body: string, name: string, schema: z.ZodMiniType<T>): T | undefined =>
  parsePayload(Buffer.from(createPayloadPattern(name).exec(body)?.[1] ?? '', 'base64').toString(), schema);

/** Finds the newest comment with the payload `name`. Other accounts can forge one, so only the current account's count. */
export async function findPayloadComment<T>(host: CodeHost, number: number, name: string, schema: z.ZodMiniType<T>) {
  const payloadPattern = createPayloadPattern(name);
  const candidates = (await host.listComments(number)).filter(({ body }) => payloadPattern.test(body));
  const login = candidates.length ? await host.getLogin() : undefined;
  const comment = candidates.findLast(({ author }) => author === login);
  return comment && { ...comment, data: readPayload(comment.body, name, schema) };
}

/** Returns undefined if `json` is invalid or does not match `schema`. */
export function parsePayload<T>(json: string, schema: z.ZodMiniType<T>): T | undefined {
  try {
    return schema.safeParse(JSON.parse(json)).data;
  } catch {
    return undefined;
  }
}

/** Creates or updates the comment with the payload `name`, and returns its URL. */
export async function upsertPayloadComment<T>(
  host: CodeHost,
  number: number,
  name: string,
  schema: z.ZodMiniType<T>,
  data: T,
  text: string,
) {
  const body = `${encodePayload(name, data)}\n${text}`;
  const existing = await findPayloadComment(host, number, name, schema);
  if (!existing) return (await host.addComment(number, body)).url;
  await host.editComment(number, existing.id, body);
  return existing.url;
}
