import { repositoryConfigSchema, settingsSchema } from '../../src/integrations/settings.ts';
import { startAzure } from '../support/fakes/azure.ts';
import { startGitHub } from '../support/fakes/github.ts';
import { startGitLab } from '../support/fakes/gitlab.ts';
import { startJira } from '../support/fakes/jira.ts';
import { startLinear } from '../support/fakes/linear.ts';

export const HOSTS = { GitHub: startGitHub, GitLab: startGitLab, 'Azure DevOps': startAzure };

export const CREATE_PULL_REQUEST_PATTERN = /POST .*(pulls|merge_requests|pullrequests)$/;

/** `short` is a short reference to ticket 1, and `posts` matches the request that comments on it. */
export const TRACKERS = {
  GitHub: { start: startGitHub, source: 'github', id: 'GH-1', short: '#1', posts: /POST .*comments$/ },
  GitLab: { start: startGitLab, source: 'gitlab', id: 'GL-1', short: '#1', posts: /POST .*notes$/ },
  'Azure DevOps': { start: startAzure, source: 'azure', id: 'WI-1', short: 'AB#1', posts: /POST .*comments$/ },
  'Jira Cloud': { start: startJira, source: 'jira', id: 'OPS-1', short: 'OPS-1', posts: /POST .*comment$/ },
  'Jira Data Center': {
    start: () => startJira({ isCloud: false }),
    source: 'jira',
    id: 'OPS-1',
    short: 'ops-1',
    posts: /POST .*comment$/,
  },
  Linear: { start: startLinear, source: 'linear', id: 'ENG-1', short: 'ENG-1', posts: /mutation/ },
};

export const createContext = ({ settings = {}, config = {}, remoteUrl, credentials, signal }: any = {}) => ({
  settings: settingsSchema.parse(settings),
  config: repositoryConfigSchema.parse(config),
  remoteUrl,
  credentials,
  signal,
});

/** Call it inside `describe`. After each test, it closes the started servers and restores `process.env`. */
export function useFakeServers() {
  const servers: any[] = [];
  const originalEnvironment = { ...process.env };
  afterEach(async () => {
    for (const name of Object.keys(process.env)) if (!(name in originalEnvironment)) delete process.env[name];
    Object.assign(process.env, originalEnvironment);
    await Promise.all(servers.splice(0).map((server) => server.close()));
  });
  return async (starting) => {
    const server = await starting;
    servers.push(server);
    Object.assign(process.env, server.env);
    return server;
  };
}
