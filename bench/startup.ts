// From process start to the first model request, and the memory held then (Linux).
// Run: node bench/startup.ts [path of a Claude Code binary, to measure it side by side]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { CLI_PATH } from '../test/support/cli.ts';
import { createTempDirectory } from '../test/support/environment.ts';
import { createRepository } from '../test/support/repository.ts';
import { PROJECT } from '../test/support/models/scripts.ts';
import { getMedian } from './measure.ts';

const ROUNDS = 11;
const TASK = 'Fix the typo in README.md';
const QUIET = [
  'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC',
  'DISABLE_TELEMETRY',
  'DISABLE_AUTOUPDATER',
  'DISABLE_ERROR_REPORTING',
];

const [peer] = process.argv.slice(2);
const programs = {
  Fixproof: [process.execPath, CLI_PATH, 'resolve', TASK],
  'Node alone, one fetch': [
    process.execPath,
    '-e',
    'fetch(`${process.env.ANTHROPIC_BASE_URL}/v1/messages`, {method: "POST"})',
  ],
  ...(peer && { 'Claude Code': [peer, '-p', TASK, '--model', 'claude-sonnet-5-6'] }),
};

const root = createRepository(PROJECT);
const server = http.createServer((request, response) => {
  if (request.method === 'POST' && request.url?.startsWith('/v1/messages')) server.emit('model-request');
  else response.writeHead(404).end();
});
await once(server.listen(0, '127.0.0.1'), 'listening');

async function measureStartup([command, ...args]) {
  const env = {
    PATH: process.env.PATH,
    HOME: createTempDirectory('home'),
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${(server.address() as any).port}`,
    ANTHROPIC_API_KEY: 'dummy',
    ...Object.fromEntries(QUIET.map((name) => [name, '1'])),
  };
  const start = performance.now();
  const child = spawn(command, args, { cwd: root, env, stdio: 'ignore' });
  await once(server, 'model-request', { signal: AbortSignal.timeout(60_000) });
  const ms = performance.now() - start;
  const mb = Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1]) / 1024;
  child.kill('SIGKILL');
  await once(child, 'close');
  return { ms, mb };
}

const samples = Object.fromEntries(Object.keys(programs).map((name) => [name, [] as any[]]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, program] of Object.entries<any>(programs)) samples[name].push(await measureStartup(program));
}
server.closeAllConnections();
server.close();

const getRoundedMedian = (all, key) => Math.round(getMedian(all.map((sample) => sample[key])));
console.log(`Start to first model request; medians of ${ROUNDS} interleaved rounds`);
console.table(
  Object.fromEntries(
    Object.entries(samples).map(([name, all]) => [
      name,
      { ms: getRoundedMedian(all, 'ms'), MB: getRoundedMedian(all, 'mb') },
    ]),
  ),
);
