import { getTextLength, TermMatches, TermIndex } from '../catalog/term-bags.ts';
import { type PackedRows, getRow } from '../catalog/rows.ts';
import { FileKind, getFileStem } from '../file-kinds.ts';
import type { TicketMatches } from '../ranking/ticket-matches.ts';
import type { RankedFile } from '../ranking/rank.ts';
import { findMax, findTopIndices } from '../ranking/scores.ts';
import { hashName } from '../terms.ts';

const getDirectoryNames = (path: string): string[] => path.toLowerCase().split('/').slice(0, -1);

/**
 * Ranks test files by name similarity to `topFiles` and `functions`, shared commits, and text similarity to the ticket.
 * `functions` maps the name of each excerpted function to its value, at most 1.
 */
export function findMatchingTests(
  ticketMatches: TicketMatches,
  topFiles: RankedFile[],
  functions: Map<string, number>,
  count: number,
): { file: number; relevance: number }[] {
  const { catalog, content, pathTerms, query, termWeights } = ticketMatches;
  const isTest = (file: number) => catalog.kinds[file] === FileKind.test && getTextLength(catalog.words, file) > 0;
  const weightByFile = new Map(topFiles.map(({ file, score }) => [file, score / topFiles[0]!.score]));

  const coChangeScores = new Float64Array(catalog.paths.length);
  for (const [sourceFile, fileWeight] of weightByFile) {
    for (const commit of getRow(catalog.commits, sourceFile)) {
      const files = getRow(catalog.changes, commit);
      for (const file of files) coChangeScores[file]! += fileWeight / files.length;
    }
  }
  const subjects = topFiles.map(({ file, path }) => ({
    file,
    stem: getFileStem(path),
    directories: getDirectoryNames(path),
  }));
  const scores = Float64Array.from(catalog.paths, (path, file) => {
    if (!isTest(file)) return -Infinity;
    const [stem, directories] = [getFileStem(path), getDirectoryNames(path)];
    const similarity = subjects.map((subject) => {
      const shared =
        subject.directories.filter((directory) => directories.includes(directory)).length /
        (subject.directories.length || 1);
      return weightByFile.get(subject.file)! * ((subject.stem === stem ? 0.6 : 0) + 0.25 * shared);
    });
    return findMax(similarity);
  });
  const addSignal = (values: Float64Array, weight: number) => {
    const maxValue = findMax(values.filter((_, file) => isTest(file))) || 1;
    values.forEach((value, file) => (scores[file]! += (weight * value) / maxValue));
  };
  const termIndex = new TermIndex([...functions.keys()].map((name) => hashName(name) ?? 0));
  const scoreFunctionNames = (bags: PackedRows) => {
    const matches = new TermMatches(bags, termIndex, isTest);
    return matches.scoreBm25(matches.weighTerms([...functions.values()].map((value) => value ** 2)), 1.2, 0.3);
  };
  addSignal(content.scoreBm25(termWeights), 1);
  addSignal(pathTerms.scoreBm25(pathTerms.weighTerms(query.weights)), 0.3);
  addSignal(coChangeScores.map(Math.sqrt), 0.6);
  addSignal(scoreFunctionNames(catalog.words), 0.4);
  addSignal(scoreFunctionNames(catalog.pathWords), 0.5);
  const best = findTopIndices(scores, count).filter(ticketMatches.isEligible);
  return best.map((file) => ({ file, relevance: scores[file]! / scores[best[0]!]! }));
}
