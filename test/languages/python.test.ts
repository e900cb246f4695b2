import fs from 'node:fs';
import path from 'node:path';
import { installOnce } from '../support/install.ts';
import { createRepository, writeFiles } from '../support/repository.ts';
import { skipUnlessInstalled, openProver, runProgram } from '../proof/support.ts';

const applyFix = (code) => code.replace('a - b', 'a + b');

describe('Python', function () {
  this.timeout(600_000);
  before(function () {
    skipUnlessInstalled(this, 'python3');
  });

  const BUGGY_SOURCE = 'def add(a, b):\n    return a - b\n';
  const PYPROJECT = '[project]\nname = "calc"\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-x"\n';
  const createTestFile = (...sums) =>
    `import pytest\nfrom calc import add\n\ndef test_red():\n    assert False\n\n@pytest.mark.parametrize("a, b, total", [\n${sums.map((createSumTest) => `    (${createSumTest}),\n`).join('')}])\ndef test_add(a, b, total):\n    assert add(a, b) == total\n`;

  for (const release of ['oldest', 'latest']) {
    it(`proves a fix in an editable install with the ${release} pytest`, async () => {
      const minorVersion = Number(runProgram('.', 'python3', '-c', 'import sys; print(sys.version_info[1])'));
      // Python 3.14 removed `ast.Str`, which pytest used until 7.3.2.
      const oldestPytest = minorVersion < 14 ? 'pytest==6.2.5' : 'pytest==7.3.2';
      const pytest = release === 'oldest' ? oldestPytest : 'pytest';
      const installation = installOnce(`${pytest}-python3.${minorVersion}`, [
        ['python3', '-m', 'pip', 'install', '-q', '--target', 'site', pytest],
      ]);
      const root = createRepository({
        '.gitignore': '.venv\n',
        'pyproject.toml': PYPROJECT,
        'lib/calc/__init__.py': BUGGY_SOURCE,
        'tests/test_calc.py': createTestFile('1, 0, 1'),
        'tests/test_broken.py': 'import absent\n',
      });
      runProgram(root, 'python3', '-m', 'venv', '--without-pip', '.venv');
      const sitePackages = runProgram(root, '.venv/bin/python', '-c', 'import site; print(site.getsitepackages()[0])')
        .toString()
        .trim();
      fs.cpSync(path.join(installation, 'site'), sitePackages, { recursive: true });
      writeFiles(sitePackages, { '__editable__.calc-1.pth': `${path.join(root, 'lib')}\n` });
      const { expectVerdict } = await openProver(root);
      const change = {
        'lib/calc/__init__.py': applyFix(BUGGY_SOURCE),
        'tests/test_calc.py': createTestFile('1, 0, 1', '1, 2, 3'),
      };
      await expectVerdict(change, 'proven', [
        'proves: test_add[1-2-3]',
        'passes-anyway: test_add[1-0-1]',
        'still-red: test_red',
        'could-not-run: tests/test_broken.py',
      ]);
      if (release === 'oldest') return;
      await expectVerdict({ 'tests/test_calc.py': change['tests/test_calc.py'] }, 'failing');
      await expectVerdict(
        { 'tests/test_calc.py': createTestFile('1, 0, 1').replace('def test_red', '@pytest.mark.xfail\ndef test_red') },
        'weakened',
      );
    });
  }

  it('reports unittest tests, including subtest failures', async () => {
    const tests = (extraMethods = '') =>
      `import unittest\nimport calc\n\nclass Sums(unittest.TestCase):\n    def test_zero(self):\n        self.assertEqual(calc.add(1, 0), 1)\n${extraMethods}`;
    const adds = tests(
      '\n    def test_add(self):\n        for b in (0, 2):\n            with self.subTest(b=b):\n                self.assertEqual(calc.add(1, b), 1 + b)\n',
    );
    const { expectVerdict } = await openProver({ 'calc.py': BUGGY_SOURCE, 'tests/test_calc.py': tests() });
    await expectVerdict({ 'calc.py': applyFix(BUGGY_SOURCE), 'tests/test_calc.py': adds }, 'proven', [
      'proves: Sums > test_add',
    ]);
    await expectVerdict({ 'tests/test_calc.py': adds }, 'failing', ['broken: Sums > test_add']);
    await expectVerdict({ 'calc.py': 'not python' }, 'failing');
  });
});
