import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { stringify } from 'smol-toml';
import { getHomePath } from '../../src/common/files/home.ts';
import { CLI_PATH } from '../support/cli.ts';
import { createTempDirectory } from '../support/environment.ts';

export const createMember = (overrides = {}) => ({
  kind: 'specialist',
  runner: 'claude',
  model: 'claude-sonnet-5-6',
  description: 'Helps.',
  ...overrides,
});

export function writeTeamFile(members, rest = {}) {
  const file = path.join(createTempDirectory('team'), 'team.toml');
  fs.writeFileSync(file, stringify({ ...rest, members }));
  return file;
}

/**
 * Creates a fake `claude` executable. `body` is the body of a function that can use `prompt`, `args`,
 * `sh(line)` and `fs`, and returns the answer. Returns the variables that add it to PATH and authenticate it.
 */
export function installFakeClaude(body, costUsd = 0.01) {
  const directory = createTempDirectory('bin');
  const source = `#!${process.execPath}
const fs = require('node:fs');
const [prompt, args] = [fs.readFileSync(0, 'utf8'), process.argv.slice(2)];
const sh = (line) => require('node:child_process').spawnSync('(' + line + ') 2>&1', { shell: true }).stdout.toString();
const session_id = args.includes('--resume') ? args[args.indexOf('--resume') + 1] : crypto.randomUUID();
const turns = process.env.HOME + '/' + session_id;
fs.appendFileSync(turns, '.');
(async () => { ${body} })().then((answer) => {
  const result = typeof answer === 'string' ? answer : 'Here it is:\\n\`\`\`json\\n' + JSON.stringify(answer) + '\\n\`\`\`';
  console.log(JSON.stringify({ type: 'result', result, session_id, total_cost_usd: ${costUsd} * fs.statSync(turns).size }));
});`;
  fs.writeFileSync(path.join(directory, 'claude'), source, { mode: 0o755 });
  return {
    PATH: `${directory}${path.delimiter}${process.env.PATH}`,
    CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token-of-the-member',
  };
}

/** The official client, connected to `fixproof mcp`. */
export async function startMcpClient(cwd, args: string[] = [], env = {}) {
  const client = new Client({ name: 'test', version: '1' });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [CLI_PATH, 'mcp', ...args],
    cwd,
    env: { ...(process.env as any), ...env },
    stderr: 'ignore',
  });
  await client.connect(transport);
  return {
    client,
    pid: transport.pid as number,
    close: () => client.close(),
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
    async call(name, input, options = {}) {
      const result: any = await client.callTool({ name, arguments: input }, { timeout: 90_000, ...options });
      return { ...result, text: result.content.map(({ text }) => text).join('\n') };
    },
  };
}

export const readCallLog = () =>
  fs
    .readFileSync(getHomePath('team', 'calls.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

export async function waitUntil(condition) {
  while (!condition()) await sleep(25);
}
