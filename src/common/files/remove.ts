import fs from 'node:fs';
import path from 'node:path';

/** Recursively restores the owner's permissions on directories. Does not follow symlinks. */
export function makeDirectoriesWritable(directory: string): void {
  const stats = fs.lstatSync(directory, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return;
  if ((stats.mode & 0o700) !== 0o700) fs.chmodSync(directory, stats.mode | 0o700);
  for (const entry of fs.readdirSync(directory, { withFileTypes: true })) {
    if (entry.isDirectory()) makeDirectoriesWritable(path.join(directory, entry.name));
  }
}

/** Removes a directory or a file. Symlinks and junctions are removed, never followed. */
export async function removeRecursively(directory: string): Promise<void> {
  const remove = () => fs.promises.rm(directory, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(() => {
    makeDirectoriesWritable(directory);
    return remove();
  });
}
