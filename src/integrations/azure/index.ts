import type { Integration } from '../integration.ts';
import { createSites, formatBasicAuthorization, readVariable } from '../sites/site.ts';

const PUBLIC_URL = 'https://dev.azure.com';
const TOKEN_VARIABLES = ['AZURE_DEVOPS_EXT_PAT', 'AZURE_DEVOPS_TOKEN', 'SYSTEM_ACCESSTOKEN'];

export const azure: Integration = {
  name: 'azure',
  label: 'Azure DevOps',
  listDefaultSites: () =>
    createSites(azure, TOKEN_VARIABLES, [readVariable('AZURE_DEVOPS_ORG_URL', 'SYSTEM_COLLECTIONURI'), PUBLIC_URL]),
  inferSiteUrl: ({ origin, pathname }) => (/\/_(workitems|git|build)\//.test(pathname) ? origin : undefined),
  normalizeUrl: (url) =>
    url.replace(/^https:\/\/([\w-]+)\.visualstudio\.com(\/DefaultCollection\b)?/i, `${PUBLIC_URL}/$1`),
  headers: { 'x-tfs-fedauthredirect': 'Suppress' },
  credentials: {
    tokenLabel: 'Azure DevOps token',
    // Azure Pipelines and Entra issue JSON Web Tokens. Any other token is a personal access token.
    formatAuthorization: (token) =>
      token.startsWith('eyJ') ? `Bearer ${token}` : formatBasicAuthorization(`:${token}`),
  },
  forwardedVariables: ['AZURE_DEVOPS_EXT_PAT'],
  tracker: {
    urlPatterns: [
      /^(?<path>[^?]*?)\/?_workitems\/edit\/(?<key>\d+)(?:[/?]|$)/,
      /^(?<path>[^?]*?)\/?_(?:workitems|boards|backlogs|sprints|queries)\b.*[?&](?:workitem|id)=(?<key>\d+)(?:&|$)/,
    ],
    prefixes: ['AB', 'ADO', 'WI'],
    missingSiteReason: 'no Azure DevOps organisation is set (AZURE_DEVOPS_ORG_URL, or services.sites)',
    formatClosingLine: ({ id, url }) => `Fixes AB#${id.replace(/\D+/, '')} (${url})`,
    load: async () => (await import('./tracker.ts')).azureTracker,
  },
  host: {
    publicHostname: 'dev.azure.com',
    hasHostnameAliases: false,
    convertSshRemote: (hostname, path) =>
      /^(ssh\.dev\.azure|vs-ssh\.visualstudio)\.com$/.test(hostname)
        ? `${PUBLIC_URL}${path.replace(/^\/v3(.*)\/([^/]+)$/, '$1/_git/$2')}`
        : undefined,
    sshPathIncludesSitePath: true,
    repositoryPathMarker: '_git/',
    cloneUrlSuffix: '',
    linkPatterns: {
      pull: /^(?<path>[^?]*_git\/[^/?]+)\/pullrequest\/(?<key>\d+)(?:[/?]|$)/i,
      run: /^[^?]*_build\/results\?(?:.*&)?buildId=(?<key>\d+)(?:&|$)/i,
    },
    load: async () => (await import('./host.ts')).AzureHost,
  },
};
