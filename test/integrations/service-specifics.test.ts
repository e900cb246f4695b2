// Behaviour that is specific to one service.
import assert from 'node:assert/strict';
import { createCodeHost } from '../../src/integrations/hosts/hosts.ts';
import { convertMarkdownToWiki } from '../../src/integrations/jira/write-comment.ts';
import { fetchTicket, listTickets } from '../../src/integrations/tickets/tickets.ts';
import { startAzure } from '../support/fakes/azure.ts';
import { startGitHub } from '../support/fakes/github.ts';
import { startGitLab } from '../support/fakes/gitlab.ts';
import { startJira } from '../support/fakes/jira.ts';
import { startLinear } from '../support/fakes/linear.ts';
import { commitFiles, runGit, createRepository } from '../support/repository.ts';
import { createContext, useFakeServers } from './setup.ts';

const addAndFetchTicket = (server, issue) => fetchTicket(server.addIssue(issue).url, createContext(server));
const SHA = 'a'.repeat(40);

describe('GitHub', () => {
  const start = useFakeServers();

  it('opens a non-draft pull request if drafts are unsupported, with an Actions token', async () => {
    const root = createRepository({ a: '1' });
    const github = await start(startGitHub({ repository: root, hasDrafts: false, isApp: true }));
    commitFiles(root, { a: '2' });
    runGit(root, 'push', github.bare, 'HEAD:refs/heads/fix/a');
    const host = (await createCodeHost(createContext(github)))!;
    assert.deepEqual([await host.getPushTarget(), await host.getLogin()], [{ url: undefined }, 'github-actions[bot]']);
    await host.openPullRequest({ branch: 'fix/a', base: 'main', title: 'a', body: 'b', labels: ['c'] });
    assert.deepEqual(
      github.pulls.map(({ draft, labels }) => [draft, labels]),
      [[false, ['c']]],
    );
  });

  it('excludes pull requests from issues, even when they fill a page', async () => {
    const github = await start(startGitHub());
    github.addIssue();
    for (let count = 0; count < 50; count++) github.addPull({ branch: 'a' });
    await assert.rejects(fetchTicket('#101', createContext(github)), {
      code: 'bad-ticket',
      message: /is a pull request/,
    });
    assert.deepEqual(
      (await listTickets({}, createContext(github))).items.map(({ id }) => id),
      ['GH-1'],
    );
  });

  it('throws when the user can neither push nor fork', async () => {
    const github = await start(startGitHub({ canPush: false, allowsForks: false }));
    await assert.rejects((await createCodeHost(createContext(github)))!.assertAccess(), {
      code: 'auth',
      message: /neither push/,
    });
  });

  it('excludes approvals, superseded reviews and pending comments, on every page of threads', async () => {
    const github = await start(startGitHub());
    const onLine = { author: 'sam', path: 'a.js', line: 1 };
    const reviews = [
      { author: 'kim', body: 'Rename it', state: 'CHANGES_REQUESTED' },
      { author: 'sam', body: 'Add a test', state: 'CHANGES_REQUESTED' },
      { author: 'kim', body: 'Looks good', state: 'APPROVED' },
      { author: 'kim', body: 'One more thing' },
      { ...onLine, body: 'Unsent', state: 'PENDING' },
      ...Array.from({ length: 100 }, () => ({ ...onLine, body: 'Settled', isResolved: true })),
      { ...onLine, author: 'robin[bot]', body: 'Unused' },
    ];
    const threads = await (await createCodeHost(createContext(github)))!.discussion.listThreads(
      github.addPull({ reviews }).number,
    );
    assert.deepEqual(
      threads.flatMap(({ comments }) => comments.map(({ author, body }) => `${author}: ${body}`)),
      ['sam: Add a test', 'kim: One more thing', 'robin[bot]: Unused'],
    );
  });

  it('reports a cancelled workflow as red until it runs again', async () => {
    const github = await start(startGitHub());
    const getCiStateWithJobs = async (...jobs) =>
      github.setChecks(SHA, jobs) && (await (await createCodeHost(createContext(github)))!.getCiState(SHA)).state;
    const other = { name: 'test', state: 'green', run: 2, workflow: 'docs.yml' };
    for (const isUnstarted of [false, true]) {
      const cancelled = { name: 'test', state: 'cancelled', run: 1, isUnstarted };
      assert.equal(await getCiStateWithJobs(cancelled, other), 'red');
      assert.equal(await getCiStateWithJobs(cancelled, other, { name: 'test', state: 'skipped', run: 3 }), 'red');
      assert.equal(await getCiStateWithJobs(cancelled, other, { name: 'test', state: 'green', run: 3 }), 'green');
    }
  });

  it('does not wait for the job that it runs in', async () => {
    const github = await start(startGitHub());
    const run = github.setChecks(SHA, [
      { name: 'Review it', state: 'pending' },
      { name: 'test', state: 'green' },
    ]);
    process.env.GITHUB_RUN_ID = `${run}`;
    assert.equal((await (await createCodeHost(createContext(github)))!.getCiState(SHA)).state, 'green');
  });
});

