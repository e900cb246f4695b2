import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { removeBranch } from '../../src/publish/branch.ts';
import { chooseBase, openRepository, readCommittedFiles } from '../../src/git/repository.ts';
import { createTempDirectory } from '../support/environment.ts';
import { startGitHub } from '../support/fakes/github.ts';
import { getCheckoutFingerprint, commitFiles, runGit, createRepository } from '../support/repository.ts';
import { withVariables } from '../sandbox/shell-fixture.ts';
import { createClone, runInChildProcess, readFileIn, prepareDelivery, writeScript } from '../stage/support.ts';
import { cloneRepository } from '../../src/git/remote/clone.ts';

const resolveBase = async (directory, options = {}) =>
  chooseBase(await openRepository(directory), { fetch: true, ...options });

async function summarizeBase(directory, options?) {
  const { baseCommit, baseBranch, unpushed } = await resolveBase(directory, options);
  return [baseCommit, baseBranch, unpushed];
}

/** `upstream` is the remote, with a working tree to commit in. */
function createClonedRepository() {
  const upstream = createRepository({ a: '1' });
  return { upstream, root: createClone(upstream), first: runGit(upstream, 'rev-parse', 'HEAD') };
}

describe('chooseBase', () => {
  it('uses the current tip of the remote’s default branch, even a new one, and fetches nothing else', async () => {
    const { upstream, root } = createClonedRepository();
    commitFiles(root, { a: 'unpushed' });
    runGit(upstream, 'switch', '-c', 'trunk');
    const tip = commitFiles(upstream, { a: '2' });
    runGit(upstream, 'tag', 'v2');
    const before = getCheckoutFingerprint(root);
    assert.deepEqual(await summarizeBase(root), [tip, 'trunk', 0]);
    assert.deepEqual([getCheckoutFingerprint(root), runGit(root, 'tag')], [before, '']);
    assert.equal(fs.existsSync(path.join(root, '.git/FETCH_HEAD')), false);
    assert.deepEqual(
      [...(await readCommittedFiles(root, tip, ['missing file', '../x', '', 'a']))],
      [['a', Buffer.from('2')]],
    );
  });

  it('fetches and targets a named branch of the remote', async () => {
    const { upstream, root } = createClonedRepository();
    runGit(upstream, 'switch', '-c', 'release/1');
    const tip = commitFiles(upstream, { a: '2' });
    runGit(upstream, 'switch', 'main');
    for (const base of ['release/1', 'origin/release/1'])
      assert.deepEqual(await summarizeBase(root, { base }), [tip, 'release/1', 0]);
    assert.deepEqual(await summarizeBase(root, { base: 'release/1', fetch: false }), [tip, 'release/1', 0]);
  });

  it('starts from HEAD, with the branch it belongs to and a count of unpushed commits', async () => {
    const { upstream, root, first } = createClonedRepository();
    commitFiles(upstream, { a: 'moved on' });
    runGit(root, 'switch', '-c', 'topic');
    const pushed = commitFiles(root, { b: '1' });
    assert.deepEqual(await summarizeBase(root, { base: 'HEAD' }), [pushed, 'main', 1]);
    runGit(root, 'push', '-u', 'origin', 'topic');
    const ahead = commitFiles(root, { b: '2' });
    assert.deepEqual(await summarizeBase(root, { base: 'HEAD' }), [ahead, 'topic', 1]);
    assert.deepEqual(await summarizeBase(root, { fetch: false }), [ahead, 'topic', 1]);
    runGit(root, 'switch', '--detach', pushed);
    assert.deepEqual(await summarizeBase(root, { base: 'HEAD' }), [pushed, 'topic', 0]);
    runGit(upstream, 'branch', '-D', 'topic');
    assert.deepEqual(await summarizeBase(root, { base: 'topic' }), [ahead, 'main', 2]);
    assert.deepEqual(await summarizeBase(root, { base: first.slice(0, 9) }), [first, 'main', 0]);
  });

  it('uses the checked-out commit when there is no remote, or an empty one', async () => {
    const root = createRepository({ a: '1' });
    const head = runGit(root, 'rev-parse', 'HEAD');
    assert.deepEqual(await summarizeBase(root), [head, 'main', 0]);
    const empty = createTempDirectory();
    runGit(empty, 'init', '--bare');
    runGit(root, 'remote', 'add', 'hub', empty);
    assert.deepEqual(await summarizeBase(root), [head, 'main', 1]);
  });

  it('fetches for twenty runs in several processes at once', async () => {
    const { upstream, root } = createClonedRepository();
    const tip = commitFiles(upstream, { a: '2' });
    const chooseBaseTenTimes = async ({ chooseBase, openRepository }, root) => {
      const repository = await openRepository(root);
      return Promise.all(Array.from({ length: 10 }, () => chooseBase(repository, { fetch: true })));
    };
    const results = await Promise.all([1, 2].map(() => runInChildProcess(chooseBaseTenTimes, root)));
    const bases = results.flatMap(({ stdout, stderr }) => JSON.parse(String(stdout) || assert.fail(String(stderr))));
    assert.deepEqual(
      bases.map(({ baseCommit }) => baseCommit),
      Array(20).fill(tip),
    );
  });

  it('reports each error with its code and a next step', async () => {
    const { upstream, root, first } = createClonedRepository();
    const empty = createTempDirectory();
    await assert.rejects(resolveBase(empty), { code: 'no-repository', message: /git init/ });
    await assert.rejects(resolveBase(path.join(empty, 'nowhere')), {
      code: 'no-repository',
      message: /does not exist/,
    });
    await assert.rejects(resolveBase(createClone(root, '--bare')), { code: 'no-repository', message: /Open a clone/ });
    runGit(empty, 'init');
    await assert.rejects(resolveBase(empty), { code: 'no-repository', message: /no commit yet/ });
    for (const base of ['nope', '--all'])
      await assert.rejects(resolveBase(root, { base }), { code: 'usage', message: /git branch -a/ });
    await withVariables({ PATH: empty }, () =>
      assert.rejects(resolveBase(root), { code: 'no-git', message: /git-scm/ }),
    );
    fs.rmSync(upstream, { recursive: true });
    await assert.rejects(resolveBase(root), { code: 'not-found', message: /--base HEAD/ });
    assert.deepEqual(await summarizeBase(root, { base: 'HEAD' }), [first, 'main', 0]);
  });
});

