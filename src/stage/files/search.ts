import fs from 'node:fs';
import path from 'node:path';
import { normalizeError, getErrorMessage } from '../../common/errors.ts';
import type { Stage } from '../stage.ts';
import { clipLines, getDisplayLines } from './excerpt.ts';
import { FileRefusal } from './refusal.ts';

const MAX_HITS = 100;
const MIN_HITS_PER_FILE = 10;
const MAX_FILES = 40;
const MAX_CHARACTERS = 12_000;
const MAX_LINE_WIDTH = 240;
const MAX_DISPLAYED_FILE_BYTES = 4 * 2 ** 20;
const TIMEOUT_MS = 20_000;

/** Bundles, source maps and lock files match nearly anything, and no fix is made in them. */
const GENERATED_FILE_PATTERN = /(^|\/)dist\/|\.min\.(js|css)$|\.(js|css|ts)\.map$|[.-]lock(\.(json|yaml))?$/;

/** Tried in order: some git builds lack PCRE, and an invalid pattern such as `parse(` is treated as a literal. */
const GREP_SYNTAX_FLAGS = ['-P', '-E', '-F'];

async function runGrep(stage: Stage, pattern: string, flags: string[], paths: string[]): Promise<string> {
  let errorMessage = '';
  for (const syntax of GREP_SYNTAX_FLAGS) {
    try {
      // `(*ANYCRLF)` makes `$` also match before CRLF.
      const prefix = syntax === '-P' ? '(*ANYCRLF)' : '';
      const args = ['grep', '-I', '-z', syntax, ...flags, '-e', prefix + pattern, '--', ...paths];
      return (await stage.runGit(args, { timeoutMs: TIMEOUT_MS })).toString();
    } catch (error) {
      if (normalizeError(error).code !== 'git') throw error;
      errorMessage = getErrorMessage(error);
      if (errorMessage.endsWith('exit code 1')) return '';
      if (errorMessage.endsWith('exit code null'))
        throw new FileRefusal('The search took too long. Simplify it or give a path.');
    }
  }
  throw new FileRefusal(errorMessage);
}

/** Returns the indices of further `lines` of one file to show around its hits. */
export type HitExpander = (lines: string[], hitIndices: number[], totalHitCount: number) => number[];

const toLiteralPathspec = (file: string) => `:(literal)${file}`;

async function formatHits(
  stage: Stage,
  file: string,
  hitPositions: number[][],
  expand: (lines: string[], hitIndices: number[]) => number[],
): Promise<string[]> {
  const lines = (await getDisplayLines(fs.readFileSync(path.join(stage.root, file)))) ?? [];
  const hitIndices = hitPositions.map(([line = 1]) => line - 1);
  const contextIndices = [...new Set(expand(lines, hitIndices))].filter(
    (index) => lines[index] !== undefined && !hitIndices.includes(index),
  );
  const positions = [...hitPositions, ...contextIndices.map((index) => [index + 1])].sort(([a = 0], [b = 0]) => a - b);
  const hits = positions.map(([line = 1, column = 1]) => {
    const whole = lines[line - 1] ?? '';
    if (whole.length <= MAX_LINE_WIDTH) return { text: whole };
    // Git's `column` is a byte offset.
    const before = Buffer.from(whole.slice(0, column)).toString('utf8', 0, column - 1);
    return { text: whole, start: Math.max(0, before.length - MAX_LINE_WIDTH / 3) };
  });
  return (await clipLines(hits, MAX_LINE_WIDTH)).map((text, index) => `${positions[index]?.[0]}\t${text}`);
}

/**
 * Returns the matching lines, grouped by file. `scope` is a real path or a glob. Files that fail `isReadable` are
 * omitted.
 */
