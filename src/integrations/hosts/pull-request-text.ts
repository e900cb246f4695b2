// A hidden fingerprint in a pull request's body holds a hash of its generated title and of each generated line. Any
// machine can therefore tell a user's edits from Fixproof's text, and replace only the latter.
import { createHash } from 'node:crypto';
import { diffArrays } from 'diff';
import { truncateMiddle } from '../../common/text/format.ts';
import type { GeneratedText, PullRequestText } from './pull-request.ts';

const HASH_LENGTH = 4;
const TREE_ID_LENGTH = 12;
/** Reserved for the notice that `truncateMiddle` inserts. */
const TRUNCATION_NOTICE_LENGTH = 60;
const MIN_GENERATED_LENGTH = 200;

const FINGERPRINT_PATTERN = /<!-- fixproof:text:([\da-f]*):([\w+/]+) -->/;
const TICKET_MARKER_PATTERN = /<!-- fixproof:ticket:\w+ -->/;
const MARKERS_PATTERN = / ?<!-- fixproof:(?:text|ticket):\S+ -->/g;
/** A rewrite keeps the line that links the ticket, because the run may not have been able to read that ticket. */
const TICKET_LINK_PATTERN = /^(?:Closes|Fixes|Refs|Part of) (?:\S*#\d+|\w+-\d+ \(\S+\)|https?:\/\/\S+)/;
const DRAFT_PREFIX_PATTERN = /^Draft: /;

/** A line that is not blank, and the line breaks before it. */
interface Line {
  separator: string;
  text: string;
}

const hashText = (text: string) => createHash('sha256').update(text.trim()).digest('base64').slice(0, HASH_LENGTH);
const hashLines = (lines: Line[]) => lines.map(({ text }) => hashText(text));
const isTicketLink = ({ text }: Line) => TICKET_LINK_PATTERN.test(text);

function splitLines(body: string): Line[] {
  const plain = `\n\n${body.replaceAll('\r\n', '\n').replace(MARKERS_PATTERN, '')}`;
  const lines: Line[] = [];
  let separator = '';
  for (const text of plain.split('\n').slice(1)) {
    separator += '\n';
    if (!text.trim()) continue;
    lines.push({ separator, text });
    separator = '';
  }
  return lines;
}

const joinLines = (lines: Line[]) =>
  lines
    .map(({ separator, text }) => separator + text)
    .join('')
    .replace(/^\n+/, '');

export function createFingerprint({ title, body, tree = '' }: GeneratedText): string {
  const hashes = [hashText(title), ...hashLines(splitLines(body).filter((line) => !isTicketLink(line)))];
  return `<!-- fixproof:text:${tree.slice(0, TREE_ID_LENGTH)}:${hashes.join('')} -->`;
}

/** Whether Fixproof opened the pull request with `body`. */
export const hasTicketMarker = (body: string): boolean => TICKET_MARKER_PATTERN.test(body);

export const hasGeneratedText = (body: string): boolean => hasTicketMarker(body) || FINGERPRINT_PATTERN.test(body);

/** Whether the generated text in `body` was written for `tree`. */
export const describesTree = (body: string, tree: string): boolean =>
  FINGERPRINT_PATTERN.exec(body)?.[1] === tree.slice(0, TREE_ID_LENGTH);

/** A three-way merge: `next`, with the lines that the user added to or removed from those with the `baseHashes`. */
function mergeLines(baseHashes: string[], current: Line[], next: Line[]): Line[] {
  const removedIndexes = new Set<number>();
  // By the number of base lines that precede them.
  const insertions = new Map<number, Line[]>();
  let baseIndex = 0;
  const currentQueue = [...current];
  for (const { added, removed, count } of diffArrays(baseHashes, hashLines(current))) {
    const lines = removed ? [] : currentQueue.splice(0, count);
    if (added) insertions.set(baseIndex, [...(insertions.get(baseIndex) ?? []), ...lines]);
    else for (const end = baseIndex + count; baseIndex < end; baseIndex++) if (removed) removedIndexes.add(baseIndex);
  }

  const merged = [...(insertions.get(0) ?? [])];
  const nextQueue = [...next];
  // An insertion after a replaced line follows the replacement.
  const deferred: Line[] = [];
  baseIndex = 0;
  for (const { added, removed, count } of diffArrays(baseHashes, hashLines(next))) {
    const lines = removed ? [] : nextQueue.splice(0, count);
    if (added) merged.push(...lines);
    if (!removed) merged.push(...deferred.splice(0));
    for (let offset = 0; !added && offset < count; offset++) {
      if (!removed && !removedIndexes.has(baseIndex)) merged.push(lines[offset] as Line);
      (removed ? deferred : merged).push(...(insertions.get(++baseIndex) ?? []));
    }
  }
  return [...merged, ...deferred];
}

/** Without a fingerprint, a user's edits cannot be told from outdated text, so all of it is kept and marked as earlier. */
function collapseEarlierText(current: Line[], next: Line[]): Line[] {
  const earlier = joinLines(current.filter((line) => !isTicketLink(line)));
  const collapsed = `<details><summary>Description of an earlier version</summary>\n\n${earlier}\n\n</details>`;
  return [...next, ...current.filter(isTicketLink), ...splitLines(collapsed)];
}

/**
 * Replaces the generated parts of `current` with `generated`, and keeps what users wrote. `commitSubjects` identify a
 * generated title that has no fingerprint. Returns undefined if the users' text leaves no room within `maxBodyLength`.
 */
export function mergePullRequestText(
  current: PullRequestText,
  generated: GeneratedText,
  { maxBodyLength, commitSubjects = [] }: { maxBodyLength: number; commitSubjects?: string[] },
): PullRequestText | undefined {
  const [titleHash, ...baseHashes] = FINGERPRINT_PATTERN.exec(current.body)?.[2]?.match(/.{4}/g) ?? [];
  const ticketMarker = TICKET_MARKER_PATTERN.exec(current.body)?.[0];
  const isLegacy = !titleHash && !!ticketMarker;
  const currentTitle = current.title.replace(DRAFT_PREFIX_PATTERN, '');
  const isTitleGenerated = isLegacy ? commitSubjects.includes(currentTitle) : titleHash === hashText(currentTitle);
  const draftPrefix = DRAFT_PREFIX_PATTERN.exec(current.title)?.[0] ?? '';
  const currentLines = splitLines(current.body);

  function composeBody(body: string): string {
    const next = splitLines(body).filter((line) => !isTicketLink(line));
    const lines = isLegacy ? collapseEarlierText(currentLines, next) : mergeLines(baseHashes, currentLines, next);
    return [joinLines(lines), createFingerprint({ ...generated, body }), ticketMarker].filter(Boolean).join('\n\n');
  }

  let body = composeBody(generated.body);
  for (let length = generated.body.length; body.length > maxBodyLength;) {
    length -= body.length - maxBodyLength + TRUNCATION_NOTICE_LENGTH;
    if (length < MIN_GENERATED_LENGTH) return undefined;
    body = composeBody(truncateMiddle(generated.body, length));
  }
  return { title: isTitleGenerated ? draftPrefix + generated.title : current.title, body };
}
