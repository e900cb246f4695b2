import { getTextLength } from '../catalog/term-bags.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { streamBlobs, type ObjectSource } from '../catalog/git-objects.ts';
import type { TicketMatches } from '../ranking/ticket-matches.ts';
import type { RankedFile } from '../ranking/rank.ts';
import { addChosenDefinitions, type CodeChoice, promoteChoices } from './candidates.ts';
import { FileExcerpt } from './excerpt.ts';
import { findMatchingTests } from './matching-tests.ts';
import { type Passage, TEST_CASE_PATTERN } from './outline.ts';

export interface TicketContext {
  /** The ranked files, best first, then the excerpted test files. */
  files: string[];
  /** The files that `text` quotes. */
  excerptedFiles: string[];
  text: string;
}

/** The code budget grows from the minimum to the maximum as confidence falls. */
const MIN_CODE_BYTES = 4000;
const MAX_CODE_BYTES = 9600;
/** The budget for the locator's own passages, in addition to the definitions that a model chose. */
const MAX_UNCHOSEN_BYTES = 2200;
const MAX_FUNCTION_BYTES = 5500;
const MAX_TEST_BYTES = 2900;
const MAX_TEST_HEADER_BYTES = 800;
const MAX_CHANGELOG_BYTES = 500;
const MAX_PATH_LIST_BYTES = 450;
/** A file of at most this size is included in full. */
const MAX_WHOLE_FILE_BYTES = 1700;

const MAX_EXCERPTED_FILES = 5;
const MAX_TEST_FILES = 4;
/** A passage whose value is below this fraction of the best is omitted, even if the budget allows it. */
const MIN_PASSAGE_VALUE = 0.25;
/**
 * Below this size, lower-valued passages of the top file are added, since a sibling function is often a useful example.
 */
const SIBLING_THRESHOLD_BYTES = 1600;
/** A second test file is included if its relevance is at least this fraction of the first's. */
const MIN_SECOND_TEST_RELEVANCE = 0.7;
const CHANGELOG_PATTERN = /^(?:changelog|history|changes|news)(?:\.(?:md|markdown|rst|txt|adoc|rdoc))?$/i;
const CHANGELOG_LINES = 8;
/** Without such a section, the changelog is written at release time and a fix adds nothing to it. */
const UNRELEASED_PATTERN =
  /unreleased|not yet released|upcoming|in (?:development|progress)|^\W*(?:next|main|master|head)\b/i;

export async function openExcerpts(
  source: ObjectSource,
  catalog: Catalog,
  files: number[],
): Promise<Map<number, FileExcerpt>> {
  // A notebook's lines are JSON with outputs, so the model reads it by cell instead.
  const readable = files.filter(
    (file) => getTextLength(catalog.words, file) > 0 && !catalog.paths[file]!.endsWith('.ipynb'),
  );
  const excerpts = new Map<number, FileExcerpt>();
  const blobs = readable.map((file) => catalog.blobs[file]!);
  await streamBlobs(source, blobs, (content, index) => {
    excerpts.set(readable[index]!, new FileExcerpt(catalog.paths[readable[index]!]!, content));
  });
  return excerpts;
}

function addWholeFile(excerpt: FileExcerpt, availableBytes: number): number {
  const to = excerpt.outline.lines.length;
  return excerpt.outline.countBytes(0, to) <= MAX_WHOLE_FILE_BYTES
    ? excerpt.addPassage({ from: 0, to, openers: [] }, availableBytes)
    : 0;
}

/** Adds lines from `from` to `to` while they fit in `bytes`. */
function addLines(excerpt: FileExcerpt, from: number, to: number, bytes: number): void {
  for (
    let lineIndex = from, availableBytes = bytes;
    lineIndex < to && availableBytes > excerpt.outline.countBytes(lineIndex, lineIndex + 1);
    lineIndex++
  ) {
    availableBytes -= excerpt.addPassage({ from: lineIndex, to: lineIndex + 1, openers: [] }, availableBytes);
  }
}

/** Adds the highest-valued passages to `excerpts`, and returns their values by function name. */
function selectCode(
  ticketMatches: TicketMatches,
  topFiles: RankedFile[],
  excerpts: Map<number, FileExcerpt>,
  choices: CodeChoice[],
): Map<string, number> {
  const chosen = addChosenDefinitions(ticketMatches, choices, excerpts);
  const confidence = topFiles[0]!.score;
  const maxBytes =
    MIN_CODE_BYTES + (MAX_CODE_BYTES - MIN_CODE_BYTES) * Math.min(1, Math.max(0, (0.8 - confidence) / 0.6));
  const budget = chosen.names.length ? Math.min(maxBytes, chosen.byteCount + MAX_UNCHOSEN_BYTES) : maxBytes;
  const candidates = topFiles.flatMap(({ file, score }) => {
    const excerpt = excerpts.get(file);
    if (!excerpt) return [];
    const fileWeight = Math.sqrt(score / confidence);
    const matched = excerpt.scorePassages(ticketMatches);
    // A ticket may name a file without sharing any term with its content.
    const passages =
      matched.length > 0 ? matched : excerpt.outline.passages.slice(0, 3).map((passage) => ({ passage, relevance: 1 }));
    return passages.map(({ passage, relevance }) => ({ excerpt, passage, value: fileWeight * relevance ** 1.3 }));
  });
  let usedBytes = chosen.byteCount;
  const functions = new Map(chosen.names.map((name) => [name, 1]));
  for (const { excerpt, passage, value } of candidates.sort((a, b) => b.value - a.value).slice(0, 40)) {
    const isSibling =
      usedBytes < SIBLING_THRESHOLD_BYTES && excerpt.path === topFiles[0]!.path && value >= MIN_PASSAGE_VALUE / 2;
    if (value < MIN_PASSAGE_VALUE && !isSibling) continue;
    // Include the entire function around the best match, up to `MAX_FUNCTION_BYTES` even if that exceeds the budget.
    const functionBytes =
      usedBytes === 0 && passage.enclosingFunction
        ? excerpt.addPassage(passage.enclosingFunction, Math.max(budget, MAX_FUNCTION_BYTES))
        : 0;
    usedBytes +=
      functionBytes || addWholeFile(excerpt, budget - usedBytes) || excerpt.addPassage(passage, budget - usedBytes);
    const name = excerpt.outline.getPassageName(passage);
    if (name && !functions.has(name)) functions.set(name, value);
  }
  return functions;
}

