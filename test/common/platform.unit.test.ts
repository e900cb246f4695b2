import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { mock } from 'node:test';
import { getStagesPath } from '../../src/common/files/home.ts';
import { renamePath } from '../../src/common/files/rename.ts';
import { switchPlatform } from '../../src/common/platform.ts';
import { instrumentTestStep } from '../../src/languages/instrumentation.ts';
import { buildSeatbeltArgs } from '../../src/sandbox/seatbelt.ts';
import { runFixproof } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';

describe('other platforms', () => {
  const { FIXPROOF_HOME } = process.env;
  afterEach(() => {
    switchPlatform(process.platform);
    mock.restoreAll();
    process.env.FIXPROOF_HOME = FIXPROOF_HOME;
  });

  it('keeps stages out of "Application Support" on macOS', () => {
    switchPlatform('darwin');
    delete process.env.FIXPROOF_HOME;
    assert.equal(getStagesPath(), path.join(os.homedir(), 'fixproof-stages'));
  });

  it('retries a rename that Windows refuses for a moment', () => {
    switchPlatform('win32');
    const [from, to] = ['from', 'to'].map((name) => path.join(createTempDirectory(), name));
    fs.writeFileSync(from, 'text');
    mock.method(fs, 'renameSync').mock.mockImplementationOnce(() => {
      throw Object.assign(new Error('in use'), { code: 'EPERM' });
    });
    renamePath(from, to);
    assert.equal(fs.readFileSync(to, 'utf8'), 'text');
  });

  it('adds a runner’s flag to the command on Windows, which has no shims', () => {
    switchPlatform('win32');
    const context: any = { toolsDirectory: 'tools', reportsDirectory: 'reports', directory: '.', paths: [] };
    assert.equal(instrumentTestStep({ kind: 'test', command: 'go test ./a' }, context).command, 'go test -json ./a');
  });

  it('makes hidden files seem absent on macOS, and allows new temporary files', () => {
    const [, profile] = buildSeatbeltArgs({
      rules: [{ named: '/home', real: '/home', access: 'hidden' }],
      network: false,
    });
    assert.match(profile, /\(deny file-read-metadata file-test-existence \(require-all .*REGULAR-FILE/);
    const patterns = [...profile.matchAll(/\(regex #"(\^\/private.*?)"\)/g)].map(([, source]) => new RegExp(source));
    const isAllowed = (file) => patterns.some((pattern) => pattern.test(file));
    assert.ok(['/private/tmp/a', '/private/var/folders/ab/cd/T/tmp.Xy12AbCd90/file'].every(isAllowed));
    assert.ok(!isAllowed('/private/var/folders/ab/cd/T/TemporaryItems/file'));
  });

  it('reads its arguments under Electron', async () => {
    const preload = path.join(createTempDirectory(), 'electron.cjs');
    fs.writeFileSync(preload, "process.versions.electron = '40.0.0';");
    const { code, stdout } = await runFixproof(['runs', '--csv'], { env: { NODE_OPTIONS: `--require ${preload}` } });
    assert.equal(code, 0);
    assert.match(stdout, /outcome/i);
  });
});
