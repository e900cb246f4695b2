import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { SECRET_MASK } from '../../../src/common/secrets/redact.ts';
import { GuardedFiles, FileRefusal } from '../../../src/stage/files/guarded-files.ts';
import { findPolicyViolations } from '../../../src/stage/files/evaluate-change.ts';
import { Stage } from '../../../src/stage/stage.ts';
import { Trees } from '../../../src/git/trees.ts';
import { createTempDirectory } from '../../support/environment.ts';
import { runGit, createRepository, writeFiles } from '../../support/repository.ts';
import { generateGitHubToken, generatePrivateKey } from '../../support/secrets.ts';

const policy = { deny: [], ask: [], allow: [] };

async function openGuardedFiles(contents, { readOnly = false, answer = (_action): any => false } = {}) {
  const root = createRepository(contents);
  const trees = await Trees.open(root, runGit(root, 'rev-parse', 'HEAD'), createTempDirectory());
  const stage = await Stage.open(trees, 'work');
  const decisions: string[] = [];
  const onDecision = async (action, { verdict }) => {
    decisions.push(`${verdict} ${action}`);
    return answer(action);
  };
  const resolvePath = (file) => path.join(stage.root, file);
  const listChangedPaths = async () => (await trees.listChanges(await stage.snapshot())).map((change) => change.path);
  return {
    files: new GuardedFiles(stage, { policy, readOnly, onDecision }),
    stage,
    trees,
    decisions,
    at: resolvePath,
    changed: listChangedPaths,
  };
}

const assertRefused = (promise, reason, rule?) =>
  assert.rejects(promise, (error) => {
    assert.ok(error instanceof FileRefusal, String(error));
    assert.match(error.message, reason);
    assert.equal(error.rule, rule);
    return true;
  });

