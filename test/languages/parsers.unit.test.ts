import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fc from 'fast-check';
import { findNewDependencies } from '../../src/proof/change/dependencies.ts';
import { replaceExamples } from '../../src/languages/rust/doc-tests.ts';
import { findHarnessChanges } from '../../src/proof/change/harness.ts';
import { separateInlineTests } from '../../src/languages/rust/inline-tests.ts';
import { parseOutline } from '../../src/proof/change/outline.ts';
import { loadGrammars, parseSource } from '../../src/languages/parser.ts';
import { removeComments } from '../../src/languages/shared/tokens.ts';
import { loadShellGrammar, splitCommandChain } from '../../src/languages/shared/command-chain.ts';
import { quoteArgument } from '../../src/languages/project.ts';
import { nodeDetector } from '../../src/languages/javascript/projects.ts';
import { expandScript } from '../../src/languages/javascript/scripts.ts';
import { pythonDetector } from '../../src/languages/python/projects.ts';
import { cargoRunner } from '../../src/languages/rust/runner.ts';
import { goRunner } from '../../src/languages/go/runner.ts';
import { jestRunner } from '../../src/languages/javascript/runners/jest.ts';
import { preloadRunner } from '../../src/languages/javascript/runners/preload.ts';
import { junitRunner } from '../../src/languages/java/junit.ts';
import { parseTap } from '../../src/languages/shared/tap.ts';
import { trxRunner } from '../../src/languages/dotnet/trx.ts';
import { createTempDirectory } from '../support/environment.ts';
import { assertProperty, createTextArbitrary } from '../support/properties.ts';
import { writeFiles } from '../support/repository.ts';
import { createSourceTree } from './support.ts';

const word = fc.stringMatching(/^x[a-z]{1,8}$/);

before(loadShellGrammar);

