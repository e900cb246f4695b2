import fs from 'node:fs';
import path from 'node:path';
import { mergeThreeWay } from '../../git/diff/merge.ts';

/** One file's change. An undefined `from` or `to` means that the file does not exist on that side. */
export interface FileEdit {
  path: string;
  from?: Buffer;
  to?: Buffer;
  /** Set only if the edit changes the executable bit. */
  executable?: boolean;
}

/** The unsaved content of a file that is open in an editor. */
export interface UnsavedText {
  content: Buffer;
  replace(content: Buffer): Promise<void>;
}

export type UnsavedTextProvider = (file: string) => Promise<UnsavedText | undefined>;

export interface WorkingTreeMerge {
  /** The root of the working tree. The paths below are relative to it. */
  root: string;
  /** Files that now contain conflict markers. */
  conflicted: string[];
  /** Files that could not be merged and were not modified. */
  skipped: string[];
  /** The inverse edits. Merging them reverts the change and keeps later edits. */
  undo: FileEdit[];
}

const EMPTY_BUFFER = Buffer.alloc(0);

const isSameText = (a: Buffer, b: Buffer) =>
  a.toString('latin1').replaceAll('\r\n', '\n') === b.toString('latin1').replaceAll('\r\n', '\n');

/** Returns false if a component of `file` is a symbolic link or has the wrong type, which would redirect the write. */
function isPlainPath(root: string, file: string): boolean {
  const names = file.split('/');
  return names.every((_name, index) => {
    const stats = fs.lstatSync(path.join(root, ...names.slice(0, index + 1)), { throwIfNoEntry: false });
    return !stats || (index === names.length - 1 ? stats.isFile() : stats.isDirectory());
  });
}

async function mergeContent({ from, to }: FileEdit, ours?: Buffer): Promise<{ content?: Buffer; conflicts: number }> {
  if (!to) return ours && !(from && isSameText(ours, from)) ? { content: ours, conflicts: 1 } : { conflicts: 0 };
  if (!ours) return from ? { conflicts: 1 } : { content: to, conflicts: 0 };
  return mergeThreeWay({ base: from ?? EMPTY_BUFFER, ours, theirs: to });
}

function writeFile(file: string, content: Buffer | undefined, executable: boolean | undefined): void {
  if (!content) return fs.rmSync(file, { force: true });
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  if (executable === undefined) return;
  const { mode } = fs.statSync(file);
  fs.chmodSync(file, executable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111);
}

/**
 * Merges `edits` into the unsaved text of a file if it has any, or else on disk. Rolls all of them back on an error.
 */
export async function mergeIntoWorkingTree(
  root: string,
  edits: FileEdit[],
  getUnsavedText: UnsavedTextProvider,
): Promise<WorkingTreeMerge> {
  const merged: WorkingTreeMerge = { root, conflicted: [], skipped: [], undo: [] };
  const rollbacks: (() => unknown)[] = [];

  async function mergeFile(edit: FileEdit): Promise<unknown> {
    const file = path.join(root, edit.path);
    if (!isPlainPath(root, edit.path)) return merged.skipped.push(edit.path);
    const unsaved = await getUnsavedText(file);
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    const ours = unsaved?.content ?? (stats && fs.readFileSync(file));
    const { content, conflicts } = await mergeContent(edit, ours);
    const unchanged = ours && content ? ours.equals(content) : ours === content;
    if ((unchanged && conflicts) || (unsaved && !content)) return merged.skipped.push(edit.path);
    if (unchanged && edit.executable === undefined) return;
    const wasExecutable = edit.executable !== undefined || !content ? stats && !!(stats.mode & 0o100) : undefined;
    const write = (bytes: Buffer | undefined, executable?: boolean) =>
      unsaved && bytes ? unsaved.replace(bytes) : writeFile(file, bytes, executable);
    rollbacks.unshift(() => write(ours, wasExecutable));
    await write(content, edit.executable);
    if (conflicts) merged.conflicted.push(edit.path);
    return merged.undo.push({ path: edit.path, from: content, to: ours, executable: wasExecutable });
  }

  try {
    for (const edit of edits) await mergeFile(edit);
  } catch (error) {
    // Rolling back the failed write may fail too; the other rollbacks must still run.
    for (const rollback of rollbacks) await Promise.allSettled([Promise.resolve().then(rollback)]);
    throw error;
  }
  return merged;
}

/** Returns one sentence for each kind of file that needs the user's attention after `merge`. */
export const describeMergeProblems = ({ conflicted, skipped }: WorkingTreeMerge): string[] => [
  ...(conflicted.length
    ? [`Your own edits conflict in ${conflicted.join(', ')}; both versions are marked there.`]
    : []),
  ...(skipped.length ? [`Left unchanged because they could not be merged: ${skipped.join(', ')}.`] : []),
];
