import fs from 'node:fs';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { formatCount } from '../../common/text/format.ts';
import { FileRefusal } from './refusal.ts';
import { decodeFile } from './text-file.ts';

const MAX_FILE_BYTES = 64 * 2 ** 20;
const MAX_LINES = 2000;
const MAX_CHARACTERS = 50_000;
const MAX_LINE_LENGTH = 2000;
/**
 * The number of characters scanned beyond the displayed range, so that truncation cannot split a secret and hide it
 * from the scanner.
 */
const REDACTION_MARGIN = 4000;

export interface LineRange {
  /** 1-based. A negative value counts from the end of the file. */
  from?: number;
  to?: number;
}

/** Returns undefined if `file` does not exist. `name` is the path to use in error messages. */
export function readRegularFile(file: string, name: string): Buffer | undefined {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!stats) return undefined;
  // Reading a FIFO that a command created would block forever.
  if (!stats.isFile())
    throw new FileRefusal(`${name} is ${stats.isDirectory() ? 'a directory' : 'not a regular file'}.`);
  if (stats.size > MAX_FILE_BYTES) throw new FileRefusal(`${name} is over 64 MB. Use a command to look at part of it.`);
  return fs.readFileSync(file);
}

/**
 * Returns the lines of a file, or undefined if it is binary. Private keys are masked first, because the scanner does
 * not recognize their lines in isolation.
 */
export async function getDisplayLines(bytes: Buffer): Promise<string[] | undefined> {
  const text = decodeFile(bytes)?.text;
  if (!text) return text === '' ? [] : undefined;
  let [masked, done] = ['', 0];
  for (let index = text.indexOf('PRIVATE KEY'); index >= 0; index = text.indexOf('PRIVATE KEY', done)) {
    let last = index;
    for (
      let next = index;
      next >= 0 && next < last + 4 * REDACTION_MARGIN;
      next = text.indexOf('PRIVATE KEY', next + 1)
    )
      last = next;
    const start = Math.max(done, index - REDACTION_MARGIN);
    const end = last + 2 * REDACTION_MARGIN;
    masked += text.slice(done, start) + (await redactSecrets(text.slice(start, end)));
    done = end;
  }
  const lines = (masked + text.slice(done)).split(/\r?\n/);
  return lines.at(-1) ? lines : lines.slice(0, -1);
}

/** Returns at most `width` characters of each line, from its `start` offset, with secrets masked. */
export async function clipLines(lines: { text: string; start?: number }[], width: number): Promise<string[]> {
  const wide = lines.map(({ text, start = 0 }) =>
    text.slice(Math.max(0, start - REDACTION_MARGIN), start + width + REDACTION_MARGIN),
  );
  const safe = (await redactSecrets(wide.join('\n'))).split('\n');
  return lines.map(({ text, start = 0 }, index) => {
    const line = safe[index] ?? '';
    const from = Math.max(0, Math.min(start, REDACTION_MARGIN, line.length - width));
    const rest = line.length > from + width ? `[… the line has ${text.length} characters]` : '';
    return `${start ? '…' : ''}${line.slice(from, from + width).toWellFormed()}${rest}`;
  });
}

/** Formats `range` as numbered lines for a model, followed by instructions for reading the omitted lines. */
export async function formatExcerpt(name: string, bytes: Buffer, range: LineRange): Promise<string> {
  const lines = await getDisplayLines(bytes);
  if (!lines) return `${name} is a binary file of ${formatCount(bytes.length, 'byte')}.`;
  if (!lines.length) return `${name} is empty.`;
  const requestedLine = Math.floor(range.from ?? 1);
  const from = Math.max(1, requestedLine < 0 ? lines.length + 1 + requestedLine : requestedLine);
  const to = Math.min(range.to ?? Infinity, lines.length);
  if (!(from <= to))
    throw new FileRefusal(`${name} has ${formatCount(lines.length, 'line')}, and the requested range is outside them.`);

  let remainingLength = MAX_CHARACTERS;
  const chosen = lines
    .slice(from - 1, Math.min(to, from - 1 + MAX_LINES))
    .filter((line) => (remainingLength -= Math.min(line.length, MAX_LINE_LENGTH) + 8) >= 0);
  const shown = await clipLines(
    chosen.map((text) => ({ text })),
    MAX_LINE_LENGTH,
  );
  const output = shown.map((line, index) => `${from + index}\t${line}`);
  const next = from + shown.length;
  if (next <= lines.length) output.push(`[${lines.length} lines in all; read from ${next} for more]`);
  if (chosen.some((line) => line.length > MAX_LINE_LENGTH)) output.push('[Search to see further into a long line]');
  return output.join('\n');
}

export function formatDirectoryListing(directory: string): string {
  const entries = fs.readdirSync(directory, { withFileTypes: true }).filter(({ name }) => name !== '.git');
  const names = entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name)).sort();
  let remainingLength = MAX_CHARACTERS / 5;
  const shown = names.filter((name) => (remainingLength -= name.length + 1) >= 0);
  if (shown.length < names.length)
    shown.push(`[${names.length - shown.length} more; search in this directory instead]`);
  return shown.join('\n') || 'The directory is empty.';
}
