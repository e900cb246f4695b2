import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { buildSeatbeltArgs } from '../../src/sandbox/seatbelt.ts';
import { createTempDirectory } from '../support/environment.ts';
import { createRepository, writeFiles } from '../support/repository.ts';
import { requireSandbox, openShell, withVariables } from './shell-fixture.ts';

const TOKEN = 'dummy-token-91c2';

for (const sandboxed of [true, false]) {
  describe(sandboxed ? 'Shell with the sandbox' : 'Shell without the sandbox', () => {
    if (sandboxed) requireSandbox();
    let root, session;
    before(async () => {
      root = createRepository({
        'sub/a.txt': 'a\n'.repeat(500),
        '.env': `KEY=${TOKEN}`,
        '.npmrc': `legacy-peer-deps=true\n//127.0.0.1/:_authToken=${TOKEN}\n`,
        'pom.xml': '',
        'Cargo.toml': '',
      });
      session = await openShell(root, { sandboxed });
    });

    /** Whether the process that appends to the file `name` every 10 ms has exited. */
    async function hasStopped(name) {
      const getSize = () => fs.statSync(path.join(session.shell.scratch, name)).size;
      await setTimeout(100);
      const before = getSize();
      await setTimeout(150);
      return getSize() === before;
    }
    const buildHeartbeatCommand = (name) => `while :; do echo >> '${session.shell.scratch}/${name}'; sleep 0.01; done`;

    it('passes through arguments, stdin, cwd and the exit code', async () => {
      const { run, ok } = session;
      assert.equal(await ok(['printf', '%s|', '$HOME', 'a b', '--x']), '$HOME|a b|--x|');
      assert.equal(await ok('cat; ls', { input: 'in\n', cwd: 'sub' }), 'in\na.txt');
      assert.equal((await run('exit 42')).code, 42);
      assert.equal((await run(['no-such-program'])).code, 127);
    });

    it('waits for neither input nor a pager', async () => {
      assert.match(await session.ok('read answer; git --paginate log --format=%s; git --paginate grep -c a'), /500$/);
    });

    it('kills a command and its children on timeout, and keeps its output', async () => {
      const { timedOut, out } = await session.run(`(${buildHeartbeatCommand('watch')}) & echo watching; wait`, {
        timeoutMs: 1000,
      });
      assert.deepEqual({ timedOut, out }, { timedOut: true, out: 'watching' });
      assert.ok(await hasStopped('watch'));
    });

    it('kills a command when the signal aborts', async () => {
      const controller = new AbortController();
      const how = { signal: controller.signal, onOutput: () => controller.abort() };
      await assert.rejects(session.run('echo started; sleep 600', how), { name: 'AbortError' });
    });

    it('does not wait for a child that holds its output open', async () => {
      const { code, timedOut } = await session.run(`(${buildHeartbeatCommand('child')}) & sleep 0.2`);
      assert.deepEqual({ code, timedOut }, { code: 0, timedOut: false });
      assert.ok(await hasStopped('child'));
    });

    it('keeps both ends of 50 MB of output', async () => {
      const out = await session.ok('echo first; yes | head -c 50000000; echo last', { maxBytes: 1000 });
      assert.match(out, /^first\n[^]*bytes cut[^]*last$/);
      assert.ok(out.length < 1100);
    });

    it('exposes a tracked secret file as empty', async () => {
      assert.equal(await session.ok('cat .env .npmrc'), '');
    });

    it('passes the registry settings but no token, even with network access', async () => {
      const HOME = createTempDirectory('home');
      const url = `http://me:${TOKEN}@127.0.0.1:1/`;
      writeFiles(HOME, {
        '.npmrc': `\uFEFFregistry=${url}npm\r\n//127.0.0.1/:_authToken=${TOKEN}\r\n# ${TOKEN}\r\n`,
        '.config/pip/pip.conf': `[global]\nindex-url = ${url}pip\nextra-index-url =\n  ${url}more\n`,
        '.cargo/config.toml': `[registries.own]\nindex = "sparse+${url}cargo/"\ntoken = "${TOKEN}"\n[env]\nKEY = "${TOKEN}"`,
        '.m2/settings.xml': `<settings><servers><server><password>${TOKEN}</password></server></servers>
          <mirrors><mirror><url>${url}maven</url><mirrorOf>*</mirrorOf></mirror></mirrors></settings>`,
      });
      const tokens = { GITHUB_TOKEN: TOKEN, ANTHROPIC_API_KEY: TOKEN, DATABASE_URL: TOKEN, SSH_AUTH_SOCK: TOKEN };
      const variables = { ...tokens, HOME, CARGO_HOME: `${HOME}/.cargo`, GOPROXY: `${url}go`, MINE: 'passed' };
      await withVariables(variables, async () => {
        const { ok } = await openShell(root, { sandboxed, sandbox: { passEnvironment: ['MINE'] } });
        const seen = await ok('env; cat ~/.npmrc ~/.pip/* ~/.m2/*.xml "$CARGO_HOME"/*.toml', { network: true });
        assert.ok(!seen.includes(TOKEN), seen);
        for (const tool of ['npm', 'pip', 'more', 'cargo', 'maven', 'go'])
          assert.ok(seen.includes(`//127.0.0.1:1/${tool}`), tool);
        assert.match(seen, /^MINE=passed$/m);
        assert.match(seen, /^legacy-peer-deps=true$/m);
      });
    });
  });
}

describe('buildSeatbeltArgs', () => {
  it('builds a balanced, deny-by-default profile that takes paths only as parameters', () => {
    const real = '/Users/a") (allow default) ("';
    const [, profile, ...parameters] = buildSeatbeltArgs({
      rules: [{ named: real, real, access: 'write' }],
      network: false,
    });
    assert.equal(profile.split('(').length, profile.split(')').length);
    assert.match(profile, /^\(version 1\)\n\(deny default\)/);
    assert.doesNotMatch(profile, /allow default|remote ip "\*/);
    assert.deepEqual(parameters, [`-DP0=${real}`]);
  });
});