describe('delivery by repository kind', () => {
  const FILES = { 'src/a é.js': 'old\n', 'docs/b.md': 'b\n' };
  const cloneWith =
    (...flags) =>
    (source) =>
      createClone(`file://${source}`, ...flags);
  const kinds = {
    'a shallow clone': cloneWith('--depth=1'),
    'a sparse clone without blobs': cloneWith('--sparse', '--filter=blob:none'),
    'a clone without trees': cloneWith('--filter=tree:0'),
    'a subdirectory of a linked, detached worktree with spaces and accents': (source) => {
      const directory = path.join(createTempDirectory(), 'mon dépôt');
      runGit(createClone(source), 'worktree', 'add', '--detach', directory);
      return path.join(directory, 'src');
    },
    'a SHA-256 repository': cloneWith(),
  };
  for (const [kind, make] of Object.entries(kinds)) {
    it(kind, async () => {
      const source = createTempDirectory();
      runGit(source, 'init', `--object-format=${kind.includes('256') ? 'sha256' : 'sha1'}`);
      for (const key of ['allowFilter', 'allowAnySHA1InWant']) runGit(source, 'config', `uploadpack.${key}`, 'true');
      commitFiles(source, FILES);
      commitFiles(source, { top: '1' });
      const directory = make(source);
      const tip = commitFiles(source, { 'docs/b.md': 'newer\n' });
      const { root } = await openRepository(directory);
      writeScript(
        path.resolve(root, runGit(root, 'rev-parse', '--git-path', 'hooks/pre-push')),
        'git diff --stat HEAD~',
      );
      const before = getCheckoutFingerprint(root);

      const run = await prepareDelivery(directory, { 'src/a é.js': 'new\n' });
      assert.equal(readFileIn(run.stage.root, 'docs/b.md'), 'newer\n');
      await run.branch();
      assert.equal(await run.push(), undefined);
      assert.equal(
        runGit(source, 'diff', '--shortstat', tip, 'fix/it'),
        ' 1 file changed, 1 insertion(+), 1 deletion(-)',
      );
      assert.deepEqual(getCheckoutFingerprint(root), before);
    });
  }
});

