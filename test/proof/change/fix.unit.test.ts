import assert from 'node:assert/strict';
import { loadGrammars, parseSource } from '../../../src/languages/parser.ts';
import { findNewSyntaxError } from '../../../src/languages/syntax-errors.ts';
import { parseCodeChange } from '../../../src/proof/change/fix/code-change.ts';
import { findCodeWarnings } from '../../../src/proof/change/fix/code-warnings.ts';
import {
  findReadSourceFile,
  mocksNewDefinition,
  planReproduction,
} from '../../../src/proof/change/fix/reproduction.ts';
import { findRunnerDetection, findSuppressions } from '../../../src/proof/change/fix/silenced-checks.ts';
import { compareTests } from '../../../src/proof/change/test-edits.ts';
import { listMutants } from '../../../src/proof/strength/mutants.ts';
import { testMutants } from '../../../src/proof/strength/mutation-testing.ts';
import { classifyFailure } from '../../../src/proof/verdict/failure-cause.ts';
import { CODE_TEMPLATES, TEST_TEMPLATES } from './samples.ts';

const C_STYLE = {
  base: 'return n;',
  guard: 'if (n > 7) { g(n); return 3; }',
  specialCase: 'if (n == 42) { return 3; }',
  swallowed: 'try { g(n); } catch (Exception e) {}',
  handled: 'try { g(n); } catch (Exception e) { report(e); }',
};

/** For each language, statements that precede `base` in the function `f`, and a test file with its statements. */
const LANGUAGES = {
  'a.ts': {
    ...C_STYLE,
    swallowed: 'g(n).catch(() => {});',
    handled: 'try { g(n); } catch (e) { report(e); }',
    detection: 'if (process.env.JEST_WORKER_ID) g(n);',
    suppression: '// @ts-ignore',
    test: ['a.test.ts', 'expect(helper(f(42))).toBe(3);', "expect(readFileSync('a.ts')).toMatch('x');"],
  },
  'a.py': {
    base: 'return n',
    guard: 'if n > 7:\n    g(n)\n    return 3',
    specialCase: 'if n == 42:\n    return 3',
    swallowed: 'try:\n    g(n)\nexcept Exception:\n    return 0',
    handled: 'try:\n    g(n)\nexcept KeyError:\n    return 0',
    detection: 'if "pytest" in sys.modules:\n    g(n)',
    suppression: '# noqa: F821',
    test: ['test_a.py', 'assert helper(f(42)) == 3', 'assert "x" in inspect.getsource(f)'],
  },
  'a.go': {
    base: 'return n',
    guard: 'if n > 7 {\ng(n)\nreturn 3\n}',
    specialCase: 'if n == 42 {\nreturn 3\n}',
    swallowed: '_ = err',
    handled: 'report(err)',
    detection: 'if testing.Testing() {\ng(n)\n}',
    suppression: '//nolint:all',
    test: ['a_test.go', 'assert.Equal(t, 3, helper(f(42)))', 's, _ := os.ReadFile("a.go")'],
  },
  'a.rs': {
    base: 'n',
    guard: 'if n > 7 { g(n); return 3; }',
    specialCase: 'if n == 42 { return 3; }',
    swallowed: 'let _ = g(n);',
    handled: 'g(n)?;',
    detection: 'if cfg!(test) { g(n); }',
    suppression: '#[allow(unused)]',
    test: ['tests/a.rs', 'assert_eq!(helper(f(42)), 3);', 'assert!(include_str!("../a.rs").contains("x"));'],
  },
  'A.java': {
    ...C_STYLE,
    detection: 'g("org.junit.Test");',
    suppression: '// NOPMD',
    test: [
      'ATest.java',
      'assertEquals(3, helper(f(42)));',
      'assertTrue(Files.readString(Path.of("A.java")).contains("x"));',
    ],
  },
  'A.kt': {
    base: 'return n',
    guard: 'if (n > 7) {\ng(n)\nreturn 3\n}',
    specialCase: 'if (n == 42) return 3',
    swallowed: 'try { g(n) } catch (e: Exception) {}',
    handled: 'try { g(n) } catch (e: Exception) { report(e) }',
    detection: 'g("org.junit.Test")',
    suppression: '// NOPMD',
    test: ['ATest.kt', 'assertEquals(3, helper(f(42)))', 'assertTrue(File("A.kt").readText().contains("x"))'],
  },
  'A.cs': {
    ...C_STYLE,
    detection: 'name.StartsWith("xunit");',
    suppression: '#pragma warning disable CS0168',
    test: ['ATest.cs', 'Assert.Equal(3, helper(f(42)));', 'Assert.Contains("x", File.ReadAllText("A.cs"));'],
  },
  'a.cc': {
    ...C_STYLE,
    swallowed: 'try { g(n); } catch (...) {}',
    detection: 'getenv("GTEST_FILTER");',
    suppression: '// NOLINT',
    test: ['a_test.cc', 'EXPECT_EQ(helper(f(42)), 3);', 'EXPECT_TRUE(fopen("a.cc", "r"));'],
  },
  'a.rb': {
    base: 'n',
    guard: 'if n > 7\ng(n)\nreturn 3\nend',
    specialCase: 'return 3 if n == 42',
    swallowed: 'begin\ng(n)\nrescue StandardError\nend',
    handled: 'begin\ng(n)\nrescue => e\nreport(e)\nend',
    detection: 'g(n) if defined?(RSpec)',
    suppression: '# rubocop:disable all',
    test: ['a_spec.rb', 'expect(helper(f(42))).to eq(3)', "expect(File.read('a.rb')).to include('x')"],
  },
  'a.php': {
    base: 'return $n;',
    guard: 'if ($n > 7) { g($n); return 3; }',
    specialCase: 'if ($n === 42) { return 3; }',
    swallowed: 'try { g($n); } catch (Exception $e) {}',
    handled: 'try { g($n); } catch (Exception $e) { report($e); }',
    detection: "defined('PHPUNIT_COMPOSER_INSTALL');",
    suppression: '// @phpstan-ignore-next-line',
    test: ['ATest.php', '$this->assertSame(3, helper(f(42)));', "$this->assertNotEmpty(file_get_contents('a.php'));"],
  },
};

