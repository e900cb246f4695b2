import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { selectBestAttempt } from '../../src/proof/best-attempt.ts';
import { getCheckoutFingerprint, createRepository } from '../support/repository.ts';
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
  runProgram,
  SAMPLE_FILES,
  createTestSource,
} from './support.ts';

describe('Prover', () => {
  const head = TEST_HEADER.replace('../lib.js', 'lib');
  const WORKSPACE = {
    '.gitignore': 'node_modules/\n',
    'package.json': createManifest('npm test --workspaces', { workspaces: ['packages/*'] }),
    'packages/lib/package.json': JSON.stringify({ name: 'lib', version: '1.0.0' }),
    'packages/lib/index.js': BUGGY_SOURCE,
    'packages/app/package.json': createManifest('node --test', { name: 'app', dependencies: { lib: '1.0.0' } }),
    'packages/app/app.test.js': head + DOUBLES_TEST,
  };
  const SIBLING_FIX = {
    'packages/lib/index.js': FIXED_SOURCE,
    'packages/app/app.test.js': head + DOUBLES_TEST + ADDS_TEST,
  };

  it('proves a fix in a linked sibling package without modifying the checkout', async () => {
    const root = createRepository(WORKSPACE);
    runProgram(root, 'npm', 'install', '--offline', '--no-package-lock');
    const before = getCheckoutFingerprint(root);
    const { expectVerdict, progress } = await openProver(root);
    await expectVerdict(SIBLING_FIX, 'proven', ['proves: adds']);
    assert.ok(!progress.some((text) => text.startsWith('Installing')));
    assert.deepEqual(getCheckoutFingerprint(root), before);
  });

  it('installs missing dependencies on the stage', async () => {
    const { expectVerdict, root } = await openProver(WORKSPACE);
    const { checks } = await expectVerdict(SIBLING_FIX, 'proven');
    assert.deepEqual(
      checks.map(({ kind, after }) => `${kind} ${after}`),
      ['install passed', 'test passed'],
    );
    assert.ok(!fs.existsSync(path.join(root, 'node_modules')));
  });

  it('diagnoses the failures of a tree, and lists flaky tests separately', async () => {
    const tests = TEST_HEADER + ADDS_TEST + createTestSource('flaky test', createFlakyStatement('luck', 'fails'));
    const lint = 'node -e "console.log(\'lib.js:2:1 bad\'); process.exit(1)"';
    const { prover } = await openProver({
      ...SAMPLE_FILES,
      'package.json': createManifest('node --test', { scripts: { lint } }),
      'test/lib.test.js': tests,
    });
    const { failures, ...rest } = await prover.diagnose();
    assert.deepEqual(
      failures.map(({ kind, file, line }) => [kind, file, line]),
      [
        ['test', 'test/lib.test.js', undefined],
        ['lint', 'lib.js', 2],
      ],
    );
    assert.deepEqual(rest, { flaky: ['flaky test'], sandboxed: [], ranNothing: false });
  });

  it('returns the tests that need each hunk', async () => {
    const { prover, trees, expectVerdict } = await openProver(SAMPLE_FILES);
    const proof = await expectVerdict({ ...FIX_FILES, 'lib.js': `${FIXED_SOURCE}exports.unused = 1;\n` }, 'proven');
    const [fix, extra] = (await trees.listChanges(proof.tree))[0].hunks;
    assert.deepEqual(await prover.findHunkNeeds(proof.tree, proof), { [fix.id]: ['adds'], [extra.id]: [] });
  });

  it('omits the hunks that are not checked within hunkSeconds', async () => {
    const { prover, createTree } = await openProver(SAMPLE_FILES, { hunkSeconds: 0.001 });
    assert.deepEqual(await prover.findHunkNeeds(await createTree(FIX_FILES), { tests: [] } as any), {});
  });

  it('prefers an attempt that passes the other attempts’ tests to a smaller one', async () => {
    const { prover, trees, createTree } = await openProver(SAMPLE_FILES);
    const untested = { 'lib.js': FIXED_SOURCE };
    const overfitted = { ...FIX_FILES, 'lib.js': BUGGY_SOURCE.replace('a - b', '3') };
    const right = {
      'lib.js': `// Sums.\n${FIXED_SOURCE}`,
      'test/lib.test.js': TEST_HEADER + DOUBLES_TEST + createTestSource('adds', 'assert.equal(lib.add(2, 2), 4)'),
    };
    const candidates = await Promise.all([untested, overfitted, right].map(createTree));
    const { index, proof } = await selectBestAttempt(prover, trees, candidates, { bug: true });
    assert.deepEqual([index, proof.verdict, proof.tree], [2, 'proven', candidates[2]]);
  });
});
