import assert from 'node:assert/strict';
import { skipUnlessInstalled, openProver } from '../proof/support.ts';

const applyFix = (code) => code.replace('a - b', 'a + b');

describe('Go', function () {
  this.timeout(600_000);
  const BUGGY_SOURCE = 'package calc\n\nfunc Add(a, b int) int { return a - b }\n';
  const createTest = (name, body) => `\nfunc Test${name}(t *testing.T) {\n\t${body}\n}\n`;
  const createSumTest = (name, a, b) =>
    createTest(name, `if Add(${a}, ${b}) != ${a + b} {\n\t\tt.Fatal("wrong sum")\n\t}`);
  const createTestFile = (...tests) => `package calc\n\nimport "testing"\n${tests.join('')}`;
  const ZERO_TEST = createSumTest('Zero', 1, 0);
  let session;
  before(async function () {
    skipUnlessInstalled(this, 'go');
    // Each new repository compiles the standard library. These flags make that faster.
    process.env.GOFLAGS = '-vet=off -gcflags=all=-N';
    session = await openProver({
      'go.mod': 'module example.com/m\n\ngo 1.20\n',
      'calc/calc.go': BUGGY_SOURCE,
      'calc/calc_test.go': createTestFile(ZERO_TEST),
    });
  });

  after(() => delete process.env.GOFLAGS);

  it('proves a fix, and reports its test as broken without the fix', async () => {
    const tests = { 'calc/calc_test.go': createTestFile(ZERO_TEST, createSumTest('Add', 1, 2)) };
    const proof = await session.expectVerdict({ ...tests, 'calc/calc.go': applyFix(BUGGY_SOURCE) }, 'proven', [
      'proves: TestAdd',
    ]);
    assert.equal(proof.tests[0].file, 'calc/calc_test.go');
    assert.match(proof.tests[0].message, /wrong sum/);
    await session.expectVerdict(tests, 'failing', ['broken: TestAdd']);
  });

  it('does not accept a compile error at the base as proof', () =>
    session.expectVerdict(
      {
        'calc/calc.go': `${BUGGY_SOURCE}\nconst One = 1\n`,
        'calc/calc_test.go': createTestFile(ZERO_TEST, createTest('One', '_ = One')),
      },
      'no-regressions',
    ));

  it('reports the tests after a panic as not run', async () => {
    const { tests } = await session.expectVerdict(
      { 'calc/calc_test.go': createTestFile(createTest('Panics', 'panic(1)'), ZERO_TEST) },
      'failing',
    );
    assert.deepEqual(
      tests.map(({ name, after }) => [name, after]),
      [
        ['TestPanics', 'failed'],
        ['TestZero', 'not-run'],
      ],
    );
  });

  it('formats new files and files that were formatted at the base', async () => {
    const tree = await session.prover.format(
      await session.createTree({
        'calc/calc.go': BUGGY_SOURCE.replace('a - b', 'a+b'),
        'calc/new.go': 'package   calc\n',
      }),
    );
    assert.equal(String(await session.trees.read(tree, 'calc/calc.go')), applyFix(BUGGY_SOURCE));
    assert.equal(String(await session.trees.read(tree, 'calc/new.go')), 'package calc\n');
    const unformatted = await openProver({ 'go.mod': 'module m\n', 'old.go': 'package   m\n' });
    const changed = await unformatted.createTree({ 'old.go': 'package   m\nvar  x int\n' });
    assert.equal(await unformatted.prover.format(changed), changed);
  });
});
