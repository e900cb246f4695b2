import fs from 'node:fs';
import path from 'node:path';
import type { LayoutEntry, FileLayout } from '../../guard/path-resolution.ts';

function readItem(file: string): LayoutEntry | undefined {
  try {
    const stats = fs.lstatSync(file);
    if (stats.isSymbolicLink()) return { kind: 'link', to: fs.readlinkSync(file) };
    // The native real path normalizes letter case and 8.3 short names.
    return { kind: stats.isDirectory() ? 'directory' : 'file', name: path.basename(fs.realpathSync.native(file)) };
  } catch {
    // A path that cannot be inspected cannot be opened either.
    return undefined;
  }
}

function listFilesRecursively(directory: string): string[] {
  if (readItem(directory)?.kind !== 'directory') return [];
  return fs.readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
    if (!entry.isDirectory()) return entry.name;
    return listFilesRecursively(path.join(directory, entry.name)).map((file) => `${entry.name}/${file}`);
  });
}

export function createDiskLayout(root: string): FileLayout {
  return {
    roots: [root, fs.realpathSync.native(root)],
    getEntry: (file) => readItem(path.join(root, file)),
    listFiles: (directory) => listFilesRecursively(path.join(root, directory)),
  };
}
