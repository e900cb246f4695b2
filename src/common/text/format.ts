import { createHash } from 'node:crypto';

/** Truncates `text` to about `maxLength` characters. Keeps both ends, and inserts the count of omitted characters. */
export function truncateMiddle(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const half = Math.floor(maxLength / 2);
  return `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters cut …]\n${text.slice(-half)}`.toWellFormed();
}

/** Collapses whitespace, and truncates the result to `maxLength` characters. */
export function toSingleLine(text: string, maxLength = 200): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return line.length <= maxLength ? line : `${line.slice(0, maxLength - 1).toWellFormed()}…`;
}

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

export const formatCount = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Joins `items` as in "a, b or c". */
export const formatList = (items: string[], conjunction: 'and' | 'or'): string =>
  [items.slice(0, -1).join(', '), items.at(-1)].filter(Boolean).join(` ${conjunction} `);

/** Returns a stable 16-digit hexadecimal hash of the JSON form of `content`. */
export const hashContent = (content: unknown): string =>
  createHash('sha256').update(JSON.stringify(content)).digest('hex').slice(0, 16);

/** Returns `path:line`, or only `path` if `line` is unset. */
export const formatLocation = ({ path = '', line }: { path?: string; line?: number }): string =>
  line ? `${path}:${line}` : path;
