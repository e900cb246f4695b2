import { isTestData } from '../../common/test-paths.ts';
import { REPOSITORY_CONFIG_PATH } from '../../config/load.ts';
import { findProjects, isManifest } from '../../environment/projects.ts';
import { decodeSource } from '../../environment/source-tree.ts';
import type { Trees } from '../../git/trees.ts';
import { parseRepositoryConfig } from '../../integrations/settings.ts';
import type { Project } from '../../languages/project.ts';
import { findTestPaths } from '../selection/test-files.ts';
import { findGrammar, isSourceFile, loadGrammars, parseSource } from '../../languages/parser.ts';
import type { FileVersions } from '../../languages/shared/file-versions.ts';
import type { SyntaxNode } from '../../languages/shared/syntax-tree.ts';
import { findNewDependencies } from './dependencies.ts';
import { analyzeFix, type FixAnalysis } from './fix/analyze-fix.ts';
import { findHarnessChanges } from './harness.ts';
import { compareTests, type TestEdits } from './test-edits.ts';

/** A change, separated into its tests and its product code. */
export interface AnalyzedChange {
  tree: string;
  /** The tree of the base with the change's tests, and with the additions that they need in order to run. */
  before: string;
  /** The tree of the change with the base's tests. */
  original: string;
  paths: string[];
  /** The members of `paths` that belong to the tests. */
  testPaths: Set<string>;
  edits: TestEdits;
  /** One message for each way in which the change alters how the tests are run. */
  harness: string[];
  /** The dependency declarations that the change adds or modifies, one per line. */
  declared: string;
  fix: FixAnalysis;
}

/** A file with a larger version is analyzed as if it were empty. Notebooks contain images. */
const getMaxBytes = (path: string) => (path.endsWith('.ipynb') ? 16_000_000 : 2_000_000);

const isOversized = (path: string, bytes?: Buffer) => (bytes?.length ?? 0) > getMaxBytes(path);

function separateInlineTests(file: FileVersions) {
  const roots = new Map<string, SyntaxNode | undefined>();
  const parse = (text: string) => roots.get(text) ?? roots.set(text, parseSource(file.path, text)).get(text);
  return findGrammar(file.path)?.separateInlineTests?.(file, parse);
}

/** Returns the files that differ from the base in the tree without the fix, apart from the test files. */
function listReproductionEdits(files: FileVersions[], texts: Map<string, string>) {
  return files.flatMap((file) => {
    const text = texts.get(file.path);
    const combined = file.old !== undefined && separateInlineTests({ ...file, old: text ?? file.old })?.before[0];
    return combined || (text === undefined ? [] : { path: file.path, content: Buffer.from(text) });
  });
}

/** Discards the text of a file that declares no tests, and keeps only whether each version exists. */
const discardText = (file: FileVersions) => ({ ...file, old: file.old && '', new: file.new && '' });

async function findNewProjects(
  trees: Trees,
  tree: string,
  paths: string[],
  baseProjects: Project[],
): Promise<Project[]> {
  if (!paths.some((path) => path === REPOSITORY_CONFIG_PATH || isManifest(path))) return baseProjects;
  try {
    return await findProjects(trees, await parseRepositoryConfig(await trees.read(tree, REPOSITORY_CONFIG_PATH)), tree);
  } catch {
    // The change made the configuration invalid, so it leaves no commands.
    return [];
  }
}

/** Analyzes the change from the base to `tree`, and builds the two trees that mix their code and tests. */
export async function splitChange(
  trees: Trees,
  tree: string,
  baseProjects: Project[],
  { bug }: { bug: boolean },
): Promise<AnalyzedChange> {
  const paths = (await trees.listChanges(tree)).map((change) => change.path);
  const [oldContents, newContents] = await Promise.all([
    trees.readMany(trees.baseTree, paths),
    trees.readMany(tree, paths),
  ]);
  const decodeVersion = (path: string, bytes?: Buffer) =>
    bytes && (isOversized(path, bytes) ? '' : decodeSource(bytes));
  const files = paths.map((path) => ({
    path,
    old: decodeVersion(path, oldContents.get(path)),
    new: decodeVersion(path, newContents.get(path)),
  }));
  const testPathSet = await findTestPaths(trees, tree, paths);
  const testFiles = files.filter((file) => testPathSet.has(file.path));
  const testPaths = testFiles.map((file) => file.path);
  await loadGrammars(paths);
  const productFiles = files.filter((file) => !testPathSet.has(file.path));
  const inlineChanges = productFiles.flatMap((file) => separateInlineTests(file) ?? []);
  const edits = compareTests([
    ...testFiles.map((file) => (isSourceFile(file.path) && !isTestData(file.path) ? file : discardText(file))),
    ...inlineChanges.flatMap((change) => change.versions),
  ]);
  const completeFiles = files.filter(
    ({ path }) => ![oldContents, newContents].some((contents) => isOversized(path, contents.get(path))),
  );
  const fix = await analyzeFix(trees, completeFiles, { testPaths: testPathSet, edits, bug });
  const { texts, copiedPaths, newNames, definedNames } = fix.reproduction;

  const [before, original, newProjects] = await Promise.all([
    trees
      .compose(trees.baseTree, listReproductionEdits(productFiles, texts))
      .then((codeTree) => trees.copyPaths(codeTree, tree, [...testPaths, ...copiedPaths])),
    trees
      .compose(
        tree,
        inlineChanges.flatMap((change) => change.original),
      )
      .then((codeTree) => trees.copyPaths(codeTree, trees.baseTree, testPaths)),
    findNewProjects(trees, tree, paths, baseProjects),
  ]);
  return {
    tree,
    before,
    original,
    paths,
    testPaths: testPathSet,
    edits: { ...edits, fix: { newNames, definedNames, sourcePaths: fix.codeChanges.map(({ path }) => path) } },
    harness: [...findHarnessChanges(files, baseProjects, newProjects), ...fix.runnerDetection],
    declared: files.flatMap(findNewDependencies).join('\n'),
    fix,
  };
}
