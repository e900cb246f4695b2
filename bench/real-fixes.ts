// Runs `fixproof prove` on real fixes, for the benchmarks of the proof.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { removeRecursively } from '../src/common/files/remove.ts';

const CLI_PATH = path.join(import.meta.dirname, '../dist/cli.js');
const TOOLCHAIN_VARIABLE_PATTERN =
  /^(PATH|HOME|LANG|JAVA_HOME|(CARGO|RUSTUP)_HOME|PYENV_ROOT|PIP_.*|GO[A-Z]+|NODE_EXTRA_CA_CERTS|SSL_CERT_.*)$/;

/** Returns the rows of `file` whose name matches `namePattern`. Each has its checkout in `root`, beside `file`. */
export const readFixes = (file, namePattern = '') =>
  fs
    .readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ name }) => name.match(namePattern))
    .map((fix) => ({ ...fix, root: path.resolve(path.dirname(file), fix.name) }));

/** Calls `task` with a function that runs Fixproof in `root`, with a state directory that starts empty. */
export async function withEmptyState(root, task) {
  const stateDirectory = fs.mkdtempSync(path.join(os.tmpdir(), 'fixproof-bench-'));
  const inherited = Object.entries(process.env).filter(([name]) => TOOLCHAIN_VARIABLE_PATTERN.test(name));
  const env = { ...Object.fromEntries(inherited), FIXPROOF_HOME: stateDirectory, XDG_CONFIG_HOME: stateDirectory };
  function runFixproof(args, { timeoutSeconds = 3600, input, settings = {} }: any = {}) {
    fs.mkdirSync(path.join(stateDirectory, 'fixproof'), { recursive: true });
    fs.writeFileSync(path.join(stateDirectory, 'fixproof/config.yaml'), JSON.stringify(settings));
    const startTime = performance.now();
    const { stdout, error } = spawnSync(process.execPath, [CLI_PATH, ...args, '--output', 'json'], {
      cwd: root,
      env,
      input,
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
      timeout: timeoutSeconds * 1000,
      killSignal: 'SIGINT',
    });
    const wallSeconds = (performance.now() - startTime) / 1000;
    return { ...(error ? { verdict: 'timeout' } : JSON.parse(stdout || '{}')), wallSeconds };
  }
  try {
    return await task(runFixproof);
  } finally {
    await removeRecursively(stateDirectory);
  }
}
