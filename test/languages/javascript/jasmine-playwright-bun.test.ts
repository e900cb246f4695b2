import assert from 'node:assert/strict';
import { createManifest, createRepositoryWithPackages, skipUnlessInstalled } from '../../proof/support.ts';
import { formatResults, openTestSteps } from '../support.ts';

const createSuite = (header, describeName, testName, skipName) => `${header}
${describeName}('lib', () => {
  ${testName}('fails', () => expect(1).toEqual(2));
  ${testName}('passes (1)', () => expect(1).toEqual(1));
  ${skipName}('waits', () => {});
});
`;
const JASMINE_FILES = {
  'package.json': createManifest('jasmine'),
  'spec/support/jasmine.json': '{"spec_dir": "spec", "spec_files": ["*.spec.js"]}',
  'spec/a.spec.js': createSuite('', 'describe', 'it', 'xit'),
};
const RUNNERS = [
  { packages: ['jasmine@3.5'], files: JASMINE_FILES },
  { packages: ['jasmine@7'], files: JASMINE_FILES },
  {
    packages: ['@playwright/test@1'],
    files: {
      'package.json': createManifest('playwright test -x --reporter=dot --retries=1'),
      'spec/a.spec.js': createSuite(
        "const { test, expect } = require('@playwright/test');",
        'test.describe',
        'test',
        'test.skip',
      ),
    },
  },
  {
    program: 'bun',
    files: {
      'package.json': createManifest('bun test --bail --timeout 9000 spec'),
      'spec/a.spec.js': createSuite(
        "import { describe, expect, test } from 'bun:test';",
        'describe',
        'test',
        'test.skip',
      ),
    },
  },
];

describe('Jasmine, Playwright and Bun', function () {
  this.timeout(300_000);

  for (const { packages, program, files } of RUNNERS) {
    it(`${program ?? packages?.[0]} reports the selected file, and a file that does not load`, async function () {
      if (program) skipUnlessInstalled(this, program);
      const allFiles = { ...files, 'spec/b.spec.js': "require('./missing.js');" };
      const runTests = await openTestSteps(packages ? createRepositoryWithPackages(packages, allFiles) : allFiles);
      const tests = runTests({ files: ['spec/a.spec.js'] });
      assert.deepEqual(formatResults(tests), [
        'failed spec/a.spec.js: lib > fails',
        'passed spec/a.spec.js: lib > passes (1)',
        'skipped spec/a.spec.js: lib > waits',
      ]);
      assert.match(tests.find(({ status }) => status === 'failed').message, /Expected/);
      const [loadError] = runTests({ files: ['spec/b.spec.js'] });
      assert.equal(loadError.status, 'error');
      assert.match(loadError.message, /Cannot find module/);
    });
  }
});
