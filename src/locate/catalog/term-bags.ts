import { ScratchBuffer } from '../scratch-buffer.ts';
import { TERM_BITS } from '../terms.ts';
import type { PackedRows } from './rows.ts';

/** A bag of terms is a row: the text's length, then one integer per distinct term that packs the term and its count. */
const COUNT_BITS = 32 - TERM_BITS;
const MAX_COUNT = (1 << COUNT_BITS) - 1;

export const EMPTY_BAG = Uint32Array.of(0);

/** Returns the number of terms in the text, including duplicates. */
export const getTextLength = ({ starts, items }: PackedRows, bag: number): number => items[starts[bag]!]!;

/** Counts `terms`, which must not be a view of `buffer`. */
export function createBag(terms: Uint32Array, buffer = new ScratchBuffer()): Uint32Array {
  const size = 1 << (33 - Math.clz32(terms.length));
  const bag = buffer.reserve(terms.length + 1 + size);
  // An open-addressing hash table from a term to its index in `bag`. 0 marks an empty slot.
  const table = bag.subarray(terms.length + 1).fill(0, 0, size);
  let used = 1;
  bag[0] = terms.length;
  for (let i = 0; i < terms.length; i++) {
    const term = terms[i]!;
    let slot = term & (size - 1);
    while (table[slot] && bag[table[slot]!]! >>> COUNT_BITS !== term) slot = (slot + 1) & (size - 1);
    const index = table[slot]!;
    if (!index) bag[(table[slot] = used++)] = (term << COUNT_BITS) | 1;
    else if ((bag[index]! & MAX_COUNT) < MAX_COUNT) bag[index]!++;
  }
  return bag.slice(0, used);
}

/**
 * An open-addressing hash table from a term to its index in `terms`, or -1. It is queried for every term of a
 * repository.
 */
export class TermIndex {
  readonly terms: number[];

  private readonly slots: Int32Array;
  private readonly mask: number;

  constructor(terms: number[]) {
    this.terms = terms;
    this.mask = (1 << Math.max(14, 36 - Math.clz32(terms.length))) - 1;
    this.slots = new Int32Array(this.mask + 1).fill(-1);
    terms.forEach((term, index) => {
      let slot = term & this.mask;
      while (this.slots[slot]! >= 0) slot = (slot + 1) & this.mask;
      this.slots[slot] = index;
    });
  }

  indexOf(term: number): number {
    for (let slot = term & this.mask; ; slot = (slot + 1) & this.mask) {
      const index = this.slots[slot]!;
      if (index < 0 || this.terms[index] === term) return index;
    }
  }
}

/** The occurrences of a query's terms in a list of bags. */
export class TermMatches {
  private readonly bags: PackedRows;

  /** The BM25 inverse document frequency of each term. */
  readonly idf: Float64Array;
  /** For each term, the number of counted bags that contain it. */
  readonly documentFrequency: Uint32Array;
  private readonly starts: Uint32Array;
  /** The matching entries of all bags, concatenated. Each packs the term's index in the query and its count. */
  private readonly hits: Uint32Array;
  private readonly meanLength: number;

  /** Only bags for which `isCounted` is true contribute to `idf` and the mean length. */
  constructor(bags: PackedRows, termIndex: TermIndex, isCounted: (bag: number) => boolean = () => true) {
    this.bags = bags;
    const { starts, items } = bags;
    // Allocate for the worst case, because untouched pages use no memory.
    this.hits = new Uint32Array(items.length);
    this.starts = new Uint32Array(starts.length);
    this.documentFrequency = new Uint32Array(termIndex.terms.length);
    let total = 0;
    let length = 0;
    for (let bag = 0; bag + 1 < starts.length; bag++) {
      const counts = getTextLength(bags, bag) > 0 && isCounted(bag) ? 1 : 0;
      total += counts;
      length += counts * getTextLength(bags, bag);
      this.starts[bag + 1] = this.scanBag(bag, termIndex, counts);
    }
    this.meanLength = length / total || 1;
    this.idf = Float64Array.from(this.documentFrequency, (n) => Math.log(1 + (total - n + 0.5) / (n + 0.5)));
  }

  private scanBag(bag: number, termIndex: TermIndex, counts: number): number {
    const { hits, documentFrequency } = this;
    const { starts, items } = this.bags;
    let found = this.starts[bag]!;
    for (let i = starts[bag]! + 1, end = starts[bag + 1]!; i < end; i++) {
      const index = termIndex.indexOf(items[i]! >>> COUNT_BITS);
      if (index < 0) continue;
      hits[found++] = (index << COUNT_BITS) | (items[i]! & MAX_COUNT);
      documentFrequency[index]! += counts;
    }
    return found;
  }

  /** Returns the indices of the query's terms that occur in `bag`. */
  getTermIndices(bag: number): number[] {
    return Array.from(this.hits.subarray(this.starts[bag], this.starts[bag + 1]), (hit) => hit >>> COUNT_BITS);
  }

  /** Multiplies each term's weight in the query by its inverse document frequency. */
  weighTerms(queryWeights: number[]): number[] {
    return queryWeights.map((weight, index) => weight * this.idf[index]!);
  }

  /** Returns the BM25 score of every bag for `termWeights`. */
  scoreBm25(termWeights: ArrayLike<number>, k1 = 1.2, b = 0.75): Float64Array {
    const { starts, hits, bags } = this;
    const scores = new Float64Array(starts.length - 1);
    for (let bag = 0; bag < scores.length; bag++) {
      if (starts[bag] === starts[bag + 1]) continue;
      const damping = k1 * (1 - b + (b * getTextLength(bags, bag)) / this.meanLength);
      let score = 0;
      for (let i = starts[bag]!; i < starts[bag + 1]!; i++) {
        const count = hits[i]! & MAX_COUNT;
        score += (termWeights[hits[i]! >>> COUNT_BITS]! * count) / (count + damping);
      }
      scores[bag] = score;
    }
    return scores;
  }
}
