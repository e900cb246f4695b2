import { diffArrays } from 'diff';
import { findUniqueMatch } from './match.ts';
import { assertNoPlaceholder } from './placeholder.ts';
import { FileRefusal } from './refusal.ts';

/** Diff time is quadratic in the edit length. Text with more edits is treated as fully replaced. */
const MAX_EDITS = 2000;

const convertToLf = (text: string) => text.replaceAll('\r\n', '\n');

/**
 * Text split into lines, each with its own line ending. The last line is always empty: a missing final newline is
 * added, and removed again by `replace`.
 */
class Lines {
  readonly contents: string[];
  private readonly lineEndings: string[];
  private readonly lacksFinalNewline: boolean;
  private readonly dominantLineEnding: string;

  constructor(text: string) {
    const lineEndings: string[] = text.match(/\r?\n/g) ?? [];
    this.dominantLineEnding =
      lineEndings.filter((lineEnding) => lineEnding !== '\n').length * 2 > lineEndings.length ? '\r\n' : '\n';
    this.lacksFinalNewline = !text.endsWith('\n');
    this.contents = text.split(/\r?\n/).concat(this.lacksFinalNewline ? [''] : []);
    this.lineEndings = lineEndings;
  }

  /**
   * Returns the text with `before`, the lines starting at index `first`, replaced by `after`. Unchanged lines keep
   * their bytes.
   */
  replace(first: number, before: string[], after: string[]): string {
    const { contents, lineEndings, dominantLineEnding } = this;
    const sliceLines = (from: number, to: number) =>
      contents.slice(from, to).map((content, at) => [content, lineEndings[from + at] ?? dominantLineEnding] as const);
    const parts = diffArrays(before, after, { maxEditLength: MAX_EDITS }) ?? [
      { added: false, removed: true, value: before },
      { added: true, removed: false, value: after },
    ];
    let [at, replaced] = [first, 0];
    const middle = parts.flatMap(({ added, removed, value }) => {
      // An added line takes the line ending of the line that it replaces, otherwise that of the previous line.
      const getReferenceIndex = (index: number) => Math.max(0, Math.min(at - replaced + index, at - 1));
      const lines = added
        ? value.map((content, index) => [content, lineEndings[getReferenceIndex(index)] ?? dominantLineEnding] as const)
        : [];
      replaced = removed ? value.length : 0;
      if (!added) at += value.length;
      return added || removed ? lines : sliceLines(at - value.length, at);
    });
    // The last line ending is outside the edited range.
    middle.push([middle.pop()?.[0] ?? '', lineEndings[at - 1] ?? dominantLineEnding]);
    const lines = sliceLines(0, first).concat(middle, sliceLines(at, contents.length));
    const isEnded = (index: number) => index < lines.length - (this.lacksFinalNewline && !lines.at(-1)?.[0] ? 2 : 1);
    return lines.map(([content, lineEnding], index) => (isEnded(index) ? content + lineEnding : content)).join('');
  }
}

/** Replaces the unique occurrence of `old` in `text`. The returned `line` is 1-based. */
export function editText(
  text: string,
  old: string,
  replacement: string,
): { text: string; line: number; ignoring?: string } {
  if (!old) throw new FileRefusal('The text to replace is empty. To insert, replace a neighbouring line with both.');
  const lines = new Lines(text);
  const [from, to] = [convertToLf(old), convertToLf(replacement)];
  const { first, head, tail, ignoring, indent } = findUniqueMatch(lines.contents, from);
  assertNoPlaceholder(from, to);
  const expandToLines = (part: string) => (head + indent(part) + tail).split('\n');
  const edited = lines.replace(first, expandToLines(from), expandToLines(to));
  if (edited === text)
    throw new FileRefusal('The replacement is the same as the text it replaces, so nothing would change.');
  return { text: edited, line: first + 1, ignoring };
}

/** Returns `content` with the line endings of `text`, and with a final newline only if `text` has one. */
export function rewriteText(text: string, content: string): string {
  assertNoPlaceholder(text, content);
  if (!text || !content) return content;
  const lines = new Lines(text);
  return lines.replace(
    0,
    lines.contents,
    convertToLf(content.replace(/^\ufeff/, ''))
      .replace(/\n$/, '')
      .split('\n')
      .concat(''),
  );
}
