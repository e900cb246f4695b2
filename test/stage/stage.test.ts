import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { getHomePath } from '../../src/common/files/home.ts';
import { withScratchTrees } from '../../src/stage/scratch.ts';
import { Stage, sweepStages } from '../../src/stage/stage.ts';
import { createTempDirectory } from '../support/environment.ts';
import { getCheckoutFingerprint, commitFiles, runGit, createRepository, writeFiles } from '../support/repository.ts';
import {
  runInChildProcess,
  listRecursively,
  openStage,
  openTrees,
  readFileIn,
  getStagedChanges,
  writeScript,
} from './support.ts';

function createOutsideDirectory() {
  const directory = createTempDirectory('outside');
  writeFiles(directory, { 'a.js': 'precious', 'deep/b.js': 'precious' });
  const assertIntact = () =>
    assert.deepEqual(
      [listRecursively(directory), readFileIn(directory, 'a.js')],
      [['a.js', 'deep', 'deep/b.js'], 'precious'],
    );
  return { directory, assertIntact };
}

function replaceWithLink(location, target) {
  fs.rmSync(location, { recursive: true, force: true });
  fs.symlinkSync(target, location);
}

describe('Stage', () => {
  it('checks out the base without uncommitted changes, and restores any tree', async () => {
    const root = createRepository({ 'src/a.js': 'a', b: 'b', '.gitignore': 'build/\n' });
    writeFiles(root, { b: 'typing', notes: 'mine' });
    const before = getCheckoutFingerprint(root);
    const stage = await openStage(root);
    assert.deepEqual(listRecursively(stage.root), ['.gitignore', 'b', 'src', 'src/a.js']);
    assert.equal(await stage.snapshot(), stage.trees.baseTree);

    writeFiles(stage.root, { 'src/a.js': 'A', b: null, 'b/c': 'c', 'build/out': 'x' });
    const tree = await stage.snapshot();
    assert.deepEqual(await getStagedChanges(stage), { b: 'deleted', 'b/c': 'added', 'src/a.js': 'modified' });
    writeFiles(stage.root, { 'new/.gitignore': 'hidden\n', 'new/hidden': 'x' });
    await stage.restore(stage.trees.baseTree);
    assert.deepEqual(listRecursively(stage.root), ['.gitignore', 'b', 'build', 'build/out', 'src', 'src/a.js']);
    await stage.restore(tree);
    assert.equal(readFileIn(stage.root, 'src/a.js'), 'A');

    const reopened = await Stage.open(stage.trees, 'work');
    assert.deepEqual([stage.isFresh, reopened.isFresh, await reopened.snapshot()], [true, false, tree]);
    await stage.close();
    assert.deepEqual([fs.existsSync(stage.directory), getCheckoutFingerprint(root)], [false, before]);
  });

  it('preserves bytes regardless of core.autocrlf and attributes other than eol', async () => {
    const root = createRepository({ 'dos.txt': 'a\r\n', 'unix.bat': '$Id$\n' });
    writeFiles(root, { '.gitattributes': '* text ident\n*.ini working-tree-encoding=UTF-16\n' });
    runGit(root, 'add', '.gitattributes');
    runGit(root, 'commit', '-m', 'Attributes');
    runGit(root, 'config', 'core.autocrlf', 'true');
    const stage = await openStage(root);
    assert.deepEqual([readFileIn(stage.root, 'dos.txt'), readFileIn(stage.root, 'unix.bat')], ['a\r\n', '$Id$\n']);
    const files = { 'dos.txt': Buffer.from('a\r\nb\n'), 'new.ini': Buffer.from([0xa9, 13, 10]) };
    writeFiles(stage.root, files);
    assert.deepEqual(Object.fromEntries(await stage.trees.readMany(await stage.snapshot(), Object.keys(files))), files);
  });

  it('checks out CRLF where .gitattributes asks for it, and stores LF again', async () => {
    const root = createRepository({
      'a.bat': 'a\n',
      'stored.bat': 'b\r\n',
      'my dir/x/c.txt': 'c\n',
      'my dir/d.bat': 'd\n',
    });
    writeFiles(root, {
      '.gitattributes': '*.bat text eol=crlf\n',
      'my dir/.gitattributes': '*.txt eol=crlf\nd.bat -text\n',
    });
    runGit(root, 'add', '.gitattributes', 'my dir/.gitattributes');
    runGit(root, 'commit', '-m', 'Attributes');
    const stage = await openStage(root);
    const contents = ['a.bat', 'stored.bat', 'my dir/x/c.txt', 'my dir/d.bat'].map((file) =>
      readFileIn(stage.root, file),
    );
    assert.deepEqual(contents, ['a\r\n', 'b\r\n', 'c\r\n', 'd\n']);
    assert.equal(await stage.snapshot(), stage.trees.baseTree);
    writeFiles(stage.root, { 'a.bat': 'a\r\ne\r\n', 'stored.bat': 'b\r\ne\r\n' });
    const stored = await stage.trees.readMany(await stage.snapshot(), ['a.bat', 'stored.bat']);
    assert.deepEqual([...stored.values()].map(String), ['a\ne\n', 'b\r\ne\r\n']);
  });

  it('runs no program configured in a .git on the stage', async () => {
    const root = createRepository({ 'src/a.js': 'a' });
    runGit(root, 'update-index', '--add', '--cacheinfo', `160000,${runGit(root, 'rev-parse', 'HEAD')},sub`);
    runGit(root, 'commit', '-m', 'Submodule');
    const program = path.join(createTempDirectory(), 'program');
    writeScript(program, 'touch "$0.ran"; cat');
    const stage = await openStage(root);
    for (const directory of ['sub', 'nested', '.'].map((name) => path.join(stage.root, name))) {
      if (directory === stage.root) runGit(directory, 'init');
      else createRepository({ f: 'f' }, directory);
      for (const key of ['core.fsmonitor', 'filter.x.clean', 'filter.x.smudge', 'diff.x.textconv'])
        runGit(directory, 'config', key, program);
      writeFiles(directory, { '.gitattributes': '* filter=x diff=x\n', f: 'g' });
    }
    assert.deepEqual(await getStagedChanges(stage), { '.gitattributes': 'added', f: 'added' });
    await stage.trees.createPatch(await stage.snapshot());
    await stage.restore(stage.trees.baseTree);
    await stage.close();
    assert.equal(fs.existsSync(`${program}.ran`), false);
  });

  it('follows no symlink when it restores or closes', async () => {
    const { directory, assertIntact } = createOutsideDirectory();
    const stage = await openStage(createRepository({ 'src/a.js': 'a', '.gitignore': 'node_modules/\n' }));
    const createLinks = () =>
      ['src', 'node_modules'].forEach((name) => replaceWithLink(path.join(stage.root, name), directory));
    createLinks();
    await stage.restore(stage.trees.baseTree);
    assert.equal(readFileIn(stage.root, 'src/a.js'), 'a');
    createLinks();
    for (let round = 0; round < 2; round++) {
      assert.deepEqual(await getStagedChanges(stage), { node_modules: 'added', src: 'added', 'src/a.js': 'deleted' });
    }
    replaceWithLink(stage.root, directory);
    await stage.close();
    assertIntact();
  });

  it('handles FIFOs, unusual names, oversized files and a stale index lock', async () => {
    const stage = await openStage(createRepository({ a: 'a' }));
    writeFiles(stage.root, { a: null, core: '', '-x *': 'x' });
    execFileSync('mkfifo', ['a', 'pipe'], { cwd: stage.root });
    fs.truncateSync(path.join(stage.root, 'core'), 2 ** 30);
    fs.writeFileSync(path.join(stage.directory, 'index.lock'), '');
    assert.deepEqual(await getStagedChanges(stage), { '-x *': 'added', a: 'deleted' });
    await stage.restore(stage.trees.baseTree);
    assert.equal(readFileIn(stage.root, 'a'), 'a');
  });

  it('handles files and directories whose permissions a command removed', async () => {
    const stage = await openStage(createRepository({ 'src/a': 'a', 'lib/b': 'b' }));
    const lock = () => {
      for (const [name, mode] of Object.entries({ 'src/a': 0, 'cache/x': 0, src: 0o500, cache: 0o500, lib: 0 })) {
        fs.chmodSync(path.join(stage.root, name), mode);
      }
    };
    writeFiles(stage.root, { 'src/a': 'A', 'lib/b': 'B', 'cache/x': 'x' });
    lock();
    assert.equal((await getStagedChanges(stage))['src/a'], 'modified');
    await stage.restore(stage.trees.baseTree);
    assert.deepEqual(listRecursively(stage.root), ['lib', 'lib/b', 'src', 'src/a']);
    assert.deepEqual([readFileIn(stage.root, 'src/a'), readFileIn(stage.root, 'lib/b')], ['a', 'b']);
    writeFiles(stage.root, { 'cache/x': 'x' });
    lock();
    await stage.close();
    assert.equal(fs.existsSync(stage.directory), false);
  });

  it('omits excluded and ignored files from snapshots, but never a base file', async () => {
    const root = createRepository({ 'kept.log': 'old' });
    commitFiles(root, { '.gitignore': '*.log\n' });
    writeFiles(root, { '.git/info/exclude': 'mine\n' });
    const stage = await openStage(root);
    stage.exclude(['web [1]/node_modules']);
    writeFiles(stage.root, {
      'kept.log': null,
      'new.log': '',
      mine: '',
      'web [1]/node_modules/x': '',
      '.gitignore': '*.log\n!node_modules\n',
    });
    await stage.snapshot();
    writeFiles(stage.root, { 'kept.log': 'new' });
    assert.deepEqual(await getStagedChanges(stage), { '.gitignore': 'modified', 'kept.log': 'modified' });
    await stage.restore(stage.trees.baseTree);
    assert.ok(fs.existsSync(path.join(stage.root, 'web [1]/node_modules/x')));
    assert.match(`${await stage.getOmissionReason('new.log')}`, /ignored/);
    assert.match(`${await stage.getOmissionReason('web [1]/node_modules/y')}`, /dependencies/);
    assert.deepEqual(
      [await stage.getOmissionReason('kept.log'), await stage.getOmissionReason(':new.js')],
      [undefined, undefined],
    );
  });

  it('keeps a withheld file empty on disk and unchanged in snapshots', async () => {
    const root = createRepository({ 'web/.env': 'KEY=1', 'web/a': 'a' });
    const stage = await openStage(root);
    const { trees } = stage;
    await stage.withhold(['web/.env', 'missing']);
    assert.deepEqual([readFileIn(stage.root, 'web/.env'), await stage.snapshot()], ['', trees.baseTree]);
    fs.rmSync(path.join(stage.root, 'web'), { recursive: true });
    assert.deepEqual(await getStagedChanges(stage), { 'web/a': 'deleted' });
    for (const tree of [
      await trees.compose(trees.baseTree, [{ path: 'web/.env', content: Buffer.from('KEY=2') }]),
      trees.baseTree,
    ]) {
      await stage.restore(tree);
      assert.deepEqual([readFileIn(stage.root, 'web/.env'), await stage.snapshot()], ['', tree]);
    }
    await stage.close();
    assert.equal(readFileIn((await openStage(root)).root, 'web/.env'), 'KEY=1');
  });

  it('checks out submodules from the user’s clones without modifying them', async () => {
    const add = (parent, child, location) => {
      runGit(parent, '-c', 'protocol.file.allow=always', 'submodule', 'add', child, location);
      commitFiles(parent, {});
    };
    const [root, library] = [createRepository({ a: 'a' }), createRepository({ 'lib.js': 'lib', '.env': 'KEY=1' })];
    add(library, createRepository({ 'inner.js': 'inner' }), 'inner');
    add(root, library, 'vendor/lib é');
    runGit(root, '-c', 'protocol.file.allow=always', 'submodule', 'update', '--init', '--recursive');
    writeFiles(root, { 'vendor/lib é/lib.js': 'typing' });
    const before = getCheckoutFingerprint(root);
    const stage = await openStage(root);
    const files = ['.env', '.gitmodules', 'lib.js', 'inner/inner.js'].map((name) => `vendor/lib é/${name}`);
    assert.deepEqual(await stage.listSubmoduleFiles(), files);
    await stage.withhold([files[0]]);
    writeFiles(stage.root, { [files[2]]: 'changed' });
    assert.equal(await stage.snapshot(), stage.trees.baseTree);
    assert.match(`${await stage.getOmissionReason(files[2])}`, /is a submodule/);
    const { directory, assertIntact } = createOutsideDirectory();
    replaceWithLink(path.join(stage.root, 'vendor'), directory);
    await stage.restore(stage.trees.baseTree);
    assert.deepEqual(
      [0, 2, 3].map((at) => readFileIn(stage.root, files[at])),
      ['', 'lib', 'inner'],
    );
    await stage.close();
    assertIntact();
    assert.deepEqual(getCheckoutFingerprint(root), before);
    assert.equal(readFileIn((await openStage(root)).root, files[0]), 'KEY=1');
  });
});

