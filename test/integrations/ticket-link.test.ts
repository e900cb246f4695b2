import assert from 'node:assert/strict';
import { loadSettings } from '../../src/integrations/settings.ts';
import { createCodeHost } from '../../src/integrations/hosts/hosts.ts';
import { fetchTicket } from '../../src/integrations/tickets/tickets.ts';
import { loadServiceContext } from '../../src/workflows/project/service-context.ts';
import { commitFiles, runGit } from '../support/repository.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';

describe('CodeHost.openPullRequest', () => {
  afterEach(closeScenarios);

  it('does not close a ticket that the generated text only referred to, if an edit removed that line', async () => {
    const { root, gh } = await createScenario({ github: true });
    commitFiles(root, { 'a.txt': 'a' });
    runGit(root, 'push', gh.bare, 'HEAD:refs/heads/fix');
    Object.assign(process.env, gh.env);
    try {
      const context = await loadServiceContext(root, { settings: await loadSettings() });
      const [host, ticket] = [await createCodeHost(context), await fetchTicket('#42', context)];
      const generated = { title: 'Fix', body: 'Generated\n\nPart of #42' };
      await host.openPullRequest({
        title: 'Fix',
        body: 'Edited',
        generated,
        ticket,
        branch: 'fix',
        base: 'main',
        labels: [],
      });
    } finally {
      for (const name of Object.keys(gh.env)) delete process.env[name];
    }
    assert.match(gh.pulls[0].body, /^Edited\n\nPart of #42\n/);
  });
});
