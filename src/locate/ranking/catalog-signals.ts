import type { Catalog } from '../catalog/catalog.ts';
import { getRow } from '../catalog/rows.ts';
import { FileKind } from '../file-kinds.ts';
import type { TicketMatches } from './ticket-matches.ts';
import type { TermUsage } from './query.ts';
import { findTopIndices, normalizeScores, sumValues } from './scores.ts';

const MAX_SIMILAR_COMMITS = 300;
const MAX_SIMILAR_TESTS = 8;
/** A commit at this index in the history has half the weight of the newest. */
const HALF_WEIGHT_COMMIT_AGE = 3000;

const createFileScores = (catalog: Catalog) => new Float64Array(catalog.paths.length);

/** Counts the commits that changed `file`. Each commit is divided among its source files. */
const computeChurn = (catalog: Catalog, file: number): number =>
  sumValues(Array.from(getRow(catalog.commits, file), (commit) => 1 / (catalog.breadth[commit] || 1)));

/** Scores files by the commits that changed them and whose messages are similar to the ticket. */
function scoreSimilarCommits(ticketMatches: TicketMatches, queryWeights: number[]) {
  const { messages, catalog } = ticketMatches;
  const similarity = messages.scoreBm25(messages.weighTerms(queryWeights));
  for (let commit = 0; commit < similarity.length; commit++) if (!catalog.breadth[commit]) similarity[commit] = 0;
  const scores = createFileScores(catalog);
  for (const commit of findTopIndices(similarity, MAX_SIMILAR_COMMITS)) {
    const share = similarity[commit]! ** 3.5 / catalog.breadth[commit]! / (1 + commit / HALF_WEIGHT_COMMIT_AGE);
    for (const file of getRow(catalog.changes, commit)) scores[file]! += share;
  }
  return normalizeScores(scores, ticketMatches.isSource);
}

/** Scores source files by the commits that they share with the tests most similar to the ticket. */
function scoreTestCoChanges(ticketMatches: TicketMatches, text: Float64Array) {
  const { catalog, isSource } = ticketMatches;
  const similarity = text.map((score, file) => (catalog.kinds[file] === FileKind.test ? score : 0));
  const scores = createFileScores(catalog);
  for (const test of findTopIndices(similarity, MAX_SIMILAR_TESTS)) {
    const share = similarity[test]! ** 4 / (computeChurn(catalog, test) + 2);
    for (const commit of getRow(catalog.commits, test)) {
      for (const file of getRow(catalog.changes, commit))
        if (isSource(file)) scores[file]! += share / catalog.breadth[commit]!;
    }
  }
  return normalizeScores(scores, isSource);
}

function computeMentionSignals(ticketMatches: TicketMatches) {
  const { catalog, mentions, query, isSource } = ticketMatches;
  const signals = {
    path: createFileScores(catalog),
    module: createFileScores(catalog),
    frame: createFileScores(catalog),
  };
  for (const { file, isExplicit, share } of mentions) {
    const scores = isExplicit ? signals.path : signals.module;
    scores[file] = Math.max(scores[file]!, share);
  }
  const frames = mentions.filter(({ file, line }) => line && isSource(file)).map(({ file }) => file);
  // Python prints the innermost frame last.
  if (/Traceback|File "/.test(query.text)) frames.reverse();
  [...new Set(frames)].forEach((file, depth) => (signals.frame[file] = 1 / (1 + depth)));
  return signals;
}

/**
 * Computes the signals that need only the catalog, and an initial score per file, which is -Infinity if nothing
 * matches.
 */
export function computeCatalogSignals(ticketMatches: TicketMatches) {
  const { catalog, query, content, exact, termWeights, mentions, isSource } = ticketMatches;
  const { weights, usages, exactUsages } = query;
  // Divide the weight of a name by the number of files that define it.
  const scoreDefinitions = (getWeight: (usage: TermUsage) => number) =>
    exact.scoreBm25(
      exactUsages.map((usage, termIndex) =>
        usage.isName ? getWeight(usage) / (exact.documentFrequency[termIndex] || 1) : 0,
      ),
      0.01,
      0,
    );
  const textScores = content.scoreBm25(termWeights, 2.5);
  const text = normalizeScores(textScores, isSource);
  const names = normalizeScores(
    ticketMatches.names.scoreBm25(ticketMatches.names.weighTerms(weights), 1.2, 0.6),
    isSource,
  );
  const pathWords = normalizeScores(
    ticketMatches.pathTerms.scoreBm25(ticketMatches.pathTerms.weighTerms(weights)),
    isSource,
  );
  const titleName = scoreDefinitions(({ inTitle }) => inTitle);
  const bodyName = normalizeScores(
    scoreDefinitions(({ inBody }) => Math.log1p(inBody)),
    isSource,
  );
  const commits = scoreSimilarCommits(ticketMatches, weights);
  const titleCommits = scoreSimilarCommits(
    ticketMatches,
    weights.map((weight, termIndex) => (usages[termIndex]!.inTitle ? weight : 0)),
  );
  const tests = scoreTestCoChanges(ticketMatches, textScores);
  const { path, module, frame } = computeMentionSignals(ticketMatches);
  const titled = new Set(mentions.filter((mention) => mention.isInTitle && mention.isExplicit).map(({ file }) => file));
  const notSource = (file: number) => (isSource(file) || titled.has(file) ? 0 : 1);

  const initialScores = createFileScores(catalog).map((_, file) => {
    const nameScore = names(file) + Math.min(1, titleName[file]!) + bodyName(file) + 1.5 * pathWords(file);
    const found = 5 * text(file) + nameScore + 2.5 * Math.sqrt(commits(file)) + 2 * path[file]! + module[file]!;
    return found > 0 ? found + Math.sqrt(tests(file)) - 6 * notSource(file) : -Infinity;
  });
  const getSignals = (file: number) => ({
    text: text(file),
    names: names(file),
    pathWords: pathWords(file),
    titleName: Math.min(1, titleName[file]!),
    bodyName: bodyName(file),
    path: path[file]!,
    module: module[file]!,
    frame: frame[file]!,
    notSource: notSource(file),
    commits: Math.sqrt(commits(file)),
    anyCommits: Math.log1p(100 * commits(file)) / Math.log(101),
    titleCommits: Math.sqrt(titleCommits(file)),
    tests: Math.sqrt(tests(file)),
    // Offsets the advantage of a frequently changed file in the other signals.
    churn: Math.log1p(computeChurn(catalog, file)) / 5,
  });
  return { initialScores, getSignals };
}
