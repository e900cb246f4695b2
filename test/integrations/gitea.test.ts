import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { runGit } from '../../src/git/command.ts';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { installGitea, startGitea } from '../support/gitea.ts';
import { startFakeAnthropic } from '../support/models/anthropic-server.ts';
import { createRepository } from '../support/repository.ts';
import { PROJECT, createModelScript, TICKET } from '../support/models/scripts.ts';
import { useFakeServers } from './setup.ts';

describe('fixproof resolve with Gitea', () => {
  const start = useFakeServers();

  before(async function () {
    this.timeout(600_000);
    const reason = await installGitea();
    if (!reason) return;
    console.log(`    Skipped, for want of Gitea: ${reason}`);
    this.skip();
  });

  it('clones and pushes with a token, and does not store the token', async () => {
    const [{ url, user, token, api }, model] = await Promise.all([
      start(startGitea()),
      start(startFakeAnthropic(createModelScript())),
    ]);
    const name = `${user}/widgets`;
    await api('/user/repos', { name: 'widgets', private: true, default_branch: 'main' });
    await runGit(createRepository(PROJECT), [
      'push',
      `${url.replace('//', `//${user}:${token}@`)}/${name}.git`,
      'main',
    ]);
    await api(`/repos/${name}/issues`, TICKET);
    // Gitea processes a push asynchronously, and rejects pull requests while it considers the repository empty.
    while ((await api(`/repos/${name}`)).empty) await sleep(100);

    // Gitea's API is compatible enough with GitHub's for the issue, the pull request and the comment.
    const home = createTempDirectory('state');
    const env = { ...model.env, FIXPROOF_HOME: home, GITHUB_SERVER_URL: url, GITHUB_API_URL: `${url}/api/v1` };
    const args = ['resolve', '#1', '--repo', `${url}/${name}.git`, '--no-sandbox', '--output', 'json'];
    const runResolve = (GITHUB_TOKEN) =>
      runFixproof(args, { cwd: createTempDirectory(), env: { ...env, GITHUB_TOKEN } });

    const refused = await runResolve('0'.repeat(40));
    assert.deepEqual([refused.code, refused.json.error.code], [1, 'auth'], refused.stdout);

    const { code, json, stdout, stderr } = await runResolve(token);
    assert.equal(code, 0, stdout + stderr);
    const [pull] = await api(`/repos/${name}/pulls`);
    assert.deepEqual([pull.html_url, pull.head.ref], [json.prUrl, json.branch]);
    assert.match(pull.body, /Closes #1/);
    assert.match(atob((await api(`/repos/${name}/contents/src/math.js?ref=${json.branch}`)).content), /a \+ b/);
    assert.ok((await api(`/repos/${name}/issues/1/comments`))[0].body.includes(json.prUrl));
    assert.equal(spawnSync('grep', ['-r', token, home]).status, 1);
    assert.ok(!(stdout + stderr).includes(token));
  });
});
