import assert from 'node:assert/strict';
import { hasTestFileName, isInTestDirectory, isLikelyTestPath, isTestPath } from '../../src/common/test-paths.ts';

describe('isTestPath', () => {
  it('matches test files and not product code', () => {
    const tests = [
      'test/a.js',
      'src/a.spec.tsx',
      'src/__snapshots__/a.snap',
      'pkg/conftest.py',
      'a_test.go',
      'x/testdata/in.txt',
      'm/src/test/java/A.java',
      'App.Tests/A.cs',
      '.mocharc.yml',
    ];
    const code = [
      'src/latest.js',
      'src/contest/a.py',
      'src/Latest.java',
      'src/main/java/org/test/A.java',
      'openapi/spec/parse.go',
      'lib/testing/tools.py',
      'package.json',
    ];
    assert.deepEqual([...tests, ...code].filter(isTestPath), tests);
  });
});

describe('isLikelyTestPath', () => {
  it('matches a nested `test` directory only for languages that keep their tests there', () => {
    assert.deepEqual(['django/test/client.py', 'lib/test/a.js', 'test/a.py'].map(isLikelyTestPath), [
      false,
      true,
      true,
    ]);
  });
});

describe('isInTestDirectory', () => {
  it('matches directories of test resources, but not a test file elsewhere', () => {
    assert.deepEqual(['test-certs/a.pem', 'src/a.test.js', 'latest/a.pem'].map(isInTestDirectory), [
      true,
      false,
      false,
    ]);
  });
});

describe('hasTestFileName', () => {
  it('matches a test prefix or suffix with any extension', () => {
    assert.deepEqual(['test_a.sql', 'a.spec.kt', 'latest.js'].map(hasTestFileName), [true, true, false]);
  });
});
