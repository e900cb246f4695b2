import assert from 'node:assert/strict';
import { getFileName, OWN_FILE, simulateProof } from './simulated-suite.ts';

const LARGE_SUITE = { fileCount: 1000, dependentCount: 300, secondsPerFile: 1 };
const failWithChange =
  (index, status = 'failed') =>
  ({ file, side }) =>
    file === getFileName(index) && side === 'after' ? status : undefined;

/** Returns a seeded generator of numbers from 0 to 1. */
function createRandom(seed) {
  let state = Math.imul(seed + 1, 2_654_435_761) >>> 0;
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}

describe('runPhases', () => {
  it('has the evidence after two runs of the own tests', async () => {
    const { runs, evidenceSeconds } = await simulateProof(LARGE_SUITE);
    assert.deepEqual(
      runs.slice(0, 2).map(({ side, selection }) => [side, selection.files]),
      [
        ['after', [OWN_FILE]],
        ['before', [OWN_FILE]],
      ],
    );
    assert.equal(evidenceSeconds, 2.4);
  });

  it('runs the nearest tests of a large suite within the budget, and counts the dependent files that did not run', async () => {
    const { verdict, summary, scope, seconds, runs } = await simulateProof(LARGE_SUITE);
    assert.equal(verdict, 'proven');
    assert.ok(seconds <= 120 && scope.testFilesRun > 80, `${seconds} s, ${scope.testFilesRun} files`);
    assert.deepEqual(scope, {
      ...scope,
      complete: false,
      testFilesTotal: 1001,
      dependentFilesNotRun: 301 - scope.testFilesRun,
    });
    assert.match(
      summary,
      new RegExp(`nothing that ran got worse.*${scope.testFilesRun} of 1,001.* ${scope.dependentFilesNotRun} `),
    );
    assert.ok(!runs.some(({ side }) => side === 'base'));
  });

  for (const fileCount of [3, 30, 95]) {
    it(`runs a suite of ${fileCount} s whole`, async () => {
      const { summary, scope } = await simulateProof({ fileCount, dependentCount: fileCount / 3, secondsPerFile: 1 });
      assert.deepEqual(scope, {
        complete: true,
        testFilesRun: fileCount + 1,
        testFilesTotal: fileCount + 1,
        dependentFilesNotRun: 0,
      });
      assert.match(summary, /and nothing got worse\.$/);
    });
  }

  it('runs only the failing file at the base, and stops at a confirmed regression', async () => {
    const { verdict, runs, seconds } = await simulateProof({ ...LARGE_SUITE, getStatus: failWithChange(10) });
    assert.equal(verdict, 'failing');
    for (const { side, selection } of runs) if (side === 'base') assert.deepEqual(selection.files, [getFileName(10)]);
    assert.ok(seconds < 60);
  });

  it('finds a distant regression when the remaining tests run, and with no budget', async () => {
    const suite = { ...LARGE_SUITE, secondsPerFile: 0.5, getStatus: failWithChange(900) };
    const partial = await simulateProof(suite);
    assert.equal(partial.verdict, 'proven');
    for (const { verdict, scope } of [
      await partial.finish(),
      await simulateProof({ ...suite, budgetSeconds: Infinity }),
    ])
      assert.deepEqual([verdict, scope.complete], ['failing', true]);
  });

  it('is failing when the budget ends a test that hangs only with the change', async () => {
    const { verdict, summary } = await simulateProof({ ...LARGE_SUITE, getStatus: failWithChange(2, 'hangs') });
    assert.equal(verdict, 'failing');
    assert.match(summary, /timed out/);
  });

  it('does not blame a test that fails in the same selection at the base', async () => {
    const getStatus = ({ file, files }) => (file === getFileName(1) && files.length < 1000 ? 'failed' : undefined);
    const { verdict, tests } = await simulateProof({ ...LARGE_SUITE, getStatus });
    assert.deepEqual([verdict, tests.at(-1).role], ['proven', 'still-red']);
  });

  it('compares a failure that needs other files in the run that has them', async () => {
    const failsInContext = ({ file, files }) => (file === getFileName(1) && files.length > 1 ? 'failed' : undefined);
    const getVerdict = async (getStatus) => (await simulateProof({ ...LARGE_SUITE, getStatus })).verdict;
    assert.equal(await getVerdict(failsInContext), 'proven');
    assert.equal(
      await getVerdict((context) => (context.side === 'after' ? failsInContext(context) : undefined)),
      'failing',
    );
  });

  it('is unchecked when the change’s own test is skipped', async () => {
    const { verdict, summary } = await simulateProof({
      getStatus: ({ file }) => (file === OWN_FILE ? 'skipped' : undefined),
    });
    assert.equal(verdict, 'unchecked');
    assert.match(summary, /adds to test\/own\.test\.js are skipped/);
  });

  it('is weakened when the change makes a dependent test skip', async () => {
    const { verdict } = await simulateProof({
      fileCount: 20,
      secondsPerFile: 1,
      getStatus: failWithChange(1, 'skipped'),
    });
    assert.equal(verdict, 'weakened');
  });

  it('is proven by an existing test that fails four times without the fix, and not by one that then passes', async () => {
    const getVerdict = async (results) => {
      const getStatus = ({ file, side }) =>
        file === getFileName(0) && (side === 'base' || (side === 'before' && results.shift() === '-'))
          ? 'failed'
          : undefined;
      return (await simulateProof({ hasOwnTest: false, getStatus })).verdict;
    };
    assert.equal(await getVerdict('----'.split('')), 'proven');
    assert.equal(await getVerdict('---+'.split('')), 'no-regressions');
  });

  describe('with a test that fails half the time', () => {
    const SEED_COUNT = 100;
    async function countFailingVerdicts(sides) {
      let count = 0;
      for (let seed = 0; seed < SEED_COUNT; seed++) {
        const random = createRandom(seed);
        const getStatus = ({ file, side }) =>
          file === getFileName(0) && sides.includes(side) && random() < 0.5 ? 'failed' : undefined;
        const { verdict } = await simulateProof({ addedLines: ['return list(set(names))'], getStatus });
        if (verdict === 'failing') count++;
      }
      return count;
    }

    it('is failing if the test is stable at the base', async () => {
      const count = await countFailingVerdicts(['after']);
      assert.ok(count >= 97, `${count} of ${SEED_COUNT}`);
    });

    it('is not failing if the test is as flaky at the base', async () => {
      const count = await countFailingVerdicts(['after', 'base', 'before']);
      assert.ok(count <= 2, `${count} of ${SEED_COUNT}`);
    });
  });
});
