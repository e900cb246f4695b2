import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { copyDependencies } from '../../src/environment/dependencies/copy.ts';
import { createTempDirectory } from '../support/environment.ts';
import { getCheckoutFingerprint, runGit, createRepository, writeFiles } from '../support/repository.ts';
import { requireSandbox, openShell, withVariables } from '../sandbox/shell-fixture.ts';

const runAsUser = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
const createManifest = (name, fields = {}) => JSON.stringify({ name, version: '1.0.0', ...fields });

describe('copyDependencies with node_modules', () => {
  requireSandbox();
  let root, externalPackage;
  const createRequireCommand = (name) => ['node', '-p', `require('${name}')`];

  before(() => {
    root = createRepository({
      'package.json': createManifest('top', { workspaces: ['packages/*'] }),
      'packages/lib/package.json': createManifest('@own/lib', { bin: { 'own-lib': 'cli.js' } }),
      'packages/lib/index.js': 'module.exports = "old";',
      'packages/lib/cli.js': '#!/usr/bin/env node\nconsole.log(require("./index.js"));',
      'packages/app/package.json': createManifest('app'),
      'test/fixtures/package.json': '{}',
      'test/fixtures/node_modules/tracked.js': 'committed',
    });
    runAsUser(root, 'npm', 'install', '--offline', '--no-package-lock', '--no-audit');
    runGit(root, 'commit', '-am', 'Keep the mode that npm gives to programs');
    externalPackage = createTempDirectory('linked');
    writeFiles(externalPackage, { 'index.js': 'module.exports = "linked";', 'config/.env': 'dummy-marker' });
    writeFiles(root, {
      'node_modules/plugin/index.js': 'module.exports = "plugin of " + require("@own/lib");',
      'packages/app/node_modules/nested/index.js': 'module.exports = "nested";',
      'test/fixtures/node_modules/tracked.js': 'uncommitted',
    });
    fs.symlinkSync(path.join(root, 'packages/lib'), path.join(root, 'packages/app/node_modules/absolute'), 'junction');
    fs.symlinkSync(
      path.relative(path.join(root, 'node_modules'), externalPackage),
      path.join(root, 'node_modules/linked'),
    );
  });

  it('resolves a workspace package to the stage through every kind of link', async () => {
    const { ok, stage } = await openShell(root);
    writeFiles(stage.root, { 'packages/lib/index.js': 'module.exports = "fixed";' });
    const inApp = { cwd: 'packages/app' };
    assert.equal(await ok(createRequireCommand('@own/lib'), inApp), 'fixed');
    assert.equal(await ok(createRequireCommand('absolute'), inApp), 'fixed');
    assert.equal(await ok(createRequireCommand('plugin'), inApp), 'plugin of fixed');
    assert.equal(await ok(createRequireCommand('nested'), inApp), 'nested');
    assert.equal(await ok('own-lib', inApp), 'fixed');
    assert.equal(await ok('cat test/fixtures/node_modules/tracked.js'), 'committed');
  });

  it('exposes a package linked from outside the repository, without its secret files', async () => {
    const { ok, run } = await openShell(root);
    assert.equal(await ok(createRequireCommand('linked')), 'linked');
    assert.doesNotMatch((await run('cat node_modules/linked/config/.env')).all, /dummy-marker/);
  });

  it('excludes the copy from snapshots and keeps it on restore, without an ignore file', async () => {
    const { ok, stage, trees } = await openShell(root);
    assert.equal(await ok('mkdir -p node_modules/.cache node_modules/.vite-temp && git status --porcelain'), '');
    await ok('mkdir packages/lib/node_modules && touch packages/lib/node_modules/installed', { network: true });
    assert.equal(await stage.snapshot(), trees.baseTree);
    await stage.restore(trees.baseTree);
    assert.equal(await ok(createRequireCommand('plugin')), 'plugin of old');
  });

  it('leaves the checkout unchanged after an unsandboxed command, an install and cleanup', async () => {
    const before = getCheckoutFingerprint(root);
    const { ok, stage } = await openShell(root, { sandboxed: false });
    await ok('echo broken >> node_modules/plugin/index.js && echo broken >> node_modules/@own/lib/index.js');
    await ok('npm install --offline --no-audit', { network: true });
    await stage.close();
    assert.deepEqual(getCheckoutFingerprint(root), before);
    assert.ok(fs.existsSync(path.join(externalPackage, 'index.js')));
  });

  it('reuses the copy in the next stage, and refreshes the files that a command or the user changed', async () => {
    const dependencies = {
      'node_modules/a/same': '1',
      'node_modules/a/forged': '1',
      'node_modules/a/updated': '1',
      'node_modules/b/x': '1',
    };
    const repository = createRepository({ 'package.json': '{}' });
    writeFiles(repository, dependencies);
    const decoy = createTempDirectory('decoy');
    const first = await openShell(repository);
    const getChangeTime = ({ stage }) => fs.statSync(path.join(stage.root, 'node_modules/a/same')).ctimeMs;
    const copiedAt = getChangeTime(first);
    await first.ok(
      `cd node_modules && cp -p a/forged was && printf 2 > a/forged && touch -r was a/forged && rm -r b && ln -s '${decoy}' b`,
    );
    await first.stage.close();
    writeFiles(repository, { 'node_modules/a/updated': '3' });
    const second = await openShell(repository);
    assert.equal(await second.ok('cd node_modules && cat a/forged a/updated b/x && ls'), '131a\nb');
    assert.equal(getChangeTime(second), copiedAt);
    assert.deepEqual(fs.readdirSync(decoy), []);
  });

  it('copies from a stage that ran an install, without exposing the targets of its symlinks', async () => {
    const [installer, worker] = [await openShell(root), await openShell(root)];
    const secret = createTempDirectory('private');
    writeFiles(secret, { note: 'dummy-marker' });
    await installer.ok(`echo 'module.exports = "new"' > node_modules/added.js && ln -s '${secret}' node_modules/out`);
    await copyDependencies(installer.stage);
    await copyDependencies(worker.stage, installer.stage);
    await installer.stage.close();
    writeFiles(worker.stage.root, { 'packages/lib/index.js': 'module.exports = "fixed";' });
    assert.equal(await worker.ok(createRequireCommand('added')), 'new');
    assert.equal(await worker.ok(createRequireCommand('absolute'), { cwd: 'packages/app' }), 'fixed');
    assert.doesNotMatch((await worker.run('cat node_modules/out/note')).all, /dummy-marker/);
  });
});

