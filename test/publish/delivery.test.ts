import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createBranch, findFreeBranchName, pushBranch, getPushUrl, removeBranch } from '../../src/publish/branch.ts';
import { commitTree } from '../../src/publish/commit.ts';
import { createTempDirectory } from '../support/environment.ts';
import {
  addRemote,
  getCheckoutFingerprint,
  commitFiles,
  runGit,
  createRepository,
  writeFiles,
} from '../support/repository.ts';
import { createClone, prepareDelivery } from '../stage/support.ts';

const listRefs = (root) => runGit(root, 'for-each-ref', '--format=%(refname)').split('\n');

function createPublishedRepository(files = {}) {
  const root = createRepository({ 'a.txt': 'old\n', ...files });
  return { root, remote: addRemote(root) };
}

describe('commitTree', () => {
  it('commits as the user, and writes nothing to the repository until the branch is created', async () => {
    const { root } = createPublishedRepository();
    runGit(root, 'config', 'user.name', 'Zoë Ångström');
    const objects = runGit(root, 'count-objects');
    const run = await prepareDelivery(root, { 'a.txt': 'new\n' });
    const { id, tree } = await run.commit('fix: café\n\n# not a comment');
    assert.equal(tree, run.tree);
    assert.equal(runGit(root, 'count-objects'), objects);
    await createBranch(run.stage.trees, run.repository, 'fix/it', id);
    assert.equal(
      runGit(root, 'log', '-1', '--format=%an|%ce|%P|%T|%B', 'fix/it'),
      `Zoë Ångström|test@example.com|${run.repository.baseCommit}|${tree}|fix: café\n\n# not a comment`,
    );
  });

  it('signs with the user’s SSH key, and reports an unusable key', async () => {
    const { root } = createPublishedRepository();
    const key = path.join(createTempDirectory(), 'key');
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
    fs.writeFileSync(`${key}.signers`, `test@example.com ${fs.readFileSync(`${key}.pub`, 'utf8')}`);
    const settings = {
      'commit.gpgSign': 'yes',
      'gpg.format': 'ssh',
      'user.signingKey': key,
      'gpg.ssh.allowedSignersFile': `${key}.signers`,
    };
    for (const setting of Object.entries(settings)) runGit(root, 'config', ...setting);
    const run = await prepareDelivery(root, { 'a.txt': 'new\n' });
    assert.equal(runGit(root, 'log', '-1', '--format=%G?', await run.branch()), 'G');
    fs.rmSync(key);
    await assert.rejects(run.commit(), { code: 'git', message: /Unlock your signing key/ });
  });

  it('reports how to set a missing git identity', async () => {
    const { root } = createPublishedRepository();
    runGit(root, 'config', 'user.name', '');
    await assert.rejects(
      (await prepareDelivery(root, { 'a.txt': 'new\n' })).commit(),
      /git config --global user\.name/,
    );
  });

  it('keeps the bytes of edited files, and stores a new text file as the attributes specify', async () => {
    const root = createRepository({ 'old.txt': 'a\r\nb\r\n' });
    fs.writeFileSync(path.join(root, '.gitattributes'), '*.txt text\n');
    runGit(root, 'add', '.gitattributes');
    runGit(root, 'commit', '-m', 'Attributes');
    runGit(root, 'config', 'core.autocrlf', 'true');
    const run = await prepareDelivery(root, { 'old.txt': 'a\r\nB\r\n', 'new.txt': 'c\r\nd', 'raw.dat': 'e\r\nf' });
    const id = await run.branch();
    const stored = ['old.txt', 'new.txt', 'raw.dat'].map((file) => runGit(root, 'cat-file', 'blob', `${id}:${file}`));
    assert.deepEqual(stored, ['a\r\nB', 'c\nd', 'e\r\nf']);
  });

  it('applies only the clean filters that the base commit declares', async () => {
    const root = createRepository({ '.gitattributes': '*.vault filter=cipher\n' });
    runGit(root, 'config', 'filter.cipher.clean', 'tr a-z b-za');
    const run = await prepareDelivery(root, {
      'x.vault': 'hal',
      'd/.gitattributes': '* filter=cipher\n',
      'd/y': 'hal',
    });
    const id = await run.branch();
    assert.deepEqual([runGit(root, 'show', `${id}:x.vault`), runGit(root, 'show', `${id}:d/y`)], ['ibm', 'hal']);
  });
});

