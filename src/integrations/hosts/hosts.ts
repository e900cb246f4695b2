import type { Ticket } from '../../common/ticket.ts';
import type { IntegrationContext } from '../context.ts';
import { findIntegration, getIntegration } from '../registry.ts';
import { findRemoteLocation } from '../sites/remote.ts';
import type { ProjectLocation } from '../sites/site.ts';
import { listSites } from '../sites/sites.ts';
import { matchUrl } from '../sites/urls.ts';
import { parseTicketUrl } from '../tickets/references.ts';
import type { CodeHost } from './code-host.ts';

export type { CodeHost };

function formatClosingLine(ticket: Ticket, repository: ProjectLocation): string {
  if (!ticket.url) return '';
  const trackerLine = findIntegration(ticket.source)?.tracker.formatClosingLine?.(ticket);
  if (trackerLine) return trackerLine;
  const issue = parseTicketUrl(ticket.url, [repository.site]);
  if (issue?.site !== repository.site) return `Fixes ${ticket.url}`;
  return `Closes ${issue.path.toLowerCase() === repository.path.toLowerCase() ? '' : issue.path}#${issue.key}`;
}

/** Creates the client for `context.remoteUrl`. Returns undefined for a local path or an unknown host. */
export async function createCodeHost(context: IntegrationContext): Promise<CodeHost | undefined> {
  const location = findRemoteLocation(context);
  if (!location) return undefined;
  const Host = await getIntegration(location.site.service).host?.load();
  return (
    Host &&
    new Host({
      location,
      context,
      formatClosingLine: (ticket) => formatClosingLine(ticket, location),
      locateRemote: (remoteUrl) => findRemoteLocation({ ...context, remoteUrl }),
    })
  );
}

export interface HostLink {
  kind: 'pull' | 'run';
  number: number;
  /** Undefined if the input names no repository: a bare number, or the URL of an Azure Pipelines run. */
  repositoryUrl?: string;
}

/** Parses `12`, `#12`, `!12`, or the URL of a pull request or a CI run. */
export function parseHostLink(input: string, context: Pick<IntegrationContext, 'settings'>): HostLink | undefined {
  const number = /^[#!]?(\d+)$/.exec(input.trim())?.[1];
  if (number) return { kind: 'pull', number: Number(number) };
  for (const kind of ['pull', 'run'] as const) {
    const match = matchUrl(input.trim(), ({ host }) => (host ? [host.linkPatterns[kind]] : []), listSites(context));
    if (!match) continue;
    const suffix = getIntegration(match.site.service).host?.cloneUrlSuffix ?? '';
    return {
      kind,
      number: Number(match.key),
      ...(match.path && { repositoryUrl: `${match.site.url}/${match.path}${suffix}` }),
    };
  }
  return undefined;
}
