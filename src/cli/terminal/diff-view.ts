import type { ProofWarning } from '../../journal/schema/proof.ts';
import { stripControlCharacters } from '../output.ts';
import { colorize } from './style.ts';

const COLOURS = { '+': 'green', '-': 'red', '@': 'cyan' } as const;
const MAX_LINE = 2000;

/** Escapes the characters that a terminal would interpret or hide, because they are part of the change. */
const escapeControlCharacters = (line: string) =>
  line.replace(
    /[^ -~]/g,
    (character) => stripControlCharacters(character) || `\\u{${character.charCodeAt(0).toString(16)}}`,
  );

export function formatDiffLine(line: string): string {
  const rest = line.length > MAX_LINE ? `[… the line has ${line.length} characters]` : '';
  const text = escapeControlCharacters(line.slice(0, MAX_LINE).toWellFormed()) + rest;
  const colour = COLOURS[line[0] as keyof typeof COLOURS];
  return colour ? colorize(colour, text) : text;
}

/** Formats the hunks of one file, with each warning under its line of the new version. */
function formatHunks(lines: string[], warnings: ProofWarning[]): string[] {
  let lineNumber = 0;
  return lines.flatMap((line) => {
    const hunkStart = /^@@ \S+ \+(\d+)/.exec(line)?.[1];
    if (hunkStart) lineNumber = Number(hunkStart) - 1;
    if (!/^[+ ]/.test(line)) return formatDiffLine(line);
    lineNumber++;
    const messages = warnings
      .filter((warning) => warning.line === lineNumber)
      .map(({ message }) => `^ warning: ${message}`);
    return [formatDiffLine(line), ...messages.map((message) => colorize('yellow', escapeControlCharacters(message)))];
  });
}

function formatFileDiff(diff: string, warnings: ProofWarning[]): string {
  const [first = '', ...lines] = diff.replace(/\r?\n$/, '').split(/\r?\n/);
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  const header = lines.splice(0, firstHunk < 0 ? lines.length : firstHunk);
  const name = /^"?a\/(.+) "?b\/\1$/.exec(first)?.[1]?.replace(/"$/, '') ?? first;
  const notes = header.filter((line) => !/^(index|---|\+\+\+) /.test(line)).map((line) => colorize('dim', line));
  return [
    colorize('bold', escapeControlCharacters(name)),
    ...notes,
    ...formatHunks(
      lines,
      warnings.filter(({ path }) => path === name),
    ),
  ].join('\n');
}

/** Formats a git diff for the terminal. */
export const formatDiff = (diff: string, warnings: ProofWarning[] = []): string =>
  diff
    .split(/(?<![^\n])diff --git /)
    .slice(1)
    .map((fileDiff) => formatFileDiff(fileDiff, warnings))
    .join('\n\n');
