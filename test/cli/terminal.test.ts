import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { CLI_PATH, runFixproof } from '../support/cli.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';
import { callDone, callEdit, callFindings, FIX_EDIT, TEST_EDIT } from '../support/models/scripts.ts';

const COLOUR_PATTERN = /\x1b\[\d+m/;

/** Runs the CLI on a real pseudo-terminal. */
function spawnInTerminal({ root, env }, line, more = {}) {
  const child = spawn(
    'script',
    ['-qec', `stty cols 120; exec '${process.execPath}' '${CLI_PATH}' ${line}`, '/dev/null'],
    {
      cwd: root,
      env: { ...process.env, CI: undefined, TERM: 'xterm-256color', ...env, ...more },
    },
  );
  let [screen, seen] = ['', 0];
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  const closed = once(child, 'close');
  return {
    /** Waits for a prompt, then types the answer. */
    answer: async (prompt, keys) => {
      while (!prompt.test(stripVTControlCharacters(screen.slice(seen)))) {
        assert.equal(child.exitCode, null, screen);
        await sleep(10);
      }
      seen = screen.length;
      child.stdin.write(keys);
    },
    ended: async () => ({ code: (await closed)[0], screen }),
  };
}

describe('fixproof at a terminal', () => {
  afterEach(closeScenarios);
  before(function () {
    if (process.platform !== 'linux' || spawnSync('script', ['--version']).error) this.skip();
  });

  it('prompts at each gate of a guided run, with a coloured diff that escapes control characters', async () => {
    const agentReplies = [
      [callFindings()],
      [FIX_EDIT, TEST_EDIT, callEdit('README.md', 'Widgets', 'Wid\u202egets'), callDone()],
    ];
    const fixture = await createScenario({ github: true, replies: { engineer: agentReplies } });
    const { answer, ended } = spawnInTerminal(fixture, 'resolve "#42" --autonomy guided');
    await answer(/Work on this ticket\?[^]*> /, 'maybe\r');
    await answer(/Type one of the letters[^]*> /, 'Y\r');
    await answer(/as bug work\?[^]*> /, 't\r');
    await answer(/Which one.*\? /, 'chore\r');
    await answer(/this plan\?[^]*> /, 'c\r');
    await answer(/Accept this change\?[^]*> /, 'd\r');
    await answer(/Which one.*\? /, 'b\r');
    const { code, screen } = await ended();
    assert.deepEqual([code, fixture.gh.pulls], [0, []]);
    assert.match(fixture.listBranches()[0], /^chore\//);
    assert.match(screen, /\x1b\[31m- {2}return a - b;.*\s+\x1b\[32m\+ {2}return a \+ b;/);
    assert.match(screen, /\+# Wid\\u\{202e\}gets/);
  });

  it('omits colour with NO_COLOR, and prints the resume command on Ctrl-C at a gate', async () => {
    const { answer, ended } = spawnInTerminal(
      await createScenario({ github: true }),
      'resolve "#42" --autonomy guided',
      {
        NO_COLOR: '1',
      },
    );
    await answer(/Work on this ticket\?[^]*> /, '\x03');
    const { code, screen } = await ended();
    assert.equal(code, 130);
    assert.match(screen, /cancelled[^]*fixproof resume \d+-/);
    assert.doesNotMatch(screen, COLOUR_PATTERN);
  });
});

describe('fixproof in a pipe', () => {
  afterEach(closeScenarios);

  it('exits on the first Ctrl-C while it reads stdin', async () => {
    for (const args of [
      ['resolve', '-'],
      ['prove', '--patch', '-'],
    ]) {
      const child = spawn(process.execPath, [CLI_PATH, ...args]);
      // The input exceeds the pipe buffer, so the command is reading by the time the write completes.
      await new Promise((written) => child.stdin.write('x'.repeat(2 ** 20), written));
      child.kill('SIGINT');
      assert.deepEqual(await once(child, 'exit'), [130, null]);
    }
  });

  it('prints plain lines, and finishes a run after stdout is closed', async () => {
    const { root, env, ticket, listBranches } = await createScenario();
    const child = spawn(process.execPath, [CLI_PATH, 'resolve', ticket], {
      cwd: root,
      env: { ...process.env, ...env },
    });
    assert.match(String(await once(child.stderr, 'data')), /^preflight\n[^\x1b]*$/);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    assert.deepEqual([await once(child, 'exit'), listBranches().length], [[0, null], 2]);
  });

  it('prints the data to approve when a run pauses at a gate', async () => {
    const { root, env, ticket } = await createScenario();
    const { code, stdout, stderr } = await runFixproof(['resolve', ticket, '--autonomy', 'confirm-plan'], {
      cwd: root,
      env,
    });
    assert.equal(code, 3);
    assert.match(stderr + stdout, /Plan: Use plus[^]*fixproof resume \S+ --approve/);
  });

  it('prints the pull request URL when a run fails after opening it', async () => {
    const { root, env, gh } = await createScenario({ github: true });
    gh.failNext(/POST .*labels$/, { status: 400 });
    const { stdout } = await runFixproof(['resolve', '#42'], { cwd: root, env });
    assert.match(stdout, /\/pull\/101$/m);
  });

  it('refers to --help, which has examples, for an unknown option', async () => {
    assert.match((await runFixproof(['resolve', '--delivr'])).stderr, /Did you mean --deliver[^]*--help/);
    assert.match((await runFixproof(['resolve', '--help'])).stdout, /Examples:\n {2}fixproof resolve "#42"/);
  });
});
