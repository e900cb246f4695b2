import path from 'node:path';
import { isTestData, isTestPath } from '../../common/test-paths.ts';
import type { FileChange } from '../../git/diff/hunks.ts';
import type { Trees } from '../../git/trees.ts';
import { getFileStem } from '../../languages/shared/imports.ts';
import { declaresTests, ImportGraph, readSources } from './import-graph.ts';

/** The test files of a tree, in the order in which they are likely to detect a regression. */
export interface TestOrder {
  files: string[];
  /** The import distance from the change of each test file that depends on it. */
  distances: Map<string, number>;
  /** By changed file, the test files that import it directly. */
  directTests: Map<string, string[]>;
  /** The lines that the change adds to the product's source. */
  addedLines: string[];
}

const MAX_SEARCH_TERMS = 200;
const MAX_TRACKED_FILES = 200;
/** The distance at which a file that does not depend on the change is ranked. */
const UNRELATED_DISTANCE = 8;
/** How many imports closer the file that best matches the change's identifiers is ranked. */
const MAX_TERM_BONUS = 2.5;
const DEFINITION_PATTERN =
  /\b(?:def|class|function|func|fn|struct|impl|interface) +(?:\(.*?\) *)?(\w+)|(\w+) *\(.*\{\s*$/;

const listWords = (file: string) =>
  file
    .replace(/\.\w+$/, '')
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter((word) => word && !/^(tests?|specs?|src|lib|main|index|init)$/.test(word))
    .map((word) => word.replace(/s$/, ''));

const getIndent = (line: string) => line.search(/\S/);

/** Returns the names of the definitions that enclose the 1-based `lineNumber`, going by indentation. */
function listEnclosingNames(lines: string[], lineNumber: number): string[] {
  let indent = Math.max(1, getIndent(lines[lineNumber - 1] ?? ''));
  return lines
    .slice(0, lineNumber)
    .reverse()
    .flatMap((line) => {
      const match = getIndent(line) < indent && DEFINITION_PATTERN.exec(line);
      if (!match) return [];
      indent = getIndent(line);
      return match[1] ?? match[2] ?? [];
    });
}

/** Weights the identifiers of the change. The name of a changed function or class counts more than one that it uses. */
function weighSearchTerms(changes: FileChange[], sources: ReadonlyMap<string, string>): Map<string, number> {
  const definitions = changes.flatMap(({ path: file, hunks }) => {
    const lines = sources.get(file)?.split('\n') ?? [];
    return hunks.slice(0, MAX_SEARCH_TERMS).flatMap(({ newStart }) => listEnclosingNames(lines, newStart));
  });
  const identifiers = changes
    .flatMap(({ hunks }) => hunks.flatMap(({ removed, added }) => [removed, added].flat().slice(0, MAX_SEARCH_TERMS)))
    .flatMap((line) => line.match(/\b[A-Za-z_]\w{3,}/g) ?? []);
  const definitionSet = new Set(definitions);
  const terms = [...new Set([definitions, identifiers].flat())].slice(0, MAX_SEARCH_TERMS);
  return new Map(terms.map((term) => [term, definitionSet.has(term) ? 4 : 1]));
}

/** Scores each of `testFiles` from 0 to 1 by the terms that it contains. A term that few files contain counts more. */
function scoreTermMatches(testFiles: string[], weights: Map<string, number>, sources: ReadonlyMap<string, string>) {
  const scores = new Map<string, number>();
  for (const [term, weight] of weights) {
    const matches = testFiles.filter((file) => sources.get(file)?.includes(term));
    const rarity = Math.log(testFiles.length / matches.length);
    for (const file of matches) scores.set(file, (scores.get(file) ?? 0) + weight * rarity);
  }
  const maxScore = scores.values().reduce((max, score) => Math.max(max, score), 1);
  return (file: string) => Math.sqrt((scores.get(file) ?? 0) / maxScore);
}

/** Scores `testFile` by how much of a changed file's name and directory its path repeats. */
function scorePathMatch(testFile: string, changedFiles: string[]): number {
  const words = new Set(listWords(testFile));
  const getShare = (parts: string[]) => parts.filter((word) => words.has(word)).length / (parts.length || 1);
  const scores = changedFiles.map(
    (file) => 1.5 * getShare(listWords(getFileStem(file))) + getShare(listWords(path.posix.dirname(file))),
  );
  return Math.max(0, ...scores);
}

/** `sources` has the text of every source file of the changed tree, and `paths` all of its files. */
export function orderTestFiles(
  sources: ReadonlyMap<string, string>,
  paths: ReadonlySet<string>,
  changes: FileChange[],
): TestOrder {
  const graph = new ImportGraph(sources, paths);
  const allDistances = graph.measureDistances(changes.map((change) => change.path));
  // Rust keeps unit tests in the product's files.
  const testFiles = [...sources].flatMap(([file, text]) =>
    (isTestPath(file) || file.endsWith('.rs')) && !isTestData(file) && declaresTests(file, text) ? file : [],
  );
  const testFileSet = new Set(testFiles);
  const trackedChanges = changes.slice(0, MAX_TRACKED_FILES);
  const changedFiles = trackedChanges.map((change) => change.path);
  const productChanges = trackedChanges.filter((change) => !isTestPath(change.path));
  const getTermScore = scoreTermMatches(testFiles, weighSearchTerms(productChanges, sources), sources);
  const ranked = testFiles.map((file) => {
    const distance = Math.min(allDistances.get(file) ?? UNRELATED_DISTANCE, UNRELATED_DISTANCE);
    const bonus = MAX_TERM_BONUS * getTermScore(file) + scorePathMatch(file, changedFiles);
    return { file, rank: distance ? distance - bonus : -UNRELATED_DISTANCE };
  });
  return {
    files: ranked.sort((a, b) => a.rank - b.rank).map(({ file }) => file),
    distances: new Map([...allDistances].filter(([file]) => testFileSet.has(file))),
    addedLines: productChanges.flatMap(({ path: file, hunks }) =>
      sources.has(file) ? hunks.flatMap(({ added }) => added) : [],
    ),
    directTests: new Map(
      changedFiles.map((file) => [file, graph.listImporters(file).filter((importer) => testFileSet.has(importer))]),
    ),
  };
}

/** Orders the test files of `tree` for the change from the base to `tree`. */
export async function loadTestOrder(trees: Trees, tree: string): Promise<TestOrder> {
  const [paths, changes] = await Promise.all([trees.listFiles(tree), trees.listChanges(tree)]);
  return orderTestFiles(await readSources(trees, tree, paths), new Set(paths), changes);
}
