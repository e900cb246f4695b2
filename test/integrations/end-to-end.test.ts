// Runs the built CLI from a ticket to a linked pull request: once for each tracker, twice for each code host.
import assert from 'node:assert/strict';
import path from 'node:path';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { startFakeAnthropic } from '../support/models/anthropic-server.ts';
import { commitFiles, runGit, createRepository, writeFiles } from '../support/repository.ts';
import { callClassify, getLastMessageText, PROJECT, createModelScript, TICKET } from '../support/models/scripts.ts';
import { CREATE_PULL_REQUEST_PATTERN, HOSTS, TRACKERS, useFakeServers } from './setup.ts';

const PAIRINGS = [
  { tracker: 'GitHub', host: 'GitHub', link: /^Closes #1$/m },
  { tracker: 'GitLab', host: 'GitLab', link: /^Closes #1$/m },
  { tracker: 'Azure DevOps', host: 'Azure DevOps', link: /^Fixes #1$/m },
  { tracker: 'Jira Cloud', host: 'GitLab', link: /^Fixes OPS-1 \(http/m, canPush: false },
  { tracker: 'Jira Data Center', host: 'Azure DevOps', link: /^Fixes OPS-1 \(http/m, canPush: false },
  { tracker: 'Linear', host: 'GitHub', link: /^Fixes ENG-1 \(http/m, canPush: false },
];

describe('fixproof resolve with trackers and code hosts', () => {
  const start = useFakeServers();

  async function createFixture(pairing, replies = {}) {
    const { id, source } = TRACKERS[pairing.tracker];
    const config = pairing.tracker === pairing.host ? '' : `trackers: { ${id.replace('-1', '')}: ${source} }`;
    const root = createRepository({ ...PROJECT, '.fixproof/config.yaml': config });
    const host = await start(HOSTS[pairing.host]({ repository: root, canPush: pairing.canPush ?? true }));
    const tracker = pairing.tracker === pairing.host ? host : await start(TRACKERS[pairing.tracker].start());
    const model = await start(startFakeAnthropic(createModelScript(replies)));
    const directory = createTempDirectory();
    writeFiles(directory, { 'settings.yaml': JSON.stringify(tracker.settings ?? {}) });
    const env = { FIXPROOF_CONFIG: path.join(directory, 'settings.yaml') };
    const runCli = (...args) => runFixproof([...args, '--output', 'json'], { cwd: root, env });
    return {
      root,
      host,
      tracker,
      model,
      cli: runCli,
      resolve: (...args) => runCli('resolve', ...args, '--no-sandbox'),
    };
  }

  for (const pairing of PAIRINGS) {
    const { id, short, posts } = TRACKERS[pairing.tracker];
    const where = `${pairing.tracker} to ${pairing.host}${pairing.canPush === false ? ' by a fork' : ''}`;

    it(`${where}, despite an empty page, an expired token, rate limits and a failure after the push`, async () => {
      const { root, host, tracker, model, cli: runCli, resolve } = await createFixture(pairing);
      const pushedTo = pairing.canPush === false ? host.fork : host.bare;
      const ticket = tracker.addIssue({ ...TICKET, labels: ['easy'], comments: [{ body: 'Seen on Tuesday too' }] });

      const nothing = await resolve('--label', 'absent');
      assert.deepEqual([nothing.code, nothing.stdout], [0, ''], nothing.stderr);

      tracker.state.token = 'renewed';
      const expired = await resolve(short);
      assert.deepEqual([expired.code, expired.json.error.code, model.requests.length], [1, 'auth', 0], expired.stdout);
      tracker.state.token = tracker.token;

      tracker.limitNext(/\/(issues?|workitems)\/[\w-]+$|query Issue$/);
      host.limitNext(CREATE_PULL_REQUEST_PATTERN);
      host.failNext(CREATE_PULL_REQUEST_PATTERN, { status: 400, body: { message: 'Not now' } });
      const failed = await resolve('--label', 'easy');
      assert.equal(failed.code, 1, failed.stdout + failed.stderr);
      assert.match(failed.json.error.message, /Not now/);
      assert.deepEqual([runGit(pushedTo, 'branch'), runGit(root, 'branch'), host.pulls], ['* main', '* main', []]);
      runGit(root, 'apply', '--check', failed.json.patch);
      assert.match(getLastMessageText(model.requests[0]), /Seen on Tuesday too/);

      const paid = model.requests.length;
      runGit(root, 'push', host.bare, `${commitFiles(root, { 'README.md': 'The base moved\n' })}:refs/heads/main`);
      host.failNext(CREATE_PULL_REQUEST_PATTERN, { afterActing: true, hangUp: true });
      tracker.failNext(posts, { afterActing: true });
      const { code, json, stdout, stderr } = await runCli('resume', failed.json.run);
      assert.deepEqual([code, json.proof?.verdict, model.requests.length], [0, 'proven', paid], stdout + stderr);
      assert.deepEqual(
        host.pulls.map(({ draft, branch }) => [draft, branch]),
        [[true, `fix/${id}-add-subtracts-its-arguments`]],
      );
      assert.match(host.pulls[0].body, pairing.link);
      assert.ok(host.pulls[0].body.startsWith('**proven**'));
      assert.match(runGit(pushedTo, 'show', `${json.branch}:src/math.js`), /a \+ b/);
      assert.deepEqual(
        tracker.comments.map(({ body }) => JSON.stringify(body).includes(json.prUrl)),
        [true],
      );

      const secondResult = (await resolve(ticket.url)).json;
      assert.deepEqual([secondResult.outcome, secondResult.prUrl, host.pulls.length], ['nothing-to-do', json.prUrl, 1]);
    });
  }

  it('posts its questions on a ticket that lacks detail, and opens no pull request', async () => {
    const unclear = callClassify({ fixability: 'needs-clarification', questions: ['Which numbers did you add?'] });
    const { host, tracker, resolve } = await createFixture(PAIRINGS[3], { classify: [[unclear]] });
    const { code, json } = await resolve(tracker.addIssue({ title: 'Is add broken?' }).url);
    assert.deepEqual([code, json.outcome, host.pulls], [3, 'needs-person', []]);
    assert.match(JSON.stringify(tracker.comments), /Which numbers did you add/);
  });
});
