import { findDefinedNames } from '../definitions.ts';

/** A function, a test or a group of statements. Line indices are zero-based, and `to` is exclusive. */
export interface Passage {
  from: number;
  to: number;
  /** The opening lines of the enclosing blocks, then the passage's own opening line. */
  openers: number[];
  /** Set if the passage is part of a function that exceeds `MAX_BLOCK_BYTES`. */
  enclosingFunction?: Passage;
}

const MAX_BLOCK_BYTES = 3200;
const MAX_STATEMENT_GROUP_BYTES = 900;
const MAX_LINE_LENGTH = 300;
const MAX_COMMENT_LINES = 8;

const COMMENT_PATTERN =
  /^\s*(?:\/\/|\/\*|\*(?:\s|\/|$)|#(?!(?:include|define|import|if|ifn?def|elif|else|endif)\b)|--\s)/;
const CONTINUATION_PATTERN =
  /^\s*(?:[)\]{}]|(?:end|else|elif|elsif|except|catch|finally|rescue|ensure|where)\b|\w+:\s*$)/;
const DECLARATION_PREFIX_PATTERN = /^\s*(?:@[\w.]+\s*(?:\(|$)|template\s*<|\[[A-Z]|(?:static )?[a-z_]+ ?\**\s*$)/;
const CONTAINER_PATTERN =
  /^\s*(?:[a-z]+ ){0,3}(?:class|impl|module|namespace|mod|trait|object)\b|^\s*(?:RSpec\.)?(?:describe|context|suite)\b/;
export const TEST_CASE_PATTERN =
  /^\s*(?:(?:it|test|specify|should|scenario)(?:\.\w+)?[ (]+['"`]|(?:[a-z]+ ){0,3}(?:def|func|function|fn|void) [Tt]est|@Test\b|#\[(?:\w+::)?test\b|\[(?:Fact|Test|Theory)|TEST\w*\()/m;

const getIndentation = (line: string): number => line.search(/\S/);

/** Splits a file into passages by indentation, which needs no parser and works in any language. */
export class FileOutline {
  readonly lines: string[];
  readonly passages: Passage[] = [];
  /** For each line, the line count of the comment or docstring that contains it, or 0. */
  private readonly commentLength: number[] = [];
  private readonly isQuoted: boolean[] = [];
  private readonly cumulativeBytes = [0];

  constructor(text: string) {
    this.lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
    let isOpen = false;
    let isDocstring = false;
    let run = 0;
    for (const [lineIndex, line] of [...this.lines, ''].entries()) {
      this.isQuoted.push(isOpen);
      if (!isOpen)
        isDocstring = /^\s*[ru]?(?:"""|''')/.test(line) && !/[(,=\\]\s*$/.test(this.lines[lineIndex - 1] ?? '');
      const isComment = isDocstring || (!isOpen && COMMENT_PATTERN.test(line));
      if (line.split(/"""|'''/).length % 2 === 0) isOpen = !isOpen;
      if (!isComment) this.commentLength.fill(run, this.commentLength.length - run);
      run = isComment ? run + 1 : 0;
      this.commentLength.push(run);
    }
    this.lines.forEach((_, lineIndex) => {
      this.cumulativeBytes.push(
        this.cumulativeBytes[lineIndex]! +
          (this.isShown(lineIndex) ? Buffer.byteLength(this.formatLine(lineIndex)) + 1 : 0),
      );
    });
    this.splitRange(0, this.lines.length, []);
  }

  isComment(lineIndex: number): boolean {
    return this.commentLength[lineIndex]! > 0;
  }

  /** False for every line of a comment longer than `MAX_COMMENT_LINES`, because a partial comment can mislead. */
  isShown(lineIndex: number): boolean {
    return this.commentLength[lineIndex]! <= MAX_COMMENT_LINES;
  }

  formatLine(lineIndex: number): string {
    const line = this.lines[lineIndex]!;
    return `${lineIndex + 1}\t${line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH).toWellFormed()}[…]` : line}`;
  }

  /** Returns the size of the line range as it is rendered in an excerpt. */
  countBytes(from: number, to: number): number {
    return this.cumulativeBytes[to]! - this.cumulativeBytes[from]!;
  }

  /** Returns the name of the innermost function or class that contains the passage. */
  getPassageName({ openers }: Passage): string | undefined {
    return openers.flatMap((lineIndex) => this.findDefinedName(lineIndex) ?? []).at(-1);
  }

  /** Returns the passage's name after that of its enclosing class, such as `Money.round`, or '' if it has none. */
  getQualifiedName(passage: Passage): string {
    const { openers } = passage.enclosingFunction ?? passage;
    return openers
      .flatMap((lineIndex) => this.findDefinedName(lineIndex) ?? [])
      .slice(-2)
      .join('.');
  }

  private findDefinedName(lineIndex: number): string | undefined {
    const head = this.lines.slice(lineIndex, lineIndex + 2).join('\n');
    return /^.*\bfunction (\w+)/.exec(head)?.[1] ?? findDefinedNames(head)[0];
  }

  private isCode(lineIndex: number): boolean {
    const line = this.lines[lineIndex]!;
    return (
      getIndentation(line) >= 0 && !this.isQuoted[lineIndex] && !this.isComment(lineIndex) && !line.startsWith('#')
    );
  }

  /** Returns the outermost blocks of the range, each with the comments and decorators above it. */
  private findBlocks(from: number, to: number): { from: number; opener: number; to: number }[] {
    const blocks: { from: number; opener: number; to: number }[] = [];
    let level = Infinity;
    for (let lineIndex = from; lineIndex < to; lineIndex++) {
      const line = this.lines[lineIndex]!;
      if (!this.isCode(lineIndex) || getIndentation(line) > level || CONTINUATION_PATTERN.test(line)) continue;
      level = getIndentation(line);
      const last = blocks.at(-1);
      if (last && DECLARATION_PREFIX_PATTERN.test(this.lines[last.opener]!)) {
        last.opener = lineIndex;
        continue;
      }
      let start = last ? lineIndex : from;
      while (last && start - 1 > last.opener && this.lines[start - 1]!.trim() === '') start--;
      while (last && start - 1 > last.opener && this.isComment(start - 1)) start--;
      if (last) last.to = start;
      blocks.push({ from: start, opener: lineIndex, to });
    }
    return blocks;
  }

  /** `inner` is the first line after the range's opening line. */
  private splitRange(from: number, to: number, openers: number[], inner = from): void {
    const blocks = this.findBlocks(inner, to);
    if (blocks.length === 0 || openers.length > 12) return this.splitBySize(from, to, openers);
    let run: Passage | undefined;
    if (inner > from) this.passages.push((run = { from, to: inner, openers }));
    for (const block of blocks) {
      const opener = this.lines[block.opener]!;
      const byteCount = this.countBytes(block.from, block.to);
      const blockOpeners = [...openers, block.opener];
      const head = this.lines.slice(block.from, block.opener + 2).join('\n');
      const isUnit =
        block.to - block.opener > 1 && (TEST_CASE_PATTERN.test(head) || !!this.findDefinedName(block.opener));
      const isSplit = byteCount > MAX_BLOCK_BYTES || (CONTAINER_PATTERN.test(opener) && block.to - block.opener > 4);
      if (isSplit)
        this.splitBlock(
          { from: block.from, to: block.to, openers: blockOpeners },
          isUnit && !CONTAINER_PATTERN.test(opener),
        );
      else if (isUnit) this.passages.push({ from: block.from, to: block.to, openers: blockOpeners });
      else if (run && this.countBytes(run.from, block.to) <= MAX_STATEMENT_GROUP_BYTES) run.to = block.to;
      else this.passages.push((run = { from: block.from, to: block.to, openers }));
      if (isSplit || isUnit) run = undefined;
    }
  }

  private splitBlock(block: Passage, isFunction: boolean): void {
    const first = this.passages.length;
    this.splitRange(block.from, block.to, block.openers, block.openers.at(-1)! + 1);
    if (isFunction) for (const part of this.passages.slice(first)) part.enclosingFunction ??= block;
  }

  private splitBySize(from: number, to: number, openers: number[]): void {
    for (let start = from, lineIndex = from + 1; lineIndex <= to; lineIndex++) {
      if (lineIndex < to && this.countBytes(start, lineIndex) < MAX_STATEMENT_GROUP_BYTES) continue;
      this.passages.push({ from: start, to: lineIndex, openers });
      start = lineIndex;
    }
  }
}
