import assert from 'node:assert/strict';
import { openProver, skipUnlessInstalled } from '../proof/support.ts';
import { formatResults, openTestSteps } from './support.ts';

const BUGGY_SOURCE = 'def add(a, b)\n  a - b\nend\n';
const createSpec = (...examples) =>
  `require "minitest/autorun"\nrequire "calc"\ndescribe "calc" do\n${examples.join('')}end\n`;
const createExample = (title, assertion) => `  it "${title}" do\n    ${assertion}\n  end\n`;

describe('Ruby', function () {
  this.timeout(120_000);
  before(function () {
    skipUnlessInstalled(this, 'rspec');
  });

  it('proves a fix whose Minitest spec renumbers the others', async () => {
    const zeroExample = createExample('adds zero', 'assert_equal 1, add(1, 0)');
    const session = await openProver({ 'lib/calc.rb': BUGGY_SOURCE, 'test/spec_calc.rb': createSpec(zeroExample) });
    const change = {
      'lib/calc.rb': BUGGY_SOURCE.replace('-', '+'),
      'test/spec_calc.rb': createSpec(createExample('adds', 'assert_equal 3, add(1, 2)'), zeroExample),
    };
    const { tests } = await session.expectVerdict(change, 'proven', ['proves: calc > adds']);
    assert.match(tests[0].message, /Expected: 3/);
  });

  it('reports RSpec and test-unit in one project, and loads only the selected files', async () => {
    const runTests = await openTestSteps({
      '.rspec': '--fail-fast\n',
      'spec/a_spec.rb': `describe "outer" do\n  it("fails") { expect(1).to eq(2) }
        context("inner") { it("passes é") {} }\n  xit("waits") {}\nend\n`,
      'spec/b_spec.rb': 'require "missing"\n',
      'test/test_c.rb': `require "test/unit"\nclass CTest < Test::Unit::TestCase
        def test_fails; assert_equal 1, 2; end\n  def test_passes; end\n  def test_omitted; omit; end\nend\n`,
    });
    const tests = runTests({ files: ['spec/a_spec.rb', 'test/test_c.rb'] });
    assert.deepEqual(formatResults(tests), [
      'failed spec/a_spec.rb: outer > fails',
      'failed test/test_c.rb: CTest > test_fails',
      'passed spec/a_spec.rb: outer > inner > passes é',
      'passed test/test_c.rb: CTest > test_passes',
      'skipped spec/a_spec.rb: outer > waits',
      'skipped test/test_c.rb: CTest > test_omitted',
    ]);
    assert.match(tests[0].message, /expected: 2/);
    assert.deepEqual(formatResults(runTests({ files: ['spec/b_spec.rb'] })), [
      'error spec/b_spec.rb: ./spec/b_spec.rb',
    ]);
  });
});