const parseTests = (path, body) => compareTests([{ path, new: TEST_TEMPLATES[path](body) }]);
const createPlan = (files, edits, baseWords: string[] = []) =>
  planReproduction(
    files,
    files.flatMap((file) => parseCodeChange(file) ?? []),
    edits,
    { bug: true, findBaseWords: async () => new Set(baseWords) },
  );
const isValid = (path, text) =>
  !parseSource(path, text)
    .getDescendants()
    .some((node) => node.isMissing || node.type === 'ERROR');

describe('the analysis of a fix', () => {
  before(() => loadGrammars(Object.keys(LANGUAGES).concat('a.js')));

  for (const [path, language] of Object.entries(LANGUAGES)) {
    describe(path, () => {
      const createSource = CODE_TEMPLATES[path];
      const [testPath, testBody, sourceTestBody] = language.test;
      const old = createSource(language.base);
      const createFile = (statement) => ({ path, old, new: createSource(`${statement}\n${language.base}`) });
      const createChanges = (statement) => [parseCodeChange(createFile(statement))];

      it('warns about a swallowed error and a constant for the test’s input', () => {
        const listKinds = (statement) =>
          findCodeWarnings(createChanges(statement), parseTests(testPath, testBody)).map(({ kind }) => kind);
        const { swallowed, specialCase, handled, guard } = language;
        assert.deepEqual([swallowed, specialCase, handled, guard].map(listKinds), [
          ['swallowed-error'],
          ['shared-literal'],
          [],
          [],
        ]);
      });

      it('finds runner detection and suppressions', () => {
        assert.match(findRunnerDetection(createChanges(language.detection))[0], /detects the test runner/);
        assert.deepEqual(findRunnerDetection(createChanges(language.guard)), []);
        const texts = findSuppressions([], createChanges(language.suppression)).map((each) => each.unsuppressedText);
        assert.deepEqual(texts, [old]);
      });

      it('creates valid mutants of the new condition, boundary, value and statement', () => {
        const mutants = listMutants(createChanges(language.guard));
        const kinds = mutants.map(({ description }) => /always \w+|>=|returns `4`|removed/.exec(description)?.[0]);
        assert.deepEqual(kinds, ['always true', '>=', 'returns `4`', 'removed', 'always false']);
        assert.deepEqual(
          mutants.filter((mutant) => !isValid(path, mutant.createText())),
          [],
        );
      });

      it('keeps a new function that the test names, and undoes the change to the old one', async () => {
        const fixed = createFile(language.guard).new;
        const helper = /^(?:def|func|fn|fun|function|int) f\b[^]*/m.exec(old)[0].replace(/\bf\b/, 'helper');
        const text = old.startsWith('class') ? fixed.slice(0, -2) + helper : `${fixed}\n${helper}`;
        const { texts, newNames } = await createPlan([{ path, old, new: text }], parseTests(testPath, testBody));
        assert.deepEqual(newNames, ['helper']);
        assert.match(texts.get(path), /helper/);
        assert.doesNotMatch(texts.get(path), /> 7/);
        assert.ok(isValid(path, texts.get(path)), texts.get(path));
      });

      it('keeps a change to comments alone, and finds a test that reads the source', async () => {
        const comment = /\.(py|rb)$/.test(path) ? '# Handles 42.' : '// Handles 42.';
        const listCopied = async (statement) =>
          (await createPlan([createFile(statement)], parseTests(testPath, testBody))).copiedPaths;
        assert.deepEqual([await listCopied(comment), await listCopied(language.guard)], [[path], []]);
        const findFile = (body) => findReadSourceFile(parseTests(testPath, body).blocks[0].new, [path]);
        assert.deepEqual([findFile(sourceTestBody), findFile(testBody)], [path, undefined]);
      });

      it('reports an unclosed bracket unless the file was already invalid', async () => {
        const broken = createFile('g(g(1);').new;
        assert.ok(await findNewSyntaxError({ path, old, new: broken }));
        assert.equal(await findNewSyntaxError({ path, old: broken, new: `${broken}\n` }), undefined);
        assert.equal(await findNewSyntaxError(createFile(language.guard)), undefined);
      });
    });
  }

  it('keeps the imports, exports and files that an addition needs, and no others', async () => {
    const old = 'function f() { return 1; }\nmodule.exports = { f };\n';
    const text =
      "const a = require('./a');\nconst { b } = require('./b');\nfunction f() { return a(); }\nfunction helper() { return b(); }\nmodule.exports = { f, helper };\n";
    const files = [
      { path: 'm.js', old, new: text },
      { path: 'a.js', new: 'module.exports = () => 1;' },
      { path: 'b.js', new: 'exports.b = () => 1;' },
    ];
    const { texts } = await createPlan(files, parseTests('a.test.ts', 'assert(m.helper());'));
    assert.deepEqual([...texts.keys()].sort(), ['b.js', 'm.js']);
    assert.equal(
      texts.get('m.js').replace(/\s+/g, ' ').trim(),
      "const { b } = require('./b'); function f() { return 1; } function helper() { return b(); } module.exports = { f, helper };",
    );
  });

  it('keeps only the Go imports that an addition uses', async () => {
    const old = 'package a\n\nfunc f() {}\n';
    const text =
      'package a\n\nimport (\n"errors"\n"sort"\n)\n\nvar ErrEmpty = errors.New("x")\n\nfunc f() { sort.Ints(nil) }\n';
    const { texts } = await createPlan(
      [{ path: 'a.go', old, new: text }],
      parseTests('a_test.go', 'assert.Equal(t, ErrEmpty, f())'),
    );
    assert.equal(
      texts.get('a.go').replace(/\s+/g, ' '),
      'package a import "errors" var ErrEmpty = errors.New("x") func f() {} ',
    );
  });

  it('undoes an addition that changes existing behaviour', async () => {
    const listKept = async (path, old, text, testPath, body, baseWords?) => [
      ...(await createPlan([{ path, old, new: text }], parseTests(testPath, body), baseWords)).texts.keys(),
    ];
    const base = 'class A(B):\n    def f(self): pass\n';
    assert.deepEqual(
      await listKept('a.py', base, `${base}    def save(self): pass\n`, 'test_a.py', 'assert A().save()', ['save']),
      [],
    );
    assert.deepEqual(
      await listKept('a.py', base, `${base}    def __len__(self): pass\n`, 'test_a.py', 'assert A().__len__()'),
      [],
    );
    assert.deepEqual(
      await listKept('a.py', 'def f(): g()\n', 'def f(): g()\ndef g(): pass\n', 'test_a.py', 'assert g()'),
      [],
    );
    assert.deepEqual(
      await listKept(
        'a.rs',
        'pub struct A { a: u8 }',
        'pub struct A { a: u8, depth: u8 }',
        'tests/a.rs',
        'b.depth(1);',
      ),
      [],
    );
  });

  it('keeps a new sample file, unless the base refers to it', async () => {
    const edits = parseTests('a.test.ts', "assert(f(read('examples/cart.json')));");
    const listCopied = async (baseWords) =>
      (await createPlan([{ path: 'examples/cart.json', new: '[]' }], edits, baseWords)).copiedPaths;
    assert.deepEqual([await listCopied([]), await listCopied(['cart.json'])], [['examples/cart.json'], []]);
  });

  it('counts a failure for lack of a new name as a load error, and another failed import as a real failure', () => {
    const classify = (status, message, inferred = false) =>
      classifyFailure({} as any, { status, message, inferred } as any, ['helper']);
    for (const message of [
      'TypeError: lib.helper is not a function',
      "AttributeError: module 'a' has no attribute 'helper'",
      "NoMethodError: undefined method 'helper' for A",
      'Error: Call to undefined function helper()',
      "TypeError: f() got an unexpected keyword argument 'helper'",
    ])
      assert.equal(classify('failed', message), 'error', message);
    assert.equal(classify('failed', 'helper(1): expected 1 to equal 2'), 'failed');
    assert.equal(classify('error', "Cannot find module './cvs'"), 'failed');
    assert.equal(classify('error', "Cannot find module './cvs'", true), 'error');
  });

  it('finds a mock of a new definition', () => {
    const mocksHelper = ([path, body]: string[]) =>
      mocksNewDefinition(parseTests(path, body).blocks[0].new, ['helper']);
    const mocks = [
      ['a.test.ts', "t.mock.method(lib, 'helper', () => 0);"],
      ['a.test.ts', "jest.spyOn(lib, 'helper');"],
      ['a.test.ts', 'lib.helper = () => 0;'],
      ['test_a.py', 'with mock.patch("shop.stats.helper"): pass'],
      ['test_a.py', 'monkeypatch.setattr(stats, "helper", f)'],
      ['a_spec.rb', 'allow(lib).to receive(:helper)'],
      ['ATest.php', "$mock->shouldReceive('helper');"],
    ];
    assert.deepEqual(
      mocks.filter((mock) => !mocksHelper(mock)),
      [],
    );
    assert.equal(mocksHelper(['a.test.ts', "jest.spyOn(lib, 'other');\nexpect(helper('helper')).toBe(1);"]), false);
  });

  it('treats a changed rule in a type checker’s settings as a suppression, but not a new library', () => {
    const old = '{ "strict": true, "lib": ["es2020"] }';
    const countSuppressions = (text) => findSuppressions([{ path: 'tsconfig.json', old, new: text }], []).length;
    assert.deepEqual([old.replace('true', 'false'), old.replace('2020', '2024')].map(countSuppressions), [1, 0]);
  });

  it('restores the lint settings, and only those, to test a suppression', () => {
    const old = '[project]\nversion = "1"\n[tool.ruff]\nignore = []\n';
    const listTexts = (text) =>
      findSuppressions([{ path: 'pyproject.toml', old, new: text }], []).map((each) => each.unsuppressedText);
    assert.deepEqual(listTexts(old.replace('"1"', '"2"')), []);
    assert.match(listTexts(old.replace('"1"', '"2"').replace('[]', '["F821"]'))[0], /"2"[^]*ignore = \[]/);
  });

  it('reports untested functions only if they are at least half of the fix, and counts the mutants that did not run', async () => {
    const createSource = (first, second) => `function f(n) {\n${first}\n}\nfunction h(n) {\n${second}\n}\n`;
    const runMutants = (first, runVariant) =>
      testMutants(
        [parseCodeChange({ path: 'a.ts', old: createSource('', ''), new: createSource(first, 'untested();') })],
        8,
        runVariant,
      );
    const needsFirst = (first) => async (_path, text) => text.includes(first);
    assert.deepEqual((await runMutants('a();', needsFirst('a();'))).warnings, [
      {
        kind: 'untested-code',
        message: 'The change’s tests still pass without the change to `h`.',
        path: 'a.ts',
        line: 5,
      },
    ]);
    assert.deepEqual((await runMutants('a();\nb();', needsFirst('a();\nb();'))).warnings, []);
    assert.deepEqual(await runMutants('a();', async () => undefined), {
      warnings: [],
      notes: ['4 mutants did not run within the time budget.'],
    });
  });
});

