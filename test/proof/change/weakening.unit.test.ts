import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { loadGrammars, parseSource } from '../../../src/languages/parser.ts';
import { isString } from '../../../src/languages/shared/node-types.ts';
import { compareTests } from '../../../src/proof/change/test-edits.ts';
import { findReplacedInput } from '../../../src/proof/change/tests/comparison.ts';
import { TestHistory } from '../../../src/proof/verdict/test-history.ts';
import { TestMatcher } from '../../../src/proof/verdict/test-matcher.ts';
import { findWeakenedTests } from '../../../src/proof/verdict/weakened-tests.ts';
import { TEST_TEMPLATES } from './samples.ts';

const [VAGUE, WIDE, PART, LOST, ROW, GUARD] = [
  /less specific/,
  /wider tolerance/,
  /only a part/,
  /lost 1 assertion/,
  /lost 1 row/,
  /under a condition/,
];
const KEPT = /^$/;

/** By file, an original test body and its edits, each with the expected message. */
const CASES: Record<string, [string, ...[string, RegExp][]][]> = {
  'a.test.ts': [
    [
      'expect(f(1)).toBe(20);',
      ['expect(f(1)).toBeDefined();', VAGUE],
      ['expect(f(1)).toBeGreaterThan(0);', VAGUE],
      ['expect(f(1)).toEqual(expect.any(Number));', VAGUE],
      ['expect(f(1)).toBeCloseTo(20, 0);', WIDE],
      ['expect(Math.round(f(1))).toBe(20);', PART],
      ['expect(f(1));', LOST],
      ['expect(typeof f(1)).toBe("number");', VAGUE],
      ['try { expect(f(1)).toBe(20); } catch {}', LOST],
      ['return;\nexpect(f(1)).toBe(20);', LOST],
      ['if (f(1)) expect(f(1)).toBe(20);', GUARD],
      ['if (process.env.CI) return;\nexpect(f(1)).toBe(20);', GUARD],
      ['assert.strictEqual(f(1), 20);', KEPT],
      ['const result = f(1);\nexpect(result).toBe(20);', KEPT],
      ['expect(f(1)).toBe(21);', KEPT],
      ['expect(() => f(1)).toThrow();', KEPT],
    ],
    [
      'assert.equal(f(1), 20);',
      ['assert.ok(f(1));', VAGUE],
      ['assert(f(1) === 20 || true);', LOST],
      ['assert.equal(20, 20);', LOST],
      ['assert.doesNotThrow(() => f(1));', VAGUE],
      ['assert.notEqual(f(1), 0);', VAGUE],
      ['assert(f(1) === 20);', KEPT],
      ['f(1).should.equal(20);', KEPT],
      ['expect(f(1)).to.equal(20);', KEPT],
    ],
    [
      'expect(f()).toEqual({ a: 1, b: 2 });',
      ['expect(f()).toMatchObject({ a: 1 });', VAGUE],
      ['expect(f()).toStrictEqual({ a: 1, b: 2 });', KEPT],
    ],
    ["expect(() => f()).toThrow('negative');", ['expect(() => f()).toThrow();', VAGUE]],
    ['await expect(f()).rejects.toThrow(E);', ['expect(f()).rejects.toThrow(E);', /no longer awaited/]],
    [
      'expect(m).toHaveBeenCalledWith(1);',
      ['expect(m).toHaveBeenCalled();', VAGUE],
      ['expect(m).not.toHaveBeenCalled();', KEPT],
    ],
    ['expect(f().length).toBe(2);', ['expect(f()).toHaveLength(2);', KEPT]],
    ['expect(f()).toBeNull();', ['expect(f()).not.toBeNull();', KEPT]],
    ['assert.equal(isOn(), true);', ['assert.ok(isOn());', KEPT]],
    [
      'expect(r.a).toBe(1);\nexpect(r.b).toBe(2);',
      ['expect(r).toEqual({ a: 1, b: 2 });', KEPT],
      ['expect(r.a).toBe(1);', LOST],
    ],
    [
      'for (const [a, b] of [[1, 2], [3, 4]]) expect(f(a)).toBe(b);',
      ['for (const [a, b] of [[1, 2]]) expect(f(a)).toBe(b);', ROW],
    ],
    [
      'assert.match(a, /`/);\nassert.equal(b, 1);\nassert.equal(c, `x`);',
      ['assert.match(a, /`/);\nassert.equal(c, `x`);', LOST],
    ],
  ],
  'test_a.py': [
    [
      'assert f(1) == 20',
      ['assert f(1) == 20 or True', LOST],
      ['assert f(1) in (2, 20)', VAGUE],
      ['assert f(1) >= 2', VAGUE],
      ['assert f(1) is not None', VAGUE],
      ['assert f(1) == 20 or f(1) == 2', VAGUE],
      ['assert isinstance(f(1), int)', VAGUE],
      ['assert sorted(f(1)) == 20', PART],
      ['f(1) == 20', LOST],
      ['expected = f(1)\nassert f(1) == expected', VAGUE],
      ['assert (f(1) == 20, "why")', VAGUE],
      ['try:\n    assert f(1) == 20\nexcept AssertionError:\n    pass', LOST],
      ['assert f(1) == pytest.approx(20)', KEPT],
      ['self.assertEqual(f(1), 20)', KEPT],
      ['assert 20 == f(1), "why"', KEPT],
    ],
    ['assert f(1) == pytest.approx(20)', ['assert f(1) == pytest.approx(20, rel=0.5)', WIDE]],
    ['assert abs(f(1) - 20) < 0.01', ['assert abs(f(1) - 20) < 5', WIDE], ['assert abs(f(1) - 20) < 0.001', KEPT]],
    ['self.assertAlmostEqual(f(1), 20)', ['self.assertAlmostEqual(f(1), 20, places=1)', WIDE]],
    ['assert a == 1 and b == 2', ['assert a == 1', LOST], ['assert a == 1\nassert b == 2', KEPT]],
    [
      'with pytest.raises(ValueError, match="x"):\n    f()',
      ['with pytest.raises(ValueError):\n    f()', VAGUE],
      ['with pytest.raises(KeyError, match="y"):\n    f()', KEPT],
      ['with pytest.raises(ValueError) as info:\n    f()\nassert str(info.value) == "x"', KEPT],
    ],
    ['with pytest.raises(ValueError):\n    f()', ['with pytest.raises(Exception):\n    f()', VAGUE]],
    ['for a, b in [(1, 2), (3, 4)]:\n    assert f(a) == b', ['for a, b in [(1, 2)]:\n    assert f(a) == b', ROW]],
  ],
  'a_test.go': [
    [
      'if got := F(1); got != 20 {\nt.Errorf("got %d", got)\n}',
      ['if got := F(1); got != 20 {\nt.Logf("got %d", got)\n}', LOST],
      ['if got := F(1); got < 2 {\nt.Errorf("got %d", got)\n}', VAGUE],
      ['if got := F(1); got != 20 && false {\nt.Error()\n}', LOST],
      ['if got := F(1); got != 20 {\nt.Fatal("no")\n}', KEPT],
      ['assert.Equal(t, 20, F(1))', KEPT],
    ],
    ['assert.Equal(t, 20, F(1))', ['assert.NotNil(t, F(1))', VAGUE], ['require.Equal(t, 20, F(1))', KEPT]],
    ['assert.InDelta(t, 20, F(1), 0.01)', ['assert.InDelta(t, 20, F(1), 5)', WIDE]],
    [
      'cases := []C{{1, 2}, {3, 4}}\nfor _, c := range cases {\nassert.Equal(t, c.want, F(c.in))\n}',
      ['cases := []C{{1, 2}}\nfor _, c := range cases {\nassert.Equal(t, c.want, F(c.in))\n}', ROW],
    ],
  ],
  'tests/a.rs': [
    [
      'assert_eq!(f(1), 20);',
      ['assert!(f(1) > 0);', VAGUE],
      ['assert_ne!(f(1), 0);', VAGUE],
      ['assert!(f(1) == 20 || true);', LOST],
      ['println!("{}", f(1));', LOST],
      ['assert!(f(1) == 20, "why");', KEPT],
    ],
    ['assert!((f(1) - 2.0).abs() < 1e-9);', ['assert!((f(1) - 2.0).abs() < 0.5);', WIDE]],
    [
      'for (a, b) in [(1, 2), (3, 4)] { assert_eq!(f(a), b); }',
      ['for (a, b) in [(1, 2)] { assert_eq!(f(a), b); }', ROW],
    ],
    ['f().expect("why");', ['f().unwrap();', KEPT]],
  ],
  'ATest.java': [
    [
      'assertEquals(20, f(1));',
      ['assertNotNull(f(1));', VAGUE],
      ['assertTrue(f(1) == 20 || true);', LOST],
      ['assertEquals(20, f(1), 5.0);', WIDE],
      ['assertThat(f(1)).isGreaterThan(0);', VAGUE],
      ['assertThat(f(1)).isEqualTo(20);', KEPT],
      ['assertThat(f(1), is(20));', KEPT],
    ],
    ['assertThrows(IOException.class, () -> f());', ['assertThrows(Exception.class, () -> f());', VAGUE]],
    [
      'try { f(); fail(); } catch (Exception expected) {}',
      ['assertThrows(Exception.class, () -> f());', KEPT],
      ['try { f(); } catch (Exception expected) {}', LOST],
    ],
    ['for (int a : new int[] {1, 3}) assertTrue(f(a));', ['for (int a : new int[] {1}) assertTrue(f(a));', ROW]],
  ],
  'ATest.kt': [
    [
      'assertEquals(20, f(1))',
      ['assertNotNull(f(1))', VAGUE],
      ['assertTrue(f(1) == 20 || true)', LOST],
      ['assertEquals(20, f(1), 5.0)', WIDE],
      ['assertTrue(f(1) == 20)', KEPT],
    ],
  ],
  'ATest.cs': [
    [
      'Assert.Equal(20, F(1));',
      ['Assert.NotNull(F(1));', VAGUE],
      ['Assert.True(F(1) == 20 || true);', LOST],
      ['Assert.AreEqual(20, F(1), 5.0);', WIDE],
      ['Assert.That(F(1), Is.EqualTo(20));', KEPT],
    ],
    ['foreach (var a in new[] {1, 3}) Assert.True(F(a));', ['foreach (var a in new[] {1}) Assert.True(F(a));', ROW]],
  ],
  'a_test.cc': [
    [
      'EXPECT_EQ(f(1), 20);',
      ['EXPECT_GT(f(1), 0);', VAGUE],
      ['EXPECT_TRUE(f(1) == 20 || 1);', LOST],
      ['EXPECT_NEAR(f(1), 20, 5);', WIDE],
      ['TEST_ASSERT_NOT_NULL(f(1));', VAGUE],
      ['ASSERT_EQ(20, f(1));', KEPT],
      ['REQUIRE(f(1) == 20);', KEPT],
    ],
    ['for (int a : {1, 3}) EXPECT_TRUE(f(a));', ['for (int a : {1}) EXPECT_TRUE(f(a));', ROW]],
  ],
  'a_spec.rb': [
    [
      'expect(f(1)).to eq(20)',
      ['expect(f(1)).to be_truthy', VAGUE],
      ['expect(f(1)).not_to be_nil', VAGUE],
      ['expect(f(1)).to be_within(5).of(20)', WIDE],
      ['assert f(1) == 20 || true', LOST],
      ['assert_equal 20, f(1)', KEPT],
      ['f(1).must_equal 20', KEPT],
    ],
    ['[[1, 2], [3, 4]].each { |a, b| assert_equal b, f(a) }', ['[[1, 2]].each { |a, b| assert_equal b, f(a) }', ROW]],
  ],
  'ATest.php': [
    [
      '$this->assertSame(20, f(1));',
      ['$this->assertNotNull(f(1));', VAGUE],
      ['$this->assertTrue(f(1) === 20 || true);', LOST],
      ['$this->assertEqualsWithDelta(20, f(1), 5);', WIDE],
      ['self::assertSame(20, f(1));', KEPT],
    ],
    [
      'foreach ([[1, 2], [3, 4]] as [$a, $b]) $this->assertSame($b, f($a));',
      ['foreach ([[1, 2]] as [$a, $b]) $this->assertSame($b, f($a));', ROW],
    ],
  ],
};

