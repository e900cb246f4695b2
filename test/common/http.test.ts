import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import * as z from 'zod/mini';
import { HttpClient } from '../../src/common/http/client.ts';
import { runFixproof } from '../support/cli.ts';
import { startGitHub } from '../support/fakes/github.ts';
import { FakeResponse, startFakeServer } from '../support/fakes/server.ts';
import { useFakeServers } from '../integrations/setup.ts';

const numbersSchema = z.array(z.number());
const createClient = ({ url }, signal?) =>
  new HttpClient({
    name: 'Acme',
    base: url,
    advice: 'Set ACME_TOKEN.',
    getAuthorization: async () => 'Bearer a',
    signal,
  });

describe('HttpClient', () => {
  const start = useFakeServers();

  it('retries a GET, but not a POST that may have taken effect', async () => {
    const server = await start(startFakeServer({ 'GET /a': () => [1] }));
    server.failNext(/GET/, { hangUp: true });
    server.failNext(/GET/);
    assert.deepEqual(await createClient(server).get('/a', numbersSchema), [1]);
    server.failNext(/POST/, { body: { message: 'Try later' } });
    await assert.rejects(createClient(server).send('POST', '/a', numbersSchema), {
      code: 'service',
      message: 'Acme failed at /a (502: Try later).',
    });
    assert.deepEqual(
      server.requests.map(({ method }) => method),
      ['GET', 'GET', 'GET', 'POST'],
    );
  });

  it('waits for a rate limit, unless the delay exceeds the maximum or the signal aborts', async () => {
    const server = await start(startFakeServer({ 'GET /a': () => [Date.now()] }));
    const injectRateLimit = (headers) => server.failNext(/./, { status: 429, headers });
    const until = Math.ceil(Date.now() / 1000 + 0.5);
    injectRateLimit({ 'ratelimit-reset': `${until}` });
    assert.ok((await createClient(server).get('/a', numbersSchema))[0]! >= until * 1000 - 5);
    injectRateLimit({ 'retry-after': new Date(Date.now() + 1_790_000).toUTCString() });
    await assert.rejects(createClient(server).get('/a', numbersSchema), { code: 'rate-limited', message: /in 30 min/ });
    injectRateLimit({ 'retry-after': '80' });
    await assert.rejects(createClient(server, AbortSignal.timeout(100)).get('/a', numbersSchema), {
      name: 'TimeoutError',
    });
  });

  it('paginates past an empty page, and never to another host', async () => {
    const other = await start(startFakeServer({}));
    const pages = [[1], [], [2]];
    const server = await start(
      startFakeServer({
        'GET /a': ({ query: { page = 0 } }) =>
          new FakeResponse(200, pages[page], page < 2 && { link: `<${other.url}/b?page=${+page + 1}>; rel="next"` }),
      }),
    );
    assert.deepEqual(await createClient(server).listAll('/a', numbersSchema, {}), [1, 2]);
    assert.deepEqual(other.requests, []);
  });

  it('follows a same-origin redirect with the token, and a cross-origin one without it, for downloads only', async () => {
    const other = await start(startFakeServer({ 'GET /file': () => 'bytes' }));
    const redirectTo = (location) => () => new FakeResponse(302, '', { location });
    const server = await start(
      startFakeServer({
        'GET /old': redirectTo('/a'),
        'GET /a': () => [1],
        'GET /away': redirectTo(`${other.url}/file`),
      }),
    );
    assert.deepEqual(await createClient(server).get('/old', numbersSchema), [1]);
    assert.equal(server.requests[1].headers.authorization, 'Bearer a');
    await assert.rejects(createClient(server).get('/away', numbersSchema), { code: 'auth', message: /redirected to/ });
    assert.equal(String(await createClient(server).download('/away')), 'bytes');
    assert.deepEqual(
      other.requests.map(({ headers }) => headers.authorization),
      [undefined],
    );
  });

  it('reports invalid JSON, a schema mismatch and an unreachable server', async () => {
    const server = await startFakeServer({ 'GET /page': () => '<html>', 'GET /odd': () => ['a'] });
    await assert.rejects(createClient(server).get('/page', numbersSchema), { code: 'service', message: /not JSON/ });
    await assert.rejects(createClient(server).get('/odd', numbersSchema), {
      code: 'service',
      message: /0: .*expected number/,
    });
    server.failNext(/./, { hangUp: true });
    await assert.rejects(createClient(server).send('POST', '/a', numbersSchema), {
      code: 'network',
      message: /could not be reached at/,
    });
    await server.close();
  });

  it('uses the proxy from the environment variables', async () => {
    const github = await start(startGitHub());
    github.addIssue({ title: 'Behind a proxy' });
    const asked: any[] = [];
    const proxy = http.createServer().on('connect', (request, client) => {
      asked.push(request.url);
      client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(net.connect(Number(new URL(github.url).port), '127.0.0.1').on('error', () => {})).pipe(client);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const address = `http://127.0.0.1:${(proxy.address() as any).port}`;
    const env = {
      http_proxy: address,
      no_proxy: 'other.test',
      GITHUB_SERVER_URL: 'http://ghe.test',
      GITHUB_API_URL: '',
    };
    const { json } = await runFixproof(['ticket', 'acme/widgets#1', '--output', 'json'], { env });
    proxy.close();
    assert.deepEqual([json.title, asked], ['Behind a proxy', ['ghe.test:80']]);
  });
});
