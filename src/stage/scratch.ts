import fs from 'node:fs';
import path from 'node:path';
import { getStagesPath } from '../common/files/home.ts';
import { removeRecursively } from '../common/files/remove.ts';
import { Stage } from './stage.ts';
import { Trees } from '../git/trees.ts';

/** Calls `action` with a temporary `Trees`, for work outside a run. Removes it and its stages afterwards. */
export async function withScratchTrees<T>(
  root: string,
  baseCommit: string,
  action: (trees: Trees) => Promise<T>,
): Promise<T> {
  const parent = getStagesPath('scratch');
  fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
  const directory = fs.mkdtempSync(path.join(parent, `${process.pid}-`));
  let trees: Trees | undefined;
  try {
    trees = await Trees.open(root, baseCommit, directory);
    return await action(trees);
  } finally {
    if (trees) await Stage.closeAll(trees);
    await removeRecursively(directory);
  }
}