describe('copyDependencies with an editable Python install', () => {
  requireSandbox();
  const MODULES = ['by_path', 'by_finder', 'by_egg_link'];
  const createSources = (value) => ({
    'src/by_path.py': `VALUE = "${value}"`,
    'flat/renamed.py': `VALUE = "${value}"`,
    'legacy/by_egg_link.py': `VALUE = "${value}"`,
  });
  const PRINT_VALUES_SCRIPT = `import ${MODULES.join(', ')}, third_party; print(${MODULES.map((name) => `${name}.VALUE`).join(', ')})`;

  /** Creates a real virtualenv with the three forms of editable install: .pth file, egg-link and import finder. */
  function createEditableInstall(root, environment) {
    runAsUser(root, 'python3', '-m', 'venv', '--without-pip', environment);
    const python = path.join(environment, 'bin/python');
    writeFiles(runAsUser(root, python, '-c', 'import site; print(site.getsitepackages()[0])'), {
      'third_party.py': '',
      '__editable__.by_path.pth': `${root}/src\n`,
      'by-egg-link.egg-link': `${root}/legacy\n.`,
      'easy-install.pth': `${root}/legacy\n`,
      '__editable__.by_finder.pth': 'import __editable___by_finder',
      '__editable___by_finder.py': `import sys, importlib.util
MAPPING = {'by_finder': '${root}/flat/renamed'}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING: return importlib.util.spec_from_file_location(name, MAPPING[name] + '.py')
sys.meta_path.append(Finder)`,
    });
    fs.writeFileSync(path.join(environment, 'bin/show'), `#!${python}\n${PRINT_VALUES_SCRIPT}\n`, { mode: 0o755 });
    fs.appendFileSync(path.join(environment, 'bin/activate'), 'export TOKEN=dummy-marker\n');
  }

  for (const sandboxed of [true, false]) {
    const mode = sandboxed ? 'sandboxed' : 'unsandboxed';

    it(`loads the staged code from a virtualenv in the repository, ${mode}`, async () => {
      const root = createRepository({ 'pyproject.toml': '', '.gitignore': '_version.py', ...createSources('old') });
      createEditableInstall(root, path.join(root, '.venv'));
      writeFiles(root, { 'src/_version.py': 'V = 7', 'src/own.egg-info/PKG-INFO': 'Name: own\nVersion: 7' });
      const before = getCheckoutFingerprint(root);
      await withVariables({ FIXPROOF_HOME: createTempDirectory('Application Support') }, async () => {
        const { ok, stage, trees } = await openShell(root, { sandboxed });
        assert.equal(await stage.snapshot(), trees.baseTree);
        writeFiles(stage.root, createSources('new'));
        assert.equal(await ok(['.venv/bin/python', '-I', '-c', PRINT_VALUES_SCRIPT]), 'new new new');
        assert.equal(await ok('show'), 'new new new');
        assert.equal(await ok('. .venv/bin/activate && echo "$TOKEN$VIRTUAL_ENV"'), path.join(stage.root, '.venv'));
        const version = 'import _version, importlib.metadata as m; print(_version.V, m.version("own"))';
        assert.equal(await ok(['python', '-c', version]), '7 7');
      });
      assert.deepEqual(getCheckoutFingerprint(root), before);
    });

    it(`loads the staged code from a virtualenv outside the repository, ${mode}`, async () => {
      const root = createRepository({ 'pyproject.toml': '', ...createSources('old') });
      const environment = createTempDirectory('environment');
      createEditableInstall(root, environment);
      await withVariables({ PATH: `${environment}/bin:${process.env.PATH}` }, async () => {
        const { ok, stage } = await openShell(root, { sandboxed });
        writeFiles(stage.root, createSources('new'));
        assert.equal(await ok('show'), 'new new new');
        assert.equal(await ok('show', { env: { PYTHONPATH: 'other' } }), 'new new new');
      });
    });
  }
});
