import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { readTestResults } from '../../src/languages/instrumentation.ts';
import { createTempDirectory } from '../support/environment.ts';
import { formatResults } from './support.ts';

/** Returns the context of a command that starts now, in a tree of `files`. */
function createContext(files = {}) {
  const [root, reportsDirectory] = [createTempDirectory('root'), createTempDirectory('reports')];
  for (const [name, text] of Object.entries<string>(files)) fs.writeFileSync(path.join(root, name), text);
  fs.writeFileSync(path.join(reportsDirectory, 'selection'), 'null');
  const flags = { isRerun: false, isNewTree: false };
  return { root, directory: '.', paths: Object.keys(files), toolsDirectory: root, reportsDirectory, ...flags };
}

const readResults = (output, files?) => formatResults(readTestResults(output, createContext(files)) ?? []);

describe('JUnit XML from any command', () => {
  const REPORT = `<testsuites><testsuite name="calc"><testcase name="adds" file="calc.ml"/>
    <testcase name="divides"><error message="zero"/></testcase><testcase name="later"><skipped/></testcase></testsuite></testsuites>`;
  const EXPECTED = [
    'failed (no file): calc > divides',
    'passed calc.ml: calc > adds',
    'skipped (no file): calc > later',
  ];

  it('is read from the output', () => assert.deepEqual(readResults(`log\n${REPORT}\n`, { 'calc.ml': '' }), EXPECTED));

  it('is read from a file that the command wrote', () => {
    const context = createContext({ 'calc.ml': '' });
    fs.writeFileSync(path.join(context.root, 'report.xml'), REPORT);
    assert.deepEqual(formatResults(readTestResults('', context)), EXPECTED);
  });

  it('is ignored in a tracked file, and in a file of an earlier command', () => {
    assert.deepEqual(readResults('', { 'report.xml': REPORT }), []);
    const context = createContext();
    const [reportFile, selectionFile] = [
      path.join(context.root, 'a.xml'),
      path.join(context.reportsDirectory, 'selection'),
    ];
    fs.writeFileSync(reportFile, REPORT);
    while (fs.statSync(selectionFile).ctimeMs <= fs.statSync(reportFile).ctimeMs)
      fs.writeFileSync(selectionFile, 'null');
    assert.equal(readTestResults('', context), undefined);
  });
});

describe('TAP from any command', () => {
  it('has one test for each test point of each program', () => {
    const output = '1..2\nok 1 adds\nnot ok 2 divides\n# expected 2\nmake: next\nok 1 later # SKIP\n1..1\n';
    const tests = readTestResults(output, createContext());
    assert.deepEqual(formatResults(tests), [
      'failed (no file): divides',
      'passed (no file): adds',
      'skipped (no file): later',
    ]);
    assert.match(tests[1].message, /expected 2/);
  });

  it('reports a run that ends before its plan does', () =>
    assert.deepEqual(readResults('1..2\nok 1 adds\n'), ['failed (no file): the TAP plan', 'passed (no file): adds']));

  it('is not assumed without a plan or a version', () => assert.deepEqual(readResults('ok 1 adds\n'), []));
});

describe('CTest', () => {
  const SOURCES = {
    'a_test.cc': 'TEST(Calc, Adds) {}\nTEST_P(Table,\n Row) {}',
    'b_test.c': '',
    'c_test.cc': 'TEST_CASE("a title") {}',
  };

  it('reports the GoogleTest and Unity cases of interleaved programs', () => {
    const output = `Test project /build
    Start 1: a
    Start 2: b
1: [ RUN      ] Calc.Adds
2: /stage/b_test.c:7:parses:FAIL: Expected 1
2: 1 Tests 1 Failures 0 Ignored
1: [       OK ] Calc.Adds (0 ms)
1: [ RUN      ] All/Table.Row/0
1/4 Test #2: b ................***Failed    0.01 sec
2/4 Test #1: a ................Subprocess aborted***Exception:   0.01 sec
    Start 3: a title
3/4 Test #3: a title ..........   Passed    0.01 sec
    Start 4: optional
4/4 Test #4: optional .........***Skipped   0.01 sec
`;
    assert.deepEqual(readResults(output, SOURCES), [
      'failed a_test.cc: All/Table > Row/0',
      'failed b_test.c: parses',
      'passed (no file): b',
      'passed a_test.cc: Calc > Adds',
      'passed c_test.cc: a title',
      'skipped (no file): optional',
    ]);
  });

  it('reports a program that fails although its cases pass', () => {
    const output =
      'Test project /\n    Start 1: b\n1: b_test.c:7:parses:PASS\n1/1 Test #1: b ...***Exception: SegFault  0.01 sec\n';
    assert.deepEqual(readResults(output, SOURCES), ['failed (no file): b', 'passed b_test.c: parses']);
  });
});
