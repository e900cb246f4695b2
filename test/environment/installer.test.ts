import assert from 'node:assert/strict';
import { runFixproof } from '../support/cli.ts';
import { commitFiles, createRepository } from '../support/repository.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';
import { callTool, callDone, callFindings, TEST_EDIT } from '../support/models/scripts.ts';
import { BUGGY_SOURCE, FIX_FILES, FIXED_SOURCE, createManifest, SAMPLE_FILES } from '../proof/support.ts';

const createDependentManifest = (directory, fields = {}) =>
  createManifest('node --test test', { dependencies: { sums: `file:${directory}` }, ...fields });
const createPackageVersion = (directory, code) => ({
  [`${directory}/package.json`]: '{"name": "sums", "version": "1.0.0"}',
  [`${directory}/index.js`]: code,
});
const PACKAGE_FILES = { ...createPackageVersion('v1', BUGGY_SOURCE), ...createPackageVersion('v2', FIXED_SOURCE) };

describe('Installer with a new dependency', () => {
  afterEach(closeScenarios);

  it('gives `unchecked` if no user can approve the install, and `proven` with --no-sandbox', async () => {
    const files = {
      ...SAMPLE_FILES,
      ...PACKAGE_FILES,
      'package.json': createDependentManifest('v1'),
      'lib.js': "module.exports = require('sums');",
    };
    const cwd = createRepository(files);
    commitFiles(cwd, {
      'package.json': createDependentManifest('v2'),
      'test/lib.test.js': FIX_FILES['test/lib.test.js'],
    });
    const prove = async (...flags) => (await runFixproof(['prove', '--head', 'HEAD', ...flags], { cwd })).stdout;
    assert.match(await prove(), /^unchecked: .*dependencies, which were not installed/);
    assert.match(await prove('--no-sandbox'), /^proven: “adds”/);
  });

  it('pauses a run until the install is approved', async () => {
    const script = { type: 'module' };
    const fix = [
      callTool('write', { path: 'package.json', content: createDependentManifest('v2', script) }),
      callTool('write', { path: 'src/math.js', content: "export { add, double } from 'sums';\n" }),
    ];
    const { resolve, cli } = await createScenario({
      files: { ...PACKAGE_FILES, 'package.json': createManifest('node --test test', script) },
      replies: { engineer: [[callFindings()], [...fix, TEST_EDIT, callDone()]] },
    });
    const { json: paused } = await resolve();
    assert.match(paused.gate?.title ?? paused.reason, /Install the new dependencies/);
    const { json } = await cli(['resume', paused.run, '--approve', '--autonomy', 'full-auto']);
    assert.deepEqual([json.outcome, json.proof?.verdict], ['delivered', 'proven'], json.reason);
  });
});
