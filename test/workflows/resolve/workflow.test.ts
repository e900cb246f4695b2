import assert from 'node:assert/strict';
import fs from 'node:fs';
import { runFixproof } from '../../support/cli.ts';
import { addRemote, getCheckoutFingerprint, commitFiles, runGit, writeFiles } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';
import {
  callTool,
  callClassify,
  callDone,
  callEdit,
  callFindings,
  getLastMessageText,
  FIX_EDIT,
  TEST_EDIT,
  callVerdict,
} from '../../support/models/scripts.ts';

const REFUSAL = { blocks: [], stop: 'refusal' };

describe('resolveWorkflow', () => {
  afterEach(closeScenarios);

  it('turns an issue into a proven draft pull request and does not modify a dirty checkout', async () => {
    const template = '## Summary\n<!-- say what -->\n\n## How was it tested?\n\n## Checklist\n- [ ] I read the guide\n';
    const { root, gh, resolve, model, getRunState } = await createScenario({
      github: true,
      files: { '.github/pull_request_template.md': template },
    });
    writeFiles(root, { 'README.md': 'stashed\n' });
    runGit(root, 'stash');
    writeFiles(root, { 'src/math.js': 'half staged\n', 'notes.txt': 'mine\n' });
    runGit(root, 'add', 'src/math.js');
    writeFiles(root, { 'src/math.js': 'half staged\nand more\n' });
    const before = getCheckoutFingerprint(root);

    const result = await resolve();

    assert.equal(result.code, 0, result.stderr);
    const { outcome, type, branch, prUrl, files, proof, confidence, usage } = result.json;
    assert.deepEqual(
      { outcome, type, branch, files, verdict: proof.verdict, confidence, requests: usage.requests },
      {
        outcome: 'delivered',
        type: 'bug',
        branch: 'fix/GH-42-add-subtracts-its-arguments',
        files: ['src/math.js', 'test/math.test.js'],
        verdict: 'proven',
        confidence: 0.9,
        requests: 4,
      },
    );
    assert.deepEqual(getCheckoutFingerprint(root), before);
    assert.equal(runGit(gh.bare, 'log', '-1', '--format=%s by %an', branch), 'fix: make add add by Test');
    assert.match(runGit(gh.bare, 'show', `${branch}:src/math.js`), /a \+ b/);
    const [pull, ...others] = gh.pulls;
    assert.deepEqual([pull.draft, pull.base, pull.labels, others], [true, 'main', ['fixproof', 'bug'], []]);
    assert.match(pull.body, /^\*\*proven\*\*/);
    assert.match(
      pull.body,
      /Closes #42[^]*## Summary\n\nadd uses the minus[^]*## How was it tested\?[^]*adds[^]*- \[ \] I read/,
    );
    assert.equal(gh.comments.length, 1);
    assert.ok(gh.comments[0].body.includes(prUrl));
    assert.equal(getRunState(result).stagePath, null);

    const [, investigating, fixing] = model.requests;
    assert.match(getLastMessageText(investigating), /return a - b/);
    assert.deepEqual(fixing.messages[0], investigating.messages[0]);
    assert.ok(JSON.stringify([fixing.system, fixing.tools]).length < 4000);

    const again = await resolve();
    assert.deepEqual([again.code, again.json.outcome, again.json.prUrl], [0, 'nothing-to-do', prUrl]);
    assert.equal(again.json.usage.requests, 0);
  });

  it('creates only a branch when there is no remote, named by the repository’s configuration', async () => {
    const config = 'branch: "bugfix/{slug}"\ncommit: "[{type}] {title}"\n';
    const files = {
      '.fixproof/config.yaml': config,
      '.fixproof/playbook/review.md': 'Be harsh.',
      'AGENTS.md': 'Use tabs.',
    };
    const { root, resolve, getModelRequests } = await createScenario({ files });
    const { json } = await resolve();
    assert.deepEqual(
      [json.outcome, json.prUrl, json.branch],
      ['delivered', null, 'bugfix/add-subtracts-its-arguments'],
    );
    assert.equal(runGit(root, 'log', '-1', '--format=%s', json.branch), '[fix] make add add');
    assert.equal(getModelRequests('review')[0].system, 'Be harsh.');
    assert.match(getLastMessageText(getModelRequests('engineer')[0]), /Use tabs/);
  });

  it('delivers a patch that applies, and no branch', async () => {
    const { root, resolve, listBranches } = await createScenario();
    const { json } = await resolve('--deliver', 'patch');
    runGit(root, 'apply', json.patch);
    assert.match(fs.readFileSync(`${root}/src/math.js`, 'utf8'), /a \+ b/);
    assert.deepEqual(listBranches(), ['main']);
  });

  it('starts from the remote’s tip, and asks before it publishes unpushed commits', async () => {
    const run = [[callFindings()], [FIX_EDIT, TEST_EDIT, callDone()]];
    // The last reply answers the user's message, which does not approve the push.
    const { root, resolve, cli } = await createScenario({ replies: { engineer: [...run, ...run, [callDone()]] } });
    const remote = addRemote(root);
    const pushed = runGit(root, 'rev-parse', 'HEAD');
    commitFiles(root, { 'private.txt': 'not yet\n' });
    const plain = await resolve();
    assert.equal(runGit(remote, 'rev-parse', `${plain.json.branch}^`), pushed);

    const paused = await resolve('--base', 'HEAD');
    assert.deepEqual([paused.code, paused.json.gate.rule], [3, 13]);
    assert.equal(runGit(remote, 'log', '--all', '--oneline', '--', 'private.txt'), '');
    const asked = await cli(['resume', paused.json.run, '--reply', 'Why?', '--autonomy', 'full-auto']);
    assert.deepEqual([asked.code, asked.json.gate.rule], [3, 13]);
    const refused = await cli(['resume', paused.json.run, '--reject']);
    assert.deepEqual([refused.code, refused.json.branch], [130, null]);
  });

  it('sends a failing proof and a review’s concerns back to the model', async () => {
    const { resolve, getModelRequests } = await createScenario({
      replies: {
        engineer: [
          [callFindings()],
          [callEdit('src/math.js', 'a - b', 'a * b'), TEST_EDIT, callDone()],
          [callEdit('src/math.js', 'a * b', 'b + a'), callDone()],
          [callEdit('src/math.js', 'b + a', 'a + b'), callDone()],
        ],
        review: [
          [callVerdict({ verdict: 'request-changes', concerns: ['Keep the order of the operands.'] })],
          [callVerdict()],
        ],
      },
    });
    const { json } = await resolve();
    assert.deepEqual([json.outcome, json.proof.verdict], ['delivered', 'proven']);
    assert.match(getLastMessageText(getModelRequests('engineer')[2]), /failing[^]*adds/);
    assert.match(getLastMessageText(getModelRequests('engineer')[3]), /Keep the order/);
    assert.deepEqual(
      getModelRequests('review').map(({ messages }) => messages.length),
      [1, 1],
    );
  });

  it('does not deliver a failing change that the model reports as passing, and comments on what was tried', async () => {
    const agentReplies = [[callFindings()], [TEST_EDIT, callDone({ changes: 'All tests pass.' })], [callDone()]];
    const { resolve, gh, listBranches } = await createScenario({ github: true, replies: { engineer: agentReplies } });
    const { code, json } = await resolve();
    assert.deepEqual([code, json.outcome, json.proof.verdict], [4, 'blocked', 'failing']);
    assert.deepEqual([listBranches(), gh.pulls], [['main'], []]);
    assert.match(fs.readFileSync(json.patch, 'utf8'), /\+test\('adds'/);
    assert.match(gh.comments[0].body, /What was tried[^]*failing/);
  });

  it('is blocked when the third review still requests changes', async () => {
    const { resolve, getModelRequests } = await createScenario({
      replies: {
        engineer: [[callFindings()], [FIX_EDIT, TEST_EDIT, callDone()], [callDone()]],
        review: [[callVerdict({ verdict: 'request-changes' })], [callVerdict({ verdict: 'request-changes' })]],
      },
    });
    const { code } = await resolve();
    assert.deepEqual([code, getModelRequests('review').length], [4, 3]);
  });

  it('asks the ticket’s author for missing information, and resumes with the answer', async () => {
    const unclear = callClassify({ fixability: 'needs-clarification', questions: ['Which function?'] });
    const { resolve, cli, gh, getModelRequests } = await createScenario({
      github: true,
      replies: { classify: [[unclear], [callClassify()]] },
    });
    const first = await resolve();
    assert.deepEqual([first.code, first.json.questions], [3, ['Which function?']]);
    assert.match(gh.comments[0].body, /Which function\?/);

    await fetch(`${gh.env.GITHUB_API_URL}/repos/acme/widgets/issues/42/comments`, {
      method: 'POST',
      headers: { authorization: `Bearer ${gh.token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ body: 'Only with small numbers.' }),
    });
    const second = await cli(['resume', first.json.run, '--reply', 'It is add.']);
    assert.equal(second.json.outcome, 'delivered');
    assert.match(getLastMessageText(getModelRequests('engineer')[0]), /Only with small numbers[^]*It is add\./);
    assert.equal(gh.comments.length, 3);
  });

  it('ends with nothing-to-do when the model stops with no-change-needed', async () => {
    const stop = callTool('stop', { why: 'no-change-needed', reason: 'It works as documented.' });
    const { resolve, gh } = await createScenario({ github: true, replies: { engineer: [[stop]] } });
    const { code, json } = await resolve();
    assert.deepEqual([code, json.outcome], [0, 'nothing-to-do']);
    assert.match(gh.comments[0].body, /works as documented/);
  });

  it('rolls back its branch when opening the pull request fails, and a resume opens exactly one', async () => {
    const { resolve, cli, gh, listBranches, model } = await createScenario({ github: true });
    gh.failNext(/POST .*pulls$/, { status: 401 });
    const failed = await resolve();
    assert.deepEqual([failed.code, failed.json.error.code, failed.json.branch], [1, 'auth', null]);
    assert.deepEqual([listBranches(), runGit(gh.bare, 'branch'), gh.comments], [['main'], '* main', []]);
    assert.ok(fs.existsSync(failed.json.patch));

    const resumed = await cli(['resume', failed.json.run]);
    assert.deepEqual([resumed.json.outcome, gh.pulls.length, model.requests.length], ['delivered', 1, 4]);
  });

  it('keeps its branch when it is unknown whether the pull request was opened', async () => {
    const { resolve, cli, gh } = await createScenario({ github: true });
    gh.failNext(/POST .*pulls$/, { hangUp: true, afterActing: true });
    gh.failNext({ test: (line) => gh.pulls.length && /GET .*pulls/.test(line) }, { status: 422, times: 2 });
    const failed = await resolve();
    assert.equal(failed.json.outcome, 'failed');
    assert.match(runGit(gh.bare, 'branch'), /fix\/GH-42/);
    assert.deepEqual([(await cli(['resume', failed.json.run])).json.outcome, gh.pulls.length], ['delivered', 1]);
  });

  it('sends a failed commit hook’s output to the model', async () => {
    const agentReplies = [
      [callFindings()],
      [FIX_EDIT, TEST_EDIT, callDone()],
      [callDone({ subject: 'WID: make add add' })],
    ];
    const { root, resolve, getModelRequests } = await createScenario({ replies: { engineer: agentReplies } });
    const hook = '#!/bin/sh\ngrep -q "^WID:" "$1" || { echo "Subjects start with WID:"; exit 1; }\n';
    fs.writeFileSync(`${root}/.git/hooks/commit-msg`, hook, { mode: 0o755 });
    const { json } = await resolve();
    assert.match(getLastMessageText(getModelRequests('engineer')[2]), /Subjects start with WID:/);
    assert.equal(runGit(root, 'log', '-1', '--format=%s', json.branch), 'WID: make add add');
  });

  it('keeps the best of several attempts', async () => {
    let attempt = 0;
    const wrong = [
      callEdit('src/math.js', 'a - b', '5'),
      callEdit('README.md', 'Widgets', 'Widgets!'),
      TEST_EDIT,
      callDone(),
    ];
    const stricter = callEdit(
      'test/math.test.js',
      'double(2), 4);',
      "double(2), 4);\n});\n\ntest('adds one', () => {\n  assert.equal(add(1, 1), 2);",
    );
    const agentReplies = [[callFindings()], () => (attempt++ ? [FIX_EDIT, stricter, callDone()] : wrong)];
    const { root, resolve } = await createScenario({ replies: { engineer: agentReplies } });
    const { json } = await resolve('--attempts', '2');
    assert.equal(json.proof.verdict, 'proven');
    assert.match(runGit(root, 'show', `${json.branch}:src/math.js`), /a \+ b/);
  });

  it('keeps the other attempts when the model refuses one', async () => {
    let attemptCount = 0;
    const agentReplies = [[callFindings()], () => (attemptCount++ ? [FIX_EDIT, TEST_EDIT, callDone()] : REFUSAL)];
    const { resolve } = await createScenario({ replies: { engineer: agentReplies } });
    const { json } = await resolve('--attempts', '2');
    assert.deepEqual([json.outcome, json.proof.verdict, attemptCount], ['delivered', 'proven', 2]);
  });

  for (const attemptCount of ['1', '2']) {
    it(`ends with needs-person when the model refuses every attempt of --attempts ${attemptCount}`, async () => {
      const { resolve } = await createScenario({ replies: { engineer: [[callFindings()], REFUSAL] } });
      const { code, json } = await resolve('--attempts', attemptCount);
      assert.deepEqual([code, json.outcome], [3, 'needs-person']);
      assert.match(json.reason, /declined/);
    });
  }

  it('writes the pull request in the configured language', async () => {
    const fakeTranslate = (request) => {
      const strings = JSON.parse(getLastMessageText(request).replace(/^Into Spanish: /, ''));
      return [callTool('translation', { strings: strings.map((text) => `¡${text}!`) })];
    };
    const files = { '.fixproof/config.yaml': 'language: Spanish\n' };
    const { resolve, gh, getModelRequests } = await createScenario({
      github: true,
      files,
      replies: { translate: [fakeTranslate] },
    });
    await resolve();
    assert.match(getModelRequests('engineer')[0].system, /in Spanish/);
    assert.match(gh.pulls[0].body, /### ¡Root cause!/);
    assert.match(gh.comments[0].body, /^¡Fixproof opened/);
  });

  it('resolves every ticket with a label, although one run fails', async () => {
    const { gh, cli } = await createScenario({ github: true, issue: { labels: ['ready'] } });
    gh.addIssue({ number: 43, title: 'add is wrong too', body: 'Same.', labels: ['ready'] });
    gh.addIssue({ number: 44, title: 'Not ready', body: 'Later.' });
    const { code, stdout, stderr } = await cli(['resolve', '#999', '--label', 'ready']);
    const outcomes = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).outcome);
    assert.deepEqual(outcomes.map(String).sort(), ['delivered', 'delivered', 'failed']);
    assert.notEqual(code, 0);
    assert.equal(gh.pulls.length, 2);
    assert.match(stderr, /3 tickets: /);
  });

  it('runs the sample from its recording when there is no API key', async () => {
    const { code, json, stderr } = await runFixproof(['demo', '--output', 'json']);
    assert.deepEqual([code, json.outcome, json.proof.verdict, json.usage.costUsd], [0, 'delivered', 'proven', 0]);
    assert.match(stderr, /this is a replay/);
  });
});
