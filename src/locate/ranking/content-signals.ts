import { getRow } from '../catalog/rows.ts';
import type { TermIndex } from '../catalog/term-bags.ts';
import { getFileStem } from '../file-kinds.ts';
import { hashExactName, hashName } from '../terms.ts';
import type { TicketMatches } from './ticket-matches.ts';
import { normalizeScores, sumValues } from './scores.ts';

/** The approximate number of terms in a function. */
const WINDOW_TERMS = 100;
const PHRASE_TERMS = 4;
const DECLARATION_FILE_PATTERN = /\.(?:d\.[cm]?ts|pyi|pxd)$/;

/** Returns the best score of any window of `termIndices`. Repeated terms have diminishing weight. */
function scoreBestWindow(termIndices: Int32Array, termWeights: number[]): number {
  const counts = new Int32Array(termWeights.length);
  let score = 0;
  let best = 0;
  for (let position = 0; position < termIndices.length; position++) {
    const entering = termIndices[position]!;
    if (entering >= 0) score += termWeights[entering]! / (++counts[entering]! * (counts[entering]! + 1));
    const leaving = position < WINDOW_TERMS ? -1 : termIndices[position - WINDOW_TERMS]!;
    if (leaving >= 0) score -= termWeights[leaving]! / (counts[leaving]! * (counts[leaving]!-- + 1));
    if (score > best) best = score;
  }
  return best;
}

/** Returns the hashes of all sequences of `length` consecutive query terms. */
export function findPhrases(termIndices: ArrayLike<number>, length: number): Set<number> {
  const phrases = new Set<number>();
  for (let position = 0, run = 0; position < termIndices.length; position++) {
    run = termIndices[position]! < 0 ? 0 : run + 1;
    if (run < length) continue;
    let phrase = 0;
    for (let back = 0; back < length; back++) phrase = (Math.imul(phrase, 40_503) + termIndices[position - back]!) | 0;
    phrases.add(phrase);
  }
  return phrases;
}

/** Counts the ticket's phrases in each text. A phrase that occurs in several texts is divided among them. */
export function computeQuoteShares(ticketLines: number[][], found: Set<number>[], length: number): number[] {
  const shares = found.map(() => 0);
  for (const phrase of new Set(ticketLines.flatMap((line) => [...findPhrases(line, length)]))) {
    const documents = found.flatMap((phrases, index) => (phrases.has(phrase) ? [index] : []));
    for (const index of documents) shares[index]! += 1 / documents.length;
  }
  return shares;
}

/** Maps each of `terms` to its index in the query, or -1. */
export function mapTermsToIndices(queryIndex: TermIndex, terms: Uint32Array): Int32Array {
  const termIndices = new Int32Array(terms.length);
  for (let position = 0; position < terms.length; position++)
    termIndices[position] = queryIndex.indexOf(terms[position]!);
  return termIndices;
}

/** Computes the content signals of `files`, in their order. `probabilities` come from their initial scores. */
export function computeContentSignals(ticketMatches: TicketMatches, files: number[], probabilities: number[]) {
  const { catalog, query, termWeights, content, isSource } = ticketMatches;
  const texts = files.map((file) => mapTermsToIndices(query.termIndex, getRow(catalog.texts, file)));
  const importsStem = (file: number, stem: string) => getRow(catalog.imports, file).includes(hashExactName(stem));
  const paths = files.map((file) => catalog.paths[file]!);
  const normalize = (scores: number[]) => {
    const scale = normalizeScores(scores, (index) => isSource(files[index]!));
    return scores.map((_, index) => scale(index));
  };
  const documents = new Uint32Array(termWeights.length);
  for (const file of files) for (const termIndex of content.getTermIndices(file)) documents[termIndex]!++;
  const distinctScores = content.scoreBm25(
    query.weights.map((weight, termIndex) => weight * Math.log((files.length + 1) / (documents[termIndex]! + 0.5))),
    2,
  );
  const quoted = computeQuoteShares(
    query.lines,
    texts.map((termIndices) => findPhrases(termIndices, PHRASE_TERMS)),
    PHRASE_TERMS,
  );
  const stems = paths.map(getFileStem);
  return {
    passage: normalize(texts.map((termIndices) => scoreBestWindow(termIndices, termWeights))),
    quote: quoted.map((share) => Math.log1p(share) / 3),
    // Terms that distinguish a file from the other candidates.
    distinct: normalize(files.map((file) => distinctScores[file]!)),
    fileName: stems.map((stem) => Math.log1p(termWeights[query.termIndex.indexOf(hashName(stem) ?? -1)] ?? 0) / 3),
    imported: stems.map((stem, index) =>
      sumValues(probabilities.filter((_, other) => other !== index && importsStem(files[other]!, stem))),
    ),
    declarations: paths.map((path) =>
      Number(DECLARATION_FILE_PATTERN.test(path) || (path.endsWith('.h') && paths.includes(path.replace(/h$/, 'c')))),
    ),
  };
}
