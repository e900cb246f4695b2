import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openRepository } from '../../../src/git/repository.ts';
import { createCodeHost } from '../../../src/integrations/hosts/hosts.ts';
import { readPullRequestTemplate } from '../../../src/workflows/delivery/find-template.ts';
import { resolveRemoteUrl } from '../../../src/workflows/project/remote-url.ts';
import { loadServiceContext, openProjectRepository } from '../../../src/workflows/project/service-context.ts';
import { createContext, HOSTS, useFakeServers } from '../../integrations/setup.ts';
import { createTempDirectory } from '../../support/environment.ts';
import { commitFiles, createRepository, runGit, writeFiles } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

/** Makes the user's fork `origin`, and the fake host's repository `upstream`. */
async function useForkAsOrigin(root, server) {
  Object.assign(process.env, server.env);
  server.state.canPush = false;
  const { url } = await (await createCodeHost(createContext(server)))!.getPushTarget();
  server.state.canPush = true;
  runGit(root, 'remote', 'set-url', 'origin', url!);
  runGit(root, 'remote', 'add', 'upstream', server.remoteUrl);
}

async function getRemoteNames(root) {
  const { remote, fork } = await openProjectRepository(root, createContext());
  return [remote?.name, fork?.name];
}

describe('a fork as origin', () => {
  const start = useFakeServers();
  afterEach(closeScenarios);

  it('resolves upstream’s ticket from upstream’s base, and pushes only to the fork', async () => {
    const { root, gh, resolve } = await createScenario({ github: true });
    await useForkAsOrigin(root, gh);
    runGit(root, 'remote', 'set-url', '--push', 'upstream', 'no-push');
    const upstreamTip = commitFiles(root, { NEWS: 'new' });
    runGit(root, 'push', gh.bare, 'main');
    runGit(root, 'reset', '--hard', 'HEAD~');
    const { json } = await resolve();
    assert.deepEqual([json.outcome, gh.pulls[0].fromFork], ['delivered', true]);
    assert.equal(runGit(gh.fork, 'rev-parse', `${json.branch}~`), upstreamTip);
    assert.equal(runGit(gh.bare, 'branch', '--format=%(refname:short)'), 'main');
  });

  for (const [name, startHost] of Object.entries(HOSTS)) {
    it(`opens a pull request from the remote.pushDefault fork on ${name}`, async () => {
      const root = createRepository({ a: '1' });
      const server = await start(startHost({ repository: root }));
      await useForkAsOrigin(root, server);
      assert.deepEqual(
        await getRemoteNames(root),
        name === 'Azure DevOps' ? ['origin', undefined] : ['upstream', 'origin'],
      );
      runGit(root, 'config', 'remote.pushDefault', 'origin');
      commitFiles(root, { a: '2' });
      runGit(root, 'push', server.fork, 'HEAD:refs/heads/fix/a');
      const host = (await createCodeHost(await loadServiceContext(root, createContext())))!;
      const { number } = await host.openPullRequest({
        branch: 'fix/a',
        base: 'main',
        title: 'a',
        body: 'b',
        labels: [],
      });
      assert.deepEqual(
        [server.pulls[0].fromFork, (await host.findPullRequest({ branch: 'fix/a' }))?.number],
        [true, number],
      );
    });
  }

  it('keeps a fork that is its own project, unless the user has chosen the default repository', async () => {
    const root = createRepository({ a: '1' });
    const github = await start(HOSTS.GitHub({ repository: root, forkHasIssues: true }));
    await useForkAsOrigin(root, github);
    assert.deepEqual(await getRemoteNames(root), ['origin', undefined]);
    runGit(root, 'config', 'remote.upstream.gh-resolved', 'base');
    assert.deepEqual(await getRemoteNames(root), ['upstream', 'origin']);
    github.state.forkHasIssues = false;
    runGit(root, 'config', '--unset', 'remote.upstream.gh-resolved');
    runGit(root, 'config', 'remote.origin.gh-resolved', 'base');
    assert.deepEqual(await getRemoteNames(root), ['origin', undefined]);
  });
});

