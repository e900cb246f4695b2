import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Trees } from '../../src/git/trees.ts';
import { createTempDirectory } from '../support/environment.ts';
import { commitFiles, runGit, createRepository, writeFiles } from '../support/repository.ts';
import { openTrees } from '../stage/support.ts';

describe('Trees', () => {
  it('composes trees, copies paths and reads files, and can be reopened', async () => {
    const root = createRepository({ 'a b/é.txt': 'old', 'run.sh': 'old', gone: 'x' });
    fs.chmodSync(path.join(root, 'run.sh'), 0o755);
    const [base, directory] = [commitFiles(root, {}), createTempDirectory()];
    const trees = await Trees.open(root, base, directory);
    const content = Buffer.from('new');
    const edits = [
      ...['run.sh', 'a b/é.txt', 'line\nbreak'].map((path) => ({ path, content })),
      { path: 'gone', content: undefined },
    ];
    const tree = await trees.compose(trees.baseTree, edits);

    const again = await Trees.open(root, base, directory);
    assert.deepEqual(await again.listFiles(tree), ['a b/é.txt', 'line\nbreak', 'run.sh']);
    assert.equal((await again.readEntries(tree)).get('run.sh')?.mode, '100755');
    assert.deepEqual([...(await again.readMany(tree, ['gone', 'a b', 'line\nbreak']))], [['line\nbreak', content]]);
    const part = await again.copyPaths(trees.baseTree, tree, ['gone', 'run.sh', 'never']);
    assert.deepEqual(
      (await again.listChanges(tree, part)).map((change) => change.path),
      ['a b/é.txt', 'line\nbreak'],
    );
    for (const outside of ['../x', '.git/config', '/x', 'a//b']) {
      await assert.rejects(trees.compose(tree, [{ path: outside, content }]), { code: 'guardrail' });
    }
    fs.rmSync(root, { recursive: true });
    await assert.rejects(Trees.open(root, base, directory), { code: 'no-repository' });
  });
});

describe('Trees.applyPatch', () => {
  const OLD = {
    'src/a.js': '1\n\n-- three\n4\n',
    'dos é.txt': 'a\r\nb\r\nc\r\n',
    'bare.txt': 'x\ny',
    'gone.txt': 'bye\n',
  };
  const NEW = {
    'src/a.js': '1\n\n++ três\n4\n',
    'dos é.txt': 'a\r\nB\r\nc\r\n',
    'bare.txt': 'x\nz',
    'src/new.js': 'hi\n',
  };
  let root, trees, expected;
  const readGitOutput = (...args) => `${runGit(root, ...args)}\n`;
  const createDiff = (...flags) => readGitOutput('diff', ...flags, 'HEAD~', 'HEAD');
  const convertToCrlf = (text) => text.replace(/\r?\n/g, '\r\n');

  function createPlainDiff() {
    const directory = createTempDirectory();
    writeFiles(path.join(directory, 'before'), OLD);
    writeFiles(path.join(directory, 'after'), NEW);
    return spawnSync('diff', ['-ruN', 'before', 'after'], { cwd: directory }).stdout;
  }

  before(async () => {
    root = createRepository(OLD);
    trees = await openTrees(root);
    commitFiles(root, { 'src/a.js': '1\n\nhalfway\n4\n' });
    commitFiles(root, { ...NEW, 'gone.txt': null });
    runGit(root, 'branch', 'series');
    runGit(root, 'reset', '--soft', 'HEAD~2');
    commitFiles(root, {});
    expected = await trees.resolveCommitTree('series');
  });

  const forms = {
    'git diff': () => createDiff(),
    'a series from format-patch': () => readGitOutput('format-patch', '--stdout', 'HEAD~..series'),
    'diff -ruN': createPlainDiff,
    'no prefixes': () => createDiff('--no-prefix'),
    'no prefixes or git headers': () =>
      createDiff('--no-prefix').replace(/^(diff|index|new file|deleted file) .*\n/gm, ''),
    'no context': () => createDiff('-U0'),
    colours: () => createDiff('--color=always'),
    'a Markdown fence': () => `Try this:\n\n\`\`\`diff\n${createDiff()}\`\`\`\n`,
    'no final newline': () => createDiff().trimEnd(),
    'trimmed blank lines': () => createDiff().replace(/^ $/gm, ''),
    'a byte order mark': () => `\ufeff${createDiff()}`,
    CRLF: () => convertToCrlf(createDiff()),
    'CRLF converted twice': () => createDiff().replaceAll('\n', '\r\n'),
    'CR alone': () => createDiff().replace(/\r?\n/g, '\r'),
    'LF throughout': () => createDiff().replaceAll('\r', ''),
    'UTF-16 from PowerShell': () => Buffer.from(`\ufeff${convertToCrlf(createDiff())}`, 'utf16le'),
  };
  for (const [form, make] of Object.entries(forms)) {
    it(`reads ${form}`, async () => {
      assert.deepEqual(await trees.listChanges(await trees.applyPatch(Buffer.from(make())), expected), []);
    });
  }

  it('reports why a patch does not apply', async () => {
    const assertRejected = (text, message) =>
      assert.rejects(trees.applyPatch(Buffer.from(text)), { code: 'usage', message });
    await assertRejected(' \n', /is empty/);
    for (const extra of ['+more\n', ' context\n\n-4\n', '@@ @@\n+more\n']) {
      const patch = `--- a/src/a.js\n+++ b/src/a.js\n@@ -1,2 +1,2 @@\n-1\n+one\n \n${extra}`;
      await assertRejected(patch, /is in no hunk: the header on line 3 counts too few lines/);
    }
    await assertRejected('2c2\n< a\n---\n> b\n', /not a unified diff/);
    await assertRejected(createDiff().replace('-- three', '-- other'), /src\/a\.js: patch does not apply[^]*--base/);
    await assertRejected(createDiff().slice(0, createDiff().indexOf('+z')), /corrupt patch[^]*Make it again/);
    await assertRejected(
      'diff --git a/x b/x\nnew file mode 100644\nindex 0000000..1234567\nBinary files /dev/null and b/x differ\n',
      /--binary/,
    );
    await assertRejected('--- /dev/null\n+++ b/../outside\n@@ -0,0 +1 @@\n+x\n', /invalid path/);
    await assert.rejects(trees.resolveCommitTree('--nope'), { code: 'usage' });
  });
});
