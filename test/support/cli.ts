import { spawn } from 'node:child_process';
import path from 'node:path';
import { text } from 'node:stream/consumers';

/** `npm test` builds it first; run `npm run build` before running mocha by hand. */
export const CLI_PATH = path.resolve(import.meta.dirname, '../../dist/cli.js');

/** Runs the built CLI. The promise also has `child`, for tests that signal it. */
export function runFixproof(args, { cwd, env, input = '' }: any = {}) {
  const child = spawn(process.execPath, [CLI_PATH, ...args], { cwd, env: { ...process.env, ...env } });
  child.stdin.on('error', () => {}).end(input);
  const exit = new Promise((resolve) => child.on('close', (code, signal) => resolve(code ?? signal)));
  const done = Promise.all([exit, text(child.stdout), text(child.stderr)]).then(([code, stdout, stderr]) => ({
    code,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
  }));
  return Object.assign(done, { child });
}
