import { decodeLeniently } from '../../common/text/decode.ts';
import { createBag, TermMatches } from '../catalog/term-bags.ts';
import { packRows } from '../catalog/rows.ts';
import { findPhrases, mapTermsToIndices, computeQuoteShares } from '../ranking/content-signals.ts';
import type { TicketMatches } from '../ranking/ticket-matches.ts';
import { findMax } from '../ranking/scores.ts';
import { scanTerms, hashName } from '../terms.ts';
import { FileOutline, type Passage } from './outline.ts';

/** A gap of at most this size is cheaper to include than to elide. */
const MAX_FILLED_GAP_BYTES = 90;
const MIN_QUOTE_LENGTH = 20;
/** Imports are ignored: a ticket's example repeats them, which does not locate the bug. */
const IMPORT_PATTERN = /^(?:import \([^)]*\)|(?:import|from|use|using|package|#include) .*)/gm;

const createRange = (from: number, to: number): number[] =>
  Array.from({ length: to - from }, (_, offset) => from + offset);
const getLineIndices = ({ from, to, openers }: Passage): number[] => [
  ...openers.filter((lineIndex) => lineIndex < from),
  ...createRange(from, to),
];

/** The lines of one file that are selected for the ticket context. */
export class FileExcerpt {
  readonly path: string;

  readonly outline: FileOutline;
  private readonly selectedLines = new Set<number>();

  constructor(path: string, content: Buffer) {
    this.path = path;
    this.outline = new FileOutline(decodeLeniently(content));
  }

  /** Returns the passages that match the ticket, best first, with `relevance` from 1 down to 0. */
  scorePassages(
    ticketMatches: TicketMatches,
    passages = this.outline.passages,
  ): { passage: Passage; relevance: number }[] {
    const { query, mentions, catalog, termWeights } = ticketMatches;
    const { outline } = this;
    const { lines } = outline;
    const joinLines = (numbers: number[]) =>
      Buffer.from(
        numbers
          .map((lineIndex) => lines[lineIndex])
          .join('\n')
          .replace(IMPORT_PATTERN, ''),
      );
    const scoreTexts = (texts: Buffer[]) => {
      const matches = new TermMatches(packRows(texts.map((text) => createBag(scanTerms(text)))), query.termIndex);
      // A term weighs most when it is rare both in the repository and in this file.
      return matches.scoreBm25(
        termWeights.map((weight, termIndex) => weight * Math.sqrt(matches.idf[termIndex]!)),
        1.2,
        0.5,
      );
    };
    const texts = passages.map((passage) =>
      joinLines(getLineIndices(passage).filter((lineIndex) => outline.isShown(lineIndex))),
    );
    // Long comments share terms with any ticket, so they weigh less than code.
    const withComments = scoreTexts(passages.map((passage) => joinLines(getLineIndices(passage))));
    const scores = scoreTexts(texts).map((score, index) => score + withComments[index]! / 2);
    const bigramScores = computeQuoteShares(
      query.lines,
      texts.map((text) => findPhrases(mapTermsToIndices(query.termIndex, scanTerms(text)), 2)),
      2,
    );
    const nameScores = passages.map((passage) => {
      const termIndex = query.termIndex.indexOf(hashName(outline.getPassageName(passage) ?? '') ?? -1);
      return termIndex < 0 ? 0 : termWeights[termIndex]! * (query.usages[termIndex]!.isName ? 1 : 0.3);
    });
    const maxScore = findMax(scores) || 1;
    const maxBigramScore = Math.max(findMax(bigramScores), 3);
    const maxNameScore = Math.max(findMax(nameScores), findMax(termWeights) / 2) || 1;
    const cited = mentions.filter(({ file }) => catalog.paths[file] === this.path).map(({ line }) => line ?? 0);
    const isQuoted = (line: string) => line.trim().length >= MIN_QUOTE_LENGTH && query.text.includes(line.trim());
    const quoted = passages.filter(
      ({ from, to }, index) =>
        bigramScores[index]! > 0 &&
        lines.slice(from, to).some((line) => isQuoted(line) && texts[index]!.includes(line)),
    );
    const relevances = passages.map(({ from, to }, index) => {
      const isCited = cited.some((line) => line > from && line <= to);
      const referenceBonus =
        (isCited ? 0.4 : 0) +
        (quoted.includes(passages[index]!) ? 1.2 / Math.sqrt(quoted.length) : 0) +
        (0.7 * nameScores[index]!) / maxNameScore;
      return scores[index]! / maxScore + (0.3 * bigramScores[index]!) / maxBigramScore + referenceBonus;
    });
    const maxRelevance = findMax(relevances);
    return passages
      .map((passage, index) => ({ passage, relevance: relevances[index]! / maxRelevance }))
      .filter(({ relevance }) => relevance > 0)
      .sort((a, b) => b.relevance - a.relevance);
  }

  /** Adds `passage` unless the excerpt would grow by more than `availableBytes`. Returns the growth in bytes. */
  addPassage(passage: Passage, availableBytes: number): number {
    const added = getLineIndices(passage).filter(
      (lineIndex) => !this.selectedLines.has(lineIndex) && this.outline.isShown(lineIndex),
    );
    const before = this.getByteSize();
    for (const lineIndex of added) this.selectedLines.add(lineIndex);
    const growth = this.getByteSize() - before;
    if (growth <= availableBytes) return growth;
    for (const lineIndex of added) this.selectedLines.delete(lineIndex);
    return 0;
  }

  getByteSize(): number {
    return this.selectedLines.size && Buffer.byteLength(this.render()) + 2;
  }

  /** Returns the path, then numbered lines with `…` for each gap. Empty if no line is selected. */
  render(): string {
    const { outline } = this;
    const selectedLines = [...this.selectedLines]
      .filter((lineIndex) => outline.lines[lineIndex]!.trim() !== '')
      .sort((a, b) => a - b);
    const rows = selectedLines.flatMap((lineIndex, index) => {
      const from = index === 0 ? lineIndex : selectedLines[index - 1]! + 1;
      const gap = createRange(from, Math.min(lineIndex, from + MAX_FILLED_GAP_BYTES));
      const isFilled =
        outline.countBytes(from, lineIndex) <= MAX_FILLED_GAP_BYTES && gap.every((line) => outline.isShown(line));
      return [...(isFilled ? gap.map((line) => outline.formatLine(line)) : ['…']), outline.formatLine(lineIndex)];
    });
    return rows.length === 0 ? '' : [this.path, ...rows].join('\n');
  }
}
