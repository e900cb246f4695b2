import assert from 'node:assert/strict';
import {
  BUGGY_SOURCE,
  FIXED_SOURCE,
  createManifest,
  openProver,
  createRepositoryWithPackages,
} from '../../proof/support.ts';

const TEST_FILE = 'test/lib.test.js';
const createSuite = (header, ...tests) => `${header}\ndescribe('lib', () => {\n${tests.join('')}});\n`;
const createTest = (title, assertionArguments, functionName = 'it') =>
  `  ${functionName}('${title}', () => {\n    assert.equal(${assertionArguments});\n  });\n`;
const FAILING_TEST = createTest('is red', '1, 2');
const DOUBLES_TEST = createTest('doubles', 'lib.double(2), 4');
const ADDS_TEST = createTest('adds (1 + 2)', 'lib.add(1, 2), 3');
const COMMONJS_HEADER = "const assert = require('assert');\nconst lib = require('../lib.js');";
const VITEST_HEADER =
  "import assert from 'assert';\nimport { describe, it } from 'vitest';\nimport lib from '../lib.js';";

const SUITE_RUNNERS = [
  ['mocha@3', 'mocha --bail', COMMONJS_HEADER],
  ['mocha@10', 'mocha --bail --reporter dot --check-leaks', COMMONJS_HEADER],
  ['mocha@12', 'mocha -b --parallel', COMMONJS_HEADER],
  ['jest@24', 'jest --bail --env node', COMMONJS_HEADER],
  ['jest@30', 'jest --bail 1', COMMONJS_HEADER],
  ['vitest@3', 'vitest --bail=1', VITEST_HEADER],
];

