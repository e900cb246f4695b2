// Keeps comments and rejections attached to their hunks while other hunks are rejected, edited or rewritten.
import { truncateMiddle } from '../../common/text/format.ts';
import type { FileChange, Hunk } from '../../git/diff/hunks.ts';
import type { HunkAnchor, HunkComment, Rejection, SharedRunData } from '../../journal/schema/shared.ts';

const MAX_ANCHOR_LINES = 40;
const MAX_QUOTE_CHARS = 4000;

/** Returns the last line of `hunk` on the new side, or the line before a deletion. */
export const getLastLine = ({ newStart, newLines }: Hunk): number => Math.max(1, newStart + newLines - 1);

export const createAnchor = ({ id, oldStart, oldLines, removed, added }: Hunk): HunkAnchor => ({
  id,
  oldStart,
  oldLines,
  removed: removed.slice(0, MAX_ANCHOR_LINES),
  added: added.slice(0, MAX_ANCHOR_LINES),
});

/** Whether two ranges of the base file overlap or touch, in which case a diff has one hunk for both. */
export const areAdjacent = (a: HunkAnchor, b: HunkAnchor): boolean =>
  a.oldStart <= b.oldStart + b.oldLines && b.oldStart <= a.oldStart + a.oldLines;

/** Returns the hunk that `comment` is about, or undefined if that hunk has been removed. */
export function findCommentedHunk({ path, line, hunk: anchor }: HunkComment, files: FileChange[]): Hunk | undefined {
  const hunks = files.find((file) => file.path === path)?.hunks ?? [];
  if (!anchor) return hunks.find((hunk) => line >= hunk.newStart - 1 && line <= getLastLine(hunk));
  return hunks.find(({ id }) => id === anchor.id) ?? hunks.find((hunk) => areAdjacent(hunk, anchor));
}

/** Moves `comment` to the current line and code of its hunk. A comment on a removed hunk keeps its code. */
export function relocateComment(comment: HunkComment, files: FileChange[]): HunkComment {
  const hunk = findCommentedHunk(comment, files);
  return hunk ? { ...comment, line: getLastLine(hunk), hunk: createAnchor(hunk) } : comment;
}

/** Formats `comment` for the model, followed by the code that it is about. */
export function formatComment(comment: HunkComment, files: FileChange[]): string {
  const { path, line, text, hunk } = relocateComment(comment, files);
  if (!hunk) return `${path}:${line}: ${text}`;
  const location = findCommentedHunk(comment, files) ? `${path}:${line}` : `${path}, on a hunk that was then rejected`;
  const quote = [...hunk.removed.map((code) => `> -${code}`), ...hunk.added.map((code) => `> +${code}`)].join('\n');
  return `${location}: ${text}\n${truncateMiddle(quote, MAX_QUOTE_CHARS)}`;
}

const normalizeCode = (lines: string[]) => lines.map((line) => line.replace(/\s+/g, '')).filter(Boolean);

const containsLines = (lines: string[], part: string[]) =>
  `\n${normalizeCode(lines).join('\n')}\n`.includes(`\n${normalizeCode(part).join('\n')}\n`);

/** Ignores whitespace. Moved code is recognised too, unless it is too short to be distinctive, such as a brace. */
function repeatsHunk(hunk: Hunk, rejected: HunkAnchor): boolean {
  if (hunk.id === rejected.id) return true;
  const side = normalizeCode(rejected.added).length ? 'added' : 'removed';
  const code = normalizeCode(rejected[side]).join('');
  const isDistinctive = side === 'added' && /\w{2}/.test(code) && code.length >= 20;
  return !!code && containsLines(hunk[side], rejected[side]) && (isDistinctive || areAdjacent(hunk, rejected));
}

/** Returns the hunks of `files` that repeat one of `rejections` and were not in the change when it was rejected. */
export function findReaddedHunks(
  files: FileChange[],
  rejections: Rejection[],
): NonNullable<SharedRunData['readdedHunks']> {
  return files.flatMap(({ path, hunks }) =>
    hunks.flatMap((hunk) => {
      const rejection = rejections.find(
        (each) =>
          each.path === path &&
          !each.keptHunkIds.includes(hunk.id) &&
          each.hunks.some((rejected) => repeatsHunk(hunk, rejected)),
      );
      return rejection ? { id: hunk.id, path, line: getLastLine(hunk), rejection: rejection.id } : [];
    }),
  );
}
