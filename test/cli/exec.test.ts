import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isInstalled, requireSandbox } from '../sandbox/shell-fixture.ts';
import { CLI_PATH, runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { getCheckoutFingerprint, createRepository, writeFiles } from '../support/repository.ts';

describe('fixproof exec', () => {
  requireSandbox();
  let cwd;
  const listOpenStages = () =>
    fs.readdirSync(path.join(env.FIXPROOF_HOME, 'stages')).filter((name) => name.endsWith('-exec'));
  const env = { FIXPROOF_HOME: createTempDirectory('state'), GITHUB_TOKEN: 'dummy-token' };
  const runExec = (...args) => runFixproof(['exec', ...args], { cwd, env });

  before(() => {
    cwd = createRepository({ 'package.json': '{}', 'sub/a.txt': 'committed\n' });
    writeFiles(cwd, { 'sub/a.txt': 'uncommitted\n', 'node_modules/dep/index.js': 'console.log("dep")' });
  });

  it('has no dot directory in the stage path, which web servers and globs would skip', async () => {
    const { stdout } = await runFixproof(['exec', 'pwd'], {
      cwd,
      env: { FIXPROOF_HOME: '', HOME: createTempDirectory('home') },
    });
    assert.match(stdout, /^(\/[^./][^/]*)+$/);
  });

  it('runs on the commit with the dependencies, and passes output and exit code through', async () => {
    const before = getCheckoutFingerprint(cwd);
    const script = 'cat sub/a.txt; node -r dep -e ""; echo "[$GITHUB_TOKEN]" >&2; rm -r sub node_modules; exit 7';
    const { code, stdout, stderr } = await runExec('--', 'sh', '-c', script);
    assert.deepEqual({ code, stdout, stderr }, { code: 7, stdout: 'committed\ndep\n', stderr: '[]\n' });
    assert.deepEqual(getCheckoutFingerprint(cwd), before);
    assert.deepEqual(listOpenStages(), []);
  });

  it('starts in the same subdirectory, and runs a single argument as a shell command', async () => {
    assert.equal((await runExec('--repo-path', 'sub', '--', 'ls && echo done')).stdout, 'a.txt\ndone\n');
  });

  it('reports the changes that a run would not keep', async () => {
    const { code, stderr } = await runExec(
      '--',
      'mkdir -p .github/workflows && touch .github/workflows/ci.yml .env ok.js',
    );
    assert.equal(code, 0);
    assert.match(stderr, /would ask first.*ci\.yml/);
    assert.match(stderr, /would refuse.*\.env/);
    assert.doesNotMatch(stderr, /ok\.js/);
  });

  it('streams output, and cleans up after Ctrl-C or when stdout is closed', async () => {
    for (const [code, stop] of [
      [130, (child) => child.kill('SIGINT')],
      [141, (child) => child.stdout.destroy()],
    ] as const) {
      const child = spawn(process.execPath, [CLI_PATH, 'exec', '--', 'while echo tick; do sleep 0.05; done'], {
        cwd,
        env: { ...process.env, ...env },
      });
      await once(child.stdout, 'data');
      stop(child);
      assert.deepEqual(await once(child, 'exit'), [code, null]);
      assert.deepEqual(listOpenStages(), []);
    }
  });

  it('leaves no child process when it is killed, with or without the sandbox', async () => {
    const ticker = 'sh -c "for i in \\$(seq 600); do echo >>ticks; sleep 0.1; done" & sleep 0.2; pwd; wait';
    const kills = [[], ['--no-sandbox']].map(async (flags) => {
      const child = spawn(process.execPath, [CLI_PATH, 'exec', ...flags, '--', `touch ticks; ${ticker}`], {
        cwd,
        env: { ...process.env, FIXPROOF_HOME: createTempDirectory('state') },
      });
      const ticks = path.join(String(await once(child.stdout, 'data')).trim(), 'ticks');
      child.kill('SIGKILL');
      for (let seen = -1; seen !== fs.statSync(ticks).size; await sleep(1000)) seen = fs.statSync(ticks).size;
      assert.ok(fs.statSync(ticks).size < 600);
    });
    await Promise.all(kills);
  });

  describe('without a sandbox', () => {
    const PATH = createTempDirectory('bin');
    before(function () {
      if (process.platform !== 'linux') this.skip();
      fs.symlinkSync(execFileSync('sh', ['-c', 'command -v git']).toString().trim(), path.join(PATH, 'git'));
    });
    const bare = (...args) =>
      runFixproof(['exec', ...args, '--', 'echo "ran$GITHUB_TOKEN"'], { cwd, env: { ...env, PATH } });

    it('reports the missing sandbox and fails, unless --no-sandbox is set', async () => {
      const refused = await bare();
      assert.deepEqual([refused.code, refused.stdout], [1, '']);
      assert.match(refused.stderr, /no sandbox here.*Install the package "bubblewrap".*--no-sandbox/);
      assert.equal((await bare('--no-sandbox')).stdout, 'ran\n');
    });

    it('asks for confirmation at a terminal', function () {
      if (!isInstalled('script')) this.skip();
      const line = `PATH='${PATH}' '${process.execPath}' '${CLI_PATH}' exec -- 'echo $((6 * 7))'`;
      const answer = (input) =>
        spawnSync('script', ['-qec', line, '/dev/null'], { cwd, input, encoding: 'utf8' }).stdout;
      assert.match(answer('y\n'), /\[y\/N\][^]*42/);
      assert.match(answer('\n'), /was not run/);
    });

    it('rejects a sandbox program that does not isolate the command', async () => {
      fs.writeFileSync(
        path.join(PATH, 'bwrap'),
        '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done\nshift\nexec "$@"\n',
        { mode: 0o755 },
      );
      assert.match((await bare()).stderr, /does not work here \(the probe command was not isolated\)/);
    });
  });
});
