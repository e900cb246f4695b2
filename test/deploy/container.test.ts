import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { CLI_PATH } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';
import { closeScenarios, createScenario } from '../support/scenario.ts';
import { createCiRunner } from './runner.ts';

const MODULE = path.resolve(import.meta.dirname, '../../deploy/terraform/azure');

/** A fake Azure CLI, with one secret in its vault and a directory for blobs. */
const AZ = `#!/bin/sh
case "$*" in
  login*) ;;
  'keyvault secret show '*'--name GITHUB-TOKEN '*) echo "$STORED" ;;
  'storage blob upload-batch '*) while [ "$1" != --source ]; do shift; done; cp -R "$2/." "$BLOBS" ;;
  *) exit 1 ;;
esac
`;

describe('container group scripts', () => {
  afterEach(closeScenarios);

  it('read a secret, clone with it, and upload the summary', async function () {
    if (process.platform !== 'linux') this.skip();
    const fixture = await createScenario({ github: true, issue: { labels: ['todo'] } });
    const [bin, EXCHANGE, BLOBS] = ['bin', 'exchange', 'blobs'].map((name) => createTempDirectory(name));
    fs.writeFileSync(path.join(bin, 'az'), AZ, { mode: 0o755 });
    fs.symlinkSync(CLI_PATH, path.join(bin, 'fixproof'));
    const { GITHUB_TOKEN: STORED, ...variables } = createCiRunner(fixture).variables;
    const shared = { ...variables, PATH: `${bin}:${process.env.PATH}`, EXCHANGE, HOURS: '1' };
    const start = (script, env) =>
      promisify(execFile)('bash', [path.join(MODULE, script)], { cwd: bin, env: { ...shared, ...env } });
    const azure = { CLIENT_ID: 'id', VAULT: 'vault', ACCOUNT: 'account', CONTAINER: 'runs' };
    await Promise.all([
      start('run.sh', { TASK: 'matrix', FIXPROOF_REPO: fixture.gh.remoteUrl, FIXPROOF_LABEL: 'todo' }),
      start('courier.sh', { ...azure, SECRETS: 'GITHUB_TOKEN', STORED, BLOBS }),
    ]);
    assert.match(fs.readFileSync(path.join(BLOBS, 'summary.md'), 'utf8'), /1 ticket in 1 job/);
    assert.deepEqual(fs.readdirSync(path.join(EXCHANGE, 'job')).sort(), ['finished', 'out']);
  });
});
