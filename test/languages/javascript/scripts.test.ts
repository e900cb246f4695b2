import assert from 'node:assert/strict';
import fs from 'node:fs';
import { formatProofText } from '../../../src/proof/report.ts';
import {
  ADDS_TEST,
  BUGGY_SOURCE,
  DOUBLES_TEST,
  FIX_FILES,
  FIXED_SOURCE,
  TEST_HEADER,
  createManifest,
  skipUnlessInstalled,
  openProver,
  SAMPLE_FILES,
  createTestSource,
} from '../../proof/support.ts';

const TEST_FILE = 'test/lib.test.js';
const openWithScript = (script, files = {}, manifestFields = {}, settings = {}) =>
  openProver({ ...SAMPLE_FILES, 'package.json': createManifest(script, manifestFields), ...files }, settings);

/** Reports each `var` in lib.js in the usual diagnostic format. */
const LINTER_SOURCE = `const lines = require('fs').readFileSync('lib.js', 'utf8').split('\\n');
lines.forEach((line, i) => line.startsWith('var') && (console.log('lib.js:' + (i + 1) + ':1 no-var ' + line), process.exitCode = 1));`;

describe('Prover with package scripts', () => {
  it('continues after a command that fails at the base, and compares its diagnostics', async () => {
    const session = await openWithScript(
      'npm run lint && node --test',
      { 'lint.js': LINTER_SOURCE, 'lib.js': `var old;\n${BUGGY_SOURCE}` },
      { scripts: { lint: 'node lint.js' } },
    );
    await session.expectVerdict({ ...FIX_FILES, 'lib.js': `${FIXED_SOURCE}var old;\n` }, 'proven');
    const { checks } = await session.expectVerdict(
      { ...FIX_FILES, 'lib.js': `var old;\n${FIXED_SOURCE}var fresh;\n` },
      'failing',
    );
    assert.deepEqual(checks.find(({ kind }) => kind === 'lint').newProblems, ['lib.js:4:1 no-var var fresh;']);
  });

  it('supports a script that wraps the runner, sets NODE_OPTIONS and chooses a reporter', async () => {
    const wrapper = `require('child_process').spawn(process.execPath, ['--test', '--test-reporter=dot'], { stdio: 'inherit', env: { ...process.env, NODE_OPTIONS: '--no-warnings' } }).on('exit', process.exit);`;
    const session = await openWithScript('NODE_OPTIONS=--no-deprecation node wrap.js', { 'wrap.js': wrapper });
    await session.expectVerdict(FIX_FILES, 'proven', ['proves: adds']);
    await session.expectVerdict({ ...FIX_FILES, 'wrap.js': `${wrapper}\nprocess.exitCode = 0;` }, 'weakened');
  });

  it('keeps the results of two invocations of the runner separate', async () => {
    const session = await openWithScript('MODE=a node --test && MODE=b node --test');
    await session.expectVerdict(
      { 'lib.js': `${FIXED_SOURCE}if (process.env.MODE === 'b') exports.double = () => 1;` },
      'failing',
      ['broken: doubles'],
    );
  });

  it('tests each tree against its own build output', async () => {
    const build =
      "const fs = require('fs'); fs.mkdirSync('dist', { recursive: true }); fs.copyFileSync('lib.js', 'dist/lib.js');";
    const header = TEST_HEADER.replace('../lib.js', '..');
    const files = { '.gitignore': 'dist', 'build.js': build, [TEST_FILE]: header + DOUBLES_TEST };
    const session = await openWithScript('node --test', files, {
      main: 'dist/lib.js',
      scripts: { build: 'node build.js' },
    });
    await session.expectVerdict({ ...FIX_FILES, [TEST_FILE]: header + DOUBLES_TEST + ADDS_TEST }, 'proven', [
      'proves: adds',
    ]);
  });

  it('restores the files that a script rewrites before the next run', async () => {
    const session = await openWithScript(`node --test && node -e "require('fs').writeFileSync('lib.js', '')"`);
    await session.expectVerdict(FIX_FILES, 'proven', ['proves: adds']);
  });

  it('ignores a runner that a test starts', async () => {
    const inner = `require('child_process').spawnSync(process.execPath, ['--test', 'data/red.js'], { env: { ...process.env, NODE_TEST_CONTEXT: '' } })`;
    const session = await openWithScript('node --test test', {
      'data/red.js': TEST_HEADER + createTestSource('inner', 'assert.fail()'),
    });
    await session.expectVerdict(
      { ...FIX_FILES, [TEST_FILE]: FIX_FILES[TEST_FILE] + createTestSource('starts', inner) },
      'proven',
      ['proves: adds', 'passes-anyway: starts'],
    );
  });

  it('falls back to the exit code of an unknown runner, and adds a note', async () => {
    const check = "const assert = require('assert'), lib = require('./lib.js');\nassert.equal(lib.double(2), 4);\n";
    const adds = 'assert.equal(lib.add(1, 2), 3);\n';
    const session = await openWithScript('node test.js', { 'test.js': check });
    const { notes } = await session.expectVerdict({ 'lib.js': FIXED_SOURCE, 'test.js': check + adds }, 'proven', [
      'proves: node test.js',
    ]);
    assert.match(notes.join(), /only its exit code counts/);
    await session.expectVerdict({ 'test.js': check + adds }, 'failing');
    await session.expectVerdict(
      { 'lib.js': FIXED_SOURCE, 'test.js': check.replace(/assert\.equal.*/, '') },
      'weakened',
    );
  });

  it('reports each command once, and excludes commands from the test totals', async () => {
    const session = await openWithScript(
      'node --test && false',
      {},
      { scripts: { lint: 'test -f absent', build: 'test -f lib.js' } },
    );
    assert.deepEqual(
      formatProofText(await session.expectVerdict(FIX_FILES, 'proven'))
        .split('\n')
        .slice(2, -1),
      [
        '  was failing already: false: failed → failed',
        '  lint: test -f absent: was failing already, and has no new problem',
        '  passed with the change: node --test; test -f lib.js',
        'With the change: 2 passed, 0 failed, 0 skipped. The whole suite ran (1 test file).',
      ],
    );
  });

  it('runs tests through Make, and reports a command removed from its rule', async function () {
    skipUnlessInstalled(this, 'make');
    const { 'package.json': _, ...files } = SAMPLE_FILES;
    const rule = '.PHONY: test\ntest:\n\tsh test/run.sh\n\tsh test/more.sh\n';
    const session = await openProver({
      ...files,
      [TEST_FILE]: '',
      Makefile: rule,
      'test/run.sh': 'true\n',
      'test/more.sh': 'true\n',
    });
    await session.expectVerdict({ 'lib.js': FIXED_SOURCE, 'test/run.sh': 'grep -q "a + b" lib.js\n' }, 'proven');
    await session.expectVerdict({ Makefile: rule.replace('\tsh test/more.sh\n', '') }, 'weakened');
  });

  it('times out a script that hangs, prints endlessly and leaves a child process', async () => {
    const session = await openWithScript(
      'node check.js',
      { 'check.js': "require('./lib.js');" },
      {},
      { timeoutSeconds: 4 },
    );
    const child = "require('child_process').spawn('sleep', ['600'], { stdio: 'inherit' });";
    const { summary, checks } = await session.expectVerdict(
      {
        'lib.js': `${child} for (;;) require('fs').writeSync(1, 'x'.repeat(999) + '\\n');`
          .replace('for (;;) ', 'for (;;) try { ')
          .concat(' } catch {}'),
      },
      'failing',
    );
    assert.match(summary, /timed out/);
    assert.equal(checks[0].after, 'timed-out');
    assert.ok(fs.statSync(checks[0].log).size < 2_000_000);
  });

  it('proves a fix for a test that never terminates', async () => {
    const session = await openWithScript(
      'node --test',
      { 'lib.js': BUGGY_SOURCE.replace('a - b', '{ for (;;); }') },
      {},
      { timeoutSeconds: 6 },
    );
    await session.expectVerdict(FIX_FILES, 'proven', ['proves: adds']);
  });
});

describe('Prover scheduling', () => {
  it('reads the baseline from the cache in a later run', async () => {
    const first = await openProver(SAMPLE_FILES);
    await first.prover.runBaseline();
    assert.deepEqual(first.progress, ['At the base: node --test']);
    const second = await openProver(first.root);
    await second.expectVerdict(FIX_FILES, 'proven');
    assert.deepEqual(
      second.progress.map((text) => text.split(':')[0]),
      ['With the change', 'Without the fix', 'Reproduced', 'Without the fix', 'With the change'],
    );
  });

  it('returns a new test’s failure without waiting for a slow suite', async () => {
    const session = await openProver({
      ...SAMPLE_FILES,
      'test/slow.test.js': `${TEST_HEADER}test('waits', () => new Promise((done) => setTimeout(done, 3000)));`,
    });
    const { totals } = await session.expectVerdict({ [TEST_FILE]: FIX_FILES[TEST_FILE] }, 'failing', ['broken: adds']);
    assert.deepEqual(totals, { passed: 1, failed: 1, skipped: 0 });
  });
});
