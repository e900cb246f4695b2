import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { mock } from 'node:test';
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici';
import { fetchWithProxySupport } from '../../src/common/http/proxy.ts';

describe('fetchWithProxySupport', () => {
  const originalDispatcher = getGlobalDispatcher();
  const originalProxy = process.env.HTTPS_PROXY;
  let server;
  let url;

  beforeEach(async () => {
    server = http.createServer((request, response) => request.url === '/silent' || response.end('direct'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    url = `http://127.0.0.1:${server.address().port}`;
  });

  afterEach(() => {
    server.close().closeAllConnections();
    setGlobalDispatcher(originalDispatcher);
    mock.restoreAll();
    Reflect.deleteProperty(globalThis, '__vscodeOriginalFetch');
    if (originalProxy) process.env.HTTPS_PROXY = originalProxy;
    else delete process.env.HTTPS_PROXY;
  });

  it('waits for a silent server beyond the timeout of Node’s fetch', async () => {
    setGlobalDispatcher(new Agent({ headersTimeout: 1 }));
    const pending = fetchWithProxySupport(`${url}/silent`, {});
    const [, response] = await once(server, 'request');
    await assert.rejects(fetch(`${url}/silent`), (error: any) => error.cause.code === 'UND_ERR_HEADERS_TIMEOUT');
    response.end('late');
    assert.equal(await (await pending).text(), 'late');
  });

  it('uses the editor’s fetch in the extension host, except for a local HTTP server', async () => {
    process.env.HTTPS_PROXY = url;
    Object.assign(globalThis, { __vscodeOriginalFetch: fetch });
    mock.method(globalThis, 'fetch', async () => new Response('editor'));
    assert.equal(await (await fetchWithProxySupport('https://service.test', {})).text(), 'editor');
    assert.equal(await (await fetchWithProxySupport(url, {})).text(), 'direct');
  });
});
