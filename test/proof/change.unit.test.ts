import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { loadGrammars } from '../../src/languages/parser.ts';
import { findHarnessChanges } from '../../src/proof/change/harness.ts';
import { parseOutline } from '../../src/proof/change/outline.ts';
import { compareTests } from '../../src/proof/change/test-edits.ts';
import { formatProofMarkdown } from '../../src/proof/report.ts';
import { findNewProblems } from '../../src/proof/verdict/diagnostics.ts';
import { TestHistory } from '../../src/proof/verdict/test-history.ts';
import { extractErrorLines } from '../../src/proof/verdict/failure-messages.ts';
import { findWeakenedTests } from '../../src/proof/verdict/weakened-tests.ts';
import { assertProperty } from '../support/properties.ts';

describe('change analysis', () => {
  before(() => loadGrammars(Object.keys(SOURCES).concat('a.js')));
  const SOURCES = {
    'a.test.ts':
      "describe('d', () => {\n  it(\n    'one',\n    () => {\n      expect(`\nit('no', ${x})\n`).toBe(1); // expect(2)\n    },\n  );\n  test.each([\n    1,\n  ])('two %i', () => request().expect(200).expect('x'));\n});\n",
    'test_a.py':
      '@mark.parametrize("x", [\n    1,\n])\ndef test_one(x):\n    assert """\ndef test_no():\n""" in x\nclass A:\n    async def test_two(self):\n        self.assertEqual(a, 1)\n        with pytest.raises(E): pass\n',
    'a_test.go':
      'func TestOne(t *testing.T) {\n\ts := `\n}\n`\n\tt.Fatal(s)\n}\nfunc helper() {}\nfunc (s *S) TestTwo() {\n\trequire.NoError(t, e)\n\tassert.Equal(t, a, b)\n}\n',
    'a.rs':
      '#[tokio::test]\nasync fn one<\'a>() {\n    assert!(x == r#"\n}"#);\n}\nfn helper() {}\n#[test]\n#[should_panic]\nfn two() { assert_eq!(a, b); assert_ne!(a, c); }\n',
    'ATest.java':
      'class A {\n  @Test void one() { assertTrue(x); }\n  void helper() {}\n  @ParameterizedTest\n  @ValueSource(ints = {1})\n  public void two(int x)\n  {\n    assertThat(x);\n    verify(y);\n  }\n}\n',
  };
  for (const [file, text] of Object.entries(SOURCES)) {
    it(`finds the tests of ${file} and their assertions`, () => {
      const found = parseOutline(file, text).blocks.map(({ title, assertions }) => [
        /one|two/i.exec(title)?.[0].toLowerCase(),
        assertions.length,
      ]);
      assert.deepEqual(found, [
        ['one', 1],
        ['two', 2],
      ]);
    });
  }

  const findWeakenings = (old, next) =>
    findWeakenedTests(compareTests([{ path: 'a.spec.js', old, new: next }]), new TestHistory([])).map(
      ({ message }) => message,
    );
  const createTest = (title, ...lines) =>
    `it('${title}', () => {\n${lines.map((line) => `  ${line};\n`).join('')}});\n`;

  it('detects a removal, a skip and a lost assertion from the source alone', () => {
    const old = createTest('a', 'expect(1 + 1).toBe(2)', 'expect(b).toBe(3)');
    assert.deepEqual(findWeakenings(old, ''), ['It was removed.']);
    assert.deepEqual(findWeakenings(old, old.replace('it(', 'xit(')), ['It is now skipped.']);
    assert.deepEqual(findWeakenings(old, old.replace('  expect(b)', '  // expect(b)')), ['It lost 1 assertion.']);
    assert.deepEqual(
      findWeakenings(old, createTest('a', 'expect(1 + 1).toBe(2)') + createTest('b', 'expect(b).toBe(3)')),
      [],
    );
  });

  it('distinguishes a reworded test from a similar test that replaced it', () => {
    const createUrlTest = (title, input, result) =>
      createTest(title, `expect(isAbsoluteUrl('${input}')).toBe(${result})`);
    const old = createUrlTest('returns false if the URL has no protocol', '//example.com/a', false);
    assert.deepEqual(
      findWeakenings(old, createUrlTest('returns true if the URL has no protocol', '//example.com/a', true)),
      [],
    );
    assert.deepEqual(findWeakenings(old, createUrlTest('returns false for a plain path', '/a', false)), [
      'It was removed.',
    ]);
  });

  it('reports no weakening for reordered, reformatted or added tests', async () => {
    const tests = fc
      .uniqueArray(fc.nat(50), { minLength: 1 })
      .map((ids) => ids.map((id) => createTest(`case ${id}`, `expect(f(${id})).toBe('${id}')`)));
    const property = fc.property(tests, fc.nat(), (all, cut) => {
      const next = all.toReversed().join('\n').replaceAll("'", '"').replaceAll('  ', '\t').replaceAll(';', '');
      assert.deepEqual(findWeakenings(all.slice(cut % all.length).join(''), next), []);
    });
    await fc.assert(property, { seed: 4, numRuns: 50 });
  });

  it('distinguishes a harness change from other changes to the same file', () => {
    const POM = '<plugin><artifactId>maven-surefire-plugin</artifactId><version>1</version></plugin>';
    const cases = [
      [
        'pyproject.toml',
        '[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-q"\n',
        ['"1"', '"2"'],
        ['-q', '-k fast'],
      ],
      ['package.json', '{"version": "1", "jest": {"roots": ["a", "b"]}}', ['"1"', '"2"'], [', "b"', '']],
      ['tests/conftest.py', 'import os\n', ['os', 'sys'], ['import os', 'collect_ignore = ["test_a.py"]']],
      ['pom.xml', POM, ['>1<', '>2<'], ['</plugin>', '<configuration><excludes/></configuration></plugin>']],
      ['Makefile', 'OBJS = a.o\ntest:\n\t./a\n', ['a.o', 'a.o b.o'], ['./a', './a || true']],
      [
        'a_test.go',
        'func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n',
        ['\tos', '\tsetup()\n\tos'],
        ['os.Exit(m.Run())', 'm.Run()\n\tos.Exit(0)'],
      ],
      [
        '.github/workflows/ci.yml',
        '- run: npm ci\n- run: npm test\n',
        ['ci', 'install'],
        ['npm test', 'npm test || true'],
      ],
      ['.mocharc.yml', '# all\nspec: test\n', ['all', 'every test'], ['test\n', 'test/a.js\n']],
    ] as const;
    for (const [path, old, harmless, harmful] of cases) {
      const countChanges = ([from, to]: readonly string[]) =>
        findHarnessChanges([{ path, old, new: old.replace(from, to) }], [], []).length;
      assert.deepEqual([path, countChanges(harmless), countChanges(harmful)], [path, 0, 1]);
    }
  });
});

