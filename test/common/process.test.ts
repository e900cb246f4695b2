import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { isProcessAlive } from '../../src/common/files/claims.ts';
import { runProcess } from '../../src/common/process.ts';

const runNode = (script, options = {}) => runProcess(process.execPath, ['-e', script], options);
const SPAWN_CHILD_SCRIPT = `const child = require('child_process').spawn(process.execPath, ['-e', 'setInterval(() => {}, 1e3)'], { stdio: 'inherit' });
console.log(child.pid);`;

describe('runProcess', () => {
  it('keeps the start and the end of output that exceeds maxBytes', async () => {
    const { stdout } = await runNode(`process.stdout.write('head' + 'x'.repeat(5e6) + 'tail')`, { maxBytes: 100 });
    assert.match(stdout.toString(), /^headx{46}\n\[… 4999908 bytes cut …\]\nx{46}tail$/);
  });

  it('kills the whole process tree when the signal aborts', async () => {
    const controller = new AbortController();
    let child = 0;
    const onOutput = (chunk) => {
      child = Number(chunk.toString());
      controller.abort(new Error('enough'));
    };
    await assert.rejects(runNode(SPAWN_CHILD_SCRIPT, { signal: controller.signal, onOutput }), /enough/);
    for (let i = 0; i < 500 && isProcessAlive(child); i++) await sleep(20);
    assert.equal(isProcessAlive(child), false);
  });

  it('distinguishes a timeout from a failure, and closes standard input', async () => {
    assert.equal((await runNode('setInterval(() => {}, 1e3)', { timeoutMs: 100 })).timedOut, true);
    const { exitCode, timedOut } = await runNode(`process.stdin.resume().on('end', () => process.exit(3))`);
    assert.deepEqual([exitCode, timedOut], [3, false]);
  });
});
