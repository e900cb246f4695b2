import assert from 'node:assert/strict';
import { createManifest, openProver, skipUnlessInstalled } from '../proof/support.ts';

const BUGGY_SOURCE = `#include <node_api.h>
NAPI_MODULE_INIT() {
  napi_value sum;
  napi_create_int32(env, 2 - 1, &sum);
  return sum;
}
`;
const createTest = (title, condition) =>
  `require('node:test')('${title}', () => require('node:assert').ok(require('../build/Release/sum.node') ${condition}));\n`;

describe('native extensions', function () {
  this.timeout(300_000);

  it('are compiled once for each version of their sources', async function () {
    skipUnlessInstalled(this, 'cc');
    const session = await openProver({
      '.gitignore': 'build\n',
      'package.json': createManifest('node --test'),
      'binding.gyp': JSON.stringify({ targets: [{ target_name: 'sum', sources: ['sum.c'] }] }),
      'sum.c': BUGGY_SOURCE,
      'test/positive.test.js': createTest('is positive', '> 0'),
    });
    const change = { 'sum.c': BUGGY_SOURCE.replace('2 - 1', '2 + 1'), 'test/sum.test.js': createTest('adds', '=== 3') };
    await session.expectVerdict(change, 'proven', ['proves: adds']);
    assert.equal(session.progress.filter((text) => text.includes('node-gyp')).length, 2);
    // This tree has the base's sources, so the extension of the last tree must not remain.
    await session.expectVerdict({ 'test/sum.test.js': change['test/sum.test.js'] }, 'failing', ['broken: adds']);
  });
});
