import { FixproofError } from '../../common/errors.ts';
import { listPathsBetween } from '../../git/ancestry.ts';
import { chooseBase } from '../../git/base-commit.ts';
import { openRepository, type Repository } from '../../git/repository.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import type { Frontend } from '../engine/frontend.ts';
import { loadProjectContext } from './project-context.ts';

export type CheckoutAccess = Pick<Frontend, 'settings' | 'unsavedFiles'>;

/**
 * Returns the checked-out commit as a run's start. If there is uncommitted work, `baseCommit` is a snapshot of it on top
 * of that commit.
 */
export async function startAtWorkingTree(
  opened: Repository,
  frontend: CheckoutAccess,
  reportOmission?: (text: string) => void,
): Promise<RunRepository> {
  const [head, { withScratchTrees }, { commitSnapshot, snapshotWorkingTree }] = await Promise.all([
    chooseBase(opened, { fetch: false }),
    import('../../stage/scratch.ts'),
    import('../../stage/working-tree.ts'),
  ]);
  const { root, baseCommit: headCommit } = head;
  const { policy } = await loadProjectContext(head, frontend);
  return withScratchTrees(root, headCommit, async (trees) => {
    const { current, omissions } = await snapshotWorkingTree(trees, policy, await frontend.unsavedFiles?.readAll());
    for (const omission of omissions) reportOmission?.(omission);
    if (current === trees.baseTree) return head;
    const baseCommit = await commitSnapshot(trees, current);
    const paths = await listPathsBetween(root, headCommit, baseCommit);
    return { ...head, baseCommit, uncommitted: { headCommit, paths } };
  });
}

/** Returns false if `repoPath` is not a repository with a commit. The run reports that error itself. */
export async function detectUncommittedWork(repoPath: string, frontend: CheckoutAccess): Promise<boolean> {
  const head = await openRepository(repoPath)
    .then((opened) => chooseBase(opened, { fetch: false }))
    .catch(() => undefined);
  if (!head) return false;
  const [{ policy }, { hasUncommittedWork }] = await Promise.all([
    loadProjectContext(head, frontend),
    import('../../stage/working-tree.ts'),
  ]);
  return hasUncommittedWork(head.root, policy, await frontend.unsavedFiles?.readAll());
}

/** A change is merged into the working tree only if it was made and proven on that working tree. */
export function assertValidDelivery({ deliver, workingTree }: RunRequest): void {
  if (deliver !== 'working-tree' || workingTree) return;
  throw new FixproofError('usage', '--deliver working-tree requires a run that starts from the working tree.');
}
