import assert from 'node:assert/strict';
import { addHistory, needsHistory } from '../../src/sandbox/history.ts';
import { commitFiles, createRepository, runGit } from '../support/repository.ts';
import { openShell, requireSandbox } from './shell-fixture.ts';

const createSecret = (version) =>
  `${'SHARED=a line that makes the versions deltas of each other\n'.repeat(20)}TOKEN=marker-${version}\n`;

describe('addHistory', () => {
  requireSandbox();

  it('shows earlier file versions to commands, but no version of a secret file', async () => {
    const root = createRepository({ 'app.js': 'first\n', '.env': createSecret(1), 'notes.txt': createSecret(2) });
    runGit(root, 'checkout', '-b', 'side');
    commitFiles(root, { 'keys/deploy.pem': createSecret(3) });
    commitFiles(root, { 'keys/deploy.pem': null });
    runGit(root, 'checkout', 'main');
    commitFiles(root, { 'app.js': 'second\n', '.env': createSecret(2), 'notes.txt': null }, 'Break the app');
    runGit(root, 'merge', '--no-commit', 'side');
    commitFiles(root, { '.env': createSecret(4) }, 'Merge');
    runGit(root, 'gc', '--aggressive');
    const { stage, shell, run, ok } = await openShell(root);

    await addHistory(stage, shell.options.policy);

    assert.match(await ok('git log -p -m'), /-first\n\+second/);
    assert.match(await ok('git blame --porcelain app.js'), /summary Break the app/);
    assert.equal(await ok('git show HEAD~2:app.js'), 'first');
    assert.match(await ok('git diff HEAD~2 -- app.js'), /\+second/);
    const { all } = await run('git log -p -m; git show HEAD:.env; git cat-file --batch-all-objects --batch');
    assert.match(all, /withholds this secret file/);
    assert.doesNotMatch(all, /marker-/);
  });

  it('is needed only by commands that may read earlier commits', () => {
    const commands = [
      'npm test',
      'git status; git diff --stat HEAD -- a',
      'git diff v1',
      'cd a && git -C b log -p | head',
    ];
    assert.deepEqual(commands.map(needsHistory), [false, false, true, true]);
  });
});
