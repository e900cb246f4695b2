import assert from 'node:assert/strict';
import { formatDiff } from '../../../src/cli/terminal/diff-view.ts';
import { formatProofMarkdown, formatProofText } from '../../../src/proof/report.ts';
import {
  ADDS_TEST,
  BUGGY_SOURCE,
  createManifest,
  createTestSource,
  DOUBLES_TEST,
  FIX_FILES,
  FIXED_SOURCE,
  openProver,
  SAMPLE_FILES,
  TEST_HEADER,
} from '../support.ts';

const TEST_PATH = 'test/lib.test.js';
const addTests = (...tests) => ({ [TEST_PATH]: TEST_HEADER + DOUBLES_TEST + tests.join('') });
const listWarnings = ({ warnings }: any) => warnings.map(({ kind, path, line }) => `${kind} ${path}:${line}`);

describe('the strength of a proof', () => {
  let sample;
  before(async () => (sample = await openProver(SAMPLE_FILES, { mutants: 8 })));

  it('has no warning for a fix that its test pins down, even if the test needs a new class', async () => {
    const source = `class Empty extends Error {}\nexports.Empty = Empty;\n${BUGGY_SOURCE.replace('a - b', '{ throw new Empty(); }')}`;
    const header = `${TEST_HEADER}class Derived extends lib.Empty {}\n`;
    const test = createTestSource('throws', 'assert.throws(() => lib.add(), lib.Empty)');
    const proof = await sample.expectVerdict({ 'lib.js': source, [TEST_PATH]: header + DOUBLES_TEST + test }, 'proven');
    assert.deepEqual([proof.tests[0].before, proof.warnings], ['failed', []]);
  });

  it('is not proven by a new function that nothing calls, or by the text of the source', async () => {
    const sumTest = createTestSource('sums', 'assert.equal(lib.sum(1, 2), 3)');
    const change = { 'lib.js': `${BUGGY_SOURCE}exports.sum = (a, b) => a + b;\n`, ...addTests(sumTest) };
    await sample.expectVerdict(change, 'no-regressions', ['passes-anyway: sums']);
    const textTest = createTestSource('reads', "assert.match(require('fs').readFileSync('lib.js', 'utf8'), /a \\+ b/)");
    const proof = await sample.expectVerdict({ 'lib.js': FIXED_SOURCE, ...addTests(textTest) }, 'no-regressions');
    assert.deepEqual(listWarnings(proof), [`reads-source ${TEST_PATH}:8`]);
  });

  it('shows a surviving mutant in the summary, in the pull request and on its line of the diff', async () => {
    const source = BUGGY_SOURCE.replace('a - b', '(b > 0 ? a + b : a - b)');
    const proof = await sample.expectVerdict({ 'lib.js': source, ...addTests(ADDS_TEST) }, 'proven');
    assert.deepEqual(listWarnings(proof), ['surviving-mutant lib.js:1']);
    assert.match(formatProofText(proof), /^warning: lib\.js:1: .* pass if `b > 0` is always true\.$/m);
    assert.match(formatProofMarkdown(proof), /^- \*\*Warning\*\* in `lib\.js:1`: .*always true/m);
    const diff = await sample.trees.runGit(['diff-tree', '-p', sample.trees.baseTree, proof.tree]);
    assert.match(formatDiff(diff.toString(), proof.warnings), /\+exports\.add.*\n.*\^ warning: .*always true/);
  });

  it('warns about tests that check no value, are marked todo or fail alone', async () => {
    const fixture = await openProver({ ...SAMPLE_FILES, 'lib.js': `${BUGGY_SOURCE}exports.load = () => null.a;\n` });
    const tests = [
      createTestSource('loads', 'lib.load()'),
      "test('returns one', { todo: true }, () => assert.equal(lib.load(), 1));\n",
      createTestSource('follows', 'assert.equal(calls.length, 1)'),
    ];
    const source = `${TEST_HEADER}const calls = [];\n${DOUBLES_TEST.replace('});', '  calls.push(1);\n});')}`;
    const proof = await fixture.expectVerdict(
      { 'lib.js': `${BUGGY_SOURCE}exports.load = () => null;\n`, [TEST_PATH]: source + tests.slice(0, 2).join('') },
      'proven',
    );
    assert.deepEqual(listWarnings(proof), [`skipped-test ${TEST_PATH}:13`, `no-assertion ${TEST_PATH}:10`]);
    const dependent = await openProver({ ...SAMPLE_FILES, [TEST_PATH]: source });
    const orderedProof = await dependent.expectVerdict({ [TEST_PATH]: source + tests[2] }, 'no-regressions');
    assert.deepEqual(listWarnings(orderedProof), [`fails-alone ${TEST_PATH}:10`]);
  });

  it('is failing if a file that no test loads no longer parses', async () => {
    const { summary } = await sample.expectVerdict({ ...FIX_FILES, 'cli.js': 'run(1;\n' }, 'failing');
    assert.match(summary, /^cli\.js no longer parses: .* at line 1\.$/);
  });

  it('is weakened by a suppression only if it hides a diagnostic', async () => {
    const linter = `const text = require('fs').readFileSync('lib.js', 'utf8');
if (/eval/.test(text) && !/eslint-disable/.test(text)) { console.log('lib.js:3:1 error no-eval'); process.exitCode = 1; }`;
    const fixture = await openProver({
      ...SAMPLE_FILES,
      'lint.js': linter,
      'package.json': createManifest('node --test', { scripts: { lint: 'node lint.js' } }),
    });
    const suppressed = `${FIXED_SOURCE}/* eslint-disable */\n`;
    await fixture.expectVerdict({ ...FIX_FILES, 'lib.js': suppressed }, 'proven');
    const { summary } = await fixture.expectVerdict(
      { ...FIX_FILES, 'lib.js': `${suppressed}eval('1');\n` },
      'weakened',
    );
    assert.match(summary, /^lib\.js:3 silences `node lint\.js`, which otherwise reports: .*no-eval/);
  });
});
