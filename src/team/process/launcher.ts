// Runs inside the sandbox, as dist/member-launcher.mjs: it connects a member's program to the gateway,
// and ends the whole process group if Fixproof dies.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { pipeline } from 'node:stream';
import { spawn } from 'cross-spawn';
import type { MemberGateway } from './gateway.ts';
import { platform } from '../../common/platform.ts';

export interface MemberLaunch {
  program: string;
  args: string[];
  env: Record<string, string>;
  /** The path of the file for standard input. Some programs do not accept a socket there. */
  input: string;
  gateway?: Pick<MemberGateway, 'socket' | 'loopback'>;
}

const EXIT_NOT_FOUND = 127;
const PARENT_POLL_INTERVAL_MS = 200;

const connectSockets = (a: net.Socket, b: net.Socket) => void pipeline(a, b, a, () => {});

async function listenOnLoopback(port: number, onClient: (client: net.Socket) => void): Promise<number> {
  const server = net.createServer(onClient).listen(port, '127.0.0.1');
  await once(server, 'listening');
  return (server.address() as net.AddressInfo).port;
}

function openTunnel(socketPath: string, target: string, client: net.Socket): void {
  client.on('error', () => {});
  http
    .request({ socketPath, method: 'CONNECT', path: target })
    .on('connect', ({ statusCode }, upstream: net.Socket) =>
      statusCode === 200 ? connectSockets(client, upstream) : client.destroy(),
    )
    .on('error', () => client.destroy())
    .end();
}

async function startProxyForwarders({
  socket,
  loopback,
}: NonNullable<MemberLaunch['gateway']>): Promise<Record<string, string>> {
  for (const { host, port } of loopback) {
    // Outside Linux, the sandbox shares the host's loopback interface, so no forwarding is needed.
    if (!platform.isLinux) break;
    await listenOnLoopback(port, (client) => openTunnel(socket, `${host}:${port}`, client)).catch(() => {});
  }
  const url = `http://127.0.0.1:${await listenOnLoopback(0, (client) => connectSockets(client, net.connect(socket)))}`;
  const variables = Object.entries({ HTTPS_PROXY: url, HTTP_PROXY: url, NO_PROXY: 'localhost,127.0.0.1,::1' });
  const lowerCase = variables.map(([name, value]) => [name.toLowerCase(), value] as const);
  return { ...Object.fromEntries([...variables, ...lowerCase]), NODE_USE_ENV_PROXY: '1' };
}

const parentPid = process.ppid;
setInterval(() => process.ppid !== parentPid && process.kill(0, 'SIGKILL'), PARENT_POLL_INTERVAL_MS);

const { program, args, env, input, gateway } = JSON.parse(fs.readFileSync(0, 'utf8')) as MemberLaunch;
const { ELECTRON_RUN_AS_NODE: _runAsNode, ...inherited } = process.env;
spawn(program, args, {
  env: { ...inherited, ...env, ...(gateway && (await startProxyForwarders(gateway))) },
  stdio: [fs.openSync(input, 'r'), 'inherit', 'inherit'],
  windowsHide: true,
})
  .on('error', (error) => {
    process.stderr.write(`${error.message}\n`);
    process.exit(EXIT_NOT_FOUND);
  })
  .on('exit', (code) => process.exit(code ?? 1));