describe('shell script parsing', () => {
  it('joins continued lines and ignores comments', () => {
    const script = '# Run; it\nnode --test \\\n  a.js && # then\n  b "x\\\ny" |\n  c\n';
    assert.deepEqual(splitCommandChain(script), ['node --test a.js', 'b "x\\\ny" | c']);
    assert.deepEqual(splitCommandChain('a ${{ matrix.b }}\nc'), ['a ${{ matrix.b }}', 'c']);
  });

  it('splits a chain at its separators and never inside quotes', () => {
    const argument = createTextArbitrary('a', ' ', '&&', ';', '||', "'", '"', '(', '\\', '\n', '&').map(quoteArgument);
    const command = fc.tuple(word, argument).map((parts) => parts.join(' '));
    return assertProperty(
      fc.array(command, { minLength: 1 }),
      fc.constantFrom(' && ', ';', '\n'),
      (commands, separator) => assert.deepEqual(splitCommandChain(commands.join(separator)), commands),
    );
  });

  it('splits a chain only if each command can run alone', () => {
    assert.deepEqual(splitCommandChain('a "x && y" && echo ok; b 2>&1 | c'), ['a "x && y"', 'b 2>&1 | c']);
    assert.deepEqual(splitCommandChain('cd web && export A=1 && a && b'), [
      'cd web && export A=1 && a',
      'cd web && export A=1 && b',
    ]);
    for (const script of ['a && b || c', 'serve & a && b', 'a; code=$?; b', 'for f in *; do a $f; done', '(a && b)']) {
      assert.deepEqual(splitCommandChain(script), [script]);
    }
  });

  it('quotes an argument so that the shell passes it unchanged', async () => {
    const words = await fc.sample(createTextArbitrary('a', ' ', '$(id)', '`', "'", '"', '\\', '*', '\n', '~', 'é'), {
      seed: 4,
    });
    const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(quoteArgument).join(' ')}`]).toString();
    assert.deepEqual(printed.split('\0').slice(0, -1), words);
  });

  it('expands mutually recursive scripts to plain commands, and terminates', () => {
    const name = fc.constantFrom('test', 'pretest', 'a', 'b');
    const script = fc.array(
      fc.oneof(
        word,
        name.map((called) => `npm run ${called}`),
      ),
      { maxLength: 3 },
    );
    return assertProperty(fc.tuple(script, script, script, script), (lists) => {
      const [test, pretest, a, b] = lists.map((commands) => commands.join(' && '));
      for (const { command } of expandScript({ test, pretest, a, b }, 'test', 'test', false))
        assert.match(command, /^x/);
    });
  });
});

describe('source parsing', () => {
  const paths = ['a.test.js', 'test_a.py', 'a_test.go', 'a.rs', 'ATest.java'];
  before(() => loadGrammars(paths));
  const parseRust = (text) => parseSource('a.rs', text);
  const file = fc.constantFrom(...paths);
  const punctuation = '\n|\n  |"|\'|`|"""|\\|/*|*/|//|#|(|)|{|}|${|[|r#"|%s';
  const declarations = "it('a', |test.each(|def test_a():|func TestA(|#[test]|fn a()|@Test void a(|assert(x)";
  const source = createTextArbitrary(...`${punctuation}|${declarations}`.split('|'));

  it('preserves line numbers, and finds tests in source order', () =>
    assertProperty(file, source, (path, text) => {
      assert.equal(removeComments(parseSource(path, text)).split('\n').length, text.split('\n').length);
      const lines = parseOutline(path, text).blocks.map(({ line }) => line);
      assert.deepEqual(
        lines,
        lines.toSorted((a, b) => a - b),
      );
    }));

  it('combines the Rust tests and examples of one version with the code of the other', () => {
    const version = fc.record({ code: word, example: fc.option(word), test: word });
    const text = ({ code, example, test }) =>
      `impl A {\n${example ? `    /// \`\`\`\n    /// ${example}();\n    /// \`\`\`\n` : ''}    #[inline]\n    pub fn f() { ${code}() }\n}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { ${test}() }\n}`;
    const lines = (fullText) => fullText.trim().split('\n').sort();
    return assertProperty(version, version, (old, next) => {
      assert.equal(replaceExamples(text(old), text(old), parseRust), text(old));
      const inlineChange = separateInlineTests({ path: 'src/a.rs', old: text(old), new: text(next) }, parseRust);
      if (!inlineChange) return assert.deepEqual([old.example, old.test], [next.example, next.test]);
      assert.deepEqual(lines(String(inlineChange.before[0].content)), lines(text({ ...next, code: old.code })));
      assert.deepEqual(lines(String(inlineChange.original[0].content)), lines(text({ ...old, code: next.code })));
    });
  });
});

describe('manifest parsing', () => {
  const name = fc.constantFrom(
    'package.json',
    'pyproject.toml',
    'Cargo.toml',
    'setup.cfg',
    'go.mod',
    'pom.xml',
    'Makefile',
  );
  const text = createTextArbitrary(
    '\n',
    ' ',
    '[',
    ']',
    '{',
    '}',
    '"',
    'null',
    'test:',
    '[dependencies]',
    'a v1',
    '[tool.pytest]',
    '=',
  );

  it('reports no change for identical versions', () =>
    assertProperty(name, text, (path, old) => {
      const same = { path, old, new: old };
      assert.deepEqual([...findNewDependencies(same), ...findHarnessChanges([same], [], [])], []);
    }));

  it('detects a project whose manifest has values of unexpected types', () => {
    const unexpectedValue = fc.constantFrom<any>(
      1,
      true,
      'a',
      ['a'],
      [1],
      {},
      { test: 1 },
      { test: ['a'] },
      { packages: 'a' },
    );
    const packageJsonKey = fc.constantFrom(
      'workspaces',
      'scripts',
      'main',
      'exports',
      'dependencies',
      'packageManager',
      'name',
    );
    const pyprojectKey = fc.constantFrom(
      'project',
      'project.dependencies',
      'project.optional-dependencies',
      'dependency-groups',
      'tool',
      'tool.poetry.group',
      'tool.hatch.envs',
      'tool.pdm.dev-dependencies',
      'tool.uv.dev-dependencies',
    );
    return assertProperty(packageJsonKey, pyprojectKey, unexpectedValue, async (key, tomlKey, value) => {
      assert.ok(
        (
          await nodeDetector.detect(
            createSourceTree({ 'package.json': JSON.stringify({ [key]: value }), 'a.test.js': '' }),
          )
        ).length,
      );
      const toml = `${tomlKey} = ${JSON.stringify(value).replaceAll(':', '=')}`;
      assert.ok((await pythonDetector.detect(createSourceTree({ 'pyproject.toml': toml, 'test_a.py': '' }))).length);
    });
  });
});

describe('report parsing', () => {
  const root = createTempDirectory();
  const context: any = { root, directory: '.', reportsDirectory: root, paths: ['pom.xml', 'a.csproj', 'src/lib.rs'] };
  const status = fc.constantFrom('passed', 'failed', 'skipped');
  const createResultsArbitrary = (title) =>
    fc.uniqueArray(fc.tuple(title, status), { selector: ([name]) => name, minLength: 1 });
  const anyTitle = createTextArbitrary('a', 'é', '<', '&', '"', "'", '*', '1').map((text) => `t${text}`);
  const escapeXml = (text) => text.replace(/[<&"]/g, (character) => `&#${character.charCodeAt(0)};`);
  const lines = (tests, line) => tests.map(line).join('\n');
  const selectByStatus = (state, passed, failed, skipped) => ({ passed, failed, skipped })[state];
  const createFileReader = (path, runner) => (text) => (
    writeFiles(root, { [path]: text }), runner.readResults('', context)
  );

  const FORMATS: Record<string, any[]> = {
    Go: [
      word,
      (tests) =>
        lines(tests, ([Test, state]) =>
          JSON.stringify({ Action: selectByStatus(state, 'pass', 'fail', 'skip'), Package: 'm', Test }),
        ),
      (text) => goRunner.readResults(text, context),
    ],
    Cargo: [
      word,
      (tests) =>
        `  Running unittests src/lib.rs (target/a)\n${lines(tests, ([name, state]) => `test m::${name} ... ${selectByStatus(state, 'ok', 'FAILED', 'ignored')}`)}\ntest result: ok`,
      (text) => cargoRunner.readResults(text, context),
    ],
    TAP: [
      anyTitle,
      (tests) =>
        `${lines(tests, ([name, state]) => `# Subtest: ${name}\n    ${selectByStatus(state, 'ok', 'not ok', 'ok')} 1\n    1..1\n${selectByStatus(state, 'ok', 'not ok', 'ok')} - ${name}${selectByStatus(state, '', '', ' # SKIP')}`)}\n1..${tests.length}\n`,
      (text) => parseTap('a.js', text),
    ],
    JUnit: [
      anyTitle,
      (tests) =>
        `<testsuite>${lines(tests, ([name, state]) => `<testcase classname="A" name="${escapeXml(name)}">${selectByStatus(state, '', '<failure/>', '<skipped/>')}</testcase>`)}</testsuite>`,
      createFileReader('target/surefire-reports/a.xml', junitRunner),
    ],
    TRX: [
      anyTitle,
      (tests) =>
        `<TestRun>${lines(tests, ([name, state]) => `<UnitTestResult testName="${escapeXml(name)}" outcome="${selectByStatus(state, 'Passed', 'Failed', 'NotExecuted')}"/>`)}</TestRun>`,
      createFileReader('TestResults/a.trx', trxRunner),
    ],
    Jest: [
      anyTitle,
      (tests) =>
        JSON.stringify({
          testResults: [{ name: 'a.js', assertionResults: tests.map(([title, status]) => ({ title, status })) }],
        }),
      createFileReader('a.jest', jestRunner),
    ],
    'Fixproof event': [
      anyTitle,
      (tests) => lines(tests, ([name, status], key) => JSON.stringify({ key, name, status })),
      createFileReader('a.node', preloadRunner),
    ],
  };
  for (const [format, [title, write, read]] of Object.entries(FORMATS)) {
    it(`round-trips ${format} results, and reads no failure as a pass from a truncated report`, () =>
      assertProperty(createResultsArbitrary(title), fc.nat(), (tests, cutIndex) => {
        const text = write(tests);
        const readStatuses = (fullText) => (read(fullText) ?? []).map(({ title, status }) => [title, status]);
        assert.deepEqual(readStatuses(text), tests);
        const passes = readStatuses(text.slice(0, cutIndex % text.length)).filter(([, state]) => state === 'passed');
        for (const [name, state] of tests) if (state === 'failed') assert.ok(!passes.some(([other]) => other === name));
      }));
  }
});
