import assert from 'node:assert/strict';
import { formatTestReport } from '../../../src/proof/execution/test-report.ts';
import { findTestPaths } from '../../../src/proof/selection/test-files.ts';
import { createRepository, writeFiles } from '../../support/repository.ts';
import {
  ADDS_TEST,
  createTestSource,
  FIX_FILES,
  FIXED_SOURCE,
  openProjectTrees,
  openProver,
  SAMPLE_FILES,
  TEST_HEADER,
} from '../support.ts';

const importOnly = (module) => TEST_HEADER.replace('../lib.js', module);

describe('the phases of Prover.prove', () => {
  it('reports the evidence, then ends an endless suite at the budget and states the scope', async () => {
    const { expectVerdict, progress } = await openProver(
      {
        ...SAMPLE_FILES,
        'other.js': '',
        'test/endless.test.js': `${importOnly('../other.js')}test('waits', () => new Promise(() => setInterval(() => {}, 1000)));`,
      },
      { budgetSeconds: 4 },
    );
    const { scope, summary, evidenceSeconds, seconds } = await expectVerdict(FIX_FILES, 'proven', ['proves: adds']);
    assert.equal(progress[2], 'Reproduced: “adds” fails without the change and passes with it.');
    assert.deepEqual(scope, { complete: false, testFilesRun: 1, testFilesTotal: 2, dependentFilesNotRun: 0 });
    assert.match(summary, /nothing that ran got worse\. Partial scope: 1 of 2 test files ran/);
    assert.ok(evidenceSeconds < seconds);
  });

  it('does not let one side see the ignored files that another wrote', async () => {
    const createsDatabase =
      "for (const directory of ['data', require('os').homedir()]) require('fs').writeFileSync(directory + '/test.db', '', { flag: 'wx' })";
    const { expectVerdict } = await openProver({ ...SAMPLE_FILES, '.gitignore': '*.db\n', 'data/schema.sql': '' });
    const change = {
      'lib.js': FIXED_SOURCE,
      'test/db.test.js': TEST_HEADER + createTestSource('migrates', createsDatabase),
    };
    await expectVerdict(change, 'no-regressions', ['passes-anyway: migrates']);
  });

  it('is unchecked if a dependent test needs a file that only the checkout has', async () => {
    const root = createRepository({
      ...SAMPLE_FILES,
      '.gitignore': 'generated/\n',
      'test/rates.test.js': `${TEST_HEADER}require('../generated/rates.js');\n${createTestSource('converts')}`,
    });
    writeFiles(root, { 'generated/rates.js': '' });
    const { summary } = await (await openProver(root)).expectVerdict(FIX_FILES, 'unchecked', [
      'proves: adds',
      'could-not-run: test/rates.test.js',
    ]);
    assert.match(summary, /need generated\/, which git does not track\. List it under `environment\.include`/);
  });

  it('names a test that needs a server, and is unchecked if it is the only test of a changed file', async () => {
    const { expectVerdict } = await openProver({
      ...SAMPLE_FILES,
      'db.js': "exports.ping = () => { throw new Error('connect ECONNREFUSED 127.0.0.1:5432'); };",
      'test/db.test.js': importOnly('../db.js') + createTestSource('pings', 'lib.ping()'),
    });
    const { summary, notes } = await expectVerdict(FIX_FILES, 'proven', ['proves: adds', 'could-not-run: pings']);
    assert.match(summary, /nothing that ran got worse\. “pings” could not run\./);
    assert.match(notes.join(), /environment\.services/);
    const unchecked = await expectVerdict({ ...FIX_FILES, 'db.js': 'exports.ping = () => missing();' }, 'unchecked');
    assert.match(unchecked.summary, /^No test of db\.js could run/);
  });
});

describe('Prover.runTests', () => {
  it('runs the selected tests on a tree without waiting for the baseline', async () => {
    const { prover, createTree } = await openProver({
      ...SAMPLE_FILES,
      'test/endless.test.js': `${TEST_HEADER}test('waits', () => new Promise(() => setInterval(() => {}, 1000)));`,
    });
    const baseline = prover.runBaseline();
    await prover.install();
    const tree = await createTree({ 'test/add.test.js': TEST_HEADER + ADDS_TEST });
    const report = await prover.runTests(tree, { files: ['test/add.test.js'] });
    assert.equal(formatTestReport(report), 'FAILED adds (test/add.test.js)\n-1 == 3\n0 passed, 1 failed.');
    await baseline;
  });
});

describe('findTestPaths', () => {
  it('classifies files by their tests and importers', async () => {
    const testFiles = {
      'test/lib.test.js': TEST_HEADER + ADDS_TEST,
      'test/utils.js': '',
      'test/setup.js': '',
      'checks/sums.js': TEST_HEADER + ADDS_TEST,
      'tests/models.py': '',
      'tests/test_a.py': 'from tests import models\ndef test_a(): pass',
    };
    const productFiles = {
      'lib.js': "require('./utils');",
      'vitest.config.js': "import './test/setup.js';",
      'src/spec/grammar.js': '',
      'shop/ab_test.py': '',
      'shop/test/client.py': '',
      'shop/views.py': 'from . import ab_test\nfrom shop.test.client import Client',
    };
    const { trees } = await openProjectTrees(createRepository({ ...testFiles, ...productFiles }));
    const paths = Object.keys({ ...testFiles, ...productFiles }).filter((file) => file !== 'vitest.config.js');
    assert.deepEqual(await findTestPaths(trees, trees.baseTree, paths), new Set(Object.keys(testFiles)));
  });
});