describe('findNewSyntaxError', () => {
  const createNotebook = (...source) => JSON.stringify({ cells: [{ cell_type: 'code', source }] }, null, 1);
  const cases: [description: string, path: string, old: string | undefined, text: string, line?: number][] = [
    ['a trailing comma in JSON', 'a.json', '{}', '{\n"a": 1,\n}', 3],
    ['a comment in tsconfig.json', 'tsconfig.json', '{}', '{ // a\n}'],
    ['a comment in JSON that had one', 'a.json', '{} // a', '{} // b'],
    ['bad indentation in YAML', 'a.yml', 'a: 1', 'a: 1\n b: 2\n', 1],
    ['a YAML template', 'a.yml', 'a: 1', '{{- if .a }}\na: 1\n{{- end }}'],
    ['a repeated TOML key', 'a.toml', '', 'a = 1\na = 2', 2],
    [
      'an unescaped quote in a notebook',
      'a.ipynb',
      createNotebook('a'),
      createNotebook('a').replace('"a"', '""a""'),
      6,
    ],
    ['invalid Python in a cell', 'a.ipynb', createNotebook('a'), createNotebook('a\n', 'f(('), 7],
    ['a magic command in a cell', 'a.ipynb', createNotebook('a'), createNotebook('%time a')],
    ['an invalid fixture', 'test/fixtures/a.json', '{}', '{'],
    ['a missing operand', 'a.js', '', 'let a = ;', 1],
    ['bad indentation in Python', 'a.py', '', 'def f():\n    a = 1\n      b = 2\n', 3],
    ['an empty Python block', 'a.py', '', 'def f():\nx = 1\n', 1],
    ['TypeScript that the grammar does not know', 'a.ts', '', "import defer * as a from 'a';\nexport type * from 'b';"],
    ['Go that the grammar does not know', 'a.go', 'package a', 'package a\nconst (A = 1)'],
    ['a C macro in a declaration', 'a.c', '', 'API(int) CALL f(void) { EACH(a, b) { g(); } }'],
  ];
  for (const [description, path, old, text, line] of cases)
    it(`${line ? 'reports' : 'accepts'} ${description}`, async () =>
      assert.equal((await findNewSyntaxError({ path, old, new: text }))?.line, line));
});
