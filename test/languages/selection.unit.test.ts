import assert from 'node:assert/strict';
import { createModuleOptions } from '../../src/languages/java/maven.ts';
import { findExtensionBuild } from '../../src/languages/python/extensions.ts';
import { createTargetOptions } from '../../src/languages/rust/selection.ts';
import { createTempDirectory } from '../support/environment.ts';
import { writeFiles } from '../support/repository.ts';
import { createSourceTree } from './support.ts';

function createContext(files): any {
  const root = createTempDirectory('root');
  writeFiles(root, files);
  return { root, directory: '.', paths: Object.keys(files) };
}

describe('the targets of a Cargo selection', () => {
  const FILES = {
    'Cargo.toml': '[workspace]\n',
    'core/Cargo.toml': '[package]\n',
    'core/src/lib.rs': '',
    'cli/Cargo.toml': '[package]\n[[test]]\nname = "all"\n',
  };
  const CASES = [
    [['core/src/walk.rs'], '--manifest-path core/Cargo.toml --lib --bins'],
    [['core/tests/walk.rs'], '--manifest-path core/Cargo.toml --test walk'],
    [['core/tests/walk.rs', 'core/tests/common/mod.rs'], '--manifest-path core/Cargo.toml --tests'],
    [['cli/tests/flags.rs'], '--manifest-path cli/Cargo.toml --tests'],
    [['cli/src/main.rs', 'core/src/lib.rs'], '--workspace --tests'],
  ] as const;

  for (const [files, expected] of CASES)
    it(`are ${expected} for ${files.join(', ')}`, () =>
      assert.equal(createTargetOptions([...files], createContext(FILES)), expected));
});

describe('the modules of a Maven selection', () => {
  const FILES = {
    'pom.xml': '<modules><module>core</module></modules><profiles><module>extra</module></profiles>',
    'core/pom.xml': '<project/>',
    'extra/pom.xml': '<project/>',
  };
  const getOptions = (file) => createModuleOptions([file], createContext(FILES));

  it('are those with the selected tests', () =>
    assert.equal(getOptions('core/src/test/ATest.java'), ' --projects core --also-make'));

  it('are all of them for the root, or for a module of a profile', () =>
    assert.deepEqual(['src/test/ATest.java', 'extra/src/test/ATest.java'].map(getOptions), ['', '']));
});

describe('findExtensionBuild', () => {
  const findCommand = (files) => findExtensionBuild(createSourceTree(files), '.').steps[0]?.command;

  it('builds a setuptools extension among the sources', () =>
    assert.match(findCommand({ 'setup.py': 'setup(ext_modules=[a])', 'a.c': '' }), /setup\.py build_ext --inplace/));

  it('installs another backend’s extension into the stage’s virtualenv', () =>
    assert.match(
      findCommand({ 'pyproject.toml': '[build-system]\nbuild-backend = "maturin"', 'a.rs': '' }),
      /^\.venv.* -e \.$/,
    ));

  it('finds none in a pure package', () => assert.equal(findCommand({ 'setup.py': 'setup()', 'a.c': '' }), undefined));
});
