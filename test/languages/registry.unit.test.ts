import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { transformSync } from 'esbuild';
import { getToolFiles } from '../../src/languages/instrumentation.ts';
import { LANGUAGES } from '../../src/languages/registry.ts';

const ROOT = path.resolve(import.meta.dirname, '../..');

describe('LANGUAGES', () => {
  it('has one entry for each language directory', () => {
    const indexFiles = fs.globSync('*/index.ts', { cwd: path.join(ROOT, 'src/languages') });
    assert.deepEqual(LANGUAGES.map(({ name }) => name).sort(), indexFiles.map((file) => path.dirname(file)).sort());
  });
});

describe('hook files', () => {
  it('are all copied into the bundle', () => {
    const listHooks = (directory) => fs.globSync('languages/*/hooks/**', { cwd: path.join(ROOT, directory) }).sort();
    assert.ok(listHooks('src').length);
    assert.deepEqual(listHooks('dist'), listHooks('src'));
  });

  it('use no JavaScript syntax newer than Node 10', () => {
    const hooks = Object.entries(getToolFiles()).filter(([name]) => name.endsWith('.cjs'));
    assert.ok(hooks.length);
    for (const [name, source] of hooks)
      assert.equal(transformSync(source, { target: 'node10' }).code, transformSync(source).code, name);
  });
});
