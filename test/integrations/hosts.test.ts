import assert from 'node:assert/strict';
import { runGit } from '../../src/git/command.ts';
import type { Ticket } from '../../src/common/ticket.ts';
import { createCodeHost, parseHostLink } from '../../src/integrations/hosts/hosts.ts';
import { fetchTicket } from '../../src/integrations/tickets/tickets.ts';
import { commitFiles, runGit as runTestGit, createRepository } from '../support/repository.ts';
import { CREATE_PULL_REQUEST_PATTERN, createContext, HOSTS, useFakeServers } from './setup.ts';

for (const [name, startHost] of Object.entries(HOSTS)) {
  describe(`CodeHost for ${name}`, () => {
    const start = useFakeServers();
    let root;
    let server;
    let ticket: Ticket;
    let sha;
    const createHost = async () => (await createCodeHost(createContext(server)))!;
    const createRequest = (more = {}) => ({
      branch: 'fix/a',
      base: 'main',
      title: 'fix: a',
      body: 'Proven\n\nMore',
      labels: ['fixproof'],
      ticket,
      ...more,
    });
    const pushBranch = (to = server.bare) => runTestGit(root, 'push', to, 'HEAD:refs/heads/fix/a');

    beforeEach(async () => {
      root = createRepository({ 'a.txt': '1' });
      server = await start(startHost({ repository: root }));
      ticket = await fetchTicket(server.addIssue().url, createContext(server));
      sha = commitFiles(root, { 'a.txt': '2' });
    });

    it('opens one labelled, linked draft, and finds it by branch and by ticket', async () => {
      await (await createHost()).assertAccess();
      assert.deepEqual(await (await createHost()).getPushTarget(), { url: undefined });
      assert.equal(await (await createHost()).findPullRequest({ ticket }), undefined);
      pushBranch();
      const opened = await (await createHost()).openPullRequest(
        createRequest({ title: 't'.repeat(999), body: `Proven\n${'long '.repeat(300_000)}` }),
      );
      assert.deepEqual(await (await createHost()).openPullRequest(createRequest()), opened);
      const [pull, other] = server.pulls;
      assert.deepEqual([pull.draft, pull.labels, pull.base, other], [true, ['fixproof'], 'main', undefined]);
      assert.match(pull.body, /^Proven[^]*\n(Closes|Fixes) #1$/m);
      if (name === 'Azure DevOps') assert.deepEqual(pull.workItems, ['1']);
      assert.deepEqual(await (await createHost()).findPullRequest({ branch: 'fix/a' }), { ...opened, branch: 'fix/a' });
      assert.deepEqual(await (await createHost()).findPullRequest({ ticket }), { ...opened, branch: 'fix/a' });
      assert.equal(
        await (await createHost()).findPullRequest({ ticket: { ...ticket, url: `${ticket.url}0` } }),
        undefined,
      );

      Object.assign(pull, { fromFork: true, author: 'mallory' });
      assert.equal(await (await createHost()).findPullRequest({ ticket }), undefined);
      assert.equal(await (await createHost()).findPullRequest({ branch: 'fix/a' }), undefined);
    });

    it('opens no duplicate when a response is lost, and retries a failed request', async () => {
      pushBranch();
      server.failNext(CREATE_PULL_REQUEST_PATTERN);
      server.failNext(CREATE_PULL_REQUEST_PATTERN, { afterActing: true, hangUp: true });
      assert.equal((await (await createHost()).openPullRequest(createRequest())).number, server.pulls[0].number);
      assert.equal(server.pulls.length, 1);
    });

    it('uses a fork when the user cannot push', async () => {
      server.state.canPush = false;
      await (await createHost()).assertAccess();
      const { url } = await (await createHost()).getPushTarget();
      assert.deepEqual(await (await createHost()).getPushTarget(), { url });
      const { origin, username, password } = (await (await createHost()).getGitCredential())!;
      assert.equal(origin, server.url);
      await runGit(root, ['push', url!.replace('//', `//${username}:${password}@`), 'HEAD:refs/heads/fix/a']);
      const { number } = await (await createHost()).openPullRequest(createRequest());
      assert.equal((await (await createHost()).openPullRequest(createRequest())).number, number);
      assert.equal((await (await createHost()).findPullRequest({ ticket }))?.number, number);
      const pull = await (await createHost()).getPullRequest(number);
      assert.deepEqual(
        [pull.isFork, pull.branch, pull.repositoryUrl, runTestGit(server.bare, 'rev-parse', pull.ref)],
        [true, 'fix/a', url, sha],
      );
    });

    it('throws from assertAccess when no pull request can be opened', async () => {
      server.state.isArchived = true;
      await assert.rejects((await createHost()).assertAccess(), { code: 'auth', message: /archived|disabled/ });
      server.state.token = 'another';
      await assert.rejects((await createHost()).assertAccess(), { code: 'auth', message: /expired/ });
    });

    it('lists, reads and labels pull requests', async () => {
      pushBranch();
      const { number } = server.addPull({ branch: 'fix/a', author: 'sam', labels: ['state: old'], body: 'Why' });
      server.addPull({ branch: 'gone', state: 'closed' });
      await (await createHost()).changeLabels(number, { add: ['state: new'], remove: ['state: old', 'absent'] });
      const { repositoryUrl, ...pull } = await (await createHost()).getPullRequest(number);
      const { url, ref, ...fields } = pull;
      assert.deepEqual(fields, {
        number,
        title: 'A change',
        body: 'Why',
        author: 'sam',
        labels: ['state: new'],
        draft: false,
        state: 'open',
        base: 'main',
        branch: 'fix/a',
        sha,
        isFork: false,
      });
      assert.deepEqual([repositoryUrl, runTestGit(server.bare, 'rev-parse', ref)], [server.remoteUrl, sha]);
      assert.deepEqual(await (await createHost()).listPullRequests(), [pull]);
      assert.deepEqual(parseHostLink(`${url}/files`, createContext()), { kind: 'pull', number, repositoryUrl });
    });

    it('posts a comment once, edits it, and lists review comments', async () => {
      const finding = { author: 'sam', body: 'Rename this', path: 'a.txt', line: 1 };
      const { number } = server.addPull({
        branch: 'main',
        reviews: [{ ...finding, body: 'Settled', isResolved: true }, finding],
      });
      server.failNext(/POST/, { afterActing: true });
      const { id } = await (await createHost()).addComment(number, 'State 1');
      await (await createHost()).editComment(number, id, 'State 2');
      assert.deepEqual(
        (await (await createHost()).listComments(number)).map((each) => [each.id, each.author, each.body]),
        [[id, await (await createHost()).getLogin(), 'State 2']],
      );
      const host = await createHost();
      const listLineThreads = async () =>
        (await host.discussion.listThreads(number)).filter(({ comments }) => comments[0]?.path);
      server.failNext(/POST .*(replies|notes|comments)/, { afterActing: true });
      await host.replyToThread(number, (await listLineThreads())[0]?.id, 'Fixed');
      assert.deepEqual(
        (await listLineThreads()).map(({ comments }) => comments.map(({ id: _id, url: _url, ...rest }) => rest)),
        [[finding, { ...finding, author: await host.getLogin(), body: 'Fixed' }]],
      );
      await host.discussion.updateText(number, { title: 'A new title', body: 'A new body' });
      const { title, body } = await host.getPullRequest(number);
      assert.deepEqual([title, body], ['A new title', 'A new body']);
    });

    it('reads the CI state of exactly one commit, with the logs of failed jobs', async () => {
      pushBranch();
      server.addPull({ branch: 'fix/a' });
      server.setChecks(runTestGit(root, 'rev-parse', 'HEAD~'), [{ name: 'old', state: 'red' }]);
      const getCiStateWithJobs = async (...jobs) =>
        server.setChecks(sha, jobs, 'fix/a') && (await createHost()).getCiState(sha);
      const [lint, test] = [
        { name: 'lint', state: 'green', log: 'fine' },
        { name: 'test', state: 'red', log: 'a.js:3 failed\nexit 1' },
      ];
      assert.deepEqual(await (await createHost()).getCiState(sha), { state: 'none', failed: [], passed: [] });
      assert.deepEqual(await getCiStateWithJobs(test, { name: 'slow', state: 'pending' }), {
        state: 'pending',
        failed: [],
        passed: [],
      });
      assert.equal((await getCiStateWithJobs(lint)).state, 'green');
      assert.equal((await getCiStateWithJobs(lint, { ...test, isExternal: true })).state, 'red');
      const { state, failed } = await getCiStateWithJobs(lint, test);
      assert.deepEqual([state, failed.map(({ log }) => log)], ['red', [test.log]]);
      const isPassed = async (...jobs) => (await getCiStateWithJobs(...jobs)).passed.includes(failed[0].name);
      assert.deepEqual(
        [
          await isPassed(lint),
          await isPassed(lint, { ...test, state: 'skipped' }),
          await isPassed({ ...test, state: 'green' }),
        ],
        [false, false, true],
      );
      assert.deepEqual(await (await createHost()).getRun(server.setChecks(sha, [test], 'fix/a')), {
        sha,
        branch: 'fix/a',
      });
    });

    it('excludes Fixproof’s own jobs from the CI state', async () => {
      const getCiStateWithJobs = async (...jobs) =>
        server.setChecks(sha, jobs) && (await (await createHost()).getCiState(sha)).state;
      const test = { name: 'test', state: 'green' };
      const asShipped = {
        GitHub: { name: 'review', run: 7, workflow: 'fixproof-review.yml' },
        GitLab: { name: 'fixproof-review', mayFail: true },
        'Azure DevOps': { name: 'Fixproof review', run: 7, workflow: 'widgets (1)' },
      }[name];
      for (const own of [asShipped, { name: 'Fixproof heal' }]) {
        for (const state of ['green', 'red', 'pending']) {
          const states = [
            await getCiStateWithJobs({ ...own, state }),
            await getCiStateWithJobs(test, { ...own, state }),
          ];
          assert.deepEqual(states, ['none', 'green'], `${own.name} is ${state}`);
        }
      }
      assert.equal(await getCiStateWithJobs(test, { name: 'fixproof-plugin tests', state: 'red' }), 'red');
    });

    it('merges only the requested commit', async () => {
      pushBranch();
      const pull = server.addPull({ branch: 'fix/a', draft: true });
      await assert.rejects((await createHost()).merge(pull.number, sha), { code: 'service' });
      pull.draft = false;
      const newer = commitFiles(root, { 'a.txt': '3' });
      pushBranch();
      assert.equal(await (await createHost()).merge(pull.number, sha), 'head-moved');
      assert.equal(runTestGit(server.bare, 'show', 'main:a.txt'), '1');
      server.failNext(/PUT|PATCH/, { afterActing: true });
      assert.equal(await (await createHost()).merge(pull.number, newer), 'merged');
      assert.equal(runTestGit(server.bare, 'show', 'main:a.txt'), '3');
    });

    if (name !== 'Azure DevOps') {
      it('reports whether a user has write access', async () => {
        assert.deepEqual(
          [await (await createHost()).hasWriteAccess!('robin'), await (await createHost()).hasWriteAccess!('mallory')],
          [true, false],
        );
      });
    }
  });
}
