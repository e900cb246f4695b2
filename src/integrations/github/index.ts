import type { Integration } from '../integration.ts';
import { createSite, normalizeSiteUrl, readVariable, type Site } from '../sites/site.ts';

const PUBLIC_URL = 'https://github.com';
const CLOUD_TOKEN_VARIABLES = ['GH_TOKEN', 'GITHUB_TOKEN'];
const ENTERPRISE_TOKEN_VARIABLES = ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'];

const isCloud = (siteUrl: string) => siteUrl === PUBLIC_URL || /^https:\/\/[\w-]+\.ghe\.com$/.test(siteUrl);

function listEnvironmentSites(): Site[] {
  // In Actions, GITHUB_TOKEN belongs to the server that runs the job, which may not be github.com.
  const serverUrl = normalizeSiteUrl(github, readVariable('GITHUB_SERVER_URL') ?? PUBLIC_URL);
  const tokenVariables = [...(isCloud(serverUrl) ? [] : ENTERPRISE_TOKEN_VARIABLES), ...CLOUD_TOKEN_VARIABLES];
  const serverSite = createSite(github, serverUrl, tokenVariables, readVariable('GITHUB_API_URL'));
  const hostUrl = normalizeSiteUrl(github, readVariable('GH_HOST') ?? serverUrl);
  if (hostUrl === serverUrl) return [serverSite];
  const hostSite = createSite(github, hostUrl, isCloud(hostUrl) ? CLOUD_TOKEN_VARIABLES : ENTERPRISE_TOKEN_VARIABLES);
  return [hostSite, serverSite];
}

export const github: Integration = {
  name: 'github',
  label: 'GitHub',
  listDefaultSites: () => [...listEnvironmentSites(), createSite(github, PUBLIC_URL)],
  // The URLs of GitHub Enterprise Server have no distinctive shape.
  inferSiteUrl: ({ origin }) => origin,
  getApiUrl: (siteUrl) => (isCloud(siteUrl) ? siteUrl.replace('//', '//api.') : `${siteUrl}/api/v3`),
  // This media type adds `body_html`, the only field with downloadable URLs for a private repository's images.
  headers: { accept: 'application/vnd.github.full+json' },
  credentials: { tokenLabel: 'GitHub token', selfHostedTokenVariables: ENTERPRISE_TOKEN_VARIABLES },
  forwardedVariables: ['GITHUB_TOKEN', 'GH_TOKEN'],
  editorSignIn: {
    scopes: ['repo', 'workflow'],
    providers: [
      { id: 'github', url: PUBLIC_URL },
      { id: 'github-enterprise', urlSetting: 'github-enterprise.uri' },
    ],
  },
  tracker: {
    urlPatterns: [/^(?<path>[\w.-]+\/[\w.-]+)\/issues\/(?<key>\d+)(?:[/?]|$)/],
    prefixes: ['GH'],
    repositoryPathPattern: /^[^/]+\/[^/]+$/,
    missingSiteReason: 'this repository’s remote is not on a GitHub site that Fixproof knows',
    load: async () => (await import('./tracker.ts')).githubTracker,
  },
  host: {
    publicHostname: 'github.com',
    hasHostnameAliases: true,
    sshPathIncludesSitePath: false,
    repositoryPathMarker: '/',
    cloneUrlSuffix: '.git',
    linkPatterns: {
      pull: /^(?<path>[\w.-]+\/[\w.-]+)\/pull\/(?<key>\d+)(?:[/?]|$)/,
      run: /^(?<path>[\w.-]+\/[\w.-]+)\/actions\/runs\/(?<key>\d+)(?:[/?]|$)/,
    },
    load: async () => (await import('./host.ts')).GitHubHost,
  },
};
