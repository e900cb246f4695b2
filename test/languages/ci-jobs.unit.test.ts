import assert from 'node:assert/strict';
import { readCiJobs } from '../../src/languages/shared/ci-jobs.ts';

const readJobs = (files) =>
  readCiJobs({ allPaths: Object.keys(files), readFiles: async (paths) => paths.map((file) => files[file]) } as any);

describe('CI jobs', () => {
  it('reads a GitHub job with the first values of its matrix, and keeps scalars as written', async () => {
    const [job] = await readJobs({
      '.github/workflows/ci.yml': `env: { PIN: 007 }
defaults: { run: { working-directory: ./api/ } }
jobs:
  test:
    strategy: { matrix: { version: [3.10, 3.11] } }
    services:
      db: { image: "postgres:17", env: { POSTGRES_DB: app }, ports: [5433:5432] }
    steps:
      - uses: actions/checkout@v6
      - run: tox -e py\${{ matrix.version }} \${{ github.sha }}
        env: { MODE: "\${{ env.PIN }}" }`,
    });
    assert.deepEqual(job.steps, [
      { run: 'tox -e py3.10 ${{ github.sha }}', directory: 'api', variables: { PIN: '007', MODE: '007' } },
    ]);
    assert.deepEqual(job.services, [
      { name: 'db', image: 'postgres:17', variables: { POSTGRES_DB: 'app' }, ports: ['5433:5432'], command: '' },
    ]);
  });

  it('reads GitLab templates and CircleCI containers, and skips invalid files', async () => {
    const jobs = await readJobs({
      '.github/workflows/broken.yml': 'jobs: [',
      '.gitlab-ci.yml': `variables: { A: 1 }
.shared: &shared { before_script: [make migrate] }
.database: { extends: .database, services: ["mysql:8"] }
unit: { <<: *shared, extends: .database, script: make test }`,
      '.circleci/config.yml': `jobs:
  build:
    docker: [{ image: cimg/ruby, environment: { B: 2 } }, { image: "cimg/redis:7" }]
    steps: [checkout, { run: { command: rspec } }]`,
    });
    assert.deepEqual(
      jobs.map(({ name, variables, services, steps }) => [
        name,
        variables,
        services[0].image,
        steps.map(({ run }) => run),
      ]),
      [
        ['unit', { A: '1' }, 'mysql:8', ['make migrate', 'make test']],
        ['build', { B: '2' }, 'cimg/redis:7', ['rspec']],
      ],
    );
  });
});
