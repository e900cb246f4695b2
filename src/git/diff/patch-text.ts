import { FixproofError } from '../../common/errors.ts';
import { decodeText } from '../../common/text/decode.ts';
import { splitLines } from './hunks.ts';

const MAX_BYTES = 100 * 2 ** 20;
const HUNK_HEADER_PATTERN = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const FILE_HEADER_PATTERN = /^(diff --git |\+\+\+ )/;
const ESCAPES: Record<string, string> = { t: '\t', n: '\n', r: '\r' };

/** Text is decoded as Latin-1, because one patch can contain files in several encodings. */
interface PatchLine {
  text: string;
  /** Set for lines inside a hunk: the file's names, and the index of the corresponding line in the old file. */
  within?: { names: FileNames; at: number };
  lacksNewline?: boolean;
}

interface FileNames {
  old?: string;
  now?: string;
}

function parseFileName(header: string): string | undefined {
  const [, quoted, plain = ''] = /^.{4}(?:"(.*)"|([^\t\r]*))/.exec(header) ?? [];
  const unescape = (_: string, code: string) =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code);
  const name = Buffer.from(quoted?.replace(/\\([0-7]{3}|.)/g, unescape) ?? plain, 'latin1').toString();
  return name === '/dev/null' ? undefined : name;
}

