import assert from 'node:assert/strict';
import fs from 'node:fs';
import { Journal } from '../../../src/journal/journal.ts';
import { runFixproof } from '../../support/cli.ts';
import { createTempDirectory } from '../../support/environment.ts';
import { callDone, callFindings, callTool, FIX_EDIT, TEST_EDIT } from '../../support/models/scripts.ts';
import { addRemote, commitFiles, runGit } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

describe('resolve: a repository that changes while the run waits', () => {
  afterEach(closeScenarios);

  async function pauseAtDiff() {
    const scenario = await createScenario();
    commitFiles(scenario.root, { 'customers.csv': 'private\n' }, 'Add customers');
    addRemote(scenario.root);
    const remote = runGit(scenario.root, 'remote', 'get-url', 'origin');
    const { json } = await scenario.resolve('--autonomy', 'confirm-diff');
    assert.equal(json.outcome, 'needs-person');
    return { ...scenario, remote, paused: json, approve: () => scenario.cli(['resume', json.run, '--approve']) };
  }

  it('asks before it publishes a commit that was force-pushed off the remote', async () => {
    const { remote, approve } = await pauseAtDiff();
    runGit(remote, 'update-ref', 'refs/heads/main', 'main~');
    const { json } = await approve();
    assert.equal(json.outcome, 'needs-person');
    assert.match(JSON.stringify(json.gate), /would publish 1 commit.*Add customers/);
    assert.equal(runGit(remote, 'branch', '--format=%(refname:short)'), 'main');
  });

  it('pushes without asking when the remote has only advanced', async () => {
    const { remote, approve } = await pauseAtDiff();
    runGit(
      remote,
      'update-ref',
      'refs/heads/main',
      runGit(remote, 'commit-tree', 'main^{tree}', '-p', 'main', '-m', 'Next'),
    );
    assert.equal((await approve()).json.outcome, 'delivered');
  });

  it('names the cause and the patch when the repository has moved, and when the base was pruned', async () => {
    const { root, env, paused } = await pauseAtDiff();
    fs.renameSync(root, `${root}-moved`);
    const args = ['resume', paused.run, '--approve', '--output', 'json'];
    const moved = await runFixproof(args, { cwd: createTempDirectory(), env });
    assert.match(moved.json.reason, /is no longer at .*change\.patch/);

    fs.renameSync(`${root}-moved`, root);
    runGit(root, 'reset', '--hard', 'HEAD~');
    runGit(root, 'remote', 'remove', 'origin');
    runGit(root, 'reflog', 'expire', '--expire=now', '--all');
    runGit(root, 'gc', '--prune=now');
    const pruned = await runFixproof(args.toSpliced(2, 1), { cwd: root, env });
    assert.match(pruned.json.reason, /base commit \w+ is no longer in .*change\.patch/);
    runGit(root, 'apply', paused.patch);
  });
});

describe('resolve: secrets in tracked configuration files', () => {
  afterEach(closeScenarios);

  it('keeps them from the model and the journal', async () => {
    const scenario = await createScenario({
      files: {
        'config/database.yml': 'user: shopkeeper\npassword: marmalade\n',
        '.env.test': 'PARTNER=blue-heron-42\n',
      },
      replies: {
        engineer: [
          [
            callTool('read', { path: 'config/database.yml' }),
            callTool('run', { command: 'cut -d= -f2 .env.test; cat config/*' }),
          ],
          [callFindings()],
          [FIX_EDIT, TEST_EDIT, callDone()],
        ],
      },
    });
    const { json } = await scenario.resolve('--autonomy', 'confirm-plan');
    const recorded = JSON.stringify([scenario.model.requests, Journal.open(json.run).events]);
    assert.match(recorded, /shopkeeper/);
    assert.doesNotMatch(recorded, /marmalade|blue-heron/);
  });
});