describe('createBranch, pushBranch and removeBranch', () => {
  it('creates one local and one remote branch idempotently, and does not modify a dirty checkout', async () => {
    const { root, remote } = createPublishedRepository();
    writeFiles(root, { 'a.txt': 'stashed\n' });
    runGit(root, 'stash');
    writeFiles(root, { 'a.txt': 'staged\n' });
    runGit(root, 'add', '.');
    writeFiles(root, { 'a.txt': 'typed\n' });
    runGit(root, 'tag', '-a', 'private', '-m', 'Private');
    for (const name of ['push.followTags', 'remote.origin.mirror']) runGit(root, 'config', name, 'true');
    const [before, config] = [getCheckoutFingerprint(root), runGit(root, 'config', '--local', '-l')];
    const run = await prepareDelivery(root, { 'a.txt': 'new\n' });
    const id = await run.branch();
    await createBranch(run.stage.trees, run.repository, 'fix/it', id);
    assert.equal(await run.push(), undefined);
    assert.equal(await run.push(), undefined);
    assert.deepEqual(listRefs(remote), ['refs/heads/fix/it', 'refs/heads/main']);
    assert.equal(runGit(remote, 'rev-parse', 'fix/it'), id);
    assert.deepEqual([getCheckoutFingerprint(root), runGit(root, 'config', '--local', '-l')], [before, config]);
    fs.rmSync(run.stage.trees.gitDir, { recursive: true });
    runGit(root, 'fsck', '--strict');
  });

  it('refuses protected branches and the base branch', async () => {
    const { root } = createPublishedRepository();
    const { shell, stage, repository, tree, commit } = await prepareDelivery(root, { 'a.txt': 'new\n' });
    const { id } = await commit();
    const onTrunk = { ...repository, baseBranch: 'trunk' };
    await assert.rejects(commitTree(shell, tree, 'x', { branch: 'develop' }), { code: 'guardrail' });
    await assert.rejects(createBranch(stage.trees, onTrunk, 'trunk', id), { code: 'guardrail' });
    for (const branch of ['main', 'trunk', '+fix/it'])
      await assert.rejects(pushBranch(shell, onTrunk, { branch, commit: id }, {}), { code: 'guardrail' });
    await assert.rejects(removeBranch(repository, 'main', repository.baseCommit, { pushed: true }), {
      code: 'guardrail',
    });
  });

  it('never moves, overwrites or removes someone else’s branch', async () => {
    const { root, remote } = createPublishedRepository();
    const other = createClone(remote);
    const theirs = commitFiles(other, { 'b.txt': 'theirs\n' });
    runGit(other, 'push', 'origin', 'HEAD:refs/heads/fix/it');
    const run = await prepareDelivery(root, { 'a.txt': 'new\n' });
    const id = await run.branch();
    runGit(root, 'branch', 'mine');
    await assert.rejects(createBranch(run.stage.trees, run.repository, 'mine', id), /points to another commit/);
    await assert.rejects(run.push(), { code: 'git', message: /rejected/ });
    await removeBranch(run.repository, 'fix/it', id, { pushed: true });
    await removeBranch(run.repository, 'mine', id, { pushed: false });
    assert.equal(runGit(remote, 'rev-parse', 'fix/it'), theirs);
    assert.equal(runGit(root, 'branch', '--format=%(refname:short)'), 'main\nmine');
  });

  it('neither publishes nor removes a branch that the user has checked out or moved', async () => {
    const { root, remote } = createPublishedRepository();
    const run = await prepareDelivery(root, { 'a.txt': 'new\n' });
    const id = await run.branch();
    runGit(root, 'switch', 'fix/it');
    await removeBranch(run.repository, 'fix/it', id, { pushed: false });
    assert.equal(runGit(root, 'rev-parse', 'HEAD'), id);
    commitFiles(root, { 'b.txt': 'private\n' });
    await run.push();
    assert.equal(runGit(remote, 'rev-parse', 'fix/it'), id);
  });

  it('rolls back a pushed branch, also on a fork, idempotently', async () => {
    const { root, remote } = createPublishedRepository();
    const fork = createClone(remote, '--bare');
    const refs = listRefs(root);
    const run = await prepareDelivery(root, { 'a.txt': 'new\n' });
    for (const url of [undefined, fork]) {
      const id = await run.branch();
      await run.push({ url });
      assert.equal(runGit(url ?? remote, 'rev-parse', 'fix/it'), id);
      for (let round = 0; round < 2; round++) await removeBranch(run.repository, 'fix/it', id, { pushed: true, url });
      assert.deepEqual([listRefs(root), listRefs(url ?? remote)], [refs, ['refs/heads/main']]);
    }
  });

  it('finds a branch name that is unused locally and on the remote', async () => {
    const { root, remote } = createPublishedRepository();
    const { repository } = await prepareDelivery(root, {});
    for (const name of ['fix/A', 'feat', 'docs/x/y']) runGit(root, 'branch', name);
    runGit(remote, 'branch', 'fix/a-2');
    const names = await Promise.all(
      ['fix/b', 'fix/a', 'feat/x', 'docs/x'].map((name) => findFreeBranchName(repository, name)),
    );
    assert.deepEqual(names, ['fix/b', 'fix/a-3', 'feat-x', 'docs/x-2']);
    await assert.rejects(findFreeBranchName(repository, 'fix/a b'), { code: 'bad-config' });
  });

  it('returns the effective push URL without credentials', async () => {
    const root = createRepository({});
    const url = 'https://example.com/acme/app.git';
    runGit(root, 'remote', 'add', 'origin', url);
    runGit(root, 'config', 'remote.origin.pushurl', 'git@example.com:acme/app');
    assert.equal(await getPushUrl(root, 'origin'), url);
    runGit(root, 'config', '--add', 'remote.origin.pushurl', 'https://me:hunter2@example.com/other/app.git');
    assert.equal(await getPushUrl(root, 'origin'), 'https://example.com/other/app.git');
    assert.equal(await getPushUrl(root, 'gone'), undefined);
  });

  it('puts a new file in Git LFS and uploads it', async () => {
    const root = createRepository({ '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' });
    runGit(root, 'lfs', 'install', '--local');
    commitFiles(root, { 'old.bin': 'old payload' });
    const remote = addRemote(root);
    runGit(root, 'remote', 'set-url', 'origin', `file://${remote}`);
    const run = await prepareDelivery(root, { 'new.bin': 'new payload' });
    assert.equal(fs.readFileSync(path.join(run.stage.root, 'old.bin'), 'utf8'), 'old payload');
    await run.branch();
    assert.equal(await run.push(), undefined);
    assert.equal(runGit(remote, 'diff', '--name-only', 'main', 'fix/it'), 'new.bin');
    assert.match(runGit(remote, 'show', 'fix/it:new.bin'), /^version https:\/\/git-lfs/);
    const other = createClone(`file://${remote}`, '--branch=fix/it');
    runGit(other, 'lfs', 'install', '--local');
    runGit(other, 'lfs', 'pull');
    assert.equal(fs.readFileSync(path.join(other, 'new.bin'), 'utf8'), 'new payload');
  });
});
