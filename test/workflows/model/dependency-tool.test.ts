import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { createTempDirectory } from '../../support/environment.ts';
import { callDone, callFindings, callTool, getLastMessageText, TEST_EDIT } from '../../support/models/scripts.ts';
import { runGit, writeFiles } from '../../support/repository.ts';
import { closeScenarios, createScenario } from '../../support/scenario.ts';

/** Serves the one package `sums`, as an npm registry does. */
async function startRegistry() {
  const directory = createTempDirectory('package');
  const manifest = { name: 'sums', version: '1.0.0' };
  writeFiles(directory, {
    'package/package.json': JSON.stringify(manifest),
    'package/index.js': 'exports.add = (a, b) => a + b;\nexports.double = (a) => a * 2;\n',
  });
  const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: directory });
  const paths = [];
  const server = http.createServer((request, response) => {
    paths.push(request.url);
    const versions = { '1.0.0': { ...manifest, dist: { tarball: `${url}/sums.tgz` } } };
    if (request.url === '/sums')
      response.end(JSON.stringify({ name: 'sums', 'dist-tags': { latest: '1.0.0' }, versions }));
    else if (request.url === '/sums.tgz') response.end(tarball);
    else response.writeHead(404).end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as any).port}`;
  return { url, paths, close: () => server.close() };
}

describe('add_packages', () => {
  afterEach(closeScenarios);

  it('asks once, updates the lock file, and refuses an option as a package', async () => {
    const registry = await startRegistry();
    const useSums = callTool('write', { path: 'src/math.js', content: "export { add, double } from 'sums';\n" });
    const { root, ticket, cli, getModelRequests } = await createScenario({
      files: { 'package-lock.json': '{"name": "widgets", "lockfileVersion": 3, "packages": {}}' },
      replies: {
        engineer: [
          [callFindings(), callTool('add_packages', { packages: ['--global'] })],
          [callTool('add_packages', { packages: ['sums@1'] }), useSums, TEST_EDIT, callDone()],
        ],
      },
    });
    const env = { npm_config_registry: registry.url, NPM_CONFIG_REGISTRY: registry.url };
    try {
      const { json: paused } = await cli(['resolve', ticket], env);
      assert.match(getLastMessageText(getModelRequests('engineer')[1]), /must be a package name/);
      assert.match(paused.gate.detail, /^npm add .* sums@1$/);
      assert.deepEqual(registry.paths, []);
      const { json } = await cli(['resume', paused.run, '--approve'], env);
      assert.deepEqual(
        [json.outcome, json.proof?.verdict],
        ['delivered', 'proven'],
        JSON.stringify(json.proof ?? json.reason),
      );
      assert.match(runGit(root, 'show', `${json.branch}:package-lock.json`), /node_modules\/sums/);
    } finally {
      registry.close();
    }
  });
});