describe('JavaScript runners', function () {
  this.timeout(600_000);

  for (const [runner, script, header] of SUITE_RUNNERS) {
    it(`${runner} reports every test despite its fail-fast option`, async () => {
      const files = {
        'package.json': createManifest(script),
        'lib.js': BUGGY_SOURCE,
        [TEST_FILE]: createSuite(header, FAILING_TEST, DOUBLES_TEST),
        'test/other.test.js': createSuite(header, DOUBLES_TEST),
      };
      const { expectVerdict, progress } = await openProver(createRepositoryWithPackages([runner], files));
      const { totals } = await expectVerdict(
        { 'lib.js': FIXED_SOURCE, [TEST_FILE]: createSuite(header, FAILING_TEST, DOUBLES_TEST, ADDS_TEST) },
        'proven',
        ['proves: lib > adds (1 + 2)', 'still-red: lib > is red'],
      );
      assert.deepEqual(totals, { passed: 3, failed: 1, skipped: 0 });
      assert.equal(
        progress.filter((text) => text.startsWith('Without the fix')).length,
        2,
        'the selection must not need a full run without the fix',
      );
    });
  }

  const FLAT_RUNNERS = [
    ['ava@6', 'ava --fail-fast', 'is', ''],
    ['tap@16', 'tap --bail --no-coverage', 'equal', '.test'],
    ['tape@5', 'tape test/*.js', 'equal', ''],
  ];
  for (const [runner, script, equal, member] of FLAT_RUNNERS) {
    it(`${runner} reports every test despite its fail-fast option`, async () => {
      const header = `const test = require('${runner.split('@')[0]}')${member};\nconst lib = require('../lib.js');\n`;
      const createFlatTest = (title, assertionArguments) =>
        `test('${title}', async (t) => {\n  t.${equal}(${assertionArguments});\n});\n`;
      const baseSource = header + createFlatTest('is red', '1, 2') + createFlatTest('doubles', 'lib.double(2), 4');
      const files = { 'package.json': createManifest(script), 'lib.js': BUGGY_SOURCE, [TEST_FILE]: baseSource };
      const { expectVerdict } = await openProver(createRepositoryWithPackages([runner], files));
      const change = { 'lib.js': FIXED_SOURCE, [TEST_FILE]: baseSource + createFlatTest('adds', 'lib.add(1, 2), 3') };
      const { tests } = await expectVerdict(change, 'proven', ['proves: adds', 'still-red: is red']);
      assert.deepEqual([tests[0].file, tests[0].line], [TEST_FILE, 9]);
      assert.match(tests[0].message, /-1/);
    });
  }

  it('fails a tape test whose subtest fails', async () => {
    const header = "const test = require('tape');\ntest('zero', async (t) => t.ok(1));\n";
    const { expectVerdict } = await openProver(
      createRepositoryWithPackages(['tape@5'], {
        'package.json': createManifest(`tape ${TEST_FILE}`),
        [TEST_FILE]: header,
      }),
    );
    const nested = "test('outer', (t) => t.test('inner', async (inner) => inner.fail()));\n";
    await expectVerdict({ [TEST_FILE]: header + nested }, 'failing', ['broken: outer', 'broken: outer > inner']);
  });

  describe('mocha', () => {
    let session;
    before(async () => {
      const files = {
        'package.json': createManifest('mocha'),
        'lib.js': BUGGY_SOURCE,
        [TEST_FILE]: createSuite(COMMONJS_HEADER, DOUBLES_TEST),
      };
      session = await openProver(createRepositoryWithPackages(['mocha@10'], files));
    });

    it('reports `.only` as a weakening', () =>
      session.expectVerdict(
        {
          'lib.js': FIXED_SOURCE,
          [TEST_FILE]: createSuite(COMMONJS_HEADER, DOUBLES_TEST, ADDS_TEST.replace('it(', 'it.only(')),
        },
        'weakened',
      ));

    it('reports the tests after a failed hook or import as not run', async () => {
      for (const code of ['before(() => assert.fail());', "require('./missing');"]) {
        const { tests } = await session.expectVerdict(
          { [TEST_FILE]: createSuite(COMMONJS_HEADER, `  ${code}\n`, DOUBLES_TEST) },
          'failing',
        );
        assert.equal(tests.find(({ name }) => name === 'lib > doubles').after, 'not-run');
      }
    });

    it('detects a new test file that hides a regression by monkey-patching', () => {
      const patch = `${COMMONJS_HEADER}\nlib.double = (a) => a * 2;`;
      return session.expectVerdict(
        { 'lib.js': FIXED_SOURCE.replace('* 2', '* 3'), 'test/add.test.js': createSuite(patch, ADDS_TEST) },
        'weakened',
      );
    });

    it('counts a retried test once', async () => {
      const retried =
        "  let tries = 0;\n  it('retries', function () {\n    this.retries(2);\n    assert.ok(tries++);\n  });\n";
      const { totals } = await session.expectVerdict(
        { [TEST_FILE]: createSuite(COMMONJS_HEADER, DOUBLES_TEST, retried) },
        'no-regressions',
      );
      assert.deepEqual(totals, { passed: 2, failed: 0, skipped: 0 });
    });
  });

  it('enforces the coverage threshold and the snapshots of jest', async () => {
    const jest = { collectCoverage: true, coverageThreshold: { global: { functions: 100 } } };
    const SNAPSHOT_FILE = 'test/__snapshots__/lib.test.js.snap';
    const createSnapshot = (sum) =>
      `// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[\`lib sums 1\`] = \`${sum}\`;\n`;
    const tests = createSuite(
      COMMONJS_HEADER,
      DOUBLES_TEST,
      "  it('sums', () => {\n    expect(lib.add(1, 2)).toMatchSnapshot();\n  });\n",
    );
    const files = {
      'package.json': createManifest('jest -u', { jest }),
      'lib.js': BUGGY_SOURCE,
      [TEST_FILE]: tests,
      [SNAPSHOT_FILE]: createSnapshot(-1),
    };
    const { expectVerdict } = await openProver(createRepositoryWithPackages(['jest@30'], files));
    await expectVerdict({ 'lib.js': FIXED_SOURCE, [SNAPSHOT_FILE]: createSnapshot(3) }, 'proven', [
      'changed-expectation: lib > sums',
    ]);
    const { checks } = await expectVerdict({ 'lib.js': `${BUGGY_SOURCE}exports.unused = () => 1;\n` }, 'failing', []);
    assert.equal(checks[0].after, 'failed');
  });
});
