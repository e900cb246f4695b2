// How each host reports CI, and what it requires of a token and of a merge.
import assert from 'node:assert/strict';
import { createCodeHost } from '../../src/integrations/hosts/hosts.ts';
import { describeCiStatus, waitForCi } from '../../src/workflows/code-host/ci.ts';
import { startAzure } from '../support/fakes/azure.ts';
import { startGitHub } from '../support/fakes/github.ts';
import { startGitLab } from '../support/fakes/gitlab.ts';
import { commitFiles, createRepository, runGit } from '../support/repository.ts';
import { createContext, useFakeServers } from './setup.ts';

const SHA = 'a'.repeat(40);
const LINT = { name: 'lint', state: 'green' };

const openHost = async (server) => (await createCodeHost(createContext(server)))!;

async function getCiState(server, ...jobs) {
  server.setChecks(SHA, jobs);
  return (await openHost(server)).getCiState(SHA);
}

function pushCommit(root, server, content = '2') {
  const sha = commitFiles(root, { a: content });
  runGit(root, 'push', server.bare, 'HEAD:refs/heads/fix/a');
  return sha;
}

describe('GitLab downstream pipelines', () => {
  const start = useFakeServers();
  const trigger = { name: 'api', state: 'green', isTrigger: true, downstream: 2 };
  const test = { name: 'test', state: 'red', run: 2, log: 'a.js:3 failed' };

  it('reports the jobs of a child pipeline, whatever the state of its trigger job', async () => {
    const gitlab = await start(startGitLab());
    for (const triggerState of ['green', 'red']) {
      const { state, failed } = await getCiState(gitlab, LINT, { ...trigger, state: triggerState }, test);
      assert.deepEqual([state, failed.map(({ name, log }) => [name, log])], ['red', [['api / test', test.log]]]);
    }
    assert.equal((await getCiState(gitlab, LINT, trigger, { ...test, state: 'pending' })).state, 'pending');
    const { state, passed } = await getCiState(gitlab, trigger, { ...test, state: 'green' });
    assert.deepEqual([state, passed], ['green', ['api / test', 'api', 'The pipeline']]);
  });

  it('follows nested pipelines', async () => {
    const nested = { ...trigger, name: 'unit', run: 2, downstream: 3 };
    const { failed } = await getCiState(await start(startGitLab()), trigger, nested, { ...test, run: 3 });
    assert.deepEqual(
      failed.map(({ name }) => name),
      ['api / unit / test'],
    );
  });

  it('uses the status of a pipeline whose jobs the token cannot read', async () => {
    assert.equal((await getCiState(await start(startGitLab()), trigger, { ...test, isHidden: true })).state, 'red');
  });

  it('ignores a pipeline that is allowed to fail, and Fixproof’s own job in a child', async () => {
    const gitlab = await start(startGitLab());
    assert.equal((await getCiState(gitlab, LINT, { ...trigger, mayFail: true }, test)).state, 'green');
    const ownJob = { name: 'fixproof-review', state: 'pending', run: 2 };
    assert.equal((await getCiState(gitlab, LINT, { ...trigger, state: 'pending' }, ownJob)).state, 'green');
  });
});

describe('GitHub checks and tokens', () => {
  const start = useFakeServers();

  it('reports a run that needs approval as pending, and does not wait for it', async () => {
    const github = await start(startGitHub());
    const unapproved = { name: 'test', state: 'unapproved', run: 2, workflow: 'test.yml' };
    assert.equal((await getCiState(github, { ...LINT, state: 'pending' }, unapproved)).unapproved, undefined);
    github.setChecks(SHA, [LINT, unapproved]);
    const services: any = { journal: { state: {}, record() {} }, getHost: () => openHost(github) };
    const { state, snapshot } = await waitForCi(services, SHA, 60);
    assert.deepEqual(
      [state, describeCiStatus(snapshot)],
      ['pending', '“test.yml” is waiting for a maintainer’s approval'],
    );
  });

  it('reads the Actions jobs with a fine-grained token', async () => {
    const github = await start(startGitHub({ isFineGrained: true }));
    const { state, failed, passed } = await getCiState(github, LINT, { name: 'test', state: 'red', log: 'failed' });
    assert.deepEqual(
      [state, failed.map(({ name, log }) => [name, log]), passed],
      ['red', [['ci.yml / test', 'failed']], ['ci.yml / lint']],
    );
  });

  it('does not merge over a failed check that a fine-grained token cannot read', async () => {
    const root = createRepository({ a: '1' });
    const github = await start(startGitHub({ repository: root, isFineGrained: true }));
    const [sha, host] = [pushCommit(root, github), await openHost(github)];
    const { number } = github.addPull({ branch: 'fix/a' });
    github.setChecks(sha, [LINT, { name: 'build', state: 'red', app: 'buildkite', run: 2 }]);
    await host.getCiState(sha);
    await assert.rejects(host.merge(number, sha), /"unstable"/);
    github.setChecks(sha, [LINT]);
    assert.equal(await host.merge(number, sha), 'merged');
  });

  it('checks the token’s permission for pull requests, without creating one', async () => {
    const github = await start(startGitHub({ isFineGrained: true }));
    await (await openHost(github)).assertAccess();
    github.state.canWritePulls = false;
    await assert.rejects((await openHost(github)).assertAccess(), { code: 'auth', message: /Pull requests: write/ });
    assert.deepEqual(github.pulls, []);
  });
});

describe('a branch that requires squashing', () => {
  const start = useFakeServers();

  for (const [name, startHost] of Object.entries({ GitHub: startGitHub, GitLab: startGitLab })) {
    it(`is merged on ${name}`, async () => {
      const root = createRepository({ a: '1' });
      const server = await start(startHost({ repository: root, requiresSquash: true }));
      const sha = pushCommit(root, server);
      assert.equal(await (await openHost(server)).merge(server.addPull({ branch: 'fix/a' }).number, sha), 'merged');
    });
  }
});

describe('Azure Repos policies', () => {
  const start = useFakeServers();

  it('queues the automatic build validations of a draft once for each commit', async () => {
    const root = createRepository({ a: '1' });
    const policies: any[] = [{}, { manualQueueOnly: true }, { displayName: 'Fixproof review' }].map((settings) => ({
      type: 'build',
      settings,
    }));
    const azure = await start(startAzure({ repository: root, policies }));
    const [firstSha, host] = [pushCommit(root, azure), await openHost(azure)];
    const { number } = await host.openPullRequest({ branch: 'fix/a', base: 'main', title: 'a', body: 'b', labels: [] });
    assert.deepEqual(policies[0].builds, [firstSha]);
    await host.startDraftChecks!(number);
    const secondSha = pushCommit(root, azure, '3');
    await host.startDraftChecks!(number);
    assert.deepEqual(
      policies.map(({ builds }) => builds),
      [[firstSha, secondSha], undefined, undefined],
    );
  });

  it('merges with a strategy that every policy allows', async () => {
    const root = createRepository({ a: '1' });
    const policies = [{ allowNoFastForward: true, allowSquash: true }, { allowSquash: true }].map((settings) => ({
      type: 'merge',
      settings,
    }));
    const azure = await start(startAzure({ repository: root, policies }));
    const sha = pushCommit(root, azure);
    assert.equal(await (await openHost(azure)).merge(azure.addPull({ branch: 'fix/a' }).number, sha), 'merged');
  });
});