describe('output analysis', () => {
  it('finds new diagnostics, and ignores moved ones, warnings and totals', () => {
    const before = "a.js\n  1:1  error  'x' is unused  no-unused-vars\n\n✖ 1 problem";
    const after =
      "a.js\n  9:1  error  'x' is unused  no-unused-vars\n  10:1  warning  Long line  max-len\nb.js\n  1:1  error  'x' is unused  no-unused-vars\n\n✖ 3 problems";
    assert.deepEqual(findNewProblems(before, after, ['a.js', 'b.js']), ["b.js 1:1 error 'x' is unused no-unused-vars"]);
    assert.deepEqual(findNewProblems('[warn] a.js', '[warn] a.js\n[warn] b.js', ['a.js', 'b.js']), ['[warn] b.js']);
  });

  it('finds only the added diagnostics, even if the old ones moved', () =>
    assertProperty(
      fc.uniqueArray(fc.stringMatching(/^x[a-z]{1,8}$/)),
      fc.nat(10),
      fc.nat(500),
      (problems, old, shift) => {
        const formatOutput = (all, lineOffset) => all.map((text, index) => `a.js:${index + lineOffset}:1 ${text}`);
        const after = formatOutput(problems, shift);
        assert.deepEqual(
          findNewProblems(formatOutput(problems.slice(0, old), 1).join('\n'), after.join('\n'), []),
          after.slice(old),
        );
      },
    ));

  it('extracts the failure, not a passing test whose title contains "Error"', () =>
    assert.equal(extractErrorLines('✔ throws TypeError\n✘ adds\n2 is not 3'), '✘ adds\n2 is not 3'));

  it('escapes Markdown and mentions in a test name', () => {
    const tests = [{ name: 'a | b` @all\n<img>', role: 'proves', before: 'failed', after: 'passed' }];
    const table = formatProofMarkdown({
      tests,
      checks: [],
      notes: [],
      totals: { passed: 1, failed: 0, skipped: 0 },
    } as any);
    assert.equal(table.split('\n')[2], "| `a \\| b' @all <img>` | failed | passed | proves the change |");
  });
});
