import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { promisify } from 'node:util';
import { createTempDirectory } from '../support/environment.ts';
import { writeFiles } from '../support/repository.ts';

const ROOT = path.resolve(import.meta.dirname, '../..');
const RELEASE = `node-v26.0.0-${process.platform}-${process.arch}`;

describe('deploy/install.sh', () => {
  let server;
  afterEach(() => server.close());

  /** A built Fixproof on a runner whose PATH has the project's Node.js 18, with a loopback mirror of nodejs.org. */
  async function createRunner({ checksum = '' } = {}) {
    const directory = createTempDirectory('install');
    const source = path.join(directory, "runner's source");
    writeFiles(directory, {
      'bin/node': '#!/bin/sh\necho v18.20.0\n',
      [`${RELEASE}/bin/node`]: `#!/bin/sh\nexec '${process.execPath}' "$@"\n`,
    });
    for (const program of ['bin/node', `${RELEASE}/bin/node`]) fs.chmodSync(path.join(directory, program), 0o755);
    writeFiles(source, {
      'dist/cli.js': `console.log(process.version, process.argv[2], require('child_process').execSync('node --version') + '');`,
    });
    for (const file of ['.node-version', 'deploy/install.sh', 'deploy/find-node.sh']) {
      fs.cpSync(path.join(ROOT, file), path.join(source, file));
    }
    const archive = execFileSync('tar', ['-cz', RELEASE], { cwd: directory });
    const responses = {
      '/latest-v26.x/SHASUMS256.txt': `${checksum || hash('sha256', archive)}  ${RELEASE}.tar.gz\n`,
      [`/latest-v26.x/${RELEASE}.tar.gz`]: archive,
    };
    const requests: unknown[] = [];
    server = http.createServer((request, response) => {
      requests.push(request.url);
      response.end(responses[request.url!]);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const env = {
      PATH: `${directory}/bin:/usr/bin:/bin`,
      NODEJS_ORG_MIRROR: `http://127.0.0.1:${server.address().port}`,
    };
    const run = (...args) => promisify(execFile)('sh', args, { cwd: source, env });
    return { source, requests, env, run };
  }

  it('runs Fixproof on a private Node.js 26, and leaves the project its own on PATH', async () => {
    const { run, requests } = await createRunner();
    await run('deploy/install.sh');
    assert.equal((await run('dist/fixproof', 'a b')).stdout.trim(), `${process.version} a b v18.20.0`);
    await run('deploy/install.sh');
    assert.equal(requests.length, 2);
  });

  it('downloads nothing when PATH has Node.js 26', async () => {
    const { run, requests, env } = await createRunner();
    env.PATH = `${path.dirname(process.execPath)}:${env.PATH}`;
    await run('deploy/install.sh');
    assert.equal((await run('dist/fixproof', 'ci')).stdout.trim(), `${process.version} ci ${process.version}`);
    assert.deepEqual(requests, []);
  });

  it('refuses an archive that does not match its checksum', async () => {
    const { run, source } = await createRunner({ checksum: '0'.repeat(64) });
    await assert.rejects(run('deploy/install.sh'), /does not match its checksum/);
    assert.deepEqual(fs.readdirSync(path.join(source, '.cache')), []);
  });
});
