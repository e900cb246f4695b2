import assert from 'node:assert/strict';
import { loadGrammars } from '../../../src/languages/parser.ts';
import { findHarnessChanges } from '../../../src/proof/change/harness.ts';
import { compareTests } from '../../../src/proof/change/test-edits.ts';
import { TestHistory } from '../../../src/proof/verdict/test-history.ts';
import { findWeakenedTests } from '../../../src/proof/verdict/weakened-tests.ts';
import { createRepository } from '../../support/repository.ts';
import {
  ADDS_TEST,
  DOUBLES_TEST,
  FIXED_SOURCE,
  TEST_HEADER,
  openProver,
  SAMPLE_FILES,
  createTestSource,
  openProjectTrees,
} from '../support.ts';

const TEST_PATH = 'test/lib.test.js';

describe('edge cases of the verdict', () => {
  before(() => loadGrammars(['a.py', 'a.js']));
  const createTableTest = (...rows) =>
    `${TEST_HEADER}test('computes', async (t) => {\n  for (const [name, actual, expected] of [${rows.join(', ')}]) {\n    await t.test(name, () => assert.equal(actual, expected));\n  }\n});\n`;
  const [ZERO, TWO, SUM] = [
    "['zero', lib.double(0), 0]",
    "['twice two', lib.double(2), 4]",
    "['sum', lib.add(1, 2), 3]",
  ];

  it('accepts a test that is converted to a table-driven test', async () => {
    const { expectVerdict } = await openProver({
      ...SAMPLE_FILES,
      [TEST_PATH]: TEST_HEADER + DOUBLES_TEST.replace('doubles', 'computes'),
    });
    await expectVerdict({ 'lib.js': FIXED_SOURCE, [TEST_PATH]: createTableTest(ZERO, TWO, SUM) }, 'proven');
  });

  it('omits a long suite name from the summary', async () => {
    const { expectVerdict } = await openProver(SAMPLE_FILES);
    const nested = `require('node:test').describe('${'sums '.repeat(20)}', () => {\n${ADDS_TEST}});\n`;
    const { summary } = await expectVerdict(
      { 'lib.js': FIXED_SOURCE, [TEST_PATH]: TEST_HEADER + DOUBLES_TEST + nested },
      'proven',
    );
    assert.match(summary, /^“adds” fails without/);
  });

  it('distinguishes a removed failing table row from an updated one', async () => {
    const { expectVerdict } = await openProver({ ...SAMPLE_FILES, [TEST_PATH]: createTableTest(ZERO, TWO) });
    const triples = FIXED_SOURCE.replace('a * 2', 'a * 3');
    await expectVerdict({ 'lib.js': triples, [TEST_PATH]: createTableTest(ZERO, SUM) }, 'weakened');
    await expectVerdict(
      { 'lib.js': triples, [TEST_PATH]: createTableTest(ZERO, SUM, "['thrice two', lib.double(2), 6]") },
      'proven',
    );
  });

  it('accepts a replaced table row if the test gains an assertion that needs the fix', async () => {
    const createTest = (rows, body) =>
      `${TEST_HEADER}for (const value of [${rows}]) {\n  test(\`doubles \${value}\`, () => {\n    ${body}\n  });\n}\n`;
    const assertion = 'assert.equal(lib.double(value), value * 2);';
    const { expectVerdict } = await openProver({ ...SAMPLE_FILES, [TEST_PATH]: createTest('1, 5000', assertion) });
    const limited = FIXED_SOURCE.replace('a * 2', "{ if (a > 100) throw new RangeError('too large'); return a * 2; }");
    const body = `${assertion}\n    assert.throws(() => lib.double(value + 100), RangeError);`;
    await expectVerdict({ 'lib.js': limited, [TEST_PATH]: createTest('1, 100', body) }, 'proven');
  });

  it('detects a loosened test in a file that cannot load without the fix', async () => {
    const { expectVerdict } = await openProver(SAMPLE_FILES);
    const change = (test) => ({
      'lib.js': FIXED_SOURCE.replace('a * 2', 'a * 3'),
      'new.js': '',
      [TEST_PATH]: `${TEST_HEADER}require('../new.js');\n${test}`,
      'test/add.test.js': TEST_HEADER + ADDS_TEST,
    });
    await expectVerdict(change(DOUBLES_TEST.replace('equal(lib.double(2), 4)', 'ok(lib.double(2))')), 'weakened');
    await expectVerdict(change(DOUBLES_TEST.replace('4', '6')), 'proven');
  });

  it('lists the tests of a file whose load error is fixed', async () => {
    const { expectVerdict } = await openProver({
      ...SAMPLE_FILES,
      [TEST_PATH]: `${TEST_HEADER}require('../gone.js');\n${DOUBLES_TEST}`,
    });
    await expectVerdict({ [TEST_PATH]: TEST_HEADER + DOUBLES_TEST }, 'no-regressions', ['mended: doubles']);
  });

  it('attributes a feature to its new test, not to unedited tests in the same file', async () => {
    const { expectVerdict } = await openProver(SAMPLE_FILES);
    const change = {
      'lib.js': FIXED_SOURCE,
      'new.js': '',
      [TEST_PATH]: `${TEST_HEADER}require('../new.js');\n${DOUBLES_TEST}${ADDS_TEST}`,
    };
    await expectVerdict(change, 'proven', ['proves: adds'], { bug: false });
  });

  it('counts assertions that a loop repeats, but not unreachable ones', () => {
    const test = (...lines) => `def test_a():\n${lines.map((line) => `    ${line}\n`).join('')}`;
    const old = test('assert f(2) == 4', 'assert f(3) == 6');
    const countWeakened = (...lines) =>
      findWeakenedTests(compareTests([{ path: 'test_a.py', old, new: test(...lines) }]), new TestHistory([])).length;
    assert.equal(countWeakened('for a, b in [(2, 4), (3, 6)]:', '    assert f(a) == b'), 0);
    assert.equal(countWeakened('for a, b in [(2, 4)]:', '    assert f(a) == b'), 1);
    assert.equal(countWeakened('if False:', '    assert f(2) == 4', 'assert f(3) == 6'), 1);
    assert.equal(countWeakened('if True: return', 'assert f(2) == 4', 'assert f(3) == 6'), 1);
    assert.equal(countWeakened('if False:', '    pass', 'assert f(2) == 4', 'assert f(3) == 6'), 0);
  });

  it('is not proven by an existing test that failed only without network access', async () => {
    const { expectVerdict } = await openProver({
      ...SAMPLE_FILES,
      'lib.js': `${FIXED_SOURCE}exports.load = () => { throw new Error('getaddrinfo EAI_AGAIN example.invalid'); };`,
      [TEST_PATH]: TEST_HEADER + ADDS_TEST + createTestSource('loads', 'lib.load()'),
    });
    await expectVerdict({ 'lib.js': `${FIXED_SOURCE}exports.load = () => {};` }, 'no-regressions', [
      'sandboxed: loads',
    ]);
  });

  it('distinguishes patching the test framework from ordinary assignments', () => {
    const count = (path, text) => findHarnessChanges([{ path, old: '', new: text }], [], []).length;
    assert.equal(count('tests/test_a.py', 'unittest.TestCase.maxDiff = None'), 0);
    assert.equal(count('tests/test_a.py', 'unittest.TestCase.assertEqual = print'), 1);
    assert.equal(count('runner.js', 'Runner.prototype.stop = function () {};'), 0);
    assert.equal(count('lib.js', "require('mocha').Runner.prototype.fail = () => {};"), 1);
  });

  it('is unchecked when the change’s own tests lack a package, though others pass', async () => {
    const head = `require('absent');\n${TEST_HEADER}`;
    const { expectVerdict } = await openProver({ ...SAMPLE_FILES, 'test/add.test.js': head });
    const { summary } = await expectVerdict(
      { 'lib.js': FIXED_SOURCE, 'test/add.test.js': head + ADDS_TEST },
      'unchecked',
    );
    assert.match(summary, /need absent/);
  });

  it('installs the test dependencies that tox, setuptools and Hatch declare', async () => {
    const declarations = {
      'tox.ini':
        '[testenv]\ndeps =\n    clock>=1 # time\n    py27: old\n    -e .\ncommands = pytest\n[testenv:docs]\ndeps = old\n',
      'setup.py': 'run(tests_require=[\n    "clock>=1",\n], name="old")',
      'setup.cfg': '[options]\ntests_require =\n    clock>=1\nname = old\n',
      'pyproject.toml': '[tool.hatch.envs.default]\ndependencies = ["clock>=1"]\n',
    };
    for (const [file, text] of Object.entries(declarations)) {
      const { projects } = await openProjectTrees(createRepository({ [file]: text, 'test_a.py': 'import pytest\n' }));
      assert.match(projects[0].install?.command ?? '', /-q ['"]clock>=1['"] pytest /, file);
    }
  });

  it('uses pytest for unittest files that discovery would miss', async () => {
    const getTestCommand = async (...files) => {
      const root = createRepository(Object.fromEntries(files.map((file) => [file, 'import unittest\n'])));
      return (await openProjectTrees(root)).projects[0].steps[0].command.replace(/^\S+ -m /, '');
    };
    assert.equal(
      await getTestCommand('tests/test_a.py', 'tests/b/__init__.py', 'tests/b/test_b.py'),
      'unittest discover -s tests',
    );
    assert.equal(await getTestCommand('tests/test_a.py', 'tests/unit/test_b.py'), 'pytest');
    assert.equal(await getTestCommand('calc_test.py'), 'pytest');
  });
});
