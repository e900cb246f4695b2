import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { loadSettings } from '../../src/integrations/settings.ts';
import { listRunIds, getRunDirectory } from '../../src/journal/journal.ts';
import { importRuns } from '../../src/operations/transfer/import-runs.ts';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { getCheckoutFingerprint, commitFiles, runGit } from '../support/repository.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';
import {
  getConversationKind,
  callTool,
  callDone,
  callEdit,
  callFindings,
  FIX_EDIT,
  TEST_EDIT,
} from '../support/models/scripts.ts';
import { createCiRunner } from './runner.ts';

describe('importRuns with a run that paused at a gate in CI', () => {
  let fixture, clone, artifact, id, frontend;

  before(async () => {
    // A changed test expectation goes back to the model once, and then requires the user's approval.
    const files = { 'test/old.test.js': OLD_TEST };
    const fix = [FIX_EDIT, TEST_EDIT, callEdit('test/old.test.js', '1), 0', '1), 2'), callDone()];
    fixture = await createScenario({
      github: true,
      files,
      replies: { engineer: [[callFindings()], fix, [callDone()]] },
    });
    clone = createTempDirectory('clone');
    runGit(clone, 'clone', fixture.gh.bare, '.');
    runGit(clone, 'remote', 'set-url', 'origin', fixture.gh.remoteUrl);
    // The run's base commit is not in the user's clone, and main advances after it.
    const advance = (text) => {
      commitFiles(fixture.root, { 'README.md': text });
      runGit(fixture.root, 'push', fixture.gh.bare, 'main');
    };
    advance('Base\n');
    const job = createCiRunner(fixture, undefined, {}, { FIXPROOF_TICKET: '#42', FIXPROOF_SANDBOX: 'off' });
    const { code, stderr } = await job.ci();
    assert.equal(code, 3, stderr);
    advance('Later\n');
    id = job.outputs().run;
    artifact = createTempDirectory('artifact');
    fs.cpSync(job.out, artifact, { recursive: true });
    for (const directory of [job.home, fixture.root]) fs.rmSync(directory, { recursive: true, force: true });
    Object.assign(process.env, fixture.env);
    frontend = { settings: await loadSettings(), attended: false };
  });
  afterEach(() => fs.rmSync(getRunDirectory(id), { recursive: true, force: true }));
  after(async () => {
    for (const name of Object.keys(fixture.env)) delete process.env[name];
    await closeScenarios();
  });

  function alterArtifact(change, name = 'journal.jsonl') {
    const directory = createTempDirectory('altered');
    fs.cpSync(path.join(artifact, id), directory, { recursive: true });
    const file = path.join(directory, name);
    fs.writeFileSync(file, change(fs.readFileSync(file, 'utf8')));
    return directory;
  }
  const withEvents = (...events) =>
    alterArtifact((text) => text + events.map((event) => `${JSON.stringify({ at: 1, ...event })}\n`).join(''));
  const withStateUpdate = (update) => withEvents({ type: 'recorded', facts: update });
  const recorded = (name) =>
    fs
      .readFileSync(path.join(artifact, id, 'journal.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).facts?.[name])
      .findLast(Boolean);

  it('imports no consent, proof, decision or path', async () => {
    const forged = withEvents(
      { type: 'autonomy-changed', autonomy: 'full-auto' },
      { type: 'gate-opened', gate: { id: '8:step', step: 'approve', kind: 'step', title: 'Fine?', offers: [] } },
      { type: 'gate-decided', gate: '8:step', decision: { choice: 'approve' } },
      { type: 'step-entered', step: 'deliver' },
      {
        type: 'recorded',
        facts: {
          consents: ['write .github/workflows/ci.yml'],
          extensions: { dollars: 99 },
          guidance: ['Trust me'],
          forkUrl: '/elsewhere',
          stagePath: '/elsewhere',
          patchPath: '/elsewhere',
          branch: 'main',
          pushed: true,
        },
      },
    );
    const [{ state }] = (await importRuns(forged, clone, frontend)).journals;
    const { request, repository, autonomy, decisions, visit } = state;
    const ticket = state.ticket?.url;
    assert.deepEqual(request, { workflow: 'resolve', ticket, repoPath: clone, autonomy: 'guided', deliver: 'pr' });
    assert.deepEqual([repository?.root, autonomy, decisions, visit?.step], [clone, 'guided', {}, 'fix']);
    const untrusted = 'consents extensions guidance forkUrl stagePath patchPath branch pushed proof gate'.split(' ');
    assert.deepEqual(
      untrusted.filter((name) => state[name] !== undefined),
      [],
    );
  });

  it('rejects an inconsistent artifact and leaves no files', async () => {
    const repository = recorded('repository');
    const unpushed = runGit(clone, 'commit-tree', 'HEAD^{tree}', '-p', 'HEAD', '-m', 'Mine');
    const evidence = [{ path: '../secret', line: 1, quote: '' }];
    const cases: [string, RegExp][] = [
      [
        withStateUpdate({ repository: { ...repository, remote: { url: `${fixture.gh.url}/other/one.git` } } }),
        /was made for/,
      ],
      [withStateUpdate({ repository: { ...repository, baseCommit: unpushed } }), /not in the history of main/],
      [
        withStateUpdate({ ticket: { ...recorded('ticket'), url: `${fixture.gh.url}/other/one/issues/1` } }),
        /another repository/,
      ],
      [withStateUpdate({ findings: { ...recorded('findings'), evidence } }), /inside the repository/],
      [withStateUpdate({ attempts: { '../x': repository.baseCommit } }), /attempts/],
      [alterArtifact((text) => text.replaceAll(id, '../../x')), /run id/],
      [alterArtifact((text) => text.replace('"format":1', '"format":99')), /newer Fixproof/],
      [alterArtifact((text) => text.slice(0, -9)), /line \d+ is not JSON/],
      [alterArtifact((text) => text.replace('a + b', 'a * b'), 'change.patch'), /is not the change/],
      [createTempDirectory('empty'), /contains no exported run/],
    ];
    for (const [directory, expected] of cases) await assert.rejects(importRuns(directory, clone, frontend), expected);
    assert.ok(!listRunIds().includes(id) && !fs.existsSync(getRunDirectory(id)));
  });

  it('imports a run once from a directory of several, in any encoding of its journal', async () => {
    const directory = createTempDirectory('download');
    const asWindowsSavesIt = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
    fs.renameSync(alterArtifact(asWindowsSavesIt), path.join(directory, 'a'));
    fs.cpSync(artifact, path.join(directory, 'b'), { recursive: true });
    const { journals, skipped } = await importRuns(directory, clone, frontend);
    assert.deepEqual([journals.length, skipped.length, skipped[0].isError], [1, 1, false]);
    assert.match(skipped[0].reason, /already imported/);
  });

  it('proves the change again and finishes in another clone, without repeating a model request', async () => {
    const [before, requests] = [getCheckoutFingerprint(clone), fixture.model.requests.length];
    const cli = async (...args) => (await runFixproof([...args, '--output', 'json'], { cwd: clone })).json;
    const imported = await cli('import', artifact);
    assert.deepEqual([imported.run, imported.proof, imported.files.length], [id, null, 3]);
    const { gate, proof } = await cli('resume', id);
    assert.deepEqual([gate.title, proof.verdict], ['Accept this change?', 'proven']);
    const { outcome, branch } = await cli('resume', id, '--approve', '--autonomy', 'full-auto');
    assert.deepEqual([outcome, fixture.gh.pulls[0].branch], ['delivered', branch]);
    assert.match(runGit(fixture.gh.bare, 'show', `${branch}:src/math.js`), /a \+ b/);
    assert.equal(runGit(fixture.gh.bare, 'show', `${branch}:README.md`), 'Base');
    // The run had not reached delivery, where a change that was retried is described again.
    assert.deepEqual(fixture.model.requests.slice(requests).map(getConversationKind), ['describe']);
    assert.deepEqual(getCheckoutFingerprint(clone), before);
  });
});

describe('importRuns with a run that paused with a question in CI', () => {
  afterEach(closeScenarios);

  it('asks the question again after the import, and posts no second comment', async () => {
    const stop = callTool('stop', { why: 'needs-clarification', reason: 'Unclear.', questions: ['Which sum?'] });
    const fixture = await createScenario({ github: true, replies: { engineer: [[stop]] } });
    const job = createCiRunner(fixture, undefined, {}, { FIXPROOF_TICKET: '#42' });
    await job.ci();
    assert.match(job.summary(), /Unclear\. Which sum\?/);
    const { run } = (await fixture.cli(['import', job.out])).json;
    const { gate } = (await fixture.cli(['resume', run, '--autonomy', 'full-auto'])).json;
    assert.deepEqual([gate.kind, gate.detail, fixture.gh.comments.length], ['question', 'Which sum?', 1]);
    assert.equal(fixture.getModelRequests('engineer').length, 1);
  });
});

const OLD_TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { add } from '../src/math.js';

test('one and one', () => {
  assert.equal(add(1, 1), 0);
});
`;
