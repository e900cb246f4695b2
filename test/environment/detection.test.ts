import assert from 'node:assert/strict';
import { resolveApplication } from '../../src/environment/application/application.ts';
import { listAccounts } from '../../src/environment/application/connections.ts';
import { describeApplication } from '../../src/environment/application/describe.ts';
import { createEmptySetup } from '../../src/environment/application/saved-setup.ts';
import { openProjectTrees } from '../proof/support.ts';
import { createRepository, writeFiles } from '../support/repository.ts';

async function resolveFiles(files, { untracked = {}, saved = {}, deny = [], ...options }: any = {}) {
  const root = createRepository(files);
  writeFiles(root, untracked);
  const { trees, config } = await openProjectTrees(root);
  const defaults = { policy: { deny, ask: [], allow: [] }, settings: { allowNetwork: false } };
  return resolveApplication(trees, { config, ...defaults, saved: { ...createEmptySetup(), ...saved }, ...options });
}

const formatServices = ({ services }) =>
  services.map(({ name, port, user, database }) => `${name}:${port} ${user}/${database}`);

const WORKFLOW = {
  '.github/workflows/ci.yml': `jobs:
  e2e:
    services: { db: { image: mysql } }
    steps: [{ run: playwright test }]
  unit:
    services:
      db: { image: "postgis/postgis:17", env: { POSTGRES_USER: shop }, ports: ["5433:5432"] }
    env:
      DATABASE_URL: postgresql+psycopg://shop:pw@db:5432/shop_test?sslmode=disable
      TOKEN: \${{ secrets.TOKEN }}
      RUSTFLAGS: -D warnings
    steps:
      - run: pip install alembic
      - { run: uv run alembic upgrade head, working-directory: api }
      - run: pytest
      - run: alembic upgrade next`,
};

describe('detecting an application’s environment', () => {
  it('takes the servers, variables and migrations of the main CI test job', async () => {
    const application = await resolveFiles(WORKFLOW);
    assert.deepEqual(formatServices(application), ['postgres:5433 shop/shop']);
    assert.deepEqual(application.variables, {
      DATABASE_URL: 'postgresql+psycopg://shop:pw@127.0.0.1:${postgres.port}/shop_test?sslmode=disable',
    });
    assert.deepEqual(application.setup, [{ path: 'api', run: 'alembic upgrade head' }]);
    assert.match(describeApplication(application), /PostgreSQL running \(\$DATABASE_URL\).*api: alembic upgrade head/);
  });

  it('substitutes a committed .env, and discloses none of its private values', async () => {
    const files = {
      'compose.yaml': 'services:\n  db:\n    image: postgres\n    environment: ["POSTGRES_DB=${POSTGRES_DB?}"]\n',
      '.env':
        'POSTGRES_SERVER=canary.internal\nPOSTGRES_DB=canary\nPIN=4711\nMODE=local\nX=canary\nU=redis://:canary@canary',
    };
    const application = await resolveFiles(files);
    assert.doesNotMatch(JSON.stringify(application), /canary|4711/);
    assert.deepEqual(formatServices(application), ['postgres:5432 postgres/placeholder', 'redis:6379 /']);
    assert.deepEqual([application.variables.MODE, application.variables.POSTGRES_SERVER], ['local', '127.0.0.1']);
    assert.deepEqual((await resolveFiles(files, { deny: ['.env'] })).variables, {});
  });

  it('reads an example file, and leaves alone what the test configuration sets', async () => {
    const application = await resolveFiles({
      '.env.example':
        '\ufeffAPP_ENV=local\r\nDB_CONNECTION=mysql\r\nDB_HOST=db\r\nDB_USERNAME=sail\r\nDB_PASSWORD="a b"\r\nMAIL=smtp\r\nAPI_KEY=your-key\r\nFROM=${DB_USERNAME}\r\n',
      'phpunit.xml': '<php>\n  <env name="MAIL" value="array"/>\n</php>',
    });
    const { services, variables, dotenvFiles } = application;
    assert.deepEqual(Object.keys(variables).sort(), ['DB_CONNECTION', 'DB_HOST', 'DB_PASSWORD', 'DB_USERNAME', 'FROM']);
    assert.deepEqual(
      [variables.FROM, dotenvFiles['.env'].DB_HOST, dotenvFiles['.env'].APP_ENV],
      ['sail', '127.0.0.1', 'local'],
    );
    assert.deepEqual(listAccounts(variables, services[0], services)[0], {
      user: 'sail',
      password: 'a b',
      database: 'test',
    });
  });

  it('prefers the configuration to the saved setup, and both to detection', async () => {
    const application = await resolveFiles(
      {
        ...WORKFLOW,
        '.fixproof/config.yaml': 'environment:\n  services: [redis]\n  variables:\n    A: 1.10\n    B:\n',
      },
      { saved: { environment: { services: ['mysql'], variables: { A: 'saved', DATABASE_URL: 'saved' } } } },
    );
    assert.deepEqual(formatServices(application), ['redis:6379 /']);
    assert.deepEqual([application.variables, application.setup], [{ A: '1.10', B: '', DATABASE_URL: 'saved' }, []]);
  });

  it('never runs detected migrations against a server of the user’s', async () => {
    for (const options of [{ saved: { allowedPorts: [5433] } }, { settings: { allowNetwork: true } }]) {
      const { services, setup } = await resolveFiles(WORKFLOW, options);
      assert.deepEqual([services, setup], [[], []]);
    }
  });

  it('gives a fork’s code nothing that the user allowed', async () => {
    const saved = { allowedFiles: ['.env'], allowedPorts: [8080] };
    const application = await resolveFiles(
      { '.worktreeinclude': 'data/' },
      { saved, untracked: { '.env': 'A=b' }, isUntrusted: true },
    );
    assert.deepEqual([application.allowedFiles, application.allowedPorts, application.include], [[], [], []]);
  });

  it('names an invalid service or reference', async () => {
    const resolveConfig = (text) => resolveFiles({ '.fixproof/config.yaml': `environment: ${text}` });
    await assert.rejects(
      resolveConfig('{ services: [mongo] }'),
      /environment.services.0: must be postgres, mysql, redis/,
    );
    await assert.rejects(resolveConfig('{ services: [{ name: api, port: 80 }] }'), /needs both start and port/);
    await assert.rejects(
      resolveConfig('{ variables: { A: "${postgres.url}" } }'),
      /variables.A: \$\{postgres.url} must name/,
    );
  });
});
