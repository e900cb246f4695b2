import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openProver, runProgram, skipUnlessInstalled } from '../proof/support.ts';
import { openShell, requireSandbox, withVariables } from '../sandbox/shell-fixture.ts';
import { createTempDirectory } from '../support/environment.ts';
import { createRepository, writeFiles } from '../support/repository.ts';

const listFileStamps = (directory) =>
  fs.globSync('**', { cwd: directory }).map((file) => `${file} ${fs.lstatSync(path.join(directory, file)).mtimeMs}`);

describe('the build output of the checkout', function () {
  this.timeout(300_000);
  requireSandbox();

  it('gives CMake its settings, and only the objects whose inputs are the same on the stage', async function () {
    skipUnlessInstalled(this, 'cmake');
    const root = createRepository({
      '.gitignore': 'build\n',
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.20)\nproject(app C)\noption(EXTRA "" OFF)\nenable_testing()
        if(EXTRA)\nadd_executable(app main.c same.c edited.c)\nendif()\n`,
      'main.c':
        '#include <stdio.h>\nint same(void), edited(void);\nint main(void) { printf("%d %d\\n", same(), edited()); }\n',
      'same.c': '#include "same.h"\nint same(void) { return SAME; }\n',
      'same.h': '#define SAME 1\n',
      'edited.c': '#include "edited.h"\nint edited(void) { return EDITED; }\n',
      'edited.h': '#define EDITED 1\n',
    });
    writeFiles(root, { 'edited.h': '#define EDITED 2\n' });
    runProgram(root, 'sh', '-c', 'cmake -S . -B build -DEXTRA=ON && cmake --build build');
    const stamps = listFileStamps(path.join(root, 'build'));
    const { ok, stage } = await openShell(root);
    const command = 'cmake --build cmake-build-fixproof && cmake-build-fixproof/app';
    const output = await ok(`cmake -S . -B cmake-build-fixproof && ${command}`);
    assert.deepEqual(output.match(/\w+(?=\.c\.o)/g), ['edited']);
    assert.match(output, /^1 1$/m);
    writeFiles(stage.root, { 'same.h': '#define SAME 3\n' });
    assert.match(await ok(command), /^3 1$/m);
    assert.deepEqual(listFileStamps(path.join(root, 'build')), stamps);
  });

  it('gives Cargo the compiled registry packages, but not the repository’s crates', async function () {
    skipUnlessInstalled(this, 'cargo');
    const CARGO_HOME = createTempDirectory('cargo');
    const registry = createTempDirectory('registry');
    writeFiles(registry, {
      'dep-1.0.0/Cargo.toml': '[package]\nname = "dep"\nversion = "1.0.0"\nedition = "2021"\n',
      'dep-1.0.0/src/lib.rs': 'pub const N: i32 = 1;\n',
    });
    runProgram(registry, 'tar', 'czf', 'dep-1.0.0.crate', 'dep-1.0.0');
    const [cksum] = String(runProgram(registry, 'sha256sum', 'dep-1.0.0.crate')).split(' ');
    writeFiles(registry, {
      'index/3/d/dep': JSON.stringify({ name: 'dep', vers: '1.0.0', deps: [], features: {}, cksum }),
    });
    // The sandbox can read the Cargo home's index, so the local registry is kept there.
    fs.cpSync(registry, path.join(CARGO_HOME, 'registry/index/local'), { recursive: true });
    writeFiles(CARGO_HOME, {
      'config.toml': `[source.crates-io]\nreplace-with = "local"\n[source.local]\nlocal-registry = "${CARGO_HOME}/registry/index/local"\n`,
    });
    const createLibrary = (value) => ({
      'src/lib.rs': `#[test]\nfn equals() {\n    assert_eq!(dep::N, ${value});\n}\n`,
    });
    const root = createRepository({
      '.gitignore': 'target\nCargo.lock\n',
      'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\ndep = "1"\n',
      ...createLibrary(2),
    });
    await withVariables({ CARGO_HOME }, async () => {
      writeFiles(root, createLibrary(1));
      runProgram(root, 'cargo', 'test', '--offline', '--lib');
      const { prover, trees, logDirectory } = await openProver(root);
      const { failed } = await prover.runTests(trees.baseTree, { files: ['src/lib.rs'] });
      assert.equal(failed, 1);
      const logs = fs.readdirSync(logDirectory).map((name) => fs.readFileSync(path.join(logDirectory, name), 'utf8'));
      assert.deepEqual(logs.join('').match(/Compiling \w+/g), ['Compiling app'], logs.join(''));
    });
  });

  it('gives Go the user’s build cache', async function () {
    skipUnlessInstalled(this, 'go');
    const GOCACHE = createTempDirectory('go-build');
    const root = createRepository({
      'go.mod': 'module app\ngo 1.20\n',
      'app.go': 'package app\nimport _ "math/bits"\n',
    });
    await withVariables({ GOCACHE }, async () => {
      runProgram(root, 'go', 'build');
      const stamps = listFileStamps(GOCACHE);
      const { ok } = await openShell(root);
      assert.equal(await ok('go build -v 2>&1'), 'app');
      assert.deepEqual(listFileStamps(GOCACHE), stamps);
    });
  });
});
