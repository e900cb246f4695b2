import { evaluateAction } from '../../guard/policy.ts';
import type { ReviseRunData } from '../../journal/schema/revise.ts';
import { DEFAULT_POLICY } from '../../publish/guardrails.ts';
import type { Transition } from '../engine/transition.ts';
import { commitChange } from './commits.ts';
import type { DeliveryState, PublishServices } from './state.ts';

type LocalBranch = NonNullable<ReviseRunData['localBranch']>;

/** Returns the run's local branch, unless it is protected, or the user has moved it or checked it out. */
export async function findExtensibleBranch({ repository, localBranch, commit }: DeliveryState) {
  if (!localBranch) return undefined;
  const { name: branch, sha } = localBranch;
  const { verdict } = evaluateAction({ kind: 'commit', branch, defaultBranch: repository.baseBranch }, DEFAULT_POLICY);
  const { isUntouched } = await import('../../publish/branch.ts');
  // An interrupted run may already have advanced the branch to `commit`.
  const matches = await Promise.all([sha, commit?.id ?? sha].map((id) => isUntouched(repository.root, branch, id)));
  return verdict === 'allow' && matches.includes(true) ? localBranch : undefined;
}

/** Adds the run's commits to the local branch. Returns undefined if the user has moved it or checked it out meanwhile. */
export async function extendLocalBranch(services: PublishServices, { name, sha }: LocalBranch) {
  const result = await commitChange(services, name);
  if ('transition' in result) return result.transition;
  const { advanceBranch, copyCommitToRepository, isUntouched } = await import('../../publish/branch.ts');
  const trees = await services.stages.getTrees();
  await copyCommitToRepository(trees, result.commit.id);
  await advanceBranch(trees.root, name, sha, result.commit.id);
  if (!(await isUntouched(trees.root, name, result.commit.id))) return undefined;
  const delivered = { outcome: 'delivered', reason: `Committed to the local branch ${name}.` } as const;
  return { data: { branch: name, conclusion: delivered } } satisfies Transition;
}
