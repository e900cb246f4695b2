import { computeCatalogSignals } from './catalog-signals.ts';
import { computeContentSignals } from './content-signals.ts';
import type { TicketMatches } from './ticket-matches.ts';
import { explainRank } from './explain.ts';
import { computeSoftmax, findTopIndices, sumValues } from './scores.ts';
import WEIGHTS from './weights.json' with { type: 'json' };

type Signals = typeof WEIGHTS;

export interface RankedFile {
  file: number;
  path: string;
  /** The probability that the fix belongs in this file. */
  score: number;
  why: string;
}

/** The number of files that get content signals. Doubling it does not improve accuracy. */
const SHORTLIST_SIZE = 16;
const SIGNAL_NAMES = Object.keys(WEIGHTS) as (keyof Signals)[];

/** Returns the best `count` eligible files, however many secret or denied files score higher. */
function selectEligibleFiles(isEligible: (file: number) => boolean, scores: Float64Array, count: number): number[] {
  for (let limit = 4 * count; ; limit *= 8) {
    const best = findTopIndices(scores, limit, -Infinity);
    const files: number[] = [];
    for (const file of best) if (files.length < count && isEligible(file)) files.push(file);
    if (files.length === count || best.length < limit) return files;
  }
}

/** Returns the best files by initial score. Only the first `shortlistSize` have content signals. */
export function findCandidates(ticketMatches: TicketMatches, count: number, shortlistSize = SHORTLIST_SIZE) {
  const { initialScores, getSignals } = computeCatalogSignals(ticketMatches);
  const files = selectEligibleFiles(ticketMatches.isEligible, initialScores, Math.max(count, shortlistSize));
  const shortlist = files.slice(0, shortlistSize);
  const contentSignals = computeContentSignals(
    ticketMatches,
    shortlist,
    computeSoftmax(shortlist.map((file) => initialScores[file]!)),
  );
  return files.map((file, index) => {
    const added = Object.fromEntries(
      Object.entries(contentSignals).map(([name, scores]) => [name, scores[index] ?? 0]),
    );
    const signals: Signals = { ...getSignals(file), ...(added as Record<keyof typeof contentSignals, number>) };
    return { file, signals, isShortlisted: index < shortlistSize };
  });
}

export function rankFiles(ticketMatches: TicketMatches, top: number): RankedFile[] {
  const candidates = findCandidates(ticketMatches, top);
  const scores = candidates.map(({ signals, isShortlisted }) =>
    isShortlisted ? sumValues(SIGNAL_NAMES.map((name) => WEIGHTS[name] * signals[name])) : -Infinity,
  );
  const probabilities = computeSoftmax(scores);
  return candidates
    .map((candidate, index) => ({ ...candidate, score: probabilities[index]! }))
    .sort((a, b) => b.score - a.score)
    .slice(0, top)
    .map(({ file, signals, score }) => ({
      file,
      path: ticketMatches.catalog.paths[file]!,
      score,
      why: explainRank(ticketMatches, file, signals),
    }));
}
