import path from 'node:path';
import { isTestData, isTestPath, RUNNER_CONFIGURATION_PATTERN } from '../../common/test-paths.ts';
import { tryGit } from '../../git/command.ts';
import type { Trees } from '../../git/trees.ts';
import { listAncestors } from '../../languages/project.ts';
import { getFileStem } from '../../languages/shared/imports.ts';
import { declaresTests, findLanguage, ImportGraph, readSources } from './import-graph.ts';

/** In a change with more files to check, the rest are classified by their paths. */
const MAX_CHECKED_FILES = 50;
const MAX_IMPORT_DEPTH = 3;
const MAX_SAMPLED_FILES = 200;
/** The languages whose imports name files, and whose build tools do not separate tests from the product by path. */
const CHECKED_FILE_PATTERN = /\.([cm]?[jt]sx?|py)$/;
/** These import test helpers without being part of the product. */
const TOOLING_PATTERN =
  /(^|\/)(\.[^/]+|scripts?|tools?|bench\w*|examples?|docs?|\w*mocks?\w*)\/|(^|\/)(\.|setup|runtests|noxfile|gulpfile|gruntfile)[^/]*$|\.(config|conf|stories|bench)\.|\.json$/i;
/** Products do not keep code in these, so the search for importers, which is slow in a large repository, is skipped. */
const UNAMBIGUOUS_DIRECTORY_PATTERN = /^test\/|(^|\/)(tests|__tests__)\//;
/** Under a source root, these names also describe product code, such as a specification or an A/B test. */
const AMBIGUOUS_DIRECTORY_PATTERN = /(^|\/)(src|lib|app)\/(.+\/)?(specs?|e2e)$/i;

/** Classifies the changed files of one tree by their imports and declarations. */
class TestFileClassifier {
  private readonly trees: Trees;
  private readonly tree: string;
  private readonly paths: ReadonlySet<string>;

  constructor(trees: Trees, tree: string, paths: string[]) {
    this.trees = trees;
    this.tree = tree;
    this.paths = new Set(paths);
  }

  async isTestFile(file: string, text: string): Promise<boolean> {
    if (UNAMBIGUOUS_DIRECTORY_PATTERN.test(file)) return true;
    if (isTestPath(file))
      return (
        declaresTests(file, text) ||
        !((await this.isInProductDirectory(file)) || (await this.isImportedByProduct(file)))
      );
    const usesTestFramework =
      /\b(import|from|require\() *['"]?(pytest|unittest|node:test|vitest|@jest\/|bun:test|ava\b)/;
    return declaresTests(file, text) && usesTestFramework.test(text) && !(await this.listImporters(file)).length;
  }

  /** Whether the directory that makes `file` look like a test contains no test. */
  private async isInProductDirectory(file: string): Promise<boolean> {
    const directory = listAncestors(path.posix.dirname(file)).findLast((ancestor) => isTestPath(`${ancestor}/_`));
    if (!directory || !AMBIGUOUS_DIRECTORY_PATTERN.test(directory)) return false;
    const files = [...this.paths].filter((other) => other.startsWith(`${directory}/`)).slice(0, MAX_SAMPLED_FILES);
    const sources = await readSources(this.trees, this.tree, files);
    return ![...sources].some(([other, text]) => declaresTests(other, text));
  }

  private async isImportedByProduct(file: string, depth = 0): Promise<boolean> {
    const importers = (await this.listImporters(file)).filter((importer) => !TOOLING_PATTERN.test(importer));
    if (importers.some((importer) => !isTestPath(importer))) return true;
    for (const importer of depth < MAX_IMPORT_DEPTH ? importers.slice(0, MAX_IMPORT_DEPTH) : [])
      if (await this.isImportedByProduct(importer, depth + 1)) return true;
    return false;
  }

  /** Returns the files without tests that import `file` at the base, where the change cannot have added the import. */
  private async listImporters(file: string): Promise<string[]> {
    const { root, baseCommit, baseTree } = this.trees;
    const stem = getFileStem(file);
    const name = /^(index|__init__)$/.test(stem) ? path.posix.basename(path.posix.dirname(file)) : stem;
    const pattern = `(import|from|require).*${name.replace(/\W/g, '.')}`;
    const { stdout } = await tryGit(root, [
      'grep',
      '-lzIE',
      '-e',
      pattern,
      baseCommit,
      '--',
      '*.py',
      '*.*[jt]s',
      '*.[jt]sx',
    ]);
    const candidates = stdout
      .toString()
      .split('\0')
      .map((hit) => hit.slice(baseCommit.length + 1));
    const sources = await readSources(this.trees, baseTree, candidates);
    const others = [...sources].filter(([other, text]) => !declaresTests(other, text));
    // A bare name, such as `utils`, matches every file that has it, so an importer must also name the directory.
    const isSpecific = (importer: string) =>
      path.posix.dirname(importer) === path.posix.dirname(file) ||
      new RegExp(`(import|from|require).*${path.posix.basename(path.posix.dirname(file)).replace(/\W/g, '.')}\\b`).test(
        sources.get(importer) ?? '',
      );
    return new ImportGraph(new Map(others), this.paths).listImporters(file).filter(isSpecific);
  }
}

/**
 * Returns the files among `changedPaths` that belong to the tests. The path decides, except that a file without tests
 * that the product imports is product code, and a file with tests that nothing imports is a test.
 */
export async function findTestPaths(trees: Trees, tree: string, changedPaths: string[]): Promise<Set<string>> {
  const testPaths = new Set(changedPaths.filter(isTestPath));
  const checkedFiles = changedPaths
    .filter((file) => CHECKED_FILE_PATTERN.test(file) && findLanguage(file))
    .filter((file) => !isTestData(file) && !RUNNER_CONFIGURATION_PATTERN.test(file) && !file.endsWith('conftest.py'))
    .slice(0, MAX_CHECKED_FILES);
  if (!checkedFiles.length) return testPaths;
  const [sources, paths] = await Promise.all([readSources(trees, tree, checkedFiles), trees.listFiles(tree)]);
  const classifier = new TestFileClassifier(trees, tree, paths);
  for (const [file, text] of sources) {
    if (await classifier.isTestFile(file, text)) testPaths.add(file);
    else testPaths.delete(file);
  }
  return testPaths;
}
