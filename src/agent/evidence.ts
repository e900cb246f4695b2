import type { Evidence } from '../journal/schema/resolve.ts';

const removeWhitespace = (text: string) => text.replace(/\s+/g, '');

/**
 * Returns `evidence` with `line` set to the nearest occurrence of `quote`, or undefined if `fileText` does not contain
 * it.
 */
export function verifyEvidence(evidence: Evidence, fileText: string): Evidence | undefined {
  // A model reads a notebook's cells decoded, but the file stores them as JSON strings.
  const isEncoded = evidence.path.endsWith('.ipynb') && !fileText.includes(evidence.quote);
  const quote = removeWhitespace(isEncoded ? JSON.stringify(evidence.quote.trim()).slice(1, -1) : evidence.quote);
  if (!quote) return undefined;
  const lines = fileText.split('\n').map(removeWhitespace);
  const joinedText = lines.join('');
  let nearestLine: number | undefined;
  let line = 0;
  let lineEnd = 0;
  for (let offset = joinedText.indexOf(quote); offset >= 0; offset = joinedText.indexOf(quote, lineEnd)) {
    while (lineEnd <= offset) lineEnd += (lines[line++] as string).length;
    if (nearestLine === undefined || Math.abs(line - evidence.line) < Math.abs(nearestLine - evidence.line))
      nearestLine = line;
  }
  return nearestLine === undefined ? undefined : { ...evidence, line: nearestLine };
}
