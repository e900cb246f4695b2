import type { Integration } from '../integration.ts';
import { CODE_HOSTS, getIntegration, INTEGRATIONS } from '../registry.ts';
import type { TicketReference } from '../tickets/tracker.ts';
import { createSite, getPathWithinSite, type Site } from './site.ts';

const ALIASED_HOSTNAMES = CODE_HOSTS.flatMap(({ host }) => (host.hasHostnameAliases ? host.publicHostname : []));

/** Returns the public code host that `hostname` names once `aliasPattern` is removed from it, if there is one. */
export const findPublicHostname = (hostname: string, aliasPattern: RegExp): string | undefined =>
  ALIASED_HOSTNAMES.find((publicHostname) => publicHostname === hostname.replace(aliasPattern, ''));

/** Rewrites the legacy hostname of any service in `url`. */
export const normalizeUrl = (url: string): string =>
  INTEGRATIONS.reduce((result, integration) => integration.normalizeUrl?.(result) ?? result, url);

/** Whether `input` is a hostname or IP address followed by a path. Such an input may also be a relative file path. */
export const isSchemelessUrl = (input: string): boolean =>
  /^(?:(?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?|\d+(?:\.\d+){3}|[a-z\d.-]+:\d+)\/\S+$/i.test(input);

export const findSiteByHost = (schemelessUrl: string, sites: Site[]): Site | undefined =>
  sites.find(({ url }) => new URL(url).host === schemelessUrl.split('/', 1)[0]?.toLowerCase());

/** Infers an unconfigured site from the shape of `url`. It has no `tokenVariables`, so it gets no environment token. */
function inferSite(url: URL): Site | undefined {
  // Later entries take precedence, because the first one (GitHub) accepts every URL.
  for (const integration of INTEGRATIONS.toReversed()) {
    const siteUrl = integration.inferSiteUrl?.(url);
    if (siteUrl) return createSite(integration, siteUrl);
  }
  return undefined;
}

/** Matches the URL `input` against the patterns of each site that contains it, or else of an inferred site. */
export function matchUrl(
  input: string,
  getPatterns: (integration: Integration) => RegExp[],
  sites: Site[],
): TicketReference | undefined {
  const scheme = findSiteByHost(input, sites)?.url.startsWith('http:') ? 'http' : 'https';
  const link = isSchemelessUrl(input) ? `${scheme}://${input}` : input;
  if (!/^https?:/i.test(link) || !URL.canParse(link)) return undefined;
  const { origin, host, pathname, search } = new URL(link);
  const publicHostname = findPublicHostname(host, /^www\./);
  const url = normalizeUrl(`${publicHostname ? `https://${publicHostname}` : origin}${pathname}`);
  const knownSites = sites.filter((site) => getPathWithinSite(site, url) !== undefined);
  for (const site of knownSites.length ? knownSites : [inferSite(new URL(url)) ?? []].flat()) {
    for (const pattern of getPatterns(getIntegration(site.service))) {
      const groups = pattern.exec(`${getPathWithinSite(site, url)}${search}`)?.groups;
      if (groups) return { site, path: groups.path ?? '', key: groups.key?.toUpperCase() ?? '' };
    }
  }
  return undefined;
}
