import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { commitFiles, runGit, createRepository, writeFiles } from '../support/repository.ts';
import { requireSandbox, openShell } from '../sandbox/shell-fixture.ts';
import { readFileIn, getStagedChanges } from './support.ts';

describe('LargeFiles', () => {
  requireSandbox();
  let session;

  before(async () => {
    const root = createRepository({ '.gitattributes': '*.bin filter=lfs -text\n*.jks filter=lfs -text\n' });
    runGit(root, 'lfs', 'install', '--local');
    commitFiles(root, { 'a.bin': 'first', 'é/b.bin': 'second', 'absent.bin': 'absent', 'release.jks': 'dummy-marker' });
    const [, oid] = /sha256:(\w+)/.exec(runGit(root, 'show', 'HEAD:absent.bin')) ?? [];
    fs.rmSync(path.join(root, '.git/lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid));
    session = await openShell(root);
  });
  afterEach(() => session.stage.restore(session.trees.baseTree));

  it('replaces pointers with locally stored content, without changing the snapshot', async () => {
    const { ok, stage, trees } = session;
    assert.equal(await ok('touch a.bin; cat a.bin é/b.bin; git status --porcelain'), 'firstsecond');
    assert.match(readFileIn(stage.root, 'absent.bin'), /^version https/);
    assert.equal(await stage.snapshot(), trees.baseTree);
  });

  it('lets LFS files be modified, deleted and restored', async () => {
    const { ok, stage, trees } = session;
    await ok('printf FIRST >a.bin; rm -r é');
    assert.deepEqual(await getStagedChanges(stage), { 'a.bin': 'modified', 'é/b.bin': 'deleted' });
    await stage.restore(await stage.snapshot());
    assert.equal(await ok('cat a.bin; test ! -e é'), 'FIRST');
    writeFiles(stage.root, { 'a.bin': 'first', 'é/b.bin': 'second' });
    assert.equal(await stage.snapshot(), trees.baseTree);
    await stage.restore(trees.baseTree);
    assert.equal(await ok('cat a.bin é/b.bin'), 'firstsecond');
  });

  it('never exposes a secret file’s content, at its own path or another', async () => {
    const { ok, stage, trees } = session;
    writeFiles(stage.root, { 'a.bin': await trees.read(trees.baseTree, 'release.jks') });
    await stage.restore(await stage.snapshot());
    assert.doesNotMatch(await ok('cat a.bin release.jks'), /dummy-marker/);
  });
});
