import { EnvHttpProxyAgent, fetch, type RequestInit as Init } from 'undici';

// Without `proxyTunnel`, undici uses CONNECT only for https: URLs.
const dispatcher = new EnvHttpProxyAgent({ proxyTunnel: true, headersTimeout: 0, bodyTimeout: 0 });

export const fetchThroughProxy = (url: string | URL, init: RequestInit) =>
  fetch(url, { ...(init as Init), dispatcher }) as unknown as Promise<Response>;
