import assert from 'node:assert/strict';
import { skipUnlessInstalled, openProver } from '../proof/support.ts';

const applyFix = (code) => code.replace('a - b', 'a + b');

describe('Rust', function () {
  this.timeout(600_000);
  const BUGGY_SOURCE =
    '/// ```\n/// assert_eq!(calc::math::add(0, 0), 0);\n/// ```\npub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n';
  const createSumTest = (name, a, b) =>
    `    #[test]\n    fn ${name}() {\n        assert_eq!(super::add(${a}, ${b}), ${a + b});\n    }\n`;
  const createTestFile = (code, ...tests) => ({
    'src/math.rs': `${code}\n#[cfg(test)]\nmod tests {\n${tests.join('\n')}}\n`,
  });
  const ZERO_TEST = createSumTest('zero', 1, 0);

  it('reports the inline tests and doc tests of a source file', async function () {
    skipUnlessInstalled(this, 'cargo');
    const { expectVerdict } = await openProver({
      'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs': 'pub mod math;\n',
      ...createTestFile(BUGGY_SOURCE, ZERO_TEST),
    });
    const { tests, totals } = await expectVerdict(
      createTestFile(`\n\n${applyFix(BUGGY_SOURCE)}`, ZERO_TEST, createSumTest('adds', 1, 2)),
      'proven',
      ['proves: math > tests > adds'],
    );
    assert.deepEqual([tests[0].file, tests[0].line, totals.passed], ['src/math.rs', 18, 3]);
    await expectVerdict(createTestFile(BUGGY_SOURCE, ZERO_TEST, createSumTest('adds', 1, 2)), 'failing', [
      'broken: math > tests > adds',
    ]);
    await expectVerdict(
      createTestFile(applyFix(BUGGY_SOURCE), ZERO_TEST.replace('#[test]', '#[test]\n    #[ignore]')),
      'weakened',
      ['weakened: math > tests > zero'],
    );
    const example = applyFix(BUGGY_SOURCE).replace('(0, 0), 0', '(1, 2), 3');
    await expectVerdict(createTestFile(example, ZERO_TEST), 'proven', ['proves: src/math.rs - math::add']);
  });
});
