import assert from 'node:assert/strict';
import { openProver, skipUnlessInstalled } from '../proof/support.ts';

const BUGGY_SOURCE = '<?php\nclass Calc {\n  static function add($a, $b) { return $a - $b; }\n}\n';
const TEST_SOURCE = `<?php
class CalcTest extends PHPUnit\\Framework\\TestCase {
  /** @dataProvider listSums */
  function testSum($a, $b, $sum) { $this->assertEquals($sum, Calc::add($a, $b)); }
  static function listSums() {
    foreach (glob(__DIR__ . '/data/*.txt') as $file) yield basename($file) => explode(' ', file_get_contents($file));
  }
}
`;

describe('PHP', function () {
  this.timeout(120_000);

  it('proves a fix whose PHPUnit test is a data file', async function () {
    skipUnlessInstalled(this, 'phpunit');
    const session = await openProver({
      'phpunit.xml':
        '<phpunit bootstrap="Calc.php"><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>',
      'Calc.php': BUGGY_SOURCE,
      'tests/CalcTest.php': TEST_SOURCE,
      'tests/data/zero.txt': '1 0 1',
    });
    const change = { 'Calc.php': BUGGY_SOURCE.replace('-', '+'), 'tests/data/two.txt': '1 2 3' };
    const { tests } = await session.expectVerdict(change, 'proven', [
      'proves: CalcTest > testSum with data set "two.txt"',
    ]);
    assert.equal(tests[0].file, 'tests/CalcTest.php');
    assert.match(tests[0].message, /^Failed asserting that -1/);
  });
});