describe('GuardedFiles', () => {
  it('preserves encoding, byte order mark, line endings and mode through edits and rewrites', async () => {
    const forms = {
      bom: (text) => Buffer.from(`\ufeff${text}`),
      crlf: (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
      cr: (text) => Buffer.from(text.replaceAll('\n', '\r')),
      latin: (text) => Buffer.from(text, 'latin1'),
      little: (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
      big: (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
    };
    const { files, at: resolvePath } = await openGuardedFiles(
      Object.fromEntries(Object.entries(forms).map(([name, form]) => [name, form('© a\nb\nc')])),
    );
    for (const [name, form] of Object.entries(forms)) {
      fs.chmodSync(resolvePath(name), 0o755);
      assert.equal(await files.read(name), '1\t© a\n2\tb\n3\tc');
      await files.edit(name, 'b\nc', 'é\nc');
      assert.deepEqual(fs.readFileSync(resolvePath(name)), form('© a\né\nc'), name);
      await files.write(name, '© a\nx\ny\nc\n');
      assert.deepEqual(fs.readFileSync(resolvePath(name)), form('© a\nx\ny\nc'), name);
      assert.equal(fs.statSync(resolvePath(name)).mode & 0o777, 0o755);
    }
    await assertRefused(files.edit('latin', 'x', '日'), /not UTF-8/);
  });

  it('edits only ASCII in an unknown encoding, and no binary file', async () => {
    const encodeShiftJis = (word) => Buffer.concat([Buffer.from('93fa967b8cea', 'hex'), Buffer.from(`\n${word}\n`)]);
    const { files, at: resolvePath } = await openGuardedFiles({
      'a.c': encodeShiftJis('old'),
      'a.bin': Buffer.from('old\0'),
    });
    await assertRefused(files.edit('a.c', 'old', 'é'), /not UTF-8/);
    await files.edit('a.c', 'old', 'new');
    assert.deepEqual(fs.readFileSync(resolvePath('a.c')), encodeShiftJis('new'));
    await assertRefused(files.edit('a.bin', 'old', 'new'), /binary/);
  });

  it('denies access to secret files and to paths outside the stage', async () => {
    const {
      files,
      at: resolvePath,
      decisions,
      changed: listChangedPaths,
    } = await openGuardedFiles({ 'web/.env.local': 'MARKER=1', 'web/.env.example': 'MARKER=' });
    const outside = createTempDirectory();
    writeFiles(outside, { 'a.txt': 'MARKER=2' });
    fs.symlinkSync('web/.env.local', resolvePath('notes'));
    fs.symlinkSync(outside, resolvePath('out'));
    for (const file of ['web/.env.local', 'web\\.ENV.local', 'notes'])
      await assertRefused(files.read(file), /secret/, 7);
    await assertRefused(files.search('MARKER', { path: 'notes' }), /secret/, 7);
    await assertRefused(files.rename('web', 'site'), /secret/, 7);
    await assertRefused(files.remove('web'), /secret/, 7);
    await assertRefused(files.search('MARKER', { path: 'out' }), /outside/, 3);
    await assertRefused(files.write('out/b.txt', ''), /outside/, 3);
    assert.equal(decisions.length, 8);
    assert.equal(await files.search('MARKER'), 'web/.env.example\n1\tMARKER=');
    assert.equal(await files.search('MARKER=1', { path: '.env*' }), 'No matches.');
    await files.remove('out');
    await files.remove('notes');
    assert.deepEqual([await listChangedPaths(), fs.readdirSync(outside)], [[], ['a.txt']]);
  });

  it('masks secret values, and rejects writing a new secret or a mask', async () => {
    const [token, key] = [generateGitHubToken(), generatePrivateKey()];
    const { files, at: resolvePath } = await openGuardedFiles({
      'a.py': `a = "${token}"\nb = 1\n`,
      'k.py': `k = """\n${key}"""\nend\n`,
    });
    assert.equal(await files.read('a.py'), `1\ta = "${SECRET_MASK}"\n2\tb = 1`);
    assert.equal(await files.search('ghp_'), `a.py\n1\ta = "${SECRET_MASK}"`);
    assert.doesNotMatch(
      JSON.stringify(await files.read('k.py', { from: 5, to: 7 })) + (await files.search('.', { path: 'k.py' })),
      /\w{20}/,
    );
    await assertRefused(files.write('a.py', `a = "${SECRET_MASK}"\nb = 2\n`), /placeholder for a redacted value/, 7);
    await assertRefused(files.edit('a.py', `a = "${SECRET_MASK}"`, 'a = 1'), /cannot see/);
    await assertRefused(
      files.edit('a.py', 'b = 1', `b = "${generateGitHubToken(2)}"`),
      /^Line 2 of a.py.*\(github\)/,
      7,
    );
    await assertRefused(files.write('b.py', Buffer.from(key)), /secret value/, 7);
    await files.edit('a.py', 'b = 1', 'b = 2');
    assert.equal(fs.readFileSync(resolvePath('a.py'), 'utf8'), `a = "${token}"\nb = 2\n`);
  });

  it('asks for approval of each valid change', async () => {
    const {
      files,
      decisions,
      changed: listChangedPaths,
    } = await openGuardedFiles(
      { Dockerfile: 'a\n', 'a.yml': '' },
      { answer: (action) => action === 'write Dockerfile' },
    );
    await assertRefused(files.edit('Dockerfile', 'absent', 'b'), /not found/);
    await files.edit('Dockerfile', 'a', 'b');
    await files.edit('Dockerfile', 'b', 'c');
    await assertRefused(files.rename('a.yml', '.travis.yml'), /not approved/, 8);
    assert.deepEqual(decisions, ['ask write Dockerfile', 'ask write Dockerfile', 'ask rename a.yml to .travis.yml']);
    assert.deepEqual(await listChangedPaths(), ['Dockerfile']);
  });

  it('creates, renames and deletes files, and reports why an operation fails', async () => {
    const { files, changed: listChangedPaths } = await openGuardedFiles({
      '.gitignore': 'dist/\n',
      'src/a.ts': 'a\r\nb\r\n',
      'src/b.ts': '',
    });
    await assertRefused(files.write('dist/a.js', ''), /ignored by git/);
    await assertRefused(files.rename('src/a.ts', 'dist/a.ts'), /ignored by git/);
    await assertRefused(files.rename('src/a.ts', 'src/b.ts'), /exists/);
    await assertRefused(files.rename('src', 'src/inner'), /path/);
    await assertRefused(files.write('src', ''), /directory/);
    await assertRefused(files.write('src/a.ts/x', ''), /not a directory/);
    await assertRefused(files.read('src/c.ts'), /does not exist/);
    await assertRefused(files.read('src/a.ts', { from: 9 }), /has 2 lines/);
    assert.equal(await files.read('src/a.ts', { from: -1 }), await files.read('src/a.ts', { from: 2 }));
    assert.deepEqual(await listChangedPaths(), []);
    await Promise.all([
      files.edit('src/a.ts', 'a', 'A'),
      files.edit('src/a.ts', 'b', 'B'),
      files.write('é f/[id].ts', 'B'),
    ]);
    await files.rename('src', 'lib/src');
    await files.remove('lib/src/b.ts');
    assert.equal(await files.read('.'), '.gitignore\nlib/\né f/');
    assert.equal(await files.search('^[AB]$'), 'lib/src/a.ts\n1\tA\n2\tB\né f/[id].ts\n1\tB');
  });

  it('truncates output and reports how to read the rest', async () => {
    const many = Array.from({ length: 5000 }, (_, index) => `call(${index})`).join('\n');
    const { files, at: resolvePath } = await openGuardedFiles({
      'many.ts': many,
      'min.js': `${'é;'.repeat(500_000)}needle${'x;'.repeat(100_000)}`,
    });
    assert.match(await files.read('many.ts'), /\n2000\tcall\(1999\)\n\[5000 lines in all; read from 2001 for more\]$/);
    assert.match(await files.search('call('), /\n100\tcall\(99\)\n\[4900 more/);
    assert.match(await files.search('-e|\\(4999\\)', { path: '*.ts' }), /^many.ts\n5000\t/);
    fs.writeFileSync(resolvePath('huge.json'), `needle${'0,'.repeat(25_000_000)}`);
    const [read, found] = [await files.read('huge.json'), await files.search('needle')];
    assert.match(read, /^1\tneedle.{1994}\[… the line has 50000006 characters\]/);
    assert.match(found, /^huge.json\n\[.*too large.*\nmin.js\n1\t….*é;needlex;/);
    assert.ok(found.length < 500);
    await assertRefused(files.edit('huge.json', 'needle', ''), /too large/);
  });

  it('searches an ignored directory only if path names it', async () => {
    const { files, stage } = await openGuardedFiles({ '.gitignore': 'node_modules/\n' });
    writeFiles(stage.root, { 'node_modules/a/index.js': 'needle', 'node_modules/a/.env': 'needle' });
    assert.equal(await files.search('needle'), 'No matches.');
    assert.equal(await files.search('needle', { path: 'node_modules' }), 'node_modules/a/index.js\n1\tneedle');
  });

  it('lists matching generated files without their lines, unless path names them', async () => {
    const { files } = await openGuardedFiles({ 'dist/a.js': 'needle', 'b.min.js': 'needle', 'src/a.js': 'needle' });
    assert.match(await files.search('needle'), /^src\/a.js\n1\tneedle\nb.min.js\n\[1 in .*\ndist\/a.js\n\[1 in .*$/);
    assert.equal(await files.search('needle', { path: 'dist' }), 'dist/a.js\n1\tneedle');
  });

  it('rejects edits and reverts a command’s changes when readOnly is set', async () => {
    const {
      files,
      stage,
      trees,
      changed: listChangedPaths,
    } = await openGuardedFiles({ 'a.ts': 'a' }, { readOnly: true });
    for (const call of [() => files.edit('a.ts', 'a', 'b'), () => files.remove('a.ts')])
      await assertRefused(call(), /cannot be changed in this step/);
    writeFiles(stage.root, { 'a.ts': null, 'b.ts': '' });
    assert.match(await files.checkCommandChanges(trees.baseTree), /a.ts, b.ts were undone/);
    assert.deepEqual(await listChangedPaths(), []);
  });

  it('reverts only the refused files of a command’s changes', async () => {
    const contents = { 'a.ts': 'a', 'old.ts': `"${generateGitHubToken()}"`, '.travis.yml': 'a', Dockerfile: 'a' };
    const {
      files,
      stage,
      trees,
      at: resolvePath,
      changed: listChangedPaths,
    } = await openGuardedFiles(contents, {
      answer: (action) => action === 'write Dockerfile',
    });
    assert.equal(await files.checkCommandChanges(trees.baseTree), '');
    writeFiles(stage.root, {
      'a.ts': 'b',
      '.env': 'A=1',
      '.travis.yml': null,
      Dockerfile: 'b',
      'leak.ts': generateGitHubToken(2),
    });
    fs.renameSync(resolvePath('old.ts'), resolvePath('new.ts'));
    for (const [name, to] of Object.entries({ out: '../..', env: '.env', fine: 'a.ts' }))
      fs.symlinkSync(to, resolvePath(name));
    const violations = await findPolicyViolations(trees, await stage.snapshot(), policy);
    assert.deepEqual(
      violations.map(({ action, decision }) => `${decision.rule} ${action}`),
      ['7 write .env', '8 delete .travis.yml', '8 write Dockerfile', '7 write env', '7 write leak.ts', '3 write out'],
    );
    assert.equal((await files.checkCommandChanges(trees.baseTree)).match(/^Undone/gm)?.length, 5);
    assert.deepEqual(await listChangedPaths(), ['Dockerfile', 'a.ts', 'fine', 'new.ts', 'old.ts']);
  });

  it('reports the files of a command that the snapshot omits', async () => {
    const { files, stage, trees, at: resolvePath } = await openGuardedFiles({ 'a.ts': 'a' });
    writeFiles(stage.root, { 'dump.db': '' });
    fs.truncateSync(resolvePath('dump.db'), 2 ** 30);
    runGit(stage.root, 'init', 'inner');
    assert.match(
      await files.checkCommandChanges(trees.baseTree),
      /^dump.db is over 100 MB.*\ninner\/ is a nested repository/,
    );
  });

  it('keeps no unapproved change when the run pauses at the gate', async () => {
    const {
      files,
      stage,
      trees,
      changed: listChangedPaths,
    } = await openGuardedFiles({ 'a.ts': 'a' }, { answer: () => Promise.reject(new Error('paused')) });
    writeFiles(stage.root, { 'a.ts': 'b', Dockerfile: '' });
    await assert.rejects(files.checkCommandChanges(trees.baseTree), /paused/);
    assert.deepEqual(await listChangedPaths(), ['a.ts']);
  });
});
