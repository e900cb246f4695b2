import assert from 'node:assert/strict';
import path from 'node:path';
import { addTestLabels } from '../../src/languages/python/django.ts';
import { pythonDetector } from '../../src/languages/python/projects.ts';
import { createSourceTree } from './support.ts';

const createWorkflow = (...commands) =>
  JSON.stringify({ jobs: { test: { steps: commands.map((run) => (typeof run === 'string' ? { run } : run)) } } });

async function detectSteps(files) {
  const projects = await pythonDetector.detect(createSourceTree({ 'setup.py': '', 'tests/test_a.py': '', ...files }));
  return projects.flatMap((project) => project.steps);
}

describe('declared Python test commands', () => {
  const SCRIPT = { 'tests/runtests.py': '' };
  const CASES = {
    'a workflow': [
      { ...SCRIPT, '.github/workflows/ci.yml': createWorkflow('date\npython -Wall tests/runtests.py -v2') },
      'tests/runtests.py',
    ],
    'tox with a directory': [
      {
        ...SCRIPT,
        'tox.ini': '[testenv]\nchangedir = tests\ncommands =\n    {envpython} runtests.py --settings=a.b {posargs}\n',
      },
      'tests/runtests.py --settings a.b',
    ],
    'tox in TOML': [
      { 'tox.toml': '[env_run_base]\ncommands = [["pytest", "--doctest-modules", { replace = "posargs" }]]' },
      '-m pytest --doctest-modules',
    ],
    nox: [{ 'noxfile.py': 'session.run(\n  "pytest", "-m", "not slow", *session.posargs)' }, "-m pytest -m 'not slow'"],
    Hatch: [
      { 'pyproject.toml': '[tool.hatch.envs.default.scripts]\ntest = "django-admin test --settings=s {args}"' },
      '-m django test --settings s',
    ],
    Make: [
      { Makefile: 'lint:\n\tpytest -m lint\ntest: build\n\t@$(PYTHON) -m unittest discover -v -s tests\n' },
      '-m unittest discover -s tests',
    ],
    just: [
      { justfile: 'test *args:\n    uv run --frozen coverage run -m pytest --ds=a {{ args }}\n' },
      '-m pytest --ds a',
    ],
    'AGENTS.md': [{ ...SCRIPT, 'AGENTS.md': 'Run `./tests/runtests.py`.' }, 'tests/runtests.py'],
    'a shell script that CI starts': [
      {
        '.github/workflows/ci.yml': createWorkflow('bash scripts/test.sh'),
        'scripts/test.sh': 'pytest --ignore=slow --cov "$@"',
      },
      '-m pytest --ignore slow',
    ],
    'jobs that select different tests': [
      { '.github/workflows/ci.yml': createWorkflow('pytest -m a --ds=s', 'pytest -m ${{ inputs.marker }} --ds=s') },
      '-m pytest --ds s',
    ],
    'a script that is not tracked': [{ 'AGENTS.md': '`python runtests.py`' }, '-m pytest'],
  };

  for (const [name, [files, expected]] of Object.entries<any>(CASES))
    it(`come from ${name}`, async () => assert.equal((await detectSteps(files))[0].command, `python3 ${expected}`));

  it('keep the settings module of Django', async () => {
    const [step] = await detectSteps({
      'tox.ini': '[testenv]\nsetenv =\n  DJANGO_SETTINGS_MODULE = t.s\ncommands = pytest',
    });
    assert.deepEqual(step.env, { DJANGO_SETTINGS_MODULE: 't.s' });
  });

  it('apply only to the project in whose directory they run', async () => {
    const steps = await detectSteps({
      'api/setup.py': '',
      'api/tests/test_b.py': '',
      '.github/workflows/ci.yml': createWorkflow({ run: 'pytest -m fast', 'working-directory': 'api' }),
    });
    assert.deepEqual(
      steps.map(({ command }) => command),
      ['python3 -m pytest', 'python3 -m pytest -m fast'],
    );
  });
});

describe('a Python workspace', () => {
  it('has no project for a root without tests of its own', async () => {
    const files = { 'pyproject.toml': '', 'hooks/a.py': '', 'api/pyproject.toml': '', 'api/tests/test_a.py': '' };
    const projects = await pythonDetector.detect(createSourceTree(files));
    assert.deepEqual(
      projects.map(({ directory }) => directory),
      ['api'],
    );
  });
});

describe('addTestLabels', () => {
  const addLabels = (command, ...files) =>
    addTestLabels(command, { root: path.resolve('missing'), directory: 'api', selection: { files } } as any);

  it('appends the selected modules, relative to manage.py', () =>
    assert.equal(
      addLabels(
        'python3 site/manage.py test --settings s',
        'api/site/shop/tests/test_a.py',
        'api/site/shop/factories.py',
        'web/test_b.py',
      ),
      'python3 site/manage.py test --settings s shop.tests.test_a',
    ));

  it('leaves a script that is not known to accept labels', () =>
    assert.equal(addLabels('python3 runtests.py', 'api/test_a.py'), 'python3 runtests.py'));
});