function decodePatch(bytes: Uint8Array): string {
  if (bytes.length > MAX_BYTES) throw new FixproofError('too-large', 'The patch is larger than 100 MB.');
  const saved = Buffer.from(bytes);
  const isUtf16 = /^(fffe|feff)/.test(saved.toString('hex', 0, 2));
  const text = (isUtf16 ? Buffer.from(decodeText(saved, 'usage', 'The patch')) : saved)
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '');
  const lines = text.includes('\n') ? text : text.replaceAll('\r', '\r\n');
  // Strip ANSI colours. No line of an uncoloured patch starts with ESC, regardless of the files' content.
  return /^\x1b\[/m.test(lines) ? lines.replace(/\x1b\[[\d;]*[mK]/g, '') : lines;
}

/** Throws if changed lines follow the hunk that ends before `startIndex`. `git apply` would drop them silently. */
function assertHunkComplete(lines: string[], startIndex: number, headerIndex: number): void {
  for (let index = startIndex; /^([-+ \\]|@@|\r?$)/.test(lines[index] ?? 'end'); index++) {
    const line = lines[index] as string;
    const isFileHeader = line.startsWith('--- ') && lines[index + 1]?.startsWith('+++ ');
    const isSignature = /^-- ?\r?$/.test(line) && /^[^-+ @\\]/.test(lines[index + 1] ?? '');
    if (isFileHeader || isSignature || HUNK_HEADER_PATTERN.test(line)) return;
    if (!/^[-+@]/.test(line)) continue;
    throw new FixproofError(
      'usage',
      `Line ${index + 1} of the patch is in no hunk: the header on line ${headerIndex + 1} counts too few lines. Make the patch again with: git diff --binary --output=change.patch`,
    );
  }
}

/** A generator, because a large patch has millions of lines. */
function* parsePatch(text: string): Generator<PatchLine> {
  const lines = text.replace(/\n$/, '').split('\n');
  let names: FileNames = {};
  let [at, oldLeft, newLeft, headerIndex] = [0, 0, 0, 0];
  for (const [index, line] of lines.entries()) {
    if ((oldLeft > 0 || newLeft > 0) && /^([-+ ]|\r?$)/.test(line)) {
      yield { text: line, within: { names, at }, lacksNewline: lines[index + 1]?.startsWith('\\') };
      if (!line.startsWith('+')) [at, oldLeft] = [at + 1, oldLeft - 1];
      if (!line.startsWith('-')) newLeft--;
      if (oldLeft <= 0 && newLeft <= 0) assertHunkComplete(lines, index + 1, headerIndex);
      continue;
    }
    const [, start, oldCount = 1, newCount = 1] = HUNK_HEADER_PATTERN.exec(line) ?? [];
    if (start) [at, oldLeft, newLeft, headerIndex] = [Number(start) - 1, Number(oldCount), Number(newCount), index];
    else if (line.startsWith('--- ')) names = { old: parseFileName(line) };
    else if (line.startsWith('+++ ')) names.now = parseFileName(line);
    yield { text: line };
  }
}

const stripComponents = (name: string, depth: number) => name.split('/').slice(depth).join('/').replace(/^\.\//, '');

/** Normalizes a patch file supplied by the user for `git apply`. */
export class PatchText {
  private readonly exists: (path: string) => boolean;

  private readonly text: string;
  private readonly files: FileNames[] = [];
  private readonly headers: string[] = [];
  private readonly hasContext: boolean = false;
  /** The number of leading path components to strip: the `-p` option of `git apply`. */
  private readonly depth: number;
  /** Whether the patch's line endings were converted when it was saved, so they do not indicate those of the files. */
  readonly wasConverted: boolean;

  constructor(bytes: Uint8Array, exists: (path: string) => boolean) {
    this.exists = exists;
    this.text = decodePatch(bytes);
    for (const { text, within } of parsePatch(this.text)) {
      if (!within && FILE_HEADER_PATTERN.test(text)) this.headers.push(text);
      if (within && within.names !== this.files.at(-1)) this.files.push(within.names);
      if (within && !/^[-+]/.test(text)) this.hasContext = true;
    }
    const [header] = this.headers;
    if (!header) {
      const cause = this.text.trim() ? 'is not a unified diff' : 'is empty';
      throw new FixproofError('usage', `The patch ${cause}. Make one with: git diff --binary --output=change.patch`);
    }
    this.wasConverted = header.endsWith('\r');
    this.depth = this.findDepth();
  }

  get applyFlags(): string[] {
    return [`-p${this.depth}`, ...(this.hasContext ? [] : ['--unidiff-zero'])];
  }

  /** The existing files that the patch changes. */
  get paths(): string[] {
    return this.files.flatMap((names) => this.findPath(names, this.depth) ?? []);
  }

  toBuffer(): Buffer {
    return Buffer.from(this.text.endsWith('\n') ? this.text : `${this.text}\n`, 'latin1');
  }

  /** Returns the patch with the line endings of its target files. `contents` maps each of `paths` to its content. */
  matchLineEndings(contents: Map<string, Buffer>): Buffer {
    let [targetNames, target]: [FileNames | undefined, string[]] = [undefined, []];
    const fitted = parsePatch(this.text).map(({ text, within, lacksNewline }) => {
      const bare = text.replace(/\r+$/, '');
      if (!within || lacksNewline) return `${bare}\n`;
      if (within.names !== targetNames) {
        targetNames = within.names;
        target = splitLines(contents.get(this.findPath(targetNames, this.depth) ?? '') ?? Buffer.alloc(0));
      }
      if (!target.length && !this.wasConverted) return `${text}\n`;
      const at = Math.max(0, Math.min(text.startsWith('+') ? within.at - 1 : within.at, target.length - 1));
      const referenceLine = target[at]?.endsWith('\n') ? target[at] : target[at - 1];
      return `${bare || ' '}${referenceLine?.endsWith('\r\n') ? '\r\n' : '\n'}`;
    });
    return Buffer.from(fitted.toArray().join(''), 'latin1');
  }

  private findPath({ old, now }: FileNames, depth: number): string | undefined {
    return [now, old].map((name) => stripComponents(name ?? '', depth)).find(this.exists);
  }

  private findDepth(): number {
    const gitHeaders = this.headers.filter((text) => text.startsWith('diff --git '));
    // With --no-prefix, a file's two names are the same.
    if (gitHeaders.length) return gitHeaders.some((text) => /^diff --git (.+) \1\r?$/.test(text)) ? 0 : 1;
    if (this.files.every(({ old = 'a/', now = 'b/' }) => old.startsWith('a/') && now.startsWith('b/'))) return 1;
    const matchesFiles = (depth: number) => this.files.some((names) => this.findPath(names, depth));
    const depth = Array.from({ length: 16 }, (_, index) => index).find(matchesFiles);
    return depth ?? (this.files.some(({ old, now }) => old && now && old.split('/')[0] !== now.split('/')[0]) ? 1 : 0);
  }
}
