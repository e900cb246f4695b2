import fs from 'node:fs';
import path from 'node:path';
import { hashContent } from '../../common/text/format.ts';
import {
  applySplices,
  type FileChange,
  findSplices,
  type Hunk,
  createHunks,
  createEmptyHunk,
  isBinary,
  type Splice,
  toDisplayLines,
} from './hunks.ts';
import { type TreeEntry, SUBMODULE_MODE } from '../objects.ts';
import { renamePath } from '../../common/files/rename.ts';

export interface FileVersion extends TreeEntry {
  content: Buffer;
}

/** The new state of a path: an existing object, new content, or undefined to delete it. */
export type FileUpdate = TreeEntry | { mode: string; content: Uint8Array } | undefined;

const EMPTY = Buffer.alloc(0);

const isRegular = (version?: FileVersion) => version?.mode.startsWith('100') === true;

/** The difference of one file between two trees. */
export class FileDiff {
  private readonly before: FileVersion | undefined;
  private readonly after: FileVersion | undefined;
  private readonly memory: string;

  readonly change: FileChange;
  private readonly splices: Splice[] = [];
  private readonly contentHunks: Hunk[];
  private readonly modeHunk?: Hunk;

  /** `cacheDirectory` stores the hunk boundaries of partially reverted files. */
  constructor(file: string, before: FileVersion | undefined, after: FileVersion | undefined, cacheDirectory: string) {
    this.before = before;
    this.after = after;
    this.memory = cacheDirectory;
    const [oldContent, newContent] = [before?.content ?? EMPTY, after?.content ?? EMPTY];
    const binary = isBinary(oldContent) || isBinary(newContent) || [before?.mode, after?.mode].includes(SUBMODULE_MODE);
    if (isRegular(before) && isRegular(after)) {
      if (before?.mode !== after?.mode) this.modeHunk = createEmptyHunk(file, 'mode');
      if (!binary) this.splices = this.loadSplices(newContent) ?? findSplices(oldContent, newContent);
      const isOpaque = binary && before?.id !== after?.id;
      this.contentHunks = isOpaque ? [createEmptyHunk(file, after?.id)] : createHunks(file, this.splices);
    } else {
      const whole = createEmptyHunk(file, [after?.mode, after?.id]);
      const [removed, added] = binary ? [[], []] : [toDisplayLines(oldContent), toDisplayLines(newContent)];
      this.contentHunks = [{ ...whole, removed, added, oldLines: removed.length, newLines: added.length }];
    }
    const hunks = this.modeHunk ? [...this.contentHunks, this.modeHunk] : this.contentHunks;
    this.change = {
      path: file,
      status: !before ? 'added' : after ? 'modified' : 'deleted',
      additions: hunks.reduce((sum, hunk) => sum + hunk.newLines, 0),
      deletions: hunks.reduce((sum, hunk) => sum + hunk.oldLines, 0),
      binary,
      hunks,
    };
  }

  /** Returns the file with the `rejected` hunks reverted. `rejected` must contain at least one of its hunk ids. */
  revertHunks(rejected: Set<string>): FileUpdate {
    const { before, after, modeHunk } = this;
    if (!before || !after || this.change.hunks.every(({ id }) => rejected.has(id))) return before;
    const mode = modeHunk && rejected.has(modeHunk.id) ? before.mode : after.mode;
    const kept = this.contentHunks.map(({ id }) => !rejected.has(id));
    if (kept.every(Boolean)) return { mode, id: after.id };
    if (!kept.includes(true)) return { mode, id: before.id };
    const splices = this.splices.filter((_, index) => kept[index]);
    const content = applySplices(before.content, splices);
    this.saveSplices(content, splices);
    return { mode, content };
  }

  // Splices are cached because a new diff may align repeated lines differently, which would change the hunks that the
  // user has accepted.
  private getCachePath(content: Buffer): string {
    return path.join(this.memory, hashContent([this.before?.id, content.toString('latin1')]));
  }

  private saveSplices(content: Buffer, splices: Splice[]): void {
    const file = this.getCachePath(content);
    fs.mkdirSync(this.memory, { recursive: true });
    fs.writeFileSync(`${file}.${process.pid}`, JSON.stringify(splices));
    renamePath(`${file}.${process.pid}`, file);
  }

  private loadSplices(content: Buffer): Splice[] | undefined {
    const file = this.getCachePath(content);
    return fs.existsSync(file) ? (JSON.parse(fs.readFileSync(file, 'utf8')) as Splice[]) : undefined;
  }
}
