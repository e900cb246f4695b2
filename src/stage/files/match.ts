import { SECRET_MASK } from '../../common/secrets/redact.ts';
import { FileRefusal } from './refusal.ts';

/** The location of a search text in a file. `first` is the index of its first line. */
export interface TextMatch {
  first: number;
  /** The text before the match on its first line, and after the match on its last line. */
  head: string;
  tail: string;
  /** The kind of difference that the match ignored, if it is not exact. */
  ignoring?: string;
  /** Converts `text` from the indentation of the search text to that of the file. */
  indent: (text: string) => string;
}

const MAX_REPORTED_LINES = 8;

/** Each replacement is a single character, so column offsets are preserved. */
const normalizePunctuation = (line: string) =>
  line
    .replace(/[‘’‚‛]/g, "'")
    .replace(/[“”„‟]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/[\xa0\u2002-\u200a\u202f\u3000]/g, ' ');

const MATCH_TIERS: { ignoring?: string; key: (line: string) => string }[] = [
  { key: (line) => line },
  { ignoring: 'trailing white space', key: (line) => line.trimEnd() },
  { ignoring: 'Unicode punctuation', key: (line) => normalizePunctuation(line).trimEnd() },
  { ignoring: 'indentation', key: (line) => normalizePunctuation(line).trim() },
];

const getIndentation = (line: string) => /^[ \t]*/.exec(line)?.[0] ?? '';

/** Infers the indentation mapping from `searchLines` to `found`. Returns undefined if their nesting differs. */
function createIndenter(searchLines: string[], found: string[]): TextMatch['indent'] | undefined {
  const pairs = searchLines.flatMap((line, index) =>
    line.trim() ? [[getIndentation(line), getIndentation(found[index] ?? '')] as const] : [],
  );
  const [from, to] = pairs[0] ?? ['', ''];
  const unit = pairs.some(([, theirs]) => theirs.includes('\t')) ? '\t' : ' ';
  const [otherFrom, otherTo] = pairs.find(([ours]) => ours.length !== from.length) ?? ['', ''];
  const isSameUnit = pairs.every(([ours]) => !ours || ours.endsWith(unit));
  // With a single indentation level and the same unit, the mapping is a constant offset.
  const isShifted = isSameUnit && pairs.every(([ours]) => ours.length === from.length);
  const scale = isShifted ? 1 : (otherTo.length - to.length) / (otherFrom.length - from.length);
  const getWidth = (ours: string) => Math.max(0, Math.round(to.length + (ours.length - from.length) * scale));
  if (!(scale > 0) || pairs.some(([ours, theirs]) => unit.repeat(getWidth(ours)) !== theirs)) return undefined;
  return (text) => text.replace(/^[ \t]*(?=\S)/gm, (ours) => unit.repeat(getWidth(ours)));
}

function createNotFoundError(lines: string[], searchLines: string[]): FileRefusal {
  if (searchLines.some((line) => line.includes(SECRET_MASK))) {
    return new FileRefusal(
      `${SECRET_MASK} is not in the file: it stands for a value that you cannot see. Match text beside it.`,
    );
  }
  const present = new Set(lines.map((line) => line.trim()));
  const missing = searchLines.findIndex((line) => line.trim() && !present.has(line.trim()));
  const hint = missing > 0 ? ` Its line ${missing + 1} is not in the file.` : '';
  return new FileRefusal(`The text to replace was not found.${hint} Read the file and copy it without line numbers.`);
}

/** Finds `old` in `lines` at the strictest tier that matches. Throws unless there is exactly one match. */
export function findUniqueMatch(lines: string[], old: string): TextMatch {
  const searchLines = old.split('\n');
  const last = searchLines.at(-1) ?? '';
  for (const { ignoring, key } of MATCH_TIERS) {
    const needle = searchLines.map(key).join('\n');
    if (ignoring && !needle.trim()) break;
    const haystack = lines.map(key).join('\n');
    const wholeLines = ignoring === 'indentation';
    // Without its trailing space, "let " would be found in "letter".
    const toLineEnd = !!ignoring && !!last.trim() && (wholeLines || last !== last.trimEnd());
    const hits: { first: number; column: number }[] = [];
    let [count, line, lineStart, lineEnd] = [0, 0, 0, haystack.indexOf('\n')];
    for (let index = haystack.indexOf(needle); index >= 0; index = haystack.indexOf(needle, index + 1)) {
      for (; lineEnd >= 0 && lineEnd < index; lineEnd = haystack.indexOf('\n', lineStart))
        [line, lineStart] = [line + 1, lineEnd + 1];
      if (wholeLines && index > lineStart && searchLines[0]?.trim()) continue;
      if (toLineEnd && (haystack[index + needle.length] ?? '\n') !== '\n') continue;
      if (count++ < MAX_REPORTED_LINES) hits.push({ first: line, column: index - lineStart });
    }
    const [hit] = hits;
    if (!hit) continue;
    if (count > 1) {
      const lineNumbers =
        [...new Set(hits.map(({ first }) => first + 1))].join(', ') + (count > MAX_REPORTED_LINES ? ', …' : '');
      throw new FileRefusal(
        `The text to replace occurs ${count} times (lines ${lineNumbers}). Include more context lines.`,
      );
    }
    const found = lines.slice(hit.first, hit.first + searchLines.length);
    const indent = wholeLines ? createIndenter(searchLines, found) : (text: string) => text;
    if (!indent)
      throw new FileRefusal(`The text is at line ${hit.first + 1}, but nested differently. Copy its indentation.`);
    const [firstLine = '', lastLine = ''] = [found[0], found.at(-1)];
    const head = wholeLines ? (searchLines[0]?.trim() ? '' : firstLine) : firstLine.slice(0, hit.column);
    const matchedLength = last.trim()
      ? key(last).length
      : ignoring
        ? getIndentation(lastLine).slice(0, last.length).length
        : last.length;
    const tail = toLineEnd ? '' : lastLine.slice((searchLines.length === 1 ? hit.column : 0) + matchedLength);
    return { first: hit.first, head, tail, ignoring, indent };
  }
  throw createNotFoundError(lines, searchLines);
}
