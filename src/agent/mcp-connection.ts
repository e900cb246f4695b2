import os from 'node:os';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import manifest from '../../package.json' with { type: 'json' };
import { fetchWithProxySupport } from '../common/http/proxy.ts';
import { registerSecret } from '../common/secrets/known-secrets.ts';
import type { McpServerSettings } from '../config/sections/mcp.ts';

const CONNECT_TIMEOUT_MS = 30_000;
const SECRET_NAME_PATTERN = /token|secret|key|password|auth/i;

/** Replaces each `${NAME}` with that environment variable, and registers the credentials among the values. */
function expandVariables(values: Record<string, string> = {}): Record<string, string> {
  const entries = Object.entries(values).map(([key, template]) => {
    const value = template.replace(/\$\{(?:env:)?(\w+)\}/g, (_, name: string) => {
      const variable = process.env[name];
      if (variable === undefined) throw new Error(`The environment variable ${name} is not set.`);
      return variable;
    });
    if (SECRET_NAME_PATTERN.test(key)) registerSecret(value.replace(/^(Bearer|Basic|Token) /i, ''));
    return [key, value];
  });
  return Object.fromEntries(entries) as Record<string, string>;
}

function createTransport({ command = '', args, env, url, headers }: McpServerSettings) {
  // In the repository, a launcher such as `npx` would prefer the repository's programs to the user's.
  if (!url)
    return new StdioClientTransport({ command, args, env: expandVariables(env), cwd: os.homedir(), stderr: 'ignore' });
  return new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers: expandVariables(headers) },
    fetch: fetchWithProxySupport as typeof fetch,
  });
}

/** Connects to one of the user's MCP servers. The connection and the server's process end when `signal` is aborted. */
export async function connectMcpServer(settings: McpServerSettings, signal: AbortSignal): Promise<Client> {
  signal.throwIfAborted();
  const client = new Client({ name: manifest.name, version: manifest.version });
  signal.addEventListener('abort', () => void client.close().catch(() => {}), { once: true });
  await client.connect(createTransport(settings), { signal, timeout: CONNECT_TIMEOUT_MS });
  return client;
}