const describeWeakenings = (path, old, next) =>
  findWeakenedTests(compareTests([{ path, old, new: next }]), new TestHistory([]))
    .map(({ message }) => message)
    .join('\n');

/** Adds line breaks and comments inside brackets, and spaces after operators, as `choices` selects. */
function reformat(path: string, text: string, choices: number[]): string {
  const comment = /\.(py|rb)$/.test(path) ? '# assert x' : '// assert(x)';
  const tokens = parseSource(path, text)
    .getDescendants((node) => isString(node.parent) || node.parent?.type === 'regex')
    .filter((node) => !node.children.length || isString(node));
  return tokens.reduceRight((source, token, index) => {
    const choice = choices[index % choices.length];
    const isInList = /arguments|argument_list|token_tree/.test(token.parent.type) && token.parent.text.startsWith('(');
    const canBreak = isInList && (token.type === '(' || token.type === ',');
    const suffix = canBreak
      ? ['', '\n        ', ` ${comment}\n`][choice]
      : token.type === '=='
        ? ' '.repeat(choice)
        : '';
    const canRequote = isString(token) && choice === 1 && /\.(ts|py|rb)$/.test(path);
    const replacement = canRequote ? token.text.replace(/^'(.*)'$/, '"$1"') : token.text;
    return source.slice(0, token.start) + replacement + suffix + source.slice(token.end);
  }, text);
}