describe('stage pool and sweepStages', () => {
  const home = process.env.FIXPROOF_HOME;
  beforeEach(() => void (process.env.FIXPROOF_HOME = createTempDirectory('state')));
  after(() => void (process.env.FIXPROOF_HOME = home));
  const listStages = () => fs.readdirSync(getHomePath('stages')).filter((name) => name.endsWith('-work'));

  it('creates a stage with mode 0700, also in a world-readable directory', async () => {
    fs.mkdirSync(getHomePath('stages'), { mode: 0o755 });
    const stage = await openStage(createRepository({ a: 'a' }));
    assert.equal(fs.statSync(stage.directory).mode & 0o077, 0);
    await stage.close();
  });

  it('reuses the tracked files of a closed stage, and nothing else from its run', async () => {
    const root = createRepository({ 'src/same.js': 'same', 'src/edited.js': 'old', moved: '1', '.gitignore': 'out\n' });
    const first = await openStage(root);
    const getInode = (stage) => fs.statSync(path.join(stage.root, 'src/same.js')).ino;
    const original = getInode(first);
    first.exclude(['deps']);
    writeFiles(first.root, {
      'src/edited.js': 'new',
      'out/x': '',
      'deps/x': '',
      'src/.git/config': '',
      '.git': '',
      added: '',
    });
    writeFiles(first.directory, { 'shell/log': '' });
    await first.snapshot();
    fs.mkdirSync(path.join(first.root, 'empty'));
    fs.chmodSync(path.join(first.root, 'out'), 0o500);
    await first.close();
    fs.rmSync(first.trees.gitDir, { recursive: true });

    commitFiles(root, { moved: null, 'deps/new': '2' });
    const second = await openStage(root);
    assert.equal(getInode(second), original);
    assert.deepEqual(listRecursively(second.root), [
      '.gitignore',
      'deps',
      'deps/new',
      'src',
      'src/edited.js',
      'src/same.js',
    ]);
    assert.deepEqual(fs.readdirSync(second.directory).sort(), ['claims', 'files', 'index']);
    assert.deepEqual(
      [readFileIn(second.root, 'src/edited.js'), await second.snapshot()],
      ['old', second.trees.baseTree],
    );
  });

  it('isolates twenty concurrent runs, and pools two stages afterwards', async () => {
    const root = createRepository({ a: 'a' });
    const base = runGit(root, 'rev-parse', 'HEAD');
    const run = (name) =>
      withScratchTrees(root, base, async (trees) => {
        const stage = await Stage.open(trees, 'work');
        writeFiles(stage.root, { [name]: name });
        return Object.keys(await getStagedChanges(stage)).join();
      });
    const names = Array.from({ length: 20 }, (_, count) => `file-${count}`);
    assert.deepEqual(await Promise.all(names.map(run)), names);
    const counts = ['spare', 'scratch', 'trash'].map((kind) => fs.readdirSync(getHomePath('stages', kind)).length);
    assert.deepEqual([listStages(), counts], [[], [2, 0, 0]]);
  });

  it('removes the stages of killed processes and abandoned runs, and rebuilds them on demand', async () => {
    const root = createRepository({ a: 'a' });
    const [live, paused, forgotten] = [await openStage(root), await openTrees(root), await openTrees(root)];
    const killed = await runInChildProcess(
      async ({ Stage, Trees, withScratchTrees }, [root, base, ...directories]) => {
        for (const directory of directories) await Stage.open(await Trees.open(root, base, directory), 'work');
        await withScratchTrees(root, base, (trees) =>
          Stage.open(trees, 'work').then(() => process.kill(process.pid, 'SIGKILL')),
        );
      },
      [root, paused.baseCommit, path.dirname(paused.gitDir), path.dirname(forgotten.gitDir)],
    );
    assert.deepEqual([killed.exitCode, listStages().length], [null, 4]);
    for (const claims of listStages().map((name) => getHomePath('stages', name, 'claims'))) {
      if (!fs.readFileSync(claims, 'utf8').includes(paused.gitDir)) fs.utimesSync(claims, 0, 0);
    }
    await sweepStages();
    assert.deepEqual(
      [listStages().length, fs.existsSync(live.root), listRecursively(getHomePath('stages', 'scratch'))],
      [2, true, []],
    );
    assert.deepEqual(
      [(await Stage.open(paused, 'work')).isFresh, (await Stage.open(forgotten, 'work')).isFresh],
      [false, true],
    );
  });
});
