import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createTempDirectory } from '../support/environment.ts';

/** The path of a Windows `node.exe` to run under Wine. On Windows itself none is needed. */
const WINDOWS_NODE = process.env.FIXPROOF_TEST_WINDOWS_NODE;
const IS_WINDOWS = process.platform === 'win32';

(IS_WINDOWS || WINDOWS_NODE ? describe : describe.skip)('Windows Node.js', () => {
  it('runs commands, quotes arguments and handles paths', function () {
    this.timeout(600_000);
    const directory = createTempDirectory('windows');
    const args = [path.join(import.meta.dirname, 'checks.ts'), 'result.json'];
    const env = { ...process.env, WINEPREFIX: path.join(directory, 'prefix'), WINEDEBUG: '-all' };
    const options = { cwd: directory, env, stdio: 'ignore' } as const;
    if (IS_WINDOWS) spawnSync(process.execPath, args, options);
    else {
      spawnSync('wine', ['winecfg', '-v', 'win10'], options);
      spawnSync('wine', [WINDOWS_NODE, ...args], options);
    }
    const result = JSON.parse(fs.readFileSync(path.join(directory, 'result.json'), 'utf8'));
    assert.deepEqual(result, { platform: 'win32', failures: [] });
  });
});