describe('GitLab', () => {
  const start = useFakeServers();

  it('excludes internal notes', async () => {
    const { comments } = await addAndFetchTicket(await start(startGitLab()), {
      comments: [{ body: 'Customer X', isPrivate: true }, { body: 'Open' }],
    });
    assert.deepEqual(
      comments.map(({ body }) => body),
      ['Open'],
    );
  });

  it('waits for a child pipeline while ignoring its own job', async () => {
    const gitlab = await start(startGitLab());
    gitlab.setChecks(SHA, [
      { name: 'lint', state: 'green' },
      { name: 'fixproof-review', state: 'pending', mayFail: true },
      { name: 'child', state: 'pending', isTrigger: true },
    ]);
    assert.equal((await (await createCodeHost(createContext(gitlab)))!.getCiState(SHA)).state, 'pending');
  });

  it('attributes a merged results pipeline to the branch’s head commit', async () => {
    const root = createRepository({ a: '1' });
    const gitlab = await start(startGitLab({ repository: root }));
    const { number } = gitlab.addPull({ branch: 'main', trialMerge: SHA });
    const run = gitlab.setChecks(SHA, [{ name: 'test', state: 'red' }], `refs/merge-requests/${number}/merge`);
    const [host, sha] = [(await createCodeHost(createContext(gitlab)))!, runGit(root, 'rev-parse', 'HEAD')];
    assert.deepEqual([(await host.getCiState(sha)).state, await host.getRun(run)], ['red', { sha, branch: 'main' }]);
  });
});

describe('Azure Pipelines', () => {
  const start = useFakeServers();

  it('reports failed jobs of the build in which Fixproof is a stage', async () => {
    const azure = await start(startAzure());
    const healing = { id: 7, name: 'Mend it', state: 'pending' };
    process.env.SYSTEM_JOBID = 'job-7';
    const getCiStateWithJobs = async (...jobs) =>
      azure.setChecks(SHA, [...jobs, healing]) && (await createCodeHost(createContext(azure)))!.getCiState(SHA);
    const test = { name: 'test', state: 'green' };
    assert.equal((await getCiStateWithJobs(test)).state, 'green');
    assert.equal((await getCiStateWithJobs(test, { name: 'later', state: 'pending', isStage: true })).state, 'pending');
    assert.deepEqual(
      (await (await createCodeHost(createContext(azure)))!.listChecks(SHA)).map(({ name }) => name),
      ['CI / test', 'CI'],
    );
    const { state, failed } = await getCiStateWithJobs({ name: 'test', state: 'red', log: 'a.js:3 failed' });
    assert.deepEqual([state, failed[0].log], ['red', 'a.js:3 failed']);
  });
});

describe('Azure Boards', () => {
  const start = useFakeServers();

  it('converts HTML to Markdown and keeps code, tables and acceptance criteria', async () => {
    const fields = {
      'Microsoft.VSTS.TCM.ReproSteps':
        '<ol><li>Call <code>sum_all()</code></li></ol><pre><div>if (a &lt; b) {</div><div>  go();</div></pre>',
      'Microsoft.VSTS.TCM.SystemInfo':
        '<table><tr><td>OS</td><td>a|b</td></tr><tr><td>Linux</td><td><b>6</b></td></tr></table>',
      'Microsoft.VSTS.Common.AcceptanceCriteria': '- 5 &lt; 6\n- `<b>x</b>`',
    };
    const formats = { 'Microsoft.VSTS.Common.AcceptanceCriteria': 'Markdown' };
    const body = '<div>In&nbsp;__init__.py</div><div>List&lt;T&gt; fails</div><script>x()</script>';
    const ticket = await addAndFetchTicket(await start(startAzure()), { body, fields, formats });
    assert.deepEqual(ticket.body.split('\n\n'), [
      'In __init__.py\nList<T> fails',
      '## Steps to reproduce',
      '1.  Call `sum_all()`',
      '```\nif (a < b) {\n  go();\n```',
      '## System information',
      '| OS | a\\|b |\n| --- | --- |\n| Linux | **6** |',
      '## Acceptance criteria',
      '- 5 < 6\n- `<b>x</b>`',
    ]);
  });

  it('uses the organisation from the URL in cloud API requests', async () => {
    const azure = await start(startAzure());
    azure.addIssue({ title: 'In the cloud', comments: [{ body: 'Yes' }] });
    const sites = [
      {
        service: 'azure',
        url: 'https://dev.azure.com',
        api: `${azure.url}/tfs`,
        tokenVariable: 'AZURE_DEVOPS_EXT_PAT',
      },
    ];
    const context = createContext({
      settings: { services: { sites } },
      remoteUrl: 'git@ssh.dev.azure.com:v3/Acme/Big%20Widgets/widgets',
    });
    const ticket = await fetchTicket('AB#1', context);
    assert.equal(ticket.url, 'https://dev.azure.com/Acme/Big%20Widgets/_workitems/edit/1');
    await (await createCodeHost(context))!.assertAccess();
    assert.equal((await listTickets({}, context)).items[0]?.reference, ticket.url);
  });
});

