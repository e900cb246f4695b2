import { formatList } from '../common/text/format.ts';
import { azure } from './azure/index.ts';
import { github } from './github/index.ts';
import { gitlab } from './gitlab/index.ts';
import type { Integration } from './integration.ts';
import { jira } from './jira/index.ts';
import { linear } from './linear/index.ts';

/**
 * Every supported tracker and code host, in the order that settings and messages list them. Append a new one here,
 * then run `npm run generate`. This module is loaded at start-up, so an `index.ts` imports its API client lazily.
 */
export const INTEGRATIONS: readonly Integration[] = [github, gitlab, azure, jira, linear];

export const TRACKER_NAMES = INTEGRATIONS.map(({ name }) => name);

/** The valid values of `Ticket.source`. */
export const TICKET_SOURCES = [...TRACKER_NAMES, 'file', 'text'];

/** The integrations that also host repositories. */
export const CODE_HOSTS = INTEGRATIONS.flatMap(({ host, ...integration }) => (host ? { ...integration, host } : []));

export const findIntegration = (name: string): Integration | undefined =>
  INTEGRATIONS.find((integration) => integration.name === name);

/** For a `name` that has been validated against `TRACKER_NAMES`. */
export function getIntegration(name: string): Integration {
  const integration = findIntegration(name);
  if (!integration) throw new Error(`INTEGRATIONS has no entry named "${name}".`);
  return integration;
}

/** For messages: "GitHub, GitLab or Azure DevOps". */
export const CODE_HOST_LABELS = formatList(
  CODE_HOSTS.map(({ label }) => label),
  'or',
);