describe('withUserGit authentication', () => {
  let root, hub, credential;
  beforeEach(async () => {
    root = createRepository({ a: '1' });
    hub = await startGitHub({ repository: root });
    credential = { origin: new URL(hub.remoteUrl).origin, username: 'x-access-token', password: hub.token };
  });
  afterEach(() => hub.close());

  it('pushes with a token that appears in no argument, configuration file or credential store', async () => {
    const directory = createTempDirectory();
    const [trace, store] = [path.join(directory, 'trace'), path.join(directory, 'store')];
    runGit(root, 'config', 'credential.helper', `store --file=${store}`);
    await withVariables({ GIT_TRACE: trace }, async () => {
      const run = await prepareDelivery(root, { a: '2' }, { credential });
      const id = await run.branch();
      await run.push({ credential });
      assert.equal(runGit(hub.bare, 'rev-parse', 'fix/it'), id);
      await removeBranch(run.repository, 'fix/it', id, { pushed: true, credential });
    });
    assert.match(readFileIn(directory, 'trace'), /git-remote-http/);
    assert.ok(!(readFileIn(directory, 'trace') + readFileIn(root, '.git/config')).includes(hub.token));
    assert.equal(fs.existsSync(store), false);
  });

  it('keeps the token out of debug output', async () => {
    const work = async ({ chooseBase, openRepository }, { root, credential }) =>
      (await chooseBase(await openRepository(root), { fetch: true, credential })).baseBranch;
    const { stdout, stderr } = await withVariables({ DEBUG: '*' }, () => runInChildProcess(work, { root, credential }));
    assert.deepEqual([JSON.parse(stdout), stderr.includes(hub.token)], ['main', false]);
  });

  it('does not follow a redirect to another origin with the token', async () => {
    const redirect = http.createServer((request, response) =>
      response.writeHead(302, { location: credential.origin + request.url }).end(),
    );
    await new Promise<void>((resolve) => redirect.listen(0, '127.0.0.1', resolve));
    const origin = `http://127.0.0.1:${(redirect.address() as any).port}`;
    runGit(root, 'remote', 'set-url', 'origin', hub.remoteUrl.replace(credential.origin, origin));
    await assert.rejects(resolveBase(root, { credential: { ...credential, origin } }), { code: 'auth' });
    await new Promise((resolve) => redirect.close(resolve));
    await assert.rejects(resolveBase(root), { code: 'network' });
  });

  it('uses the user’s credential helper if the token is missing or rejected', async () => {
    const bad = { ...credential, password: 'expired-token-value' };
    await assert.rejects(
      resolveBase(root, { credential: bad }),
      (error: any) => error.code === 'auth' && !error.message.includes(bad.password),
    );
    const helper = `!f() { echo username=me; echo password=${hub.token}; }; f`;
    await withVariables(
      { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'credential.helper', GIT_CONFIG_VALUE_0: helper },
      async () => {
        for (const options of [{}, { credential: bad }])
          assert.equal((await resolveBase(root, options)).baseBranch, 'main');
      },
    );
  });

  it('uses the user’s SSH command', async () => {
    const ssh = path.join(createTempDirectory(), 'ssh');
    writeScript(ssh, 'for last; do :; done; exec sh -c "$last"');
    runGit(root, 'remote', 'set-url', 'origin', `git@localhost:${hub.bare}`);
    assert.equal((await withVariables({ GIT_SSH_COMMAND: ssh }, () => resolveBase(root))).baseBranch, 'main');
  });

  it('clones once, does not store the URL’s credentials in the clone, and fetches the next time', async () => {
    const urlWithCredential = hub.remoteUrl.replace('://', `://me:${hub.token}@`);
    const [{ root: clone, urlCredential }, same] = await Promise.all([
      cloneRepository(urlWithCredential),
      cloneRepository(hub.remoteUrl, { credential }),
    ]);
    assert.deepEqual([clone, same.urlCredential], [same.root, undefined]);
    assert.ok(!readFileIn(clone, '.git/config').includes(hub.token));
    assert.equal((await resolveBase(clone, { credential: urlCredential })).remote?.url, hub.remoteUrl);
    commitFiles(root, { a: '2' });
    runGit(root, 'push', hub.bare, 'main');
    assert.equal(readFileIn((await cloneRepository(urlWithCredential)).root, 'a'), '2');
    runGit(root, 'remote', 'set-url', 'origin', urlWithCredential);
    assert.equal((await openRepository(root)).remote?.url, hub.remoteUrl);
    for (const address of ['', '--upload-pack=x', 'ext::x', 'two words'])
      await assert.rejects(cloneRepository(address), { code: 'usage' });
  });
});
