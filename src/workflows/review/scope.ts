import { findMergeBase, listPathsBetween, requireMergeBase } from '../../git/ancestry.ts';
import { ensureCommitObjects } from '../../git/private-repository.ts';
import type { Services } from '../engine/step-context.ts';
import type { StartedReviewState } from './define-step.ts';
import { isReadableDiff } from '../model/diff-blocks.ts';

export interface ReviewScope {
  paths: string[];
  patch: string;
}

/** Returns the paths changed by the commits of `baseTip` that were merged between `since` and `head`, even if the merge dropped them. */
async function listMergedBasePaths(root: string, baseTip: string, since: string, head: string): Promise<string[]> {
  const [oldMergeBase, newMergeBase] = await Promise.all(
    [since, head].map((commit) => findMergeBase(root, baseTip, commit)),
  );
  return oldMergeBase && newMergeBase ? listPathsBetween(root, oldMergeBase, newMergeBase) : [];
}

/**
 * Returns the paths that the branch has changed since the last review, plus those of the model's merge resolution,
 * and the branch's diff. The diff omits generated files and files that the policy does not allow to be read.
 */
export async function computeReviewScope(
  { stages, loadProject }: Services<'stages' | 'loadProject'>,
  {
    repository,
    reviewing: { head, since },
    resolution,
  }: Pick<StartedReviewState, 'repository' | 'reviewing' | 'resolution'>,
): Promise<ReviewScope> {
  const { root, baseCommit, trustedCommit = baseCommit } = repository;
  const forkPoint = await requireMergeBase(repository);
  const pushedPaths = since && new Set(await listPathsBetween(root, since, head));
  const mergedPaths = new Set(since && (await listMergedBasePaths(root, trustedCommit, since, head)));
  const isUnreviewed = (path: string) => !pushedPaths || pushedPaths.has(path) || mergedPaths.has(path);
  const branchPaths = (await listPathsBetween(root, forkPoint, baseCommit)).filter(isUnreviewed);
  const paths = [...new Set([...branchPaths, ...(resolution?.paths ?? [])])];
  if (!branchPaths.length) return { paths, patch: '' };

  const [trees, { policy }] = await Promise.all([
    stages.getTrees(),
    loadProject(),
    ensureCommitObjects(root, since ?? forkPoint),
    mergedPaths.size && ensureCommitObjects(root, forkPoint),
  ]);
  const diffPaths = branchPaths.filter((path) => isReadableDiff(path, policy));
  // Compare `mergedPaths` with the base branch, because only that diff shows changes that a merge dropped.
  const oldTree = await trees.copyPaths(
    await trees.copyPaths(trees.baseTree, since ?? forkPoint, diffPaths),
    forkPoint,
    diffPaths.filter((path) => mergedPaths.has(path)),
  );
  const patch = await trees.runGit(['diff-tree', '-p', '-M', '-U8', oldTree, trees.baseTree]);
  return { paths, patch: patch.toString() };
}
