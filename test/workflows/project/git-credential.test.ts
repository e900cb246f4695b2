import assert from 'node:assert/strict';
import { chooseBase } from '../../../src/git/base-commit.ts';
import { openRepository } from '../../../src/git/repository.ts';
import { loadSettings } from '../../../src/integrations/settings.ts';
import { cloneWithCredential, getRemoteGitCredential } from '../../../src/workflows/project/service-context.ts';
import { startGitHub } from '../../support/fakes/github.ts';
import { createRepository } from '../../support/repository.ts';

describe('cloneWithCredential', () => {
  let hub;
  before(async () => {
    hub = await startGitHub({ repository: createRepository({ a: '1' }) });
  });
  after(() => hub.close());

  it('keeps the URL’s credential for later fetches by the same frontend only', async () => {
    const settings = await loadSettings();
    const frontend = { settings, cloneCredentials: new Map() };
    const url = hub.remoteUrl.replace('://', `://me:${hub.token}@`);
    const repository = await openRepository(await cloneWithCredential(url, frontend, new AbortController().signal));
    const fetchBase = async (access) =>
      chooseBase(repository, { fetch: true, credential: await getRemoteGitCredential(repository, access) });

    assert.equal((await fetchBase(frontend)).baseBranch, 'main');
    await assert.rejects(fetchBase({ settings }), { code: 'auth' });
  });
});
