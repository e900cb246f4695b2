import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { createManifest, createTestSource, openProver, skipUnlessInstalled } from '../proof/support.ts';
import { openShell, requireSandbox } from '../sandbox/shell-fixture.ts';
import { createRepository, writeFiles } from '../support/repository.ts';

const createConfig = (environment) => ({ '.fixproof/config.yaml': JSON.stringify({ environment }) });
const formatFetch = (url) =>
  `node -e "fetch('${url}').then((r) => r.text()).then(console.log, () => console.log('refused'))"`;

async function withLocalServer(action) {
  const server = http.createServer((_request, response) => response.end('local')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    await action((server.address() as any).port);
  } finally {
    server.close();
  }
}

describe('an application’s services', () => {
  requireSandbox();

  it('gives each side of a proof its own PostgreSQL, detected from .env.example', async () => {
    const createTest = (title, query) =>
      `const { test } = require('node:test');\n${createTestSource(title, `require('node:assert').equal(require('../db.js')('${query}'), '0')`)}`;
    const { expectVerdict } = await openProver({
      'package.json': createManifest('node --test', {
        scripts: { migrate: 'cat migrations/* | psql -v ON_ERROR_STOP=1 $DATABASE_URL' },
      }),
      '.env.example': 'DATABASE_URL=postgres://shop:secret@db/shop\n',
      'migrations/1.sql': 'CREATE TABLE item (id int);\n',
      'db.js':
        "module.exports = (sql) => require('child_process').execFileSync('psql', [process.env.DATABASE_URL, '-Atc', sql]).toString().trim();\n",
      'test/item.test.js': createTest('counts items', 'SELECT count(*) FROM item'),
    });
    const migration = { 'migrations/2.sql': 'ALTER TABLE item ADD price int;\n' };
    await expectVerdict(
      { ...migration, 'test/price.test.js': createTest('has prices', 'SELECT count(price) FROM item') },
      'proven',
    );
    await expectVerdict({ 'migrations/2.sql': 'ALTER TABLE missing ADD price int;\n' }, 'failing');
  });

  it('keeps the data of Redis and a custom server for one id, and starts neither for other commands', async () => {
    const start = `node -e "http.createServer((q, r) => r.end('custom')).listen(process.env.PORT)"`;
    const { ok, run } = await openShell(
      createRepository(
        createConfig({
          services: [
            { name: 'redis', password: 'p@ss' },
            { name: 'api', start, port: 8123 },
          ],
          variables: { API_URL: '${api.url}', REDISCLI_AUTH: '${redis.password}' },
          setup: ['redis-cli incr setups'],
        }),
      ),
    );
    assert.equal(await ok(`redis-cli incr count; ${formatFetch('$API_URL')}`, { services: 'a' }), '1\ncustom');
    assert.equal(await ok('redis-cli mget count setups', { services: 'a' }), '1\n1');
    assert.equal(await ok('redis-cli incr count', { services: 'b' }), '1');
    assert.notEqual((await run('redis-cli ping')).code, 0);
  });

  it('creates the MySQL account that the variables name', async function () {
    skipUnlessInstalled(this, 'mariadb-install-db');
    const variables = { DB_USER: 'shop', DB_PASSWORD: "it's", DB_NAME: 'shop-test' };
    const { ok } = await openShell(createRepository(createConfig({ services: ['mysql'], variables })));
    const command = 'mysql -h127.0.0.1 -u$DB_USER -p"$DB_PASSWORD" -Ne "SELECT database()" $DB_NAME';
    assert.equal(await ok(command, { services: 'a' }), 'shop-test');
  });

  it('reports a server that does not start, and a port that is in use without a sandbox', async () => {
    await withLocalServer(async (port) => {
      const root = createRepository(
        createConfig({ services: [{ name: 'api', start: 'echo "error: no licence"; exit 3', port }] }),
      );
      const failed = await (await openShell(root)).shell.run('true', { services: 'a' });
      assert.deepEqual(
        [failed.exitCode, failed.environmentError],
        [0, `The service api did not start on port ${port}: error: no licence`],
      );
      const blocked = await (await openShell(root, { sandboxed: false })).shell.run('echo ran', { services: 'a' });
      assert.match(blocked.environmentError, /port \d+ is in use/);
      assert.equal(blocked.stdout.toString(), '');
    });
  });

  it('reaches only the allowed port of this machine', async () => {
    await withLocalServer((allowedPort) =>
      withLocalServer(async (otherPort) => {
        const { ok } = await openShell(createRepository({}), { saved: { allowedPorts: [allowedPort] } });
        const commands = [allowedPort, otherPort].map((port) => formatFetch(`http://localhost:${port}`));
        assert.equal(await ok(commands.join('; ')), 'local\nrefused');
      }),
    );
  });

  it('provides an allowed .env with its values masked, but not to an install', async () => {
    const root = createRepository({ '.env.example': 'CURRENCY=EUR\nTOKEN=\n' });
    writeFiles(root, { '.env': 'CURRENCY=EUR\nTOKEN=walrus\n' });
    assert.equal(await (await openShell(root)).ok('cat .env'), 'CURRENCY=EUR\nTOKEN=');
    const { ok, stage, trees } = await openShell(root, { saved: { allowedFiles: ['.env'] } });
    let streamed = '';
    const command = 'cat .env; test $TOKEN = walrus; printf wal; sleep 0.1; printf rus';
    const output = await ok(command, { onOutput: (chunk) => (streamed += chunk) });
    assert.deepEqual([output, streamed], Array(2).fill('CURRENCY=EUR\nTOKEN=[secret]\n[secret]'));
    assert.equal(await ok('cat .env 2>/dev/null; echo "[$TOKEN]"', { network: true }), '[]');
    assert.deepEqual([fs.existsSync(`${stage.root}/.env`), await stage.snapshot()], [false, trees.baseTree]);
  });

  it('copies the included ignored files, but no secret file or symlink', async () => {
    const root = createRepository({
      '.gitignore': 'generated/\ndata/\nother/\n.env\n',
      '.worktreeinclude': '# comment\r\ngenerated/\r\n.env\r\n',
      ...createConfig({ include: ['*.csv'] }),
    });
    writeFiles(root, {
      'generated/a/b.js': '',
      'generated/secrets.json': '',
      'data/c.csv': '',
      'other/d': '',
      '.env': '',
    });
    fs.symlinkSync(`${root}/.env`, `${root}/generated/link`);
    const { ok } = await openShell(root);
    assert.equal(await ok('git ls-files --others'), 'data/c.csv\ngenerated/a/b.js');
  });
});
