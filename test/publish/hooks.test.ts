import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createTempDirectory } from '../support/environment.ts';
import {
  addRemote,
  getCheckoutFingerprint,
  commitFiles,
  runGit,
  createRepository,
  writeFiles,
} from '../support/repository.ts';
import { installHusky, installPreCommit } from './hook-tools.ts';
import { readFileIn, prepareDelivery, getStagedChanges, writeScript } from '../stage/support.ts';

/** Removes trailing spaces, and fails on a `debugger` statement. */
const FORMATTER_SOURCE = `const fs = require('node:fs');
for (const file of process.argv.slice(2)) {
  const text = fs.readFileSync(file, 'utf8');
  if (/^debugger/m.test(text)) throw console.log(file + ' has a debugger statement');
  fs.writeFileSync(file, text.replace(/ +$/gm, ''));
}`;

function createRepositoryWithHooks(hooks, files = {}) {
  const root = createRepository({ 'a.js': 'old\n', ...files });
  const remote = addRemote(root);
  for (const [name, body] of Object.entries(hooks)) writeScript(path.join(root, '.git/hooks', name), body);
  return { root, remote };
}

describe('Hooks', () => {
  it('runs the commit hooks in order on the staged change, and keeps their edits to the message', async () => {
    const { root } = createRepositoryWithHooks({
      'pre-commit':
        'mkdir -p sub && cd sub && echo "$(git branch --show-current) $(git diff --cached --name-only)" >../report',
      'prepare-commit-msg': 'printf "\\nSeen: %s %s\\n" "$2" "$(cat report)" >>"$1"',
      'commit-msg': 'grep -q ^Seen "$1" && echo "Change-Id: I1" >>"$1"',
    });
    const run = await prepareDelivery(root, { 'a.js': 'new\n' });
    const id = await run.branch();
    assert.equal(
      runGit(root, 'log', '-1', '--format=%T %B', id),
      `${run.tree} fix: correct it\n\nSeen: message fix/it a.js\nChange-Id: I1`,
    );
    assert.deepEqual(await getStagedChanges(run.stage), { 'a.js': 'modified' });
  });

  it('returns the output of a failed hook and restores the stage, also without a sandbox', async () => {
    const { root } = createRepositoryWithHooks({ 'commit-msg': 'echo junk >a.js; echo "needs a scope" >&2; exit 3' });
    const run = await prepareDelivery(root, { 'a.js': 'new\n' }, { sandboxed: false });
    assert.deepEqual(await run.commit(), { hookOutput: 'The commit-msg hook failed with exit code 3.\nneeds a scope' });
    assert.equal(await run.stage.snapshot(), run.tree);
  });

  it('passes the real commit to pre-push, and pushes nothing if the hook fails', async () => {
    const { root, remote } = createRepositoryWithHooks({
      'pre-push': 'echo "$1 $(cat)"; git log --format=%s --not --remotes --not HEAD; cat a.js; exit 1',
    });
    const run = await prepareDelivery(root, { 'a.js': 'new\n' });
    const update = `refs/heads/fix/it ${await run.branch()} refs/heads/fix/it ${'0'.repeat(40)}`;
    assert.deepEqual(await run.push(), {
      hookOutput: `The pre-push hook failed with exit code 1.\norigin ${update}\nfix: correct it\nnew`,
    });
    assert.equal(runGit(remote, 'branch', '--list', 'fix/*'), '');
  });

  it('prevents every hook from writing outside the stage or reading a secret file', async () => {
    const marker = path.join(createTempDirectory(), 'marker');
    const names = ['pre-commit', 'commit-msg', 'post-commit', 'pre-push', 'reference-transaction'];
    const body = `touch "${marker}"; ! { cat .env; git show HEAD:.env; } | grep KEY`;
    const { root, remote } = createRepositoryWithHooks(Object.fromEntries(names.map((name) => [name, body])), {
      '.env': 'KEY=1',
    });
    const run = await prepareDelivery(root, { 'a.js': 'new\n' });
    await run.branch();
    assert.equal(await run.push(), undefined);
    assert.deepEqual([fs.existsSync(marker), runGit(remote, 'show', 'fix/it:.env')], [false, 'KEY=1']);
  });

  it('finds hooks through core.hooksPath and through symlinks, even if the change deletes them', async () => {
    const root = createRepository({ 'a.js': 'old\n' });
    const shared = createTempDirectory();
    writeScript(path.join(root, 'tools/hooks/pre-commit'), 'echo committed; exit 1');
    writeScript(path.join(shared, 'pre-commit'), 'echo shared; exit 1');
    runGit(root, 'add', '.');
    runGit(root, 'commit', '--no-verify', '-m', 'Hooks');
    fs.symlinkSync('../../tools/hooks/pre-commit', path.join(root, '.git/hooks/pre-commit'));
    for (const files of [{ 'a.js': 'new\n' }, { 'tools/hooks/pre-commit': null }]) {
      const run = await prepareDelivery(root, files);
      for (const [directory, expectedOutput] of [
        ['.git/hooks', /committed/],
        ['tools/hooks', /committed/],
        [shared, /shared/],
      ] as const) {
        runGit(root, 'config', 'core.hooksPath', directory);
        assert.match((await run.commit()).hookOutput, expectedOutput);
      }
      assert.equal(await run.stage.snapshot(), run.tree);
    }
  });

  it('works with Husky and lint-staged', async () => {
    const manifest = { name: 'app', 'lint-staged': { '*.js': 'node format.cjs' } };
    const { root } = createRepositoryWithHooks(
      {},
      {
        'package.json': JSON.stringify(manifest),
        'format.cjs': FORMATTER_SOURCE,
        '.gitignore': 'node_modules/\n',
        '.env': 'KEY=1',
        '.husky/pre-commit': 'npx lint-staged\n',
      },
    );
    fs.cpSync(installHusky(), path.join(root, 'node_modules'), { recursive: true, verbatimSymlinks: true });
    execFileSync(path.join(root, 'node_modules/.bin/husky'), { cwd: root });
    const before = getCheckoutFingerprint(root);

    const run = await prepareDelivery(root, { 'a.js': 'new   \n' });
    const { tree, hookOutput } = await run.commit();
    assert.equal(hookOutput, undefined);
    assert.equal(String(await run.stage.trees.read(tree, 'a.js')), 'new\n');
    assert.deepEqual(
      [readFileIn(run.stage.root, 'a.js'), await getStagedChanges(run.stage)],
      ['new\n', { 'a.js': 'modified' }],
    );

    const bad = await prepareDelivery(root, { 'a.js': 'debugger\n' });
    writeFiles(bad.stage.root, { '.husky/_/.gitignore': '*', '.husky/_/h': 'exit 0' });
    assert.match((await bad.commit()).hookOutput, /a\.js has a debugger statement/);
    assert.deepEqual(getCheckoutFingerprint(root), before);
  });

  it('works with pre-commit, whose fixers fail once', async () => {
    const library = createRepository({
      '.pre-commit-hooks.yaml': JSON.stringify([{ id: 'shared', name: 'shared', language: 'script', entry: 'check' }]),
    });
    writeScript(path.join(library, 'check'), 'true');
    const cached = { repo: library, rev: commitFiles(library, {}), hooks: [{ id: 'shared' }] };
    const hooks = [
      {
        id: 'format',
        name: 'format',
        language: 'system',
        entry: 'node format.cjs',
        files: '\\.js$',
        stages: ['pre-commit'],
      },
      { id: 'todo', name: 'no todo', language: 'pygrep', entry: 'TODO', files: '\\.js$', stages: ['pre-push'] },
    ];
    const { root } = createRepositoryWithHooks(
      {},
      {
        'b.js': 'TODO\n',
        'format.cjs': FORMATTER_SOURCE,
        '.pre-commit-config.yaml': JSON.stringify({ repos: [cached, { repo: 'local', hooks }] }),
      },
    );
    execFileSync(
      path.join(installPreCommit(), 'bin/pre-commit'),
      ['install', '--install-hooks', '-t', 'pre-commit', '-t', 'pre-push'],
      { cwd: root },
    );

    const run = await prepareDelivery(root, { 'a.js': 'TODO   \n' });
    assert.equal(runGit(root, 'show', `${await run.branch()}:a.js`), 'TODO');
    assert.deepEqual(await run.stage.trees.read(await run.stage.snapshot(), 'a.js'), Buffer.from('TODO\n'));
    assert.match((await run.push())?.hookOutput ?? '', /no todo\.+Failed[^]*\n\na\.js:1:TODO$/);
  });
});
