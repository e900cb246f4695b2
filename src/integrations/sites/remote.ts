import type { IntegrationContext } from '../context.ts';
import { CODE_HOSTS, getIntegration } from '../registry.ts';
import { getPathWithinSite, type ProjectLocation } from './site.ts';
import { listSites } from './sites.ts';
import { findPublicHostname, normalizeUrl } from './urls.ts';

/** The `ssh.` or `altssh.` prefix, and the suffix with which users of two accounts alias a host: `github.com-work`. */
const SSH_ALIAS_PATTERN = /^(?:alt)?ssh\.|-[\w-]+$/g;

/** Converts a git remote to the repository's web URL. Returns undefined for a local path. */
export function toWebUrl(remoteUrl: string): { url: string; isSsh: boolean } | undefined {
  const absoluteUrl = remoteUrl.includes('://') ? remoteUrl : remoteUrl.replace(/^([^/\\:]{2,}):\/?/, 'ssh://$1/');
  if (!/^(https?|ssh|git|git\+ssh):\/\//i.test(absoluteUrl) || !URL.canParse(absoluteUrl)) return undefined;
  const parsed = new URL(absoluteUrl);
  const path = parsed.pathname.replace(/(\.git)?\/*$/, '');
  if (parsed.protocol.startsWith('http')) {
    const host = findPublicHostname(parsed.host, /^www\./) ?? parsed.host;
    return { url: normalizeUrl(`${parsed.protocol}//${host}${path}`), isSsh: false };
  }
  const hostname = parsed.hostname.toLowerCase();
  const convertedUrl = CODE_HOSTS.map(({ host }) => host.convertSshRemote?.(hostname, path)).find(Boolean);
  const url = convertedUrl ?? `https://${findPublicHostname(hostname, SSH_ALIAS_PATTERN) ?? hostname}${path}`;
  return { url, isSsh: true };
}

/** Returns the site and path of `context.remoteUrl`, or undefined for a local path or an unknown host. */
export function findRemoteLocation(
  context: Pick<IntegrationContext, 'settings' | 'remoteUrl'>,
): ProjectLocation | undefined {
  const remote = context.remoteUrl ? toWebUrl(context.remoteUrl) : undefined;
  if (!remote) return undefined;
  const { hostname, pathname } = new URL(remote.url);
  for (const site of listSites(context)) {
    const { host } = getIntegration(site.service);
    if (!host) continue;
    const siteUrl = new URL(site.url);
    // SSH uses a different port from the site's URL, so only the hostnames are compared.
    const isSshToSite = remote.isSsh && hostname === siteUrl.hostname;
    const url = isSshToSite ? `${host.sshPathIncludesSitePath ? siteUrl.origin : site.url}${pathname}` : remote.url;
    const path = getPathWithinSite(site, url);
    if (path?.includes(host.repositoryPathMarker)) return { site, path };
  }
  return undefined;
}
