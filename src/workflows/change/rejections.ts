import { FixproofError } from '../../common/errors.ts';
import { hashContent } from '../../common/text/format.ts';
import { applySplices, createHunks, type FileChange, findSplices } from '../../git/diff/hunks.ts';
import type { Trees } from '../../git/trees.ts';
import type { Rejection } from '../../journal/schema/shared.ts';
import { areAdjacent, createAnchor } from './hunk-anchors.ts';

/** Returns one rejection for each of `files`, the changes of `tree`, that has any of `hunkIds`. */
export function createRejections(tree: string, files: FileChange[], hunkIds: string[]): Rejection[] {
  const rejectedIds = new Set(hunkIds);
  return files.flatMap(({ path, hunks }) => {
    const rejected = hunks.filter(({ id }) => rejectedIds.has(id)).map(createAnchor);
    const keptHunkIds = hunks.map(({ id }) => id).filter((id) => !rejectedIds.has(id));
    const id = hashContent(rejected.map((hunk) => hunk.id));
    return rejected.length ? [{ id, path, tree, hunks: rejected, keptHunkIds }] : [];
  });
}

/** Returns `tree` with the hunks of `rejection` added again. Throws if their lines have been changed since. */
export async function restoreRejectedHunks(trees: Trees, tree: string, rejection: Rejection): Promise<string> {
  const { path } = rejection;
  const hunkIds = rejection.hunks.map(({ id }) => id);
  const sides = [trees.baseTree, rejection.tree, await trees.revertHunks(rejection.tree, hunkIds), tree];
  const [base, original, reverted, current] = await Promise.all(sides.map((side) => trees.read(side, path)));
  const isUnchanged = reverted && current ? reverted.equals(current) : reverted === current;
  if (isUnchanged) return trees.copyPaths(tree, rejection.tree, [path]);

  const conflict = new FixproofError(
    'usage',
    `The rejection cannot be undone: those lines of ${path} have changed since.`,
  );
  if (!base || !original || !current) throw conflict;
  const listEdits = (content: Buffer) => {
    const splices = findSplices(base, content);
    return createHunks(path, splices).map((hunk, index) => ({ hunk, splice: splices[index] as (typeof splices)[0] }));
  };
  const restored = listEdits(original).filter(({ hunk }) => hunkIds.includes(hunk.id));
  const kept = listEdits(current).filter(({ hunk }) => !hunkIds.includes(hunk.id));
  if (!restored.length || kept.some(({ hunk }) => restored.some((other) => areAdjacent(hunk, other.hunk))))
    throw conflict;
  const splices = [...kept, ...restored].map(({ splice }) => splice).sort((a, b) => a.at - b.at);
  return trees.compose(tree, [{ path, content: applySplices(base, splices) }]);
}
