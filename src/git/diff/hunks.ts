import { isUtf8 } from 'node:buffer';
import { diffArrays } from 'diff';
import { hashContent } from '../../common/text/format.ts';

/** Line numbers are 1-based. If a side has no lines, its start is the line after the insertion or deletion point. */
export interface Hunk {
  /** Stable when other hunks are added or reverted. */
  id: string;
  path: string;
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  /** For display: decoded, and without line endings. */
  removed: string[];
  added: string[];
}

/** An added, deleted or binary file is one hunk, and so is a change of mode. */
export interface FileChange {
  path: string;
  status: 'added' | 'modified' | 'deleted';
  additions: number;
  deletions: number;
  binary: boolean;
  hunks: Hunk[];
}

/**
 * Replaces lines starting at index `at` of the old file. Lines include their line endings and are decoded as Latin-1.
 */
export interface Splice {
  at: number;
  removed: string[];
  added: string[];
}

/** Diff time is quadratic in the edit length. A file with more edits becomes a single hunk. */
const MAX_EDITS = 3000;

/** Git's heuristic: a NUL in the first 8000 bytes. */
export const isBinary = (content: Buffer): boolean => content.subarray(0, 8000).includes(0);

export const splitLines = (content: Buffer): string[] => content.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];

export function findSplices(before: Buffer, after: Buffer): Splice[] {
  const [oldLines, newLines] = [splitLines(before), splitLines(after)];
  const parts =
    oldLines.length && newLines.length ? diffArrays(oldLines, newLines, { maxEditLength: MAX_EDITS }) : undefined;
  if (!parts) return oldLines.length || newLines.length ? [createSingleSplice(oldLines, newLines)] : [];
  const splices: Splice[] = [];
  let at = 0;
  let current: Splice | undefined;
  for (const { added, removed, value } of parts) {
    if (!added && !removed) current = undefined;
    else {
      if (!current) splices.push((current = { at, removed: [], added: [] }));
      const side = added ? 'added' : 'removed';
      current[side] = current[side].concat(value);
    }
    if (!added) at += value.length;
  }
  return splices;
}

function createSingleSplice(oldLines: string[], newLines: string[]): Splice {
  const shorter = Math.min(oldLines.length, newLines.length);
  let [head, tail] = [0, 0];
  while (head < shorter && oldLines[head] === newLines[head]) head++;
  while (head + tail < shorter && oldLines.at(-1 - tail) === newLines.at(-1 - tail)) tail++;
  return {
    at: head,
    removed: oldLines.slice(head, oldLines.length - tail),
    added: newLines.slice(head, newLines.length - tail),
  };
}

export function applySplices(before: Buffer, splices: Splice[]): Buffer {
  const oldLines = splitLines(before);
  let text = '';
  let next = 0;
  for (const { at, removed, added } of splices) {
    text += oldLines.slice(next, at).join('') + added.join('');
    next = at + removed.length;
  }
  return Buffer.from(text + oldLines.slice(next).join(''), 'latin1');
}

function toDisplayLine(line: string): string {
  const text = line.replace(/\r?\n$/, '');
  if (!/[\x80-\xff]/.test(text)) return text;
  const bytes = Buffer.from(text, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : text;
}

/** Splits `content` into the lines that a hunk displays. */
export const toDisplayLines = (content: Buffer): string[] => splitLines(content).map(toDisplayLine);

/** Returns one hunk per splice, in the same order. */
export function createHunks(path: string, splices: Splice[]): Hunk[] {
  let shift = 0;
  return splices.map(({ at, removed, added }) => {
    const newStart = at + 1 + shift;
    shift += added.length - removed.length;
    return {
      id: hashContent([path, at, removed, added]),
      path,
      oldStart: at + 1,
      oldLines: removed.length,
      newStart,
      newLines: added.length,
      removed: removed.map(toDisplayLine),
      added: added.map(toDisplayLine),
    };
  });
}

/** Creates a hunk with no lines. `discriminator` distinguishes its id from other such hunks of the same file. */
export function createEmptyHunk(path: string, discriminator: unknown): Hunk {
  return {
    id: hashContent([path, discriminator]),
    path,
    oldStart: 1,
    oldLines: 0,
    newStart: 1,
    newLines: 0,
    removed: [],
    added: [],
  };
}