export async function searchStage(
  stage: Stage,
  pattern: string,
  scope: string,
  isReadable: (file: string) => boolean,
  expandHits?: HitExpander,
): Promise<string> {
  if (!pattern || pattern.includes('\0')) throw new FileRefusal('Give a regular expression to search for.');
  const exists = fs.existsSync(path.join(stage.root, scope));
  if (!exists && !/[*?]/.test(scope)) throw new FileRefusal(`${scope} does not exist.`);
  // Taking a snapshot updates the index, which lists the files to search.
  const [omitted] = await Promise.all([scope && exists && stage.getOmissionReason(scope), stage.snapshot()]);
  const source = omitted ? ['--no-index'] : [];
  const pathspec = exists ? toLiteralPathspec(scope) : `:(glob)${scope.includes('/') ? '' : '**/'}${scope}`;
  const counts = [
    ...(await runGrep(stage, pattern, [...source, '-c'], scope ? [pathspec] : [])).matchAll(/([^\0]+)\0(\d+)\n/g),
  ]
    .map(([, file = '', count]) => ({ file, count: Number(count) }))
    // A name that is not UTF-8 cannot be opened again from git's output.
    .filter(({ file }) => isReadable(file) && !file.includes('\ufffd'));
  if (!counts.length) return 'No matches.';

  const shouldDisplay = (file: string) =>
    !GENERATED_FILE_PATTERN.test(file) ||
    GENERATED_FILE_PATTERN.test(scope) ||
    GENERATED_FILE_PATTERN.test(`${scope}/`);
  const files = counts
    .toSorted((a, b) => Number(shouldDisplay(b.file)) - Number(shouldDisplay(a.file)))
    .slice(0, MAX_FILES);
  const small = files.filter(
    ({ file }) => shouldDisplay(file) && fs.lstatSync(path.join(stage.root, file)).size <= MAX_DISPLAYED_FILE_BYTES,
  );
  const found = small.length
    ? await runGrep(
        stage,
        pattern,
        [...source, '-n', '--column'],
        small.map(({ file }) => toLiteralPathspec(file)),
      )
    : '';
  const perFile = Math.max(MIN_HITS_PER_FILE, Math.floor(MAX_HITS / files.length));
  const positions = new Map<string, number[][]>(small.map(({ file }) => [file, []]));
  for (const [, file = '', line, column] of found.matchAll(/([^\0]+)\0(\d+)\0(\d+)\0[^\n]*\n/gy)) {
    const list = positions.get(file);
    if (list && list.length < perFile) list.push([Number(line), Number(column)]);
  }

  const totalHitCount = counts.reduce((sum, { file, count }) => sum + (shouldDisplay(file) ? count : 0), 0);
  const expand = (lines: string[], hitIndices: number[]) => expandHits?.(lines, hitIndices, totalHitCount) ?? [];
  const output: string[] = [];
  let [remainingLength, hitsLeft, filesShown] = [MAX_CHARACTERS, MAX_HITS, 0];
  for (const { file, count } of files) {
    if (remainingLength <= 0 || hitsLeft <= 0) break;
    const filePositions = positions.get(file)?.slice(0, hitsLeft);
    let rows = filePositions ? await formatHits(stage, file, filePositions, expand) : [];
    // Surrounding lines must not displace matches.
    if (filePositions && rows.join('\n').length > remainingLength / 2)
      rows = await formatHits(stage, file, filePositions, () => []);
    rows = rows.filter((row) => (remainingLength -= row.length + 1) > -MAX_LINE_WIDTH);
    const hitCount = Math.min(rows.length, filePositions?.length ?? 0);
    output.push(file, ...rows);
    if (!shouldDisplay(file)) output.push(`[${count} in a generated file; give its path to see them]`);
    else if (hitCount < count)
      output.push(`[${count - hitCount} more; ${filePositions ? 'narrow the search' : 'too large to show'}]`);
    hitsLeft -= hitCount;
    remainingLength -= file.length;
    filesShown++;
  }
  if (filesShown < counts.length)
    output.push(`[${counts.length - filesShown} more files match; narrow the pattern or give a path]`);
  return output.join('\n');
}
