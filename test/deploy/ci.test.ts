import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { marked } from 'marked';
import yaml from 'yaml';
import { loadSettings } from '../../src/integrations/settings.ts';
import { buildMatrix, selectShard } from '../../src/cli/ci/sharding.ts';
import { escapeLogCommands } from '../../src/cli/ci/subprocess.ts';
import { getTrigger } from '../../src/cli/ci/event.ts';
import { hasFixproofMention } from '../../src/cli/ci/mention.ts';
import { createCodeHost } from '../../src/integrations/hosts/hosts.ts';
import { loadServiceContext } from '../../src/workflows/project/service-context.ts';
import { LOGIN } from '../support/fakes/forge.ts';
import { createPullRequestScenario } from '../support/pull-requests.ts';
import { runGit } from '../support/repository.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';
import { callClassify } from '../support/models/scripts.ts';
import { createCommentEvent, createCiRunner } from './runner.ts';

const ACTION = path.resolve(import.meta.dirname, '../../deploy/action');

describe('fixproof ci', () => {
  afterEach(closeScenarios);

  it('opens a pull request from a comment through the Action’s script, and never executes ticket text', async () => {
    const title = '::error::x ##vso[task.complete] | `a|b` <img src=x> [l](https://evil.example) $(touch pwned)';
    const fixture = await createScenario({ github: true, issue: { title } });
    const { gh } = fixture;
    gh.state.writers.push('maintainer');
    const job = createCiRunner(fixture, 'issue_comment', createCommentEvent(gh, 'Could you take this, @Fixproof?'));
    const [build, step] = yaml.parse(fs.readFileSync(path.join(ACTION, 'action.yml'), 'utf8')).runs.steps;
    const unset = Object.fromEntries(Object.keys(step.env).map((name) => [name, '']));
    const env = { ...process.env, ...unset, ...job.variables, GITHUB_ACTION_PATH: ACTION, FIXPROOF_TASK: 'resolve' };
    await promisify(execFile)('bash', ['-ec', build.run], { cwd: fixture.root, env });
    const { stdout, stderr } = await promisify(execFile)('bash', ['-ec', step.run], { cwd: fixture.root, env });

    const { run, ...outputs } = job.outputs();
    assert.deepEqual(outputs, { outcome: 'delivered', verdict: 'proven', 'pr-url': `${gh.url}/acme/widgets/pull/101` });
    assert.equal(runGit(gh.bare, 'log', '-1', '--format=%an', gh.pulls[0].branch), 'Fixproof');
    const [acknowledgement, report] = gh.comments.map(({ body }) => body);
    assert.match(acknowledgement, /`maintainer`.*issuecomment-9.*actions\/runs\/77/);
    assert.doesNotMatch(acknowledgement + report, /@fixproof/i);
    assert.match(stderr, /error::x/);
    assert.doesNotMatch(stdout + stderr, /^\s*::|##vso\[/m);
    const html = marked.parse(job.summary()) as string;
    assert.equal(html.match(/<td>/g)?.length, 6);
    assert.match(html, /<td>delivered<\/td>/);
    assert.doesNotMatch(html, /<img|href="[^"]*evil/);
    const exported = fs.readFileSync(path.join(job.out, run, 'journal.jsonl'), 'utf8');
    assert.ok(exported.includes('"delivered"') && !exported.includes(gh.token));
    assert.match(fs.readFileSync(path.join(job.out, run, 'change.patch'), 'utf8'), /\+ {2}return a \+ b/);
  });

  it('starts a run only for users with write access', async () => {
    const { gh, root, env } = await createScenario({ github: true });
    gh.state.writers.push('maintainer', 'helper[bot]');
    Object.assign(process.env, env);
    try {
      const host = await createCodeHost(await loadServiceContext(root, { settings: await loadSettings() }));
      const asked = (body, ...rest) => createCommentEvent(gh, body, ...rest);
      const labelled = (login, name) => asked('', login, { action: 'labeled', label: { name } });
      const pull_request = { html_url: `${gh.url}/acme/widgets/pull/7` };
      const here = { full_name: 'acme/widgets' };
      const failure = { html_url: `${gh.url}/run`, conclusion: 'failure', repository: here, head_repository: here };
      const ran = (changes = {}) => ({ workflow_run: { ...failure, actor: { login: 'maintainer' }, ...changes } });
      const cases: [string, string, object, RegExp][] = [
        ['resolve', 'issue_comment', asked('@fixproof'), /issues\/42$/],
        ['resolve', 'issue_comment', asked('@fixproof', 'stranger'), /may not write/],
        ['resolve', 'issue_comment', asked('@fixproof', 'helper[bot]'), /is a bot/],
        ['resolve', 'issue_comment', asked('@fixproof', LOGIN), /Fixproof itself/],
        ['resolve', 'issue_comment', asked('> @fixproof'), /does not call/],
        ['resolve', 'issue_comment', asked('@fixproof', 'maintainer', { action: 'edited' }), /new comment/],
        ['resolve', 'issues', labelled('maintainer', 'Fixproof'), /issues\/42$/],
        ['resolve', 'issues', labelled('maintainer', 'bug'), /was not added/],
        ['resolve', 'issues', labelled('stranger', 'fixproof'), /may not write/],
        ['review', 'pull_request_target', asked('', 'maintainer', { pull_request }), /pull\/7$/],
        ['review', 'pull_request_target', asked('', 'stranger', { pull_request }), /may not write/],
        ['heal', 'workflow_run', ran(), /\/run$/],
        ['heal', 'workflow_run', ran({ conclusion: 'success' }), /did not fail/],
        ['heal', 'workflow_run', ran({ head_repository: { full_name: 'stranger/widgets' } }), /fork/],
        ['heal', 'workflow_run', ran({ actor: { login: LOGIN } }), /Fixproof itself/],
      ];
      for (const [workflow, name, payload, expected] of cases) {
        const trigger: any = await getTrigger(workflow, { name, payload }, host);
        assert.match(trigger.ignored ?? trigger.subject, expected);
      }
      assert.deepEqual(gh.comments, []);
    } finally {
      for (const name of Object.keys(env)) delete process.env[name];
    }
  });

  it('reviews the pull request, and heals the CI run, that an event names', async () => {
    const fixture = await createPullRequestScenario();
    const { gh, pull } = fixture;
    gh.state.writers.push('maintainer');
    const sender = { login: 'maintainer' };
    const pull_request = { html_url: `${gh.url}/acme/widgets/pull/${pull.number}` };
    const review = createCiRunner(fixture, 'pull_request_target', { action: 'opened', sender, pull_request });
    assert.equal((await review.ci('review')).code, 0, review.summary());
    assert.deepEqual([review.outputs()['pr-url'], pull.comments.length], [pull_request.html_url, 1]);
    assert.ok(fs.existsSync(path.join(review.out, review.outputs().run, 'journal.jsonl')));

    const log = 'The runner has received a shutdown signal.';
    const id = gh.setChecks(runGit(gh.bare, 'rev-parse', 'main'), [{ name: 'test', state: 'red', log }]);
    const repository = { full_name: 'acme/widgets' };
    const failure = { html_url: `${gh.url}/acme/widgets/actions/runs/${id}`, conclusion: 'failure', actor: sender };
    const heal = createCiRunner(fixture, 'workflow_run', {
      workflow_run: { ...failure, repository, head_repository: repository },
    });
    assert.equal((await heal.ci('heal')).code, 3, heal.summary());
    assert.match(heal.summary(), /not because of the code/);
  });

  it('detects a mention only outside quotations, code and links', () => {
    const calls = [
      '@fixproof',
      'Hi @FIXPROOF.',
      '> it fails\r\n\r\n@fixproof go',
      '- **@fixproof**, `x`',
      '(@fixproof)',
    ];
    const others = [
      '`@fixproof`',
      '``a\n@fixproof``',
      '```\n@fixproof\n```',
      '~~~\n@fixproof',
      'Say:\n\n    @fixproof',
      '> @fixproof',
      '> he said\n@fixproof',
      '- > @fixproof',
      '<blockquote>\n\n@fixproof\n\n</blockquote>',
      '<!-- @fixproof -->',
      '<code>@fixproof</code>',
      '![@fixproof](x.png)',
      'https://x.example/@fixproof',
      'me@fixproof.example',
      '@fixproof-bot',
      '@fixproof/team',
      '@fixproofs',
      'please fix',
    ];
    assert.deepEqual([...calls, ...others].filter(hasFixproofMention), calls);
  });

  it('escapes runner commands in a log', () => {
    assert.equal(escapeLogCommands(' ::add-mask::a\nb ##[error]c std::io'), ' : :add-mask::a\nb ## [error]c std::io');
  });

  it('assigns each ticket to one job, within the total budget', () => {
    for (const [count, jobs] of [
      [0, 20],
      [3, 20],
      [200, 20],
      [700, 256],
    ]) {
      const all = Array.from({ length: count }, (_, i) => `#${i}`);
      const assigned = buildMatrix(all, jobs, 50).include.map((job) => ({ ...job, tickets: job.tickets.split(' ') }));
      const hashed = [1, 2, 3].map((index) => selectShard(all, { index, total: 3 }, 50));
      assert.equal(assigned.length, Math.min(count, jobs));
      for (const shares of [assigned, hashed]) {
        assert.deepEqual(shares.flatMap(({ tickets }) => tickets).sort(), all.toSorted());
        const sum = shares.reduce((total, { dollars }) => total + dollars, 0);
        assert.ok(sum <= 50 + 1e-9 && (!count || sum > 49.99));
      }
    }
  });

  it('distributes 200 tickets, limits each job to its tickets and budget, and aggregates the results', async () => {
    const fixture = await createScenario({ github: true, replies: { classify: [[callClassify()]] } });
    for (let number = 1001; number <= 1200; number++)
      fixture.gh.addIssue({ number, title: 'Bad', body: 'Bad', labels: ['todo'] });
    const form = { inputs: { label: 'todo', tickets: '1001', dollars: '0.001', jobs: '100' } };
    const plan = createCiRunner(fixture, 'workflow_dispatch', form);
    assert.equal((await plan.ci('matrix')).code, 0);
    assert.match(plan.summary(), /200 tickets in 100 jobs/);

    const [{ tickets, dollars }] = JSON.parse(plan.outputs().matrix).include;
    const job = createCiRunner(fixture, 'workflow_dispatch', form, {
      FIXPROOF_TICKETS: tickets,
      FIXPROOF_DOLLARS: `${dollars}`,
    });
    assert.equal((await job.ci()).code, 3);
    assert.match(
      job.summary(),
      /2 runs: 2 needs-person[^]*reached limits\.(dollars|backlogDollars)[^]*fixproof import/,
    );
    assert.equal(fixture.getModelRequests('engineer').length, 0);

    const total = createCiRunner(fixture, undefined, {}, { FIXPROOF_TARGET: job.out });
    assert.match((await total.ci('summary')).stdout, /2 runs: 2 needs-person/);
  });

  it('reports invalid inputs in the log and the summary, before any model request', async () => {
    const fixture = await createScenario({ github: true });
    const cases: [string, object, RegExp][] = [
      ['resolve', { FIXPROOF_TICKETS: '#42, fix it' }, /"fix" in the list/],
      ['matrix', { FIXPROOF_LABEL: 'todo', FIXPROOF_JOBS: '257' }, /JOBS.*256/],
      ['review', { FIXPROOF_TARGET: '7', FIXPROOF_SANDBOX: 'off' }, /Keep the sandbox on/],
    ];
    for (const [task, env, expected] of cases) {
      const job = createCiRunner(fixture, undefined, {}, env);
      const { code, stderr } = await job.ci(task);
      assert.deepEqual([code, job.outputs().outcome], [2, 'failed']);
      for (const text of [stderr, job.summary()]) assert.match(text, expected);
    }
    assert.deepEqual(fixture.model.requests, []);
  });
});
