import { FixproofError } from '../../common/errors.ts';
import { formatList } from '../../common/text/format.ts';
import type { TrackerName } from '../../config/sections/services.ts';
import type { IntegrationContext } from '../context.ts';
import type { Integration } from '../integration.ts';
import { getIntegration, INTEGRATIONS } from '../registry.ts';
import { findRemoteLocation } from '../sites/remote.ts';
import type { ProjectLocation, Site } from '../sites/site.ts';
import { listSites } from '../sites/sites.ts';
import { findSiteByHost, isSchemelessUrl, matchUrl } from '../sites/urls.ts';
import type { TicketReference } from './tracker.ts';

/** Returns the remote if it is on `service`. Otherwise returns the user's first site of that service. */
export function findTrackerLocation(service: TrackerName, context: IntegrationContext): ProjectLocation | undefined {
  const remote = findRemoteLocation(context);
  if (remote?.site.service === service) return remote;
  const { tracker, host } = getIntegration(service);
  if (tracker.repositoryPathPattern) return undefined;
  // The URL of a public code host does not identify the user's organisation.
  const publicUrl = host && `https://${host.publicHostname}`;
  const site = listSites(context).find((candidate) => candidate.service === service && candidate.url !== publicUrl);
  return site && { site, path: '' };
}

/** Returns the trackers that can list tickets: those in `config.trackers`, then the remote's, then the user's. */
export function listConfiguredTrackers(context: IntegrationContext): TrackerName[] {
  const isConfigured = ({ name, tracker }: Integration) => {
    const site = findTrackerLocation(name, context)?.site;
    return !!site && (tracker.isConfigured?.(site, context.settings) ?? true);
  };
  const repositoryTrackers = Object.values(context.config.trackers).filter((name) =>
    findTrackerLocation(name, context),
  );
  const userTrackers = INTEGRATIONS.filter(isConfigured).map(({ name }) => name);
  return [...new Set([repositoryTrackers, findRemoteLocation(context)?.site.service ?? [], userTrackers].flat())];
}

/** Returns the tracker that the upper-case `prefix` of the short reference `input` means. */
function resolvePrefix(prefix: string, input: string, context: IntegrationContext): Integration {
  const service =
    Object.entries(context.config.trackers).find(([key]) => key.toUpperCase() === prefix)?.[1] ??
    (prefix === '#'
      ? findRemoteLocation(context)?.site.service
      : INTEGRATIONS.find(({ tracker }) => tracker.prefixes?.includes(prefix))?.name);
  if (service) return getIntegration(service);
  const createError = (reason: string) =>
    new FixproofError('bad-ticket', `${input} ${reason} Or give the ticket’s URL.`);
  if (prefix === '#') {
    throw createError('needs a remote on a known code host: add one, or list its site in services.sites.');
  }
  const configuredNames = listConfiguredTrackers(context);
  const candidates = INTEGRATIONS.filter(({ tracker }) => tracker.projectKeys);
  const matches = candidates.filter(({ name }) => configuredNames.includes(name));
  const [first, ...others] = matches;
  if (first && !others.length) return first;
  const labels = formatList(
    (first ? matches : candidates).map(({ label }) => label),
    'or',
  );
  if (first) {
    const choices = formatList([`"trackers: {${prefix}: ${first.name}}"`, ...others.map(({ name }) => name)], 'or');
    throw createError(`may be in ${labels}: put ${choices} in .fixproof/config.yaml.`);
  }
  const variables = candidates.map(({ tracker }) => tracker.projectKeys?.requiredVariables.join(' and '));
  throw createError(`looks like a ${labels} ticket: set ${variables.join(', or ')}.`);
}

/** Resolves `PATH#KEY` on the remote's site if it accepts `path`, or else on the first site that does. */
function resolveRepositoryReference(path: string, key: string, context: IntegrationContext) {
  const acceptsPath = ({ tracker }: Integration) => tracker.repositoryPathPattern?.test(path);
  const remoteSite = findRemoteLocation(context)?.site;
  if (remoteSite && acceptsPath(getIntegration(remoteSite.service))) return { site: remoteSite, path, key };
  const service = INTEGRATIONS.find(acceptsPath)?.name;
  const site = listSites(context).find((candidate) => candidate.service === service);
  return site && { site, path, key };
}

/** Parses `owner/repo#42`, `#42`, `42`, `AB#42` or `ENG-42`. */
function parseShortReference(input: string, context: IntegrationContext): TicketReference | undefined {
  const [, path, issueNumber] = /^([\w.-]+(?:\/[\w.-]+)+)#(\d+)$/.exec(input) ?? [];
  if (path && issueNumber) return resolveRepositoryReference(path, issueNumber, context);
  const [, letters, number] = /^(?:#?|([a-z][a-z\d_]*)[-#])(\d+)$/i.exec(input) ?? [];
  if (!number) return undefined;
  const prefix = letters?.toUpperCase() ?? '#';
  const { name, label, tracker } = resolvePrefix(prefix, input, context);
  const location = findTrackerLocation(name, context);
  if (location) return { ...location, key: tracker.projectKeys ? `${prefix}-${number}` : number };
  throw new FixproofError(
    'bad-ticket',
    `${input} means ${label}, but ${tracker.missingSiteReason}. Give the ticket’s URL.`,
  );
}

export const parseTicketUrl = (url: string, sites: Site[]): TicketReference | undefined =>
  matchUrl(url, ({ tracker }) => tracker.urlPatterns, sites);

/** Parses an `input` that is exactly one ticket URL or short reference. Returns undefined for other text. */
export function parseReference(input: string, context: IntegrationContext): TicketReference | undefined {
  if (/\s/.test(input)) return undefined;
  const [link, sites] = [input.replace(/^<(.*)>$/, '$1'), listSites(context)];
  const reference = parseTicketUrl(link, sites);
  if (reference) return reference;
  const isUrl = /^https?:\/\//i.test(link) || (isSchemelessUrl(link) && findSiteByHost(link, sites));
  if (!isUrl) return parseShortReference(input, context);
  const labels = INTEGRATIONS.map(({ label }) => label).join(', ');
  throw new FixproofError('bad-ticket', `${link.replace(/\/\/[^/]*@/, '//')} is not the URL of a ticket (${labels}).`);
}