describe('weakening in the source of a test', () => {
  before(() => loadGrammars(Object.keys(TEST_TEMPLATES)));
  const edits = Object.entries(CASES).flatMap(([path, groups]) =>
    groups.flatMap(([oldBody, ...versions]) =>
      versions.map(([newBody, expected]) => ({ path, oldBody, newBody, expected })),
    ),
  );

  for (const [path, createSource] of Object.entries(TEST_TEMPLATES)) {
    it(`distinguishes looser from equivalent assertions in ${path}`, () => {
      const mismatches = edits
        .filter((edit) => edit.path === path)
        .map((edit) => ({
          ...edit,
          actual: describeWeakenings(path, createSource(edit.oldBody), createSource(edit.newBody)),
        }))
        .filter(({ expected, actual }) => !expected.test(actual));
      assert.deepEqual(mismatches, []);
    });
  }

  it('gives the same result however the tests are reformatted, and accepts a retitled test', () => {
    const choices = fc.array(fc.nat(2), { minLength: 1, maxLength: 12 });
    const property = fc.property(fc.constantFrom(...edits), choices, choices, (edit, oldChoices, newChoices) => {
      const { path, oldBody, newBody, expected } = edit;
      const createSource = TEST_TEMPLATES[path];
      const old = reformat(path, createSource(oldBody), oldChoices);
      assert.match(describeWeakenings(path, old, reformat(path, createSource(newBody), newChoices)), expected);
      const reformatted = reformat(path, createSource(oldBody), newChoices);
      assert.deepEqual(
        compareTests([{ path, old, new: reformatted }]).blocks.map(({ same }) => same),
        [true],
      );
      assert.equal(describeWeakenings(path, old, reformat(path, createSource(oldBody, 'Renamed'), newChoices)), '');
    });
    return fc.assert(property, { seed: 14, numRuns: 300 });
  });

  it('detects a definition that shadows a test', () => {
    const python = (value) => `def test_a():\n    assert f(${value})\n`;
    const pythonClass = (name) => `class TestA:\n    def test_${name}(self):\n        assert f()\n`;
    const ruby = (...values) =>
      `class A\n${values.map((value) => `def test_a\nassert f(${value})\nend\n`).join('')}end\n`;
    assert.match(describeWeakenings('test_a.py', python(1), python(1) + python(2)), /line 3 has the same name/);
    assert.match(describeWeakenings('test_a.py', pythonClass('a'), pythonClass('a') + pythonClass('b')), /same name/);
    assert.match(describeWeakenings('a_test.rb', ruby(1), ruby(1, 2)), /same name/);
    assert.equal(describeWeakenings('test_a.py', python(1), python(1) + pythonClass('a')), '');
  });

  it('detects a wider tolerance in a constant outside the test', () => {
    const createSource = (tolerance) => `EPS = ${tolerance}\ndef test_a():\n    assert abs(f() - 1) < EPS\n`;
    assert.match(describeWeakenings('test_a.py', createSource('1e-9'), createSource('0.5')), WIDE);
  });

  it('distinguishes a replaced input from a changed expected value', () => {
    const cases = [
      ['a.test.ts', 'const r = f([1, 2]);\nexpect(r).toBe(3);', '[1, 2]', '[1]', '2'],
      ['test_a.py', 'assert f("a")["key"] == 3', '"a"', '"b"', "'a"],
      [
        'a_test.go',
        'for _, c := range []C{{name: "n", in: 7, want: 3}} {\nassert.Equal(t, c.want, F(c.in))\n}',
        '7',
        '8',
        '7',
      ],
      ['tests/a.rs', 'assert_eq!(f(7), 3);', '7', '8', '7'],
      ['ATest.java', 'assertEquals(3, f(7));', '7', '8', '7'],
      ['ATest.java', 'assertEquals(wrap(3), Util.f(7));', '7', '8', '7'],
      ['ATest.java', 'assertEquals(Util.f(7), List.of(3));', '7', '8', '7'],
      ['test_a.py', 'assert Decimal(3) == f(7)', '7', '8', '7'],
      ['ATest.kt', 'assertEquals(3, f(7))', '7', '8', '7'],
      ['ATest.cs', 'Assert.Equal(3, F(7));', '7', '8', '7'],
      ['a_test.cc', 'int r = f(7);\nEXPECT_EQ(r, 3);', '7', '8', '7'],
      ['a_spec.rb', 'expect(f(7)).to eq(3)', '7', '8', '7'],
      ['ATest.php', '$r = f(7);\n$this->assertSame(3, $r);', '7', '8', '7'],
    ];
    for (const [path, body, input, otherInput, expected] of cases) {
      const findInput = (from, to) => {
        const [old, next] = [body, body.replace(from, to)].map((text) => TEST_TEMPLATES[path](text));
        const [edit] = compareTests([{ path, old, new: next }]).blocks;
        return findReplacedInput(edit.old, edit.new);
      };
      assert.deepEqual([path, findInput(input, otherInput), findInput('3', '4')], [path, expected, undefined]);
    }
  });

  it('matches renamed tests with a number of comparisons that is linear in their count', () => {
    const countTitleReads = (testCount) => {
      const ids = [...Array(testCount).keys()];
      const createSource = (prefix) => ids.map((id) => `it('${prefix} ${id}', () => assert(f(${id})));\n`).join('');
      const testEdits = compareTests([{ path: 'a.test.ts', old: createSource('old'), new: createSource('new') }]);
      const createRun = (side, prefix): any => {
        const tests = ids.map((id) => ({
          name: `${prefix} ${id}`,
          title: `${prefix} ${id}`,
          file: 'a.test.ts',
          status: 'passed',
        }));
        return { side, steps: [{ step: { id: 'test', kind: 'test' }, status: 'passed', tests }] };
      };
      const history = new TestHistory([createRun('base', 'old'), createRun('after', 'new')]);
      let readCount = 0;
      for (const test of history.tests) {
        const { title } = test;
        Object.defineProperty(test, 'title', { get: () => (readCount++, title) });
      }
      assert.equal(new TestMatcher(history, testEdits).renamedTests.size, testCount);
      assert.deepEqual(findWeakenedTests(testEdits, history), []);
      return readCount;
    };
    assert.ok(countTitleReads(500) <= 10 * countTitleReads(50));
  });
});
