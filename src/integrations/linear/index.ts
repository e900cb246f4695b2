import type { Integration } from '../integration.ts';
import { createSite, readVariable } from '../sites/site.ts';
import { PROJECT_KEY_PATTERN } from '../tickets/project-key.ts';

const TOKEN_VARIABLES = ['LINEAR_API_KEY'];

export const linear: Integration = {
  name: 'linear',
  label: 'Linear',
  listDefaultSites: () => [createSite(linear, 'https://linear.app', TOKEN_VARIABLES)],
  getApiUrl: () => 'https://api.linear.app',
  // Requests signed URLs for uploaded files, valid for this many seconds.
  headers: { 'public-file-urls-expire-in': '300' },
  credentials: {
    tokenLabel: 'Linear API key',
    formatAuthorization: (token) => (token.startsWith('lin_oauth_') ? `Bearer ${token}` : token),
  },
  forwardedVariables: TOKEN_VARIABLES,
  tracker: {
    urlPatterns: [new RegExp(`^(?<path>[^/]+)/(?:issue|task)/(?<key>${PROJECT_KEY_PATTERN})(?:[/?]|$)`, 'i')],
    projectKeys: { requiredVariables: TOKEN_VARIABLES },
    missingSiteReason: 'Linear is not set up (LINEAR_API_KEY)',
    isConfigured: (site, settings) =>
      !!readVariable(...site.tokenVariables) || settings.services.sites.some(({ service }) => service === site.service),
    formatClosingLine: ({ id, url }) => `Fixes ${id} (${url})`,
    load: async () => (await import('./tracker.ts')).linearTracker,
  },
};
