import type { Integration } from '../integration.ts';
import { createSites, formatBasicAuthorization, readVariable } from '../sites/site.ts';
import { PROJECT_KEY_PATTERN } from '../tickets/project-key.ts';

const TOKEN_VARIABLE = 'JIRA_API_TOKEN';

export const jira: Integration = {
  name: 'jira',
  label: 'Jira',
  listDefaultSites: () => createSites(jira, [TOKEN_VARIABLE], [readVariable('JIRA_BASE_URL', 'JIRA_URL')]),
  inferSiteUrl({ origin, pathname }) {
    if (origin.endsWith('.atlassian.net')) return origin;
    const contextPath = new RegExp(`^(.*)/browse/${PROJECT_KEY_PATTERN}/?$`).exec(pathname)?.[1];
    return contextPath === undefined ? undefined : `${origin}${contextPath}`;
  },
  findTokenApiUrl: async (site, http) => (await import('./gateway.ts')).findGatewayUrl(site, http),
  credentials: {
    tokenLabel: 'Jira token (for Jira Cloud, email:token)',
    tokenHint: 'for Jira Cloud, JIRA_EMAIL too',
    selfHostedTokenVariables: [TOKEN_VARIABLE],
    getEmail: (tokenVariables) => (tokenVariables.includes(TOKEN_VARIABLE) ? readVariable('JIRA_EMAIL') : undefined),
    formatAuthorization(token, { email }) {
      if (token.includes(':')) return formatBasicAuthorization(token);
      return email ? formatBasicAuthorization(`${email}:${token}`) : `Bearer ${token}`;
    },
  },
  forwardedVariables: ['JIRA_BASE_URL', 'JIRA_EMAIL', TOKEN_VARIABLE],
  tracker: {
    urlPatterns: [
      new RegExp(
        `^(?:browse/|.*[?&]selectedIssue=|(?:jira/.*)?projects/.*/)(?<key>${PROJECT_KEY_PATTERN})(?:[/?&]|$)`,
        'i',
      ),
    ],
    projectKeys: { requiredVariables: ['JIRA_BASE_URL', TOKEN_VARIABLE] },
    missingSiteReason: 'no Jira site is set (JIRA_BASE_URL, or services.sites)',
    formatClosingLine: ({ id, url }) => `Fixes ${id} (${url})`,
    load: async () => (await import('./tracker.ts')).jiraTracker,
  },
};
