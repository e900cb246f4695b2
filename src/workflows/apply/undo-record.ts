import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import type { FileEdit } from './merge-edits.ts';

// Stored in the run's directory, so that undo still works after a window reload.
const getRecordPath = (runDirectory: string) => path.join(runDirectory, 'undo-apply');

export const isApplied = (runDirectory: string): boolean => fs.existsSync(getRecordPath(runDirectory));

export function writeUndoRecord(runDirectory: string, edits: FileEdit[]): void {
  if (edits.length) fs.writeFileSync(getRecordPath(runDirectory), v8.serialize(edits));
  else fs.rmSync(getRecordPath(runDirectory), { force: true });
}

export const readUndoRecord = (runDirectory: string): FileEdit[] =>
  v8.deserialize(fs.readFileSync(getRecordPath(runDirectory))) as FileEdit[];
