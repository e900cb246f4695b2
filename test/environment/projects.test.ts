import assert from 'node:assert/strict';
import { findAffectedProjects, planSteps } from '../../src/proof/selection/plan.ts';
import { createRepository } from '../support/repository.ts';
import { createManifest, openProjectTrees } from '../proof/support.ts';

const formatSteps = (steps) => steps.map(({ kind, command, project }) => `${project.directory} ${kind}: ${command}`);

async function planAllSteps(files) {
  const { projects } = await openProjectTrees(createRepository(files));
  return formatSteps(planSteps(projects, projects));
}

describe('findProjects', () => {
  it('expands the scripts that the test script calls', async () => {
    const scripts = {
      pretest: 'node gen.js',
      lint: 'xo',
      'test:unit': 'mocha',
      'test:types': 'tsc --noEmit',
      build: 'rollup -c',
      again: 'npm run again',
    };
    const steps = await planAllSteps({
      'package.json': `\uFEFF${createManifest('npm run lint && run-s test:* && yarn test:unit -g x && npm run again', { scripts })}`,
    });
    assert.deepEqual(steps, [
      '. build: node gen.js',
      '. test: mocha',
      '. test: mocha -g x',
      '. lint: xo',
      '. lint: tsc --noEmit',
      '. build: rollup -c',
    ]);
  });

  it('removes a package manager that only launches a tool', async () => {
    const steps = await planAllSteps({
      'package.json': createManifest('pnpm exec vitest run && yarn eslint . && yarn dedupe'),
    });
    assert.deepEqual(steps, ['. test: vitest run', '. test: yarn dedupe', '. lint: eslint .']);
  });

  it('installs pytest plugins and included groups, with a fallback that does not build the package', async () => {
    const pyproject = `[project]\ndependencies = ["six"]\n[dependency-groups]\ntest = [{ include-group = "base" }]\nbase = ["mock"]
      [tool.pytest.ini_options]\naddopts = [\n  "--cov=a",\n]\n`;
    const { projects } = await openProjectTrees(createRepository({ 'pyproject.toml': pyproject, 'test_a.py': '' }));
    assert.match(projects[0].install?.command ?? '', /-e \. mock pytest pytest-cov .* six mock pytest pytest-cov /);
  });

  it('detects every language of a mixed repository, and ignores fixtures', async () => {
    const steps = await planAllSteps({
      Makefile: 'test:\n\tpytest\n',
      'setup.py': 'setup()',
      'tests/test_a.py': 'def test_a(): pass',
      'tests/fixtures/app/package.json': createManifest('mocha'),
      'api/go.mod': 'module api',
      'core/Cargo.toml': '[workspace]\nexclude = ["apart"]',
      'core/apart/Cargo.toml': '[package]',
      'core/sub/Cargo.toml': '[package]',
      'java/pom.xml': '',
      'java/module/pom.xml': '',
      'droid/build.gradle.kts': '',
      'droid/gradlew': '',
      'droid/src/Main.kt': '',
      'packaging/build.gradle': '',
      'net/App.sln': '',
      'net/App.Tests/App.Tests.csproj': 'xunit',
      'c/Makefile': 'all:\ncheck: all\n',
    });
    assert.deepEqual(
      steps.map((step) => step.split(' ').slice(0, 4).join(' ')),
      [
        '. test: python3 -m',
        'api test: go test',
        'core test: cargo test',
        'core/apart test: cargo test',
        'java test: mvn --offline',
        'droid test: sh gradlew',
        'net test: dotnet test',
        'c build: make -k',
        'c test: make -k',
      ],
    );
  });

  it('applies a configuration that replaces, removes and adds commands', async () => {
    const config = 'projects:\n  - test: make prepare && ava\n    lint: false\n  - path: .\\ruby\\\n    test: rake\n';
    const files = {
      'package.json': createManifest('mocha', { scripts: { lint: 'xo' } }),
      'ruby/a.rb': '',
      '.fixproof/config.yaml': config,
    };
    assert.deepEqual(await planAllSteps(files), ['. test: make prepare', '. test: ava', 'ruby test: rake']);
    await assert.rejects(planAllSteps({ '.fixproof/config.yaml': 'projects: [{path: ../elsewhere, test: x}]' }), {
      code: 'bad-config',
    });
  });

  it('links workspace packages, so that only the affected ones are planned', async () => {
    const { trees, projects } = await openProjectTrees(
      createRepository({
        'package.json': createManifest('pnpm -r test', { name: 'root' }),
        'pnpm-workspace.yaml': "packages:\n  - 'packages/*' # all\n",
        'packages/base/package.json': createManifest('mocha', {
          name: '@x/base',
          main: 'dist/index.js',
          scripts: { build: 'tsc' },
        }),
        'packages/app/package.json': createManifest('mocha', {
          name: '@x/app',
          dependencies: { '@x/base': 'workspace:*' },
        }),
        'packages/peek/package.json': createManifest('mocha', { name: '@x/peek' }),
        'packages/peek/test.js': "require('../app/index.js');",
        'packages/apart/package.json': createManifest('mocha', { name: '@x/apart' }),
        'examples/demo/package.json': createManifest('mocha', { dependencies: { '@x/base': '*' } }),
      }),
    );
    const planAffectedSteps = async (...files) =>
      formatSteps(planSteps(await findAffectedProjects(projects, files, trees), projects)).map((step) =>
        step.replace('packages/', ''),
      );
    assert.deepEqual(await planAffectedSteps('packages/apart/a.js', 'CHANGELOG.md'), ['apart test: mocha']);
    assert.deepEqual(await planAffectedSteps('packages/app/index.js'), [
      'base build: tsc',
      'app test: mocha',
      'peek test: mocha',
    ]);
    assert.equal((await planAffectedSteps('packages/base/a.ts')).length, 4);
    assert.equal((await planAffectedSteps('tsconfig.json')).length, 5);
  });
});

describe('the plan for a change', () => {
  const FILES = {
    'package.json': createManifest('mocha', {
      scripts: { 'test:e2e': 'date && playwright test', 'test:watch': 'mocha -w' },
    }),
    'web/main.js': 'export const app = 1;\n',
    'api/pyproject.toml': '[project]\nname = "app"\n',
    'api/docs/Makefile': 'check:\n',
    'api/tests/test_app.py': 'import pytest\n',
  };
  let planChange;
  before(async () => {
    const { projects, trees } = await openProjectTrees(createRepository(FILES));
    planChange = async (...files) =>
      formatSteps(planSteps(await findAffectedProjects(projects, files, trees), projects, files));
  });

  it('leaves out the tests of another language', async () =>
    assert.deepEqual(await planChange('api/app.py'), ['api test: python3 -m pytest']));

  it('has every project that contains a file of no language', async () =>
    assert.deepEqual(await planChange('api/schema.json'), ['. test: mocha', 'api test: python3 -m pytest']));

  it('takes a data file to belong to the source file that changes with it', async () =>
    assert.deepEqual(await planChange('api/app.py', 'api/docs/notes.txt'), ['api test: python3 -m pytest']));

  it('has a further suite only if its tests changed', async () => {
    assert.deepEqual(await planChange('web/main.js'), ['. test: mocha']);
    assert.deepEqual(await planChange('e2e/login.spec.js'), ['. test: mocha', '. test: playwright test']);
  });
});
