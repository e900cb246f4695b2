import type { TicketMatches } from './ticket-matches.ts';
import type { TermUsage } from './query.ts';
import type WEIGHTS from './weights.json';

const MAX_REASONS = 3;
const MAX_TERMS = 3;

function formatTerms(termIndices: number[], usages: TermUsage[], getWeight: (termIndex: number) => number): string {
  const spellings = termIndices
    .sort((a, b) => getWeight(b) - getWeight(a))
    .map((termIndex) => usages[termIndex]!.spelling);
  return [...new Set(spellings)].slice(0, MAX_TERMS).join(', ');
}

/** Formats the strongest reasons for the rank of `file`, for the user. */
export function explainRank(ticketMatches: TicketMatches, file: number, signals: typeof WEIGHTS): string {
  const { query, content, exact, pathTerms, termWeights } = ticketMatches;
  const { usages, exactUsages, weights } = query;
  const defined = formatTerms(
    exact.getTermIndices(file).filter((termIndex) => exactUsages[termIndex]!.isName),
    exactUsages,
    (termIndex) => (3 * exactUsages[termIndex]!.inTitle + exactUsages[termIndex]!.inBody) * exact.idf[termIndex]!,
  );
  const inPath = formatTerms(
    pathTerms.getTermIndices(file),
    usages,
    (termIndex) => weights[termIndex]! * pathTerms.idf[termIndex]!,
  );
  const inText = formatTerms(content.getTermIndices(file), usages, (termIndex) => termWeights[termIndex]!);
  const reasons: [strength: number, reason: string][] = [
    [4 * signals.path, signals.frame ? 'the ticket points at a line of it' : 'the ticket names it'],
    [2 * Math.max(signals.titleName, signals.bodyName), `defines ${defined}`],
    [1.5 * signals.text, `contains ${inText}`],
    [signals.quote > 0.4 ? 2 * signals.quote : 0, 'the ticket quotes it'],
    [signals.pathWords, `its path matches ${inPath}`],
    [signals.commits, 'commits like the ticket changed it'],
    [signals.tests / 2, 'changes along with tests like the ticket'],
  ];
  reasons.sort(([a], [b]) => b - a);
  const strongest = reasons.filter(([strength]) => strength > reasons[0]![0] / 5).slice(0, MAX_REASONS);
  return strongest.map(([, reason]) => reason).join('; ') || 'defines names like the ticket’s';
}
