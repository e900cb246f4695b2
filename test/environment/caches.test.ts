import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { copyDependencies } from '../../src/environment/dependencies/copy.ts';
import { createTempDirectory } from '../support/environment.ts';
import { createRepository, writeFiles } from '../support/repository.ts';
import { isInstalled, requireSandbox, openShell, withVariables } from '../sandbox/shell-fixture.ts';

describe('tool caches', () => {
  requireSandbox();

  it('persist across the stages of one repository only', async () => {
    const root = createRepository({ 'a.txt': '' });
    const first = await openShell(root);
    await first.ok('echo kept > ~/.cache/note && echo lost > ~/note');
    await first.stage.close();
    assert.equal((await (await openShell(root)).run('cat ~/.cache/note ~/note')).out, 'kept');
    assert.equal((await (await openShell(createRepository({}))).run('cat ~/.cache/note')).out, '');
  });

  it('serve the user’s Go modules without modifying them', async function () {
    if (!isInstalled('go')) this.skip();
    const GOMODCACHE = createTempDirectory('modules');
    const versions = path.join(GOMODCACHE, 'cache/download/example.test/dep/@v');
    const definition = 'module example.test/dep\n';
    writeFiles(versions, { 'v1.0.0.mod': definition, 'v1.0.0.info': '{"Version":"v1.0.0"}' });
    const cwd = createTempDirectory('module');
    writeFiles(cwd, { 'example.test/dep@v1.0.0/dep.go': 'package dep\nconst N = 1\n' });
    const zip = 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], "w").write("example.test/dep@v1.0.0/dep.go")';
    execFileSync('python3', ['-c', zip, path.join(versions, 'v1.0.0.zip')], { cwd });
    const root = createRepository({
      'go.mod': 'module app\ngo 1.18\nrequire example.test/dep v1.0.0\n',
      'app.go': 'package app\nimport "example.test/dep"\nconst N = dep.N\n',
    });
    await withVariables({ GOMODCACHE }, async () => {
      const { ok } = await openShell(root);
      assert.equal(await ok('go build -mod=mod ./... && go list -deps'), 'example.test/dep\napp');
    });
    assert.deepEqual(fs.readdirSync(GOMODCACHE), ['cache']);
  });

  it('make Cargo rebuild the output that an earlier stage left', async function () {
    if (!isInstalled('cargo')) this.skip();
    const createProgram = (word) => ({ 'src/main.rs': `fn main() { println!("${word}"); }` });
    const root = createRepository({
      'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\n',
      ...createProgram('old'),
    });
    const [first, second] = [await openShell(root), await openShell(root, { withDependencies: false })];
    writeFiles(first.stage.root, createProgram('new'));
    assert.equal(await first.ok('cargo run -q'), 'new');
    await first.stage.close();
    await copyDependencies(second.stage);
    assert.equal(await second.ok('target/debug/app && cargo run -q && rm Cargo.lock'), 'new\nold');
    assert.equal(await second.stage.snapshot(), second.trees.baseTree);
  });
});
