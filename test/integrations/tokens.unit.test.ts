import assert from 'node:assert/strict';
import { maskKnownSecrets } from '../../src/common/secrets/known-secrets.ts';
import { Connection } from '../../src/integrations/api/connection.ts';
import { createCodeHost } from '../../src/integrations/hosts/hosts.ts';
import { parseReference } from '../../src/integrations/tickets/references.ts';
import { fetchTicket } from '../../src/integrations/tickets/tickets.ts';
import { startGitHub } from '../support/fakes/github.ts';
import { createContext, TRACKERS, useFakeServers } from './setup.ts';

const TICKETS = {
  github: 'https://github.com/a/b/issues/1',
  enterprise: 'https://ghe.test/a/b/issues/1',
  gitlab: 'https://gitlab.com/a/b/-/issues/1',
  lab: 'https://lab.test/a/b/-/issues/1',
  azure: 'https://dev.azure.com/a/p/_workitems/edit/1',
  tfs: 'https://tfs.test/Main/p/_workitems/edit/1',
  jira: 'https://acme.atlassian.net/browse/A-1',
  otherJira: 'https://other.atlassian.net/browse/A-1',
};

/** Returns the token that each site would receive. Sends no request. */
async function getTokensBySite(env, ...sites) {
  Object.assign(process.env, env);
  const context = createContext({ settings: { services: { sites } } });
  const getToken = (url) => new Connection(parseReference(url, context)!.site, context).getToken(true);
  const entries = await Promise.all(Object.entries(TICKETS).map(async ([name, url]) => [name, await getToken(url)]));
  for (const name of Object.keys(env)) delete process.env[name];
  return Object.fromEntries(entries.filter(([, token]) => token));
}

describe('Connection.getToken', () => {
  const start = useFakeServers();

  it('returns tokens only for the public sites by default', async () => {
    const env = {
      GH_TOKEN: 'a',
      GITHUB_TOKEN: 'b',
      GH_ENTERPRISE_TOKEN: 'c',
      GITLAB_TOKEN: 'd',
      AZURE_DEVOPS_EXT_PAT: 'e',
      JIRA_API_TOKEN: 'f',
    };
    assert.deepEqual(await getTokensBySite(env), { github: 'a', gitlab: 'd', azure: 'e' });
  });

  it('returns tokens for the host that an environment variable names', async () => {
    assert.deepEqual(await getTokensBySite({ GH_HOST: 'ghe.test', GH_TOKEN: 'a', GH_ENTERPRISE_TOKEN: 'b' }), {
      github: 'a',
      enterprise: 'b',
    });
    assert.deepEqual(await getTokensBySite({ GITHUB_SERVER_URL: 'https://ghe.test', GITHUB_TOKEN: 'a' }), {
      enterprise: 'a',
    });
    assert.deepEqual(await getTokensBySite({ CI_SERVER_URL: 'https://lab.test', GITLAB_TOKEN: 'a' }), { lab: 'a' });
    assert.deepEqual(
      await getTokensBySite({ SYSTEM_COLLECTIONURI: 'https://tfs.test/Main/', SYSTEM_ACCESSTOKEN: 'a' }),
      {
        tfs: 'a',
      },
    );
    assert.deepEqual(await getTokensBySite({ JIRA_BASE_URL: 'acme.atlassian.net', JIRA_API_TOKEN: 'a' }), {
      jira: 'a',
    });
  });

  it('returns a token for a listed site only from its tokenVariable', async () => {
    const env = { GITHUB_TOKEN: 'a', GITLAB_TOKEN: 'b', LAB: 'c', AZURE_DEVOPS_EXT_PAT: 'd' };
    const sites = [
      { service: 'github', url: 'https://ghe.test' },
      { service: 'gitlab', url: 'https://lab.test', tokenVariable: 'LAB' },
      { service: 'azure', url: 'https://tfs.test/Main' },
    ];
    assert.deepEqual(await getTokensBySite(env, ...sites), { github: 'a', gitlab: 'b', lab: 'c', azure: 'd' });
  });

  it('sends no token to a site that is only inferred from a URL', async () => {
    for (const name of ['GitHub', 'GitLab', 'Azure DevOps', 'Jira Data Center']) {
      const { start: startTracker } = TRACKERS[name];
      const own = await start(startTracker());
      const unconfigured = await start(startTracker());
      Object.assign(process.env, own.env);
      await assert.rejects(fetchTicket(unconfigured.addIssue().url, createContext()), /services\.sites/, name);
      assert.deepEqual(
        unconfigured.requests.map(({ headers }) => headers.authorization),
        [undefined],
      );
    }
  });

  it('prompts the user only when a ticket is private, and never for git', async () => {
    const github = await start(startGitHub({ isPrivate: false }));
    delete process.env.GITHUB_TOKEN;
    const asked: any[] = [];
    const credentials = async (...question) => (asked.push(question) && question[2] ? github.token : undefined);
    const context = createContext({ ...github, credentials });
    github.addIssue({ title: 'Open to all', comments: [{ body: 'Yes' }] });
    assert.equal((await fetchTicket('#1', context)).title, 'Open to all');
    assert.equal(await (await createCodeHost(context))!.getGitCredential(), undefined);
    assert.ok(asked.every(([, , required]) => !required));
    github.state.isPrivate = true;
    assert.equal((await fetchTicket('#1', context)).comments.length, 1);
    assert.deepEqual(
      asked.filter(([, , required]) => required),
      [['github', github.url, true]],
    );
    assert.equal(maskKnownSecrets(github.token), '[secret]');
  });

  it('gives git the token for the remote’s own origin', async () => {
    process.env.AZURE_DEVOPS_EXT_PAT = 'a';
    const credential = await (await createCodeHost(
      createContext({ remoteUrl: 'https://acme.visualstudio.com/p/_git/r' }),
    ))!.getGitCredential();
    assert.equal(credential?.origin, 'https://acme.visualstudio.com');
  });

  it('rejects a token with a non-ASCII character without printing it', async () => {
    await assert.rejects(getTokensBySite({ GITHUB_TOKEN: '“quoted-by-a-word-processor”' }), {
      code: 'auth',
      message: /not printable ASCII\.$/,
    });
  });
});
