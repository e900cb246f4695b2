import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { commentOnTicket, fetchTicket } from '../../src/integrations/tickets/tickets.ts';
import { startJira } from '../support/fakes/jira.ts';
import { createContext, useFakeServers } from './setup.ts';

const SITE = 'https://acme.atlassian.net';
const GATEWAY = 'https://api.atlassian.com';

describe('Jira Cloud tokens', () => {
  const start = useFakeServers();
  afterEach(() => mock.restoreAll());

  /** Routes every request to the fake server, and records the origin that it was addressed to. */
  async function startCloudSite(options) {
    const jira = await start(startJira(options));
    jira.addIssue({ title: 'Scoped', hasImage: true });
    for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];
    process.env.JIRA_BASE_URL = SITE;
    const [origins, originalFetch] = [new Set<string>(), fetch];
    mock.method(globalThis, 'fetch', ({ origin, pathname, search }, init) => {
      origins.add(origin);
      assert.equal(origin === GATEWAY, pathname.startsWith('/ex/'));
      return originalFetch(`${jira.url}${pathname}${search}`, init);
    });
    return { jira, origins };
  }

  it('uses the gateway for a scoped token, and links to the site', async () => {
    const { jira, origins } = await startCloudSite({ isTokenScoped: true });
    const ticket = await fetchTicket('OPS-1', createContext());
    assert.deepEqual([ticket.title, ticket.url, ticket.images.length], ['Scoped', `${SITE}/browse/OPS-1`, 1]);
    await commentOnTicket(ticket, 'Done', { marker: 'a' }, createContext());
    assert.deepEqual([jira.comments.length, [...origins]], [1, [SITE, GATEWAY]]);
  });

  it('stays on the site for an unscoped token, and reports an invalid one', async () => {
    const { jira, origins } = await startCloudSite({});
    await fetchTicket('OPS-1', createContext());
    assert.deepEqual([...origins], [SITE]);
    jira.state.token = 'another';
    await assert.rejects(fetchTicket('OPS-1', createContext()), { code: 'auth', message: /wrong or has expired/ });
  });
});
