import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { getSandboxStatus } from '../../src/sandbox/status.ts';
import { createTempDirectory } from '../support/environment.ts';
import {
  addRemote,
  getCheckoutFingerprint,
  commitFiles,
  runGit,
  createRepository,
  writeFiles,
} from '../support/repository.ts';
import { requireSandbox, openShell, withVariables } from './shell-fixture.ts';

const MARKER = 'dummy-marker-7f3a';

async function listen(address) {
  const server = net.createServer((socket) => socket.end('reached'));
  await once(server.listen(address), 'listening');
  return server;
}

const buildConnectCommand = (address) => [
  'node',
  '-e',
  `net.connect(${JSON.stringify(address)}).on('data', (d) => console.log(String(d))).on('error', (e) => console.log(e.code))`,
];

describe('sandbox isolation', () => {
  requireSandbox();
  let root, remote, sibling, session;

  before(async () => {
    const parent = createTempDirectory('projects');
    root = createRepository(
      { 'old/.env.production': MARKER, '.gitignore': '.env.local\n' },
      path.join(parent, 'my app é'),
    );
    runGit(root, 'tag', '-a', 'v1.0.0', '-m', 'First');
    commitFiles(root, {
      'old/.env.production': null,
      'a.txt': 'one\n',
      'web/.env': `TOKEN=${MARKER}\n`,
      'web/index.js': '',
      'internal/plan.txt': `${MARKER} plan`,
      'test/internal/customers.csv': `${MARKER} customers`,
      '.env.example': 'TOKEN=example',
      'test/fixtures/server.key': 'fixture key',
    });
    remote = addRemote(root);
    sibling = path.join(parent, 'other');
    writeFiles(root, { 'web/.env.local': MARKER });
    writeFiles(sibling, { 'notes.txt': MARKER });
    writeFiles(process.env.HOME, { '.ssh/id_ed25519': MARKER });
    writeFiles(process.env.FIXPROOF_HOME, { 'runs/other/note': MARKER });
    session = await openShell(root, { policy: { deny: ['internal/'] } });
  });

  it('reports the sandbox as available after probing it', async () => {
    assert.deepEqual(await getSandboxStatus(), { available: true, sharesLoopback: process.platform === 'darwin' });
  });

  it('lets a command write to the stage, the scratch directory and its home, and nowhere else', async () => {
    const { run, ok, shell, stage, trees } = session;
    const before = getCheckoutFingerprint(root);
    await ok(['sh', '-c', 'echo a > made.txt && echo b > "$0/report" && echo c > ~/note && mktemp', shell.scratch]);
    assert.equal(fs.readFileSync(path.join(shell.scratch, 'report'), 'utf8'), 'b\n');
    assert.equal(await ok('cat made.txt ~/note && rm made.txt'), 'a\nc');
    for (const directory of [
      root,
      sibling,
      process.env.HOME,
      process.env.FIXPROOF_HOME,
      stage.directory,
      trees.gitDir,
    ]) {
      const { code } = await run([
        'sh',
        '-c',
        'ln -s "$0" out; echo x > out/escaped; s=$?; rm out; exit $s',
        directory,
      ]);
      assert.notEqual(code, 0, directory);
      assert.ok(!fs.existsSync(path.join(directory, 'escaped')), directory);
    }
    assert.deepEqual(getCheckoutFingerprint(root), before);
  });

  it('exposes no secret file in the checkout, a sibling directory, the home directory, the stage or git', async () => {
    const { run, stage } = session;
    const directories = [root, sibling, process.env.HOME, process.env.FIXPROOF_HOME, stage.root];
    const outputs = [
      await run(['grep', '-rsa', MARKER.replace('-', '[-]'), ...directories]),
      await run([
        'sh',
        '-c',
        'ln -s "$0/web/.env.local" link; cat link web/.env WEB/.ENV internal/* test/*/*; rm link',
        root,
      ]),
      await run('git show HEAD:web/.env; git show v1.0.0:old/.env.production; git log -p; git grep dummy HEAD'),
      await run('git cat-file --batch-all-objects --batch'),
      await run(['git', '-C', root, 'show', 'HEAD:web/.env']),
    ];
    for (const { all } of outputs) assert.ok(!all.includes(MARKER), all);
    assert.match(outputs[3].all, /TOKEN=example/);
  });

  it('keeps a secret file unreadable after its directory is moved, and never modifies it', async () => {
    const { run, ok, stage, trees } = session;
    await ok('mv web moved');
    assert.ok(!(await run('cat moved/.env')).all.includes(MARKER));
    await stage.restore(trees.baseTree);
    assert.ok(!(await run('cat web/.env')).all.includes(MARKER));
    assert.equal(await stage.snapshot(), trees.baseTree);
  });

  it('withholds the secret files of a submodule', async () => {
    const outer = createRepository({});
    const inner = createRepository({ '.env': MARKER, 'lib.js': 'library' });
    runGit(outer, '-c', 'protocol.file.allow=always', 'submodule', 'add', inner, 'inner');
    commitFiles(outer, {});
    assert.equal(await (await openShell(outer)).ok('cat inner/.env inner/lib.js && git status --porcelain'), 'library');
  });

  it('leaves templates and fixtures readable', async () => {
    assert.equal(await session.ok('cat .env.example test/fixtures/server.key'), 'TOKEN=examplefixture key');
  });

  it('lets commands use git, but not push', async () => {
    const { run, ok, shell, stage, trees } = session;
    const head = runGit(root, 'rev-parse', 'HEAD');
    assert.equal(await ok('git status --porcelain'), '');
    assert.equal(await ok('git rev-parse HEAD'), head);
    assert.equal(await ok('git describe'), runGit(root, 'describe'));
    assert.equal(await ok('git ls-files'), runGit(root, 'ls-files'));
    assert.equal(await ok('git log --format=%s'), runGit(root, 'log', '--format=%s'));
    assert.match(await ok('echo two >> a.txt && git stash -q && git stash pop -q && git diff'), /^\+two$/m);
    assert.equal(await ok('git commit -qam Mine && git log -1 --format=%ae'), 'test@example.com');
    assert.notEqual((await run(['git', 'push', remote, 'HEAD:refs/heads/mine'])).code, 0);
    assert.equal(runGit(remote, 'for-each-ref', '--format=%(refname)'), 'refs/heads/main');
    assert.ok(!fs.existsSync(path.join(stage.root, '.git')));
    await shell.resetGit();
    await stage.restore(trees.baseTree);
    assert.equal(await ok('git rev-parse HEAD'), head);
  });

  it('provides a git repository for shallow and partial clones and to linked worktrees', async () => {
    const source = createRepository({ 'a.txt': 'one' });
    commitFiles(source, { 'a.txt': 'two', '.env': MARKER });
    runGit(source, 'config', 'uploadpack.allowFilter', 'true');
    for (const make of [
      ['clone', '--depth=1', `file://${source}`],
      ['clone', '--filter=blob:none', '--sparse', `file://${source}`],
      ['worktree', 'add', '--detach'],
    ]) {
      const copy = createTempDirectory('copy');
      runGit(source, ...make, copy);
      const seen = await (await openShell(copy)).ok('git status -s && git log --format=%H && git show HEAD:a.txt');
      assert.equal(seen, `${runGit(copy, 'log', '--format=%H')}\ntwo`);
    }
  });

  it('does not write through a symlink that a command creates at .git', async () => {
    const target = path.join(sibling, 'notes.txt');
    await session.ok(['ln', '-sf', target, '.git']);
    await session.ok('git status');
    assert.equal(fs.readFileSync(target, 'utf8'), MARKER);
  });

  it('lets a suite use its own loopback server and socket', async () => {
    const script = `for (const at of [{ host: '127.0.0.1', port: 0 }, { path: os.tmpdir() + '/own.sock' }]) {
      const server = net.createServer((s) => s.end('own')).listen(at, () =>
        net.connect(at.path ? at : { ...at, port: server.address().port })
          .on('data', (d) => { console.log(String(d)); server.close(); }));
    }`;
    assert.equal(await session.ok(['node', '-e', script]), 'own\nown');
  });

  it('connects to an outside server only with the network option or allowNetwork', async function () {
    if (process.platform === 'darwin') this.skip();
    const server = await listen({ host: '127.0.0.1', port: 0 });
    const connect = buildConnectCommand({ host: '127.0.0.1', port: (server.address() as any).port });
    try {
      assert.equal(await session.ok(connect), 'ECONNREFUSED');
      assert.equal(await session.ok(connect, { network: true }), 'reached');
      assert.equal(await (await openShell(root, { sandbox: { allowNetwork: true } })).ok(connect), 'reached');
    } finally {
      server.close();
    }
  });

  it('connects to an outside socket only if readablePaths lists it', async () => {
    const directory = createTempDirectory('s');
    const socket = path.join(directory, 'db');
    const server = await listen(socket);
    try {
      await withVariables({ PATH: `${process.env.PATH}:${directory}` }, async () => {
        assert.notEqual(await (await openShell(root)).ok(buildConnectCommand(socket)), 'reached');
      });
      assert.notEqual(await session.ok(buildConnectCommand(socket), { network: true }), 'reached');
      const allowed = await openShell(root, { sandbox: { readablePaths: [socket] } });
      assert.equal(await allowed.ok(buildConnectCommand(socket)), 'reached');
    } finally {
      server.close();
    }
  });

  it('runs a toolchain from another home directory, read-only and with adjacent secrets hidden', async () => {
    const home = createTempDirectory('real-home');
    writeFiles(home, {
      '.local/share/tool/bin/greet': '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../lib/words"\n',
      '.local/share/tool/lib/words': 'hello',
      '.local/share/keyrings/login': MARKER,
      '.local/bin/.env': MARKER,
      'sdk/pyvenv.cfg': '',
      'sdk/bin/other': '',
      'sdk/etc/npmrc': `_authToken=${MARKER}`,
      'sdk/pip.conf': 'timeout = 5',
      '.cargo/bin/other': '',
      '.cargo/credentials.toml': MARKER,
      'bin/api-token.txt': MARKER,
      '.netrc': MARKER,
    });
    fs.chmodSync(path.join(home, '.local/share/tool/bin/greet'), 0o755);
    fs.symlinkSync('../share/tool/bin/greet', path.join(home, '.local/bin/greet'));
    const alias = path.join(createTempDirectory('alias'), 'home');
    fs.symlinkSync(home, alias);
    const PATH = [`${alias}/.local/bin`, `${home}/.cargo/bin`, `${home}/bin`, `${home}/sdk/bin`, process.env.PATH].join(
      ':',
    );
    await withVariables({ PATH }, async () => {
      const { run, ok } = await openShell(root);
      assert.equal(await ok('greet'), 'hello');
      assert.equal(await ok(['cat', `${home}/sdk/etc/npmrc`, `${home}/sdk/pip.conf`]), 'timeout = 5');
      assert.equal((await run(['grep', '-rs', MARKER, home])).out, '');
      assert.notEqual((await run(['touch', `${home}/.cargo/bin/other`])).code, 0);
    });
  });

  it('drops all capabilities and mounts the system read-only', async function () {
    if (process.platform !== 'linux') this.skip();
    const script =
      'grep CapEff /proc/self/status; for f in /usr /etc /proc/sys/kernel/core_pattern; do test -w $f && echo $f; done; true';
    assert.match(await session.ok(script), /^CapEff:\s0+$/);
  });

  it('rejects a working directory outside the stage', async () => {
    await assert.rejects(session.run('true', { cwd: '..' }), /no directory \.\. on the stage/);
  });
});
