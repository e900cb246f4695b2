import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { RequestError, Server } from 'proxy-chain';
import { getProxyForUrl } from 'proxy-from-env';

const LOOPBACK_HOST_PATTERN = /^(localhost|127\.0\.0\.1|\[?::1\]?)$/;
const HTTPS_PORT = 443;

interface HostAddress {
  host: string;
  port: number;
}

function parseHostAddress(entry: string): HostAddress[] {
  const text = entry.includes('://') ? entry : `https://${entry}`;
  if (!URL.canParse(text)) return [];
  const { hostname, port, protocol } = new URL(text);
  return [{ host: decodeURIComponent(hostname), port: Number(port) || (protocol === 'http:' ? 80 : HTTPS_PORT) }];
}

const matchesAddress = ({ host, port }: HostAddress, requested: HostAddress): boolean =>
  port === requested.port &&
  (host === requested.host ||
    (host.startsWith('*.') && requested.host.endsWith(host.slice(1))) ||
    (LOOPBACK_HOST_PATTERN.test(host) && LOOPBACK_HOST_PATTERN.test(requested.host)));

export interface MemberGateway {
  /** The Unix socket of an HTTP proxy, which is the only connection available in a sandbox with no network. */
  socket: string;
  /** The allowed loopback ports, for which programs bypass the proxy. */
  loopback: HostAddress[];
  refusedHosts: Set<string>;
}

/**
 * Runs `callback` with a proxy that allows only `hosts`. The proxy forwards to the user's own proxy, if there is one.
 */
export async function withGateway<T>(hosts: string[], callback: (gateway: MemberGateway) => Promise<T>): Promise<T> {
  const allowed = hosts.flatMap(parseHostAddress);
  const refused = new Set<string>();
  const proxy = new Server({
    prepareRequestFunction({ hostname, port, isHttp }) {
      const requested = { host: hostname.toLowerCase(), port: Number(port) || (isHttp ? 80 : HTTPS_PORT) };
      if (!allowed.some((address) => matchesAddress(address, requested))) {
        refused.add(requested.port === HTTPS_PORT ? requested.host : `${requested.host}:${requested.port}`);
        const refusal = new RequestError(`Fixproof does not let this member reach ${requested.host}.`, 403);
        // proxy-chain identifies this error by its class name, which minification changes.
        throw Object.assign(refusal, { name: 'RequestError' });
      }
      if (LOOPBACK_HOST_PATTERN.test(requested.host)) return {};
      return { upstreamProxyUrl: getProxyForUrl(`${isHttp ? 'http' : 'https'}://${requested.host}:${requested.port}`) };
    },
  });
  // proxy-chain treats a client with no `remoteAddress` as disconnected, and Unix socket clients have none.
  proxy.server.prependListener('connection', (client) =>
    Object.defineProperty(client, 'remoteAddress', { value: 'member' }),
  );
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'fixproof-net-'));
  try {
    const socket = path.join(directory, 'proxy');
    await once(proxy.server.listen(socket), 'listening');
    return await callback({
      socket,
      refusedHosts: refused,
      loopback: allowed.filter(({ host }) => LOOPBACK_HOST_PATTERN.test(host)),
    });
  } finally {
    await proxy.close(true).catch(() => {});
    fs.rmSync(directory, { recursive: true, force: true });
  }
}
