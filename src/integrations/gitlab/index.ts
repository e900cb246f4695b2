import type { Integration } from '../integration.ts';
import { createSites, readVariable } from '../sites/site.ts';

const TOKEN_VARIABLES = ['GITLAB_TOKEN'];

export const gitlab: Integration = {
  name: 'gitlab',
  label: 'GitLab',
  listDefaultSites: () =>
    createSites(gitlab, TOKEN_VARIABLES, [
      readVariable('GITLAB_HOST', 'GITLAB_URL', 'CI_SERVER_URL'),
      'https://gitlab.com',
    ]),
  inferSiteUrl: ({ origin, pathname }) => (pathname.includes('/-/') ? origin : undefined),
  getApiUrl: (siteUrl) => `${siteUrl}/api/v4`,
  credentials: { tokenLabel: 'GitLab token' },
  forwardedVariables: TOKEN_VARIABLES,
  tracker: {
    urlPatterns: [
      /^(?<path>[^?]+?)\/-\/(?:issues|work_items|issues\/incident)\/(?<key>\d+)(?:[/?]|$)/,
      /^(?<path>[^?]+?)\/issues\/(?<key>\d+)(?:[/?]|$)/,
    ],
    prefixes: ['GL'],
    repositoryPathPattern: /^[^/]+(?:\/[^/]+)+$/,
    missingSiteReason: 'this repository’s remote is not on a GitLab site that Fixproof knows',
    load: async () => (await import('./tracker.ts')).gitlabTracker,
  },
  host: {
    publicHostname: 'gitlab.com',
    hasHostnameAliases: true,
    sshPathIncludesSitePath: false,
    repositoryPathMarker: '/',
    cloneUrlSuffix: '.git',
    linkPatterns: {
      pull: /^(?<path>[^?]+?)\/-\/merge_requests\/(?<key>\d+)(?:[/?]|$)/,
      run: /^(?<path>[^?]+?)\/-\/pipelines\/(?<key>\d+)(?:[/?]|$)/,
    },
    load: async () => (await import('./host.ts')).GitLabHost,
  },
};
