// Runs in Windows Node.js: the real process, quoting and path code against cmd.exe.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { getStagesPath } from '../../src/common/files/home.ts';
import { isWithin } from '../../src/common/files/paths.ts';
import { renamePath } from '../../src/common/files/rename.ts';
import { platform } from '../../src/common/platform.ts';
import { runOnWindows } from '../../src/sandbox/windows-command.ts';

const node = platform.quoteArgument(process.execPath);
const runScript = (script, ...args) =>
  runOnWindows([node, '-e', ...[script, ...args].map((text) => platform.quoteArgument(text))].join(' '), {
    mergesOutput: true,
  });

const CHECKS = {
  async 'a failing command keeps its exit code'() {
    for (const code of [0, 1, 3]) assert.equal((await runScript(`process.exit(${code})`)).exitCode, code);
  },
  async 'a missing program exits with 127'() {
    for (const command of ['no-such-program', ['no-such-program']]) {
      assert.equal((await runOnWindows(command, {})).exitCode, 127);
    }
  },
  async 'arguments keep their spaces, parentheses and operators, and both streams are merged'() {
    const { stdout } = await runScript('console.error(process.argv[1])', 'adds (a & b) > 1');
    assert.equal(stdout.toString().trim(), 'adds (a & b) > 1');
  },
  async 'a command ends at its timeout'() {
    const { timedOut } = await runOnWindows([process.execPath, '-e', 'setInterval(() => {}, 1000)'], {
      timeoutMs: 500,
    });
    assert.ok(timedOut);
  },
  async 'paths compare without regard to case, and a rename replaces a file'() {
    assert.ok(isWithin('C:\\Users\\A', 'c:\\users\\a\\b') && !isWithin('C:\\Users\\A', 'D:\\Users\\A\\b'));
    assert.ok(path.isAbsolute(getStagesPath()));
    const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'a b-'));
    for (const name of ['old', 'new']) fs.writeFileSync(path.join(directory, name), name);
    renamePath(path.join(directory, 'new'), path.join(directory, 'old'));
    assert.equal(fs.readFileSync(path.join(directory, 'old'), 'utf8'), 'new');
  },
};

const failures = [];
for (const [name, check] of Object.entries(CHECKS))
  await check().catch((error) => failures.push(`${name}: ${error.message}`));
// Wine's standard streams are not usable as pipes, so the result goes to a file.
fs.writeFileSync(process.argv[2], JSON.stringify({ platform: process.platform, failures }));
