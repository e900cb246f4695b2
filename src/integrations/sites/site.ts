import { FixproofError } from '../../common/errors.ts';
import type { HttpClient } from '../../common/http/client.ts';
import { registerSecret } from '../../common/secrets/known-secrets.ts';
import type { TrackerName } from '../../config/sections/services.ts';

/** The part of an `Integration` that is needed to address a site and authenticate to it. */
export interface ServiceDefinition {
  /** Stored in settings, journals and `Ticket.source`, so it cannot change after a release. */
  name: TrackerName;
  /** The display name. */
  label: string;
  /** Rewrites a URL with a legacy hostname. Returns any other URL unchanged. */
  normalizeUrl?(url: string): string;
  /** Defaults to `siteUrl`. */
  getApiUrl?(siteUrl: string): string;
  /** Returns the API URL that the token requires, if that is not `site.api`. `http` is authenticated for `site.api`. */
  findTokenApiUrl?(site: Site, http: HttpClient): Promise<string | undefined>;
  /** Sent with every API request. */
  headers?: Record<string, string>;
  credentials: {
    /** What the editor calls the token when it prompts for it. */
    tokenLabel: string;
    /** Appended to the error message that names the token variable. */
    tokenHint?: string;
    /** Unless a default site uses these, they serve the first site in `services.sites` with no `tokenVariable`. */
    selfHostedTokenVariables?: string[];
    /** Returns the account's email address for a site that uses `tokenVariables`. */
    getEmail?(tokenVariables: string[]): string | undefined;
    /** Returns the Authorization header. Defaults to `Bearer TOKEN`. */
    formatAuthorization?(token: string, site: Site): string;
  };
}

/** One installation of a service. */
export interface Site {
  service: TrackerName;
  definition: ServiceDefinition;
  /** The base URL of its web pages, without a trailing slash. */
  url: string;
  api: string;
  /** The environment variables that may hold this site's token. */
  tokenVariables: string[];
  email?: string;
}

/** A repository or a tracker's project on a site. `path` is as in a URL: `owner/repo`, `org/project/_git/repo`. */
export interface ProjectLocation {
  site: Site;
  path: string;
}

/** Returns the first non-empty value of these environment variables. */
export const readVariable = (...names: string[]): string | undefined =>
  names.map((name) => process.env[name]?.trim()).find(Boolean);

export const formatBasicAuthorization = (userAndPassword: string): string =>
  `Basic ${registerSecret(Buffer.from(userAndPassword).toString('base64'))}`;

/** Adds a missing scheme to `address`, and removes its credentials, query and trailing slashes. */
export function normalizeSiteUrl(definition: ServiceDefinition, address: string): string {
  const absoluteUrl = address.includes('://') ? address.trim() : `https://${address.trim()}`;
  if (!URL.canParse(absoluteUrl)) throw new FixproofError('bad-config', `"${address}" is not a valid site URL.`);
  const { origin, pathname } = new URL(absoluteUrl);
  const url = `${origin}${pathname}`;
  return (definition.normalizeUrl?.(url) ?? url).replace(/\/+$/, '');
}

export function createSite(
  definition: ServiceDefinition,
  address: string,
  tokenVariables: string[] = [],
  apiAddress?: string,
): Site {
  const url = normalizeSiteUrl(definition, address);
  const api = apiAddress ? normalizeSiteUrl(definition, apiAddress) : (definition.getApiUrl?.(url) ?? url);
  const email = definition.credentials.getEmail?.(tokenVariables);
  return { service: definition.name, definition, url, api, tokenVariables, email };
}

export const isSameServer = (a: Site, b: Site): boolean =>
  a.service === b.service && new URL(a.url).origin === new URL(b.url).origin;

/** Creates a site for each defined address. Only those on the same server as the first get `tokenVariables`. */
export function createSites(
  definition: ServiceDefinition,
  tokenVariables: string[],
  addresses: (string | undefined)[],
): Site[] {
  return addresses
    .flatMap((address) => (address ? createSite(definition, address, tokenVariables) : []))
    .map((site, _index, [first = site]) => (isSameServer(site, first) ? site : createSite(definition, site.url)));
}

/** Returns the part of `url` after `site.url`, or undefined if `url` is not on that site. */
export function getPathWithinSite(site: Site, url: string): string | undefined {
  return `${url}/`.toLowerCase().startsWith(`${site.url}/`.toLowerCase()) ? url.slice(site.url.length + 1) : undefined;
}