/**
 * Adds the test most similar to the ticket, and the imports. Returns the size in bytes, or 0 if the file has no test.
 */
function selectTestCase(ticketMatches: TicketMatches, excerpt: FileExcerpt, availableBytes: number): number {
  const { outline } = excerpt;
  const isCase = ({ from, to }: Passage) => TEST_CASE_PATTERN.test(outline.lines.slice(from, to).join('\n'));
  const cases = outline.passages.filter(isCase);
  if (cases.length === 0) return 0;
  const best = [...excerpt.scorePassages(ticketMatches, cases).map(({ passage }) => passage), ...cases].slice(0, 20);
  if (
    !addWholeFile(excerpt, availableBytes) &&
    best.some((passage) => excerpt.addPassage(passage, availableBytes - MAX_TEST_HEADER_BYTES) > 0)
  ) {
    const from = outline.lines.findIndex((line, lineIndex) => line.trim() !== '' && !outline.isComment(lineIndex));
    addLines(excerpt, from, cases[0]!.from, MAX_TEST_HEADER_BYTES);
  }
  return excerpt.getByteSize();
}

function selectTests(
  ticketMatches: TicketMatches,
  candidates: { excerpt?: FileExcerpt; relevance: number }[],
): FileExcerpt[] {
  const selected: FileExcerpt[] = [];
  let availableBytes = MAX_TEST_BYTES;
  for (const { excerpt, relevance } of candidates) {
    if (!excerpt || selected.length > (relevance >= MIN_SECOND_TEST_RELEVANCE ? 1 : 0)) continue;
    const size = selectTestCase(ticketMatches, excerpt, availableBytes);
    if (size > 0) selected.push(excerpt);
    availableBytes -= size;
  }
  return selected;
}

function selectUnreleasedSection(changelog: FileExcerpt): void {
  const { lines } = changelog.outline;
  const from = lines.slice(0, 2 * CHANGELOG_LINES).findIndex((line) => UNRELEASED_PATTERN.test(line));
  if (from >= 0) addLines(changelog, from, Math.min(from + CHANGELOG_LINES, lines.length), MAX_CHANGELOG_BYTES);
}

function formatPathList(label: string, paths: string[]): string {
  let availableBytes = MAX_PATH_LIST_BYTES;
  const listed = paths.filter((path) => (availableBytes -= Buffer.byteLength(path) + 2) >= 0);
  return listed.length > 0 ? `${label}: ${listed.join(', ')}` : '';
}

export async function composeTicketContext(
  source: ObjectSource,
  ticketMatches: TicketMatches,
  candidates: RankedFile[],
  choices: CodeChoice[],
): Promise<TicketContext> {
  if (candidates.length === 0) return { files: [], excerptedFiles: [], text: '' };
  const ranked = promoteChoices(candidates, choices);
  const { catalog } = ticketMatches;
  const { paths } = catalog;
  const topFiles = ranked.slice(0, MAX_EXCERPTED_FILES);
  const code = await openExcerpts(
    source,
    catalog,
    topFiles.map(({ file }) => file),
  );
  const matching = findMatchingTests(
    ticketMatches,
    topFiles,
    selectCode(ticketMatches, topFiles, code, choices),
    MAX_TEST_FILES,
  );
  const tests = matching.map(({ file }) => file);
  const changelog = paths.findIndex((path, file) => CHANGELOG_PATTERN.test(path) && ticketMatches.isEligible(file));
  const opened = await openExcerpts(source, catalog, changelog < 0 ? tests : [...tests, changelog]);
  const getExcerpt = (file: number) => code.get(file) ?? opened.get(file);
  const selected = selectTests(
    ticketMatches,
    matching.map(({ file, relevance }) => ({ excerpt: getExcerpt(file), relevance })),
  );
  const changelogExcerpt = getExcerpt(changelog);
  if (changelogExcerpt) selectUnreleasedSection(changelogExcerpt);

  const shown = [...new Set([...code.values(), ...selected, changelogExcerpt])].flatMap((excerpt) =>
    excerpt?.render() ? [excerpt] : [],
  );
  const getOmittedPaths = (files: number[]) =>
    files.map((file) => paths[file]!).filter((path) => !shown.some((excerpt) => excerpt.path === path));
  const lists = [
    formatPathList(
      'Other candidates',
      getOmittedPaths(ranked.map(({ file }) => file).filter((file) => !tests.includes(file))),
    ),
    formatPathList('Other tests', getOmittedPaths(tests)),
  ];
  return {
    files: [...new Set([...ranked, ...selected].map(({ path }) => path))],
    excerptedFiles: shown.map(({ path }) => path),
    text: [...shown.map((excerpt) => excerpt.render()), lists.filter(Boolean).join('\n')].filter(Boolean).join('\n\n'),
  };
}
