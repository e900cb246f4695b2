import type { Dispatcher } from 'undici';

const PROXY_VARIABLES = ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy'];
const LOOPBACK_PATTERN = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** The key of the dispatcher that Node's `fetch` uses. Its interface changed in undici 8. */
const GLOBAL_DISPATCHER = Symbol.for(
  `undici.globalDispatcher.${Number.parseInt(process.versions.undici ?? '', 10) >= 8 ? 2 : 1}`,
);

const globals = globalThis as {
  /** Set in the editor's extension host, which replaces `fetch`. */
  __vscodeOriginalFetch?: typeof fetch;
  [GLOBAL_DISPATCHER]?: Dispatcher;
};

/** Disables the 300-second timeouts of Node's `fetch`. A new `Agent` would do the same, but must load undici first. */
const dispatcher: Pick<Dispatcher, 'dispatch'> = {
  dispatch: (options, handler) =>
    (globals[GLOBAL_DISPATCHER] as Dispatcher).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
};

/**
 * A `fetch` that applies HTTPS_PROXY, HTTP_PROXY and NO_PROXY, which Node's own ignores by default. It has no timeout,
 * so pass `init.signal`. In the editor, the editor's `fetch` applies the system's proxy and certificates instead.
 */
export async function fetchWithProxySupport(url: string | URL, init: RequestInit): Promise<Response> {
  const { hostname, protocol } = new URL(url);
  const isLoopback = LOOPBACK_PATTERN.test(hostname);
  const { __vscodeOriginalFetch: originalFetch } = globals;
  // The editor's `fetch` ignores `dispatcher`, and a local model server can be silent for longer than its timeout.
  if (originalFetch && !(isLoopback && protocol === 'http:')) return fetch(url, init);
  if (isLoopback || !PROXY_VARIABLES.some((name) => process.env[name]))
    return (originalFetch ?? fetch)(url, { ...init, dispatcher } as RequestInit);
  return (await import('./proxy-agent.ts')).fetchThroughProxy(url, init);
}
