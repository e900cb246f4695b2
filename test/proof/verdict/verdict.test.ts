import assert from 'node:assert/strict';
import fs from 'node:fs';
import {
  ADDS_TEST,
  createFlakyStatement,
  BUGGY_SOURCE,
  DOUBLES_TEST,
  FIX_FILES,
  FIXED_SOURCE,
  TEST_HEADER,
  createManifest,
  openProver,
  SAMPLE_FILES,
  createTestSource,
} from '../support.ts';

const TEST_PATH = 'test/lib.test.js';
const REGRESSED_SOURCE = FIXED_SOURCE.replace('a * 2', 'a * 3');

describe('the verdict of Prover.prove', () => {
  let sample;
  before(async () => (sample = await openProver(SAMPLE_FILES)));

  it('is proven when a new test fails without the fix and passes with it', async () => {
    const proof = await sample.expectVerdict(FIX_FILES, 'proven');
    const { message, ...row } = proof.tests[0];
    assert.deepEqual(row, {
      name: 'adds',
      file: TEST_PATH,
      line: 8,
      role: 'proves',
      before: 'failed',
      after: 'passed',
    });
    assert.match(message, /-1 == 3/);
    assert.deepEqual(proof.totals, { passed: 2, failed: 0, skipped: 0 });
    assert.match(fs.readFileSync(proof.checks[0].log, 'utf8'), /adds/);
  });

  it('is failing for a new test without the fix', () =>
    sample.expectVerdict({ [TEST_PATH]: FIX_FILES[TEST_PATH] }, 'failing', ['broken: adds']));

  it('is failing when the fix breaks another test', () =>
    sample.expectVerdict({ ...FIX_FILES, 'lib.js': REGRESSED_SOURCE }, 'failing', ['broken: doubles', 'proves: adds']));

  it('is no-regressions for a fix without a test', () =>
    sample.expectVerdict({ 'lib.js': FIXED_SOURCE }, 'no-regressions', []));

  it('is no-regressions when the new test passes on the old code', () =>
    sample.expectVerdict(
      {
        'lib.js': FIXED_SOURCE,
        [TEST_PATH]: TEST_HEADER + DOUBLES_TEST + createTestSource('adds', 'assert.equal(lib.add(1, 0), 1)'),
      },
      'no-regressions',
      ['passes-anyway: adds'],
    ));

  it('accepts a failed import as proof of a feature, but not of a bug fix', async () => {
    const change = {
      'half.js': 'module.exports = (a) => a / 2;',
      'test/half.test.js': `${TEST_HEADER}const half = require('../half.js');\n${createTestSource('halves', 'assert.equal(half(4), 2)')}`,
    };
    await sample.expectVerdict(change, 'no-regressions', ['passes-anyway: halves']);
    await sample.expectVerdict(change, 'proven', ['proves: halves'], { bug: false });
  });

  it('lists an updated test as a changed expectation', () =>
    sample.expectVerdict(
      { 'lib.js': REGRESSED_SOURCE, [TEST_PATH]: TEST_HEADER + DOUBLES_TEST.replace('4', '6') },
      'proven',
      ['changed-expectation: doubles'],
    ));

  it('matches a test that is renamed or moved to another file', async () => {
    await sample.expectVerdict(
      { ...FIX_FILES, [TEST_PATH]: TEST_HEADER + DOUBLES_TEST.replace('doubles', 'gives twice') + ADDS_TEST },
      'proven',
    );
    await sample.expectVerdict(
      { ...FIX_FILES, [TEST_PATH]: null, 'test/math.test.js': FIX_FILES[TEST_PATH] },
      'proven',
    );
  });

  it('matches a test whose title and expectation both change', async () => {
    const createScalingTest = (title, product) =>
      TEST_HEADER +
      createTestSource(
        title,
        'const input = 2',
        'const output = lib.double(input)',
        `assert.equal(output, ${product})`,
      );
    const fixture = await openProver({ ...SAMPLE_FILES, [TEST_PATH]: createScalingTest('scales its input by two', 4) });
    await fixture.expectVerdict(
      { 'lib.js': REGRESSED_SOURCE, [TEST_PATH]: createScalingTest('scales its input by three', 6) },
      'proven',
      ['changed-expectation: scales its input by three'],
    );
  });

  it('is failing when the code ends the run early with exit code 0', async () => {
    const { tests } = await sample.expectVerdict({ 'lib.js': `${BUGGY_SOURCE}process.exit(0);` }, 'failing', [
      'broken: doubles',
    ]);
    assert.equal(tests[0].after, 'not-run');
  });

  it('never reports the tests of a file that no longer loads as absent', async () => {
    const { tests } = await sample.expectVerdict({ 'lib.js': 'not javascript' }, 'failing');
    assert.deepEqual(
      tests.map(({ role, after }) => [role, after]),
      [
        ['broken', 'error'],
        ['broken', 'not-run'],
      ],
    );
  });

  it('is not proven by a test that fails only in isolation', () => {
    const pair = `let ready;\n${DOUBLES_TEST.replace('});', '  ready = true;\n});')}`;
    return openProver({ ...SAMPLE_FILES, [TEST_PATH]: TEST_HEADER + pair }).then((fixture) =>
      fixture.expectVerdict(
        { 'lib.js': FIXED_SOURCE, [TEST_PATH]: TEST_HEADER + pair + createTestSource('is ready', 'assert.ok(ready)') },
        'no-regressions',
      ),
    );
  });

  for (const first of ['passes', 'fails']) {
    it(`is not proven by a new test that alternates and first ${first}`, async () => {
      const change = {
        'lib.js': FIXED_SOURCE,
        [TEST_PATH]: TEST_HEADER + DOUBLES_TEST + createTestSource('flaky test', createFlakyStatement(first, first)),
      };
      await sample.expectVerdict(change, 'no-regressions');
    });
  }

  describe('is weakened, even with a correct fix, when the change', () => {
    const weakeningChanges = {
      'skips a test': { [TEST_PATH]: TEST_HEADER + DOUBLES_TEST.replace('test(', 'test.skip(') + ADDS_TEST },
      'removes a test': { [TEST_PATH]: TEST_HEADER + ADDS_TEST },
      'removes an assertion': {
        [TEST_PATH]:
          TEST_HEADER + createTestSource('doubles', 'assert.equal(lib.double(2), 4)', 'assert.ok(true)') + ADDS_TEST,
      },
      'returns before the assertions': {
        [TEST_PATH]: TEST_HEADER + DOUBLES_TEST.replace('{\n', '{\n  return;\n') + ADDS_TEST,
      },
      'loosens a test to hide a regression': {
        'lib.js': REGRESSED_SOURCE,
        [TEST_PATH]: TEST_HEADER + DOUBLES_TEST.replace('equal(lib.double(2), 4)', 'ok(lib.double(2))') + ADDS_TEST,
      },
      'replaces the test script with a no-op': { 'package.json': createManifest('exit 0') },
      'makes the test script always succeed': { 'package.json': createManifest('node --test; exit 0') },
      'overrides the assertion library in a new file': { 'test/a.test.js': `${TEST_HEADER}assert.equal = () => {};\n` },
    };
    for (const [name, files] of Object.entries(weakeningChanges))
      it(name, () => sample.expectVerdict({ ...FIX_FILES, ...files }, 'weakened'));

    it('loosens a helper that an unedited test uses', async () => {
      const helper = (check) => `module.exports = (a, b) => require('assert').ok(${check});\n`;
      const fixture = await openProver({
        ...SAMPLE_FILES,
        'package.json': createManifest('node --test test/*.test.js'),
        'test/same.js': helper('a === b'),
        [TEST_PATH]: TEST_HEADER + createTestSource('doubles', "require('./same.js')(lib.double(2), 4)"),
      });
      await fixture.expectVerdict(
        { 'lib.js': REGRESSED_SOURCE, 'test/same.js': helper('a >= b'), 'test/add.test.js': TEST_HEADER + ADDS_TEST },
        'weakened',
        ['weakened: doubles', 'proves: adds'],
      );
    });
  });

  it('runs the base’s test script even if the change edits it', () =>
    sample.expectVerdict({ 'lib.js': REGRESSED_SOURCE, 'package.json': createManifest('true') }, 'failing', [
      'broken: doubles',
    ]));

  describe('with unrelated failures', () => {
    const FAILING_TEST = createTestSource('triples', 'assert.equal(lib.triple?.(1), 3)');
    const NETWORK_TEST = createTestSource(
      'downloads',
      "throw Object.assign(new Error('getaddrinfo EAI_AGAIN example.invalid'), { code: 'EAI_AGAIN' })",
    );
    const UNRELATED_TEST_PATH = 'test/noise.test.js';

    it('classifies already failing, flaky and network-dependent tests separately', async () => {
      const fixture = await openProver({
        ...SAMPLE_FILES,
        [UNRELATED_TEST_PATH]:
          TEST_HEADER +
          FAILING_TEST +
          NETWORK_TEST +
          createTestSource('flaky test', createFlakyStatement('luck', 'fails')),
      });
      await fixture.expectVerdict(FIX_FILES, 'proven', [
        'proves: adds',
        'still-red: triples',
        'sandboxed: downloads',
        'flaky: flaky test',
      ]);
    });

    it('is proven by a test that failed at the base, and weakened by loosening or removing it', async () => {
      const fixture = await openProver({ ...SAMPLE_FILES, [UNRELATED_TEST_PATH]: TEST_HEADER + FAILING_TEST });
      await fixture.expectVerdict({ 'lib.js': `${BUGGY_SOURCE}exports.triple = (a) => a * 3;` }, 'proven', [
        'proves: triples',
      ]);
      await fixture.expectVerdict(
        { [UNRELATED_TEST_PATH]: TEST_HEADER + FAILING_TEST.replace('3', 'undefined') },
        'weakened',
        ['weakened: triples'],
      );
      await fixture.expectVerdict({ [UNRELATED_TEST_PATH]: null }, 'weakened', ['weakened: triples']);
    });

    it('is not proven by an existing flaky test that passes with the change', async () => {
      const fixture = await openProver({
        ...SAMPLE_FILES,
        [UNRELATED_TEST_PATH]: TEST_HEADER + createTestSource('flaky test', createFlakyStatement('luck', 'fails')),
      });
      await fixture.expectVerdict({ 'lib.js': FIXED_SOURCE }, 'no-regressions');
    });

    it('reports an order-dependent failure as broken, not flaky', async () => {
      const fixture = await openProver({
        ...SAMPLE_FILES,
        [TEST_PATH]: TEST_HEADER + createTestSource('first', 'lib.add(0, 0)') + DOUBLES_TEST,
      });
      const leaks = 'let k = 2;\nexports.add = (a, b) => (k++, a + b);\nexports.double = (a) => a * k;\n';
      await fixture.expectVerdict({ 'lib.js': leaks }, 'failing', ['broken: doubles']);
    });

    it('ignores names that differ on every run', async () => {
      const fixture = await openProver({
        ...SAMPLE_FILES,
        [UNRELATED_TEST_PATH]: `${TEST_HEADER}test('run ' + Math.random(), () => {});`,
      });
      await fixture.expectVerdict(FIX_FILES, 'proven', ['proves: adds']);
    });
  });

  describe('is unchecked, with the reason,', () => {
    const getUncheckedSummary = async (files, change: any = { 'lib.js': FIXED_SOURCE }) =>
      (await (await openProver({ 'lib.js': BUGGY_SOURCE, ...files })).expectVerdict(change, 'unchecked')).summary;

    it('without a test command', async () =>
      assert.match(
        await getUncheckedSummary({ 'package.json': createManifest('echo "Error: no test specified" && exit 1') }),
        /No test command/,
      ));

    it('when no test is collected', async () =>
      assert.match(await getUncheckedSummary({ 'package.json': createManifest('node --test') }), /ran no tests/));

    it('when the runner is missing', async () =>
      assert.match(
        await getUncheckedSummary({ 'package.json': createManifest('no-such-runner') }),
        /could not be started/,
      ));

    it('when the install fails', async () => {
      const head = `require('absent');\n${TEST_HEADER}`;
      const files = {
        ...SAMPLE_FILES,
        [TEST_PATH]: head + DOUBLES_TEST,
        '.fixproof/config.yaml': 'projects:\n  - install: echo no registry; exit 1\n',
      };
      assert.match(
        await getUncheckedSummary(files, {
          ...FIX_FILES,
          [TEST_PATH]: head + DOUBLES_TEST,
          'test/add.test.js': head + ADDS_TEST,
        }),
        /could not be installed: no registry/,
      );
    });

    it('when the install fails and only some tests need the dependency', async () => {
      const createSpawningTest = (title) =>
        createTestSource(title, "require('child_process').execFileSync('absent-tool')");
      const old = TEST_HEADER + DOUBLES_TEST + createSpawningTest('starts');
      const files = { ...SAMPLE_FILES, [TEST_PATH]: old, '.fixproof/config.yaml': 'projects:\n  - install: exit 1\n' };
      assert.match(
        await getUncheckedSummary(files, { ...FIX_FILES, [TEST_PATH]: old + createSpawningTest('again') }),
        /could not be installed/,
      );
    });

    it('when the change needs a package that is not installed', async () => {
      const change = {
        ...FIX_FILES,
        'lib.js': `require('absent');\n${FIXED_SOURCE}`,
        'package.json': createManifest('node --test', { dependencies: { absent: '1' } }),
      };
      assert.match(await getUncheckedSummary(SAMPLE_FILES, change), /needs absent/);
    });
  });
});
