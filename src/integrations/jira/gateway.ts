import * as z from 'zod/mini';
import { type HttpClient, HttpError } from '../../common/http/client.ts';
import type { Site } from '../sites/site.ts';

/** The gateway gets a token only for a site that Atlassian hosts. */
const CLOUD_SITE_PATTERN = /^https:\/\/[\w-]+\.(atlassian\.net|jira\.com)$/;

/**
 * A scoped token works only at Atlassian's API gateway, and has the same format as an unscoped one. Returns the site's
 * URL at the gateway if the site itself rejects the token.
 */
export async function findGatewayUrl({ api }: Site, http: HttpClient): Promise<string | undefined> {
  if (!CLOUD_SITE_PATTERN.test(api)) return undefined;
  try {
    await http.get('/rest/api/3/myself', z.unknown());
    return undefined;
  } catch (error) {
    if (!(error instanceof HttpError && error.code === 'auth')) throw error;
  }
  const schema = z.object({ cloudId: z.string().check(z.regex(/^[\w-]+$/)) });
  return `https://api.atlassian.com/ex/jira/${(await http.withoutCredential().get('/_edge/tenant_info', schema)).cloudId}`;
}