describe('Jira', () => {
  const start = useFakeServers();
  const createNode = (type, content: any[] = [], attrs?) => ({ type, content, attrs });
  const createText = (value, ...marks) => ({
    type: 'text',
    text: value,
    marks: marks.map((type) => ({ type, attrs: { href: 'https://a.test' } })),
  });
  const createParagraph = (value) => createNode('paragraph', [createText(value)]);

  it('converts an ADF document to Markdown', async () => {
    const body = createNode('doc', [
      createNode('heading', [createText('Steps')], { level: 2 }),
      createNode('paragraph', [
        createNode('mention', [], { text: '@Sam' }),
        createText(' bold $& ', 'strong'),
        createText('a_b', 'link', 'code'),
        createNode('hardBreak'),
        createNode('inlineCard', [], { url: 'https://b.test' }),
      ]),
      createNode(
        'orderedList',
        [
          createNode('listItem', [
            createParagraph('one'),
            createNode('bulletList', [createNode('listItem', [createParagraph('inner')])]),
          ]),
        ],
        { order: 3 },
      ),
      createNode('codeBlock', [createText('a ``` b')], { language: 'js' }),
      createNode('panel', [createParagraph('Careful')]),
      createNode('table', [
        createNode('tableRow', [createNode('tableHeader', [createParagraph('A')])]),
        createNode('tableRow', [createNode('tableCell', [createParagraph('1')])]),
      ]),
      createNode('somethingNew', [createParagraph('Kept')]),
    ]);
    const criteria = createNode('doc', [
      createNode('taskList', [createNode('taskItem', [createText('Adds up')], { state: 'TODO' })]),
    ]);
    const ticket = await addAndFetchTicket(await start(startJira()), {
      body,
      criteria,
      comments: [{ body: 'Staff only', isPrivate: true }],
    });
    assert.deepEqual(ticket.comments, []);
    assert.deepEqual(ticket.body.split('\n\n'), [
      '## Steps',
      '@Sam **bold $&** [`a_b`](https://a.test)\nhttps://b.test',
      '3. one\n   - inner',
      '````js\na ``` b\n````',
      '> Careful',
      '| A |\n| --- |\n| 1 |',
      'Kept',
      '## Acceptance Criteria',
      '- [ ] Adds up',
    ]);
  });

  it('reads wiki markup from its rendered HTML, and escapes markup in comments', async () => {
    const issue = { body: 'h2. A\n{{b}}', html: '<h2><a name="A"></a>A</h2><p><tt>b</tt></p>' };
    assert.equal((await addAndFetchTicket(await start(startJira({ isCloud: false })), issue)).body, '## A\n\n`b`');
    assert.equal(
      convertMarkdownToWiki('**A** \\[\\~sam\\] !x.png!\n\n- `b`\n\n```\n{noformat}\n```'),
      '*A* &#91;&#126;sam&#93; &#33;x.png&#33;\n\n* {{b}}\n\n{noformat}\n{\u200bnoformat}\n{noformat}',
    );
  });

  it('restricts the user’s JQL to the repository’s projects', async () => {
    const jira = await start(startJira());
    await listTickets(
      { query: 'priority = High OR a = b order by rank' },
      createContext({ config: { trackers: { OPS: 'jira' } } }),
    );
    assert.equal(
      jira.requests[0].query.jql,
      'project in ("OPS") AND statusCategory != Done AND (priority = High OR a = b) order by rank',
    );
  });
});

describe('Linear', () => {
  const start = useFakeServers();

  it('rejects a URL from a different workspace than the API key’s', async () => {
    const linear = await start(startLinear());
    await assert.rejects(fetchTicket(linear.addIssue().url.replace('acme', 'other'), createContext(linear)), {
      code: 'auth',
      message: /workspace acme/,
    });
  });

  it('removes URL signatures from the ticket', async () => {
    const linear = await start(startLinear());
    const body = `![](${linear.imageUrl})`;
    assert.equal((await addAndFetchTicket(linear, { body })).body, body);
  });
});
