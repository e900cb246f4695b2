import assert from 'node:assert/strict';
import path from 'node:path';
import { runProgram, skipUnlessInstalled } from '../proof/support.ts';
import { installOnce } from '../support/install.ts';
import { createRepository, writeFiles } from '../support/repository.ts';
import { formatResults, openTestSteps } from './support.ts';

const RUNNER_SCRIPT = `import argparse, sys
import django
from django.conf import settings
from django.test.runner import DiscoverRunner, get_max_test_processes

settings.configure()
django.setup()
if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("labels", nargs="*")
    sys.exit(DiscoverRunner(parallel=get_max_test_processes()).run_tests(parser.parse_args().labels))
`;
const createTestClass = (name, condition) =>
  `class ${name}(SimpleTestCase):\n    def test_it(self):\n        self.assertTrue(${condition})\n`;

describe('Django’s runner', function () {
  this.timeout(300_000);

  it('loads only the selected modules, and reports a failure although it would run in parallel', async function () {
    skipUnlessInstalled(this, 'python3');
    const installation = installOnce('django', [
      ['python3', '-m', 'pip', 'install', '-q', '--target', 'site', 'django'],
    ]);
    const root = createRepository({
      'tox.ini': '[testenv]\ncommands = python runtests.py {posargs}\n',
      'runtests.py': RUNNER_SCRIPT,
      'shop/__init__.py': '',
      'shop/test_cart.py': `from django.test import SimpleTestCase\n${createTestClass('A', 'True')}${createTestClass('B', 'False')}`,
      'shop/test_other.py': 'import absent\n',
    });
    runProgram(root, 'python3', '-m', 'venv', '--without-pip', '.venv');
    const sitePackages = runProgram(root, '.venv/bin/python', '-c', 'import site; print(site.getsitepackages()[0])');
    writeFiles(String(sitePackages).trim(), { 'django.pth': path.join(installation, 'site') });
    const runTests = await openTestSteps(root);
    assert.deepEqual(formatResults(runTests({ files: ['shop/test_cart.py'] })), [
      'failed shop/test_cart.py: B > test_it',
      'passed shop/test_cart.py: A > test_it',
    ]);
  });
});
