import assert from 'node:assert/strict';
import { nodeDetector } from '../../../src/languages/javascript/projects.ts';
import { loadShellGrammar } from '../../../src/languages/shared/command-chain.ts';
import { createSourceTree } from '../support.ts';

async function listStepKinds(testSource, build = 'tsup') {
  const manifest = JSON.stringify({ name: 'calc', main: 'dist/index.js', scripts: { test: 'vitest', build } });
  const source = "/**\n * import { add } from 'calc';\n */";
  const files = { 'package.json': manifest, 'src/index.ts': source, 'test/add.test.ts': testSource };
  const [project] = await nodeDetector.detect(createSourceTree(files));
  return project.steps.map(({ kind }) => kind).join();
}

describe('the build of a package with a built entry point', () => {
  before(loadShellGrammar);

  it('follows tests that import the sources', async () =>
    assert.equal(await listStepKinds("import { add } from '../src/index';"), 'test,build'));

  for (const specifier of ['calc', 'calc/add', '..', '../dist/index.js', 'node:child_process'])
    it(`precedes tests that import ${specifier}`, async () =>
      assert.equal(await listStepKinds(`import { add } from '${specifier}';`), 'build,test'));

  it('precedes the tests if it may generate sources', async () =>
    assert.equal(await listStepKinds("import '../src/index';", 'node generate.js'), 'build,test'));
});