describe('push access', () => {
  afterEach(closeScenarios);

  it('fails before any model request if the account can push but its token cannot', async () => {
    const { gh, model, resolve } = await createScenario({ github: true });
    gh.state.isTokenReadOnly = true;
    const { json } = await resolve();
    assert.deepEqual([json.error.code, model.requests.length], ['auth', 0]);
  });
});

describe('resolveRemoteUrl', () => {
  useFakeServers();

  async function resolveUrl(url, ...config) {
    const root = createRepository({});
    runGit(root, 'remote', 'add', 'origin', url);
    if (config.length) runGit(root, 'config', ...config);
    return resolveRemoteUrl(await openRepository(root), createContext().settings);
  }

  it('resolves an SSH alias, but keeps a hostname that is known already', async () => {
    const directory = createTempDirectory('ssh');
    // ssh reads the configuration in the account's home directory, whatever HOME is.
    writeFiles(directory, {
      config: 'Host work\n  HostName github.com\nHost gitlab.com\n  HostName relay.example\n',
      ssh: `#!/bin/sh\nPATH='${process.env.PATH}' exec ssh -F '${directory}/config' "$@"\n`,
    });
    fs.chmodSync(path.join(directory, 'ssh'), 0o755);
    process.env.PATH = `${directory}${path.delimiter}${process.env.PATH}`;
    assert.equal(await resolveUrl('work:acme/a.git'), 'github.com:acme/a.git');
    assert.equal(await resolveUrl('ssh://git@work:22/acme/a.git'), 'ssh://git@github.com:22/acme/a.git');
    assert.equal(await resolveUrl('git@gitlab.com:acme/a.git'), 'git@gitlab.com:acme/a.git');
    assert.equal(await resolveUrl('git@unknown:acme/a.git'), 'git@unknown:acme/a.git');
  });

  it('uses the configured URL if insteadOf rewrites it to an unknown host', async () => {
    const url = 'https://github.com/acme/a.git';
    assert.equal(await resolveUrl(url, 'url.https://mirror.example/.insteadOf', 'https://github.com/'), url);
  });
});

describe('readPullRequestTemplate', () => {
  const start = useFakeServers();

  async function readTemplate(hostName, paths: string[], { baseBranch = 'main', ...options }: any = {}) {
    const root = createRepository({ a: '', ...Object.fromEntries(paths.map((file) => [file, file])) });
    const host = (await createCodeHost(createContext(await start(HOSTS[hostName](options)))))!;
    return readPullRequestTemplate({ root, baseCommit: 'HEAD', baseBranch, unpushed: 0 }, host);
  }

  it('finds GitHub’s in any letter case, and else the owner’s', async () => {
    const paths = ['.github/Pull_Request_Template.txt', 'docs/pull_request_template.md'];
    assert.equal(await readTemplate('GitHub', paths, { ownerTemplate: 'Shared' }), paths[0]);
    assert.equal(await readTemplate('GitHub', ['src/pull_request_template.md'], { ownerTemplate: 'Shared' }), 'Shared');
    assert.equal(await readTemplate('GitHub', []), '');
  });

  it('prefers GitLab’s project setting to the file', async () => {
    const paths = ['.gitlab/merge_request_templates/DEFAULT.md'];
    assert.equal(await readTemplate('GitLab', paths), paths[0]);
    assert.equal(await readTemplate('GitLab', paths, { projectTemplate: 'Setting' }), 'Setting');
  });

  it('prefers the target branch’s on Azure Repos', async () => {
    const paths = ['.azuredevops/pull_request_template.md', 'docs/pull_request_template/branches/release.md'];
    assert.equal(await readTemplate('Azure DevOps', paths), paths[0]);
    assert.equal(await readTemplate('Azure DevOps', paths, { baseBranch: 'release/1.0' }), paths[1]);
  });
});
