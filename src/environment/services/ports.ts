import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream';
import type { SupervisorPlan } from './supervisor.ts';

/** Binds and releases `port`, or any free port if it is 0. Returns undefined if it is in use. */
export async function probePort(port: number): Promise<number | undefined> {
  const server = net.createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
    const boundPort = (server.address() as net.AddressInfo).port;
    await once(server.close(), 'close');
    return boundPort;
  } catch {
    return undefined;
  }
}

/** Exposes each of this machine's loopback `ports` as a Unix socket while `action` runs. */
export async function withForwardedPorts<T>(
  ports: number[],
  action: (forwards: SupervisorPlan['forwards']) => Promise<T>,
): Promise<T> {
  if (!ports.length) return action([]);
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'fixproof-ports-'));
  const forwards = ports.map((port) => ({ port, socket: path.join(directory, String(port)) }));
  const servers = forwards.map(({ port, socket }) =>
    net
      .createServer({ allowHalfOpen: true }, (client) =>
        pipeline(client, net.connect({ port, host: 'localhost', allowHalfOpen: true }), client, () => {}),
      )
      .listen(socket),
  );
  try {
    await Promise.all(servers.map((server) => once(server, 'listening')));
    return await action(forwards);
  } finally {
    for (const server of servers) server.close();
    fs.rmSync(directory, { recursive: true, force: true });
  }
}
