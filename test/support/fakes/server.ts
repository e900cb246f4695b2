// Shared by the fake servers: routing, failure injection and request recording.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';

/** A handler returns or throws it to respond with a status other than 200. */
export class FakeResponse {
  readonly status: number;
  readonly body?: any;
  readonly headers: any;

  constructor(status: number, body?: any, headers: any = {}) {
    this.status = status;
    this.body = body;
    this.headers = headers;
  }
}

/** A one-pixel PNG. */
export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

export const formatBasicAuthorization = (pair) => `Basic ${Buffer.from(pair).toString('base64')}`;

/** Asserts that `object` has no keys but `names`, which the real service documents. The test fails at `close()`. */
export function assertOnlyKeys(object, ...names) {
  const unknown = Object.keys(object ?? {}).filter((name) => !names.includes(name));
  assert.deepEqual(unknown, [], 'undocumented names');
}

/** Returns one page of `items`, and sets a Link header if there are more. */
export function paginateWithLinkHeader(request, items, { defaultSize, maxSize }) {
  const size = Math.min(Number(request.query.per_page ?? defaultSize), maxSize);
  const page = Number(request.query.page ?? 1);
  const next = new URL(request.url);
  next.searchParams.set('page', `${page + 1}`);
  if (page * size < items.length) request.replyHeaders.link = `<${next.href}>; rel="next"`;
  return items.slice((page - 1) * size, page * size);
}

/** Prefixes each route with `prefix`, and calls `authorize` before its handler. */
export const createGuardedRoutes = (prefix, handlers, authorize) =>
  Object.fromEntries(
    Object.entries<any>(handlers).map(([name, handler]) => [
      name.replace(' ', ` ${prefix}`),
      (request) => authorize(request) ?? handler(request),
    ]),
  );

function dispatchRequest(routes, request) {
  for (const [name, handler] of Object.entries<any>(routes)) {
    const pattern = name
      .replaceAll('.', '\\.')
      .replace(/\{(\w+)\*\}/g, '(?<$1>.+)')
      .replace(/\{(\w+)\}/g, '(?<$1>[^/]+)');
    const match = new RegExp(`^${pattern}$`).exec(`${request.method} ${request.path}`);
    if (!match) continue;
    const params = Object.entries(match.groups ?? {}).map(([key, value]) => [key, decodeURIComponent(value)]);
    return handler(Object.assign(request, { params: Object.fromEntries(params) }));
  }
  assert.fail('no such endpoint');
}

/** `routes` maps `GET /a/{b}` to a handler that returns the body, or returns or throws a FakeResponse. */
export async function startFakeServer(routes, rateLimit = new FakeResponse(429, {}, { 'retry-after': '0' })) {
  const requests: any[] = [];
  const failures: any[] = [];
  const violations: string[] = [];

  async function handleRequest(request) {
    try {
      const result = await dispatchRequest(routes, request);
      return result instanceof FakeResponse ? result : new FakeResponse(200, result);
    } catch (error: any) {
      if (error instanceof FakeResponse) return error;
      violations.push(`${request.method} ${request.url}: ${error.message}`);
      return new FakeResponse(400, { message: error.message });
    }
  }

  const server = http.createServer(
    (incoming, response) => void serve(incoming, response).catch(() => response.destroy()),
  );
  async function serve(incoming, response) {
    const { pathname, searchParams, href } = new URL(incoming.url, url);
    const bytes = await buffer(incoming);
    const { method, headers } = incoming;
    const body = bytes.length && /json/.test(headers['content-type'] ?? '') ? JSON.parse(String(bytes)) : undefined;
    const query = Object.fromEntries(searchParams);
    const request = { method, url: href, path: pathname, query, headers, body, bytes, replyHeaders: {} };
    requests.push(request);

    const failure = failures.find(
      ({ pattern, times }) =>
        times > 0 &&
        pattern.test(`${method} ${pathname} ${/^(query|mutation) \w+/.exec(body?.query)?.[0] ?? ''}`.trim()),
    );
    if (failure) failure.times--;
    if (failure?.afterActing) await handleRequest(request);
    if (failure?.hangUp) return response.destroy();
    const reply = failure ?? (await handleRequest(request));
    const isRaw = Buffer.isBuffer(reply.body) || typeof reply.body === 'string';
    const type = isRaw ? {} : { 'content-type': 'application/json' };
    response.writeHead(reply.status, { ...type, ...request.replyHeaders, ...reply.headers });
    response.end(isRaw ? reply.body : JSON.stringify(reply.body));
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as any).port}`;

  /**
   * Fails the next request that matches `pattern`, such as /POST .*pulls$/. `options` may have `status`, `body`,
   * `headers`, `times`, `hangUp` and `afterActing` (the request takes effect first).
   */
  const failNext = (pattern = /./, options = {}) => void failures.push({ pattern, status: 502, times: 1, ...options });
  return {
    url,
    requests,
    failNext,
    limitNext: (pattern = /./) => failNext(pattern, rateLimit),
    async close() {
      server.closeAllConnections();
      await once(server.close(), 'close');
      assert.deepEqual(violations.splice(0), [], 'the real service would reject these requests');
    },
  };
}
