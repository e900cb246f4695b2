import { hashContent } from '../../common/text/format.ts';
import type { Trees } from '../../git/trees.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { Savepoint, StagedChange } from '../../journal/schema/shared.ts';
import type { ChangeGuard } from '../change/guardrails.ts';
import type { RetryPolicy } from '../engine/retry.ts';
import type { Services } from '../engine/step-context.ts';
import type { Transition } from '../engine/transition.ts';
import { WORK_STAGE } from '../resources/run-stages.ts';
import { formatCommitMessage } from './naming.ts';
import type { CommitState } from './state.ts';
import { applyMessageEdits } from './gate-drafts.ts';

type CommitServices = Services<
  'journal' | 'stages' | 'commands' | 'guard' | 'retry' | 'signal' | 'reportProgress' | 'loadProject',
  CommitState
>;

export interface CommitRef {
  id: string;
  tree: string;
}

export const retryAfterHookFailure = (retry: RetryPolicy, hookOutput: string): Transition =>
  retry.request(
    `A git hook refused the change:\n${hookOutput}\nFix this.`,
    `A git hook refuses the change: ${hookOutput}`,
  );

/** Checks `change` against the guardrails, then returns to the prove step. */
export const guardAndProveAgain = async (guard: ChangeGuard, change: StagedChange): Promise<Transition> =>
  (await guard.checkChange(change)) ?? { goTo: 'prove' };

export const formatSavepointMessage = async (
  state: CommitState,
  subjectTemplate: string | undefined,
  trailer: string | undefined,
): Promise<string> => [await formatCommitMessage(state, subjectTemplate), trailer].filter(Boolean).join('\n\n');

/** Returns the state update that plans a commit for the staged tree, and starts the next finding or round from it. */
export async function createSavepoint(
  state: CommitState,
  { key, subjectTemplate, trailer }: { key: string; subjectTemplate: string | undefined; trailer?: string },
): Promise<RunData> {
  const { tree } = state.change;
  const message = await formatSavepointMessage(state, subjectTemplate, trailer);
  const wasRetried = Object.values(state.rounds ?? {}).some(Boolean);
  return {
    savepoints: [...(state.savepoints ?? []), { key, tree, message, trailer, wasRetried }],
    floor: tree,
    rounds: {},
  };
}

/** Applies the edits of `paths` between `lastTree` and `finalTree` to `tree`. A conflicting file takes its content from `finalTree`. */
async function applyLaterEdits(
  trees: Trees,
  tree: string,
  lastTree: string,
  finalTree: string,
  paths: string[],
): Promise<string> {
  const { mergeThreeWay } = await import('../../git/diff/merge.ts');
  const sides = await Promise.all([lastTree, tree, finalTree].map((side) => trees.readMany(side, paths)));
  const edits: { path: string; content: Buffer }[] = [];
  for (const path of paths) {
    const [base, ours, theirs] = sides.map((files) => files.get(path));
    const merged = base && ours && theirs && (await mergeThreeWay({ base, ours, theirs }));
    if (merged && !merged.conflicts) edits.push({ path, content: merged.content });
  }
  return trees.compose(await trees.copyPaths(tree, finalTree, paths), edits);
}

/**
 * Returns the commits that are not yet published. The last one has exactly the staged tree. Edits made after the last
 * savepoint, by the user, a reviewer or a hook, are applied to each commit, so that no rejected code is in the history.
 */
export async function planCommits(
  trees: Trees,
  state: CommitState,
  subjectTemplate: string | undefined,
): Promise<Savepoint[]> {
  const { savepoints = [], published, change } = state;
  const startTree = published?.tree ?? trees.baseTree;
  if (change.tree === startTree) return [];
  const last = savepoints.at(-1);
  if (!last)
    return applyMessageEdits(
      [{ key: 'change', tree: change.tree, message: await formatCommitMessage(state, subjectTemplate) }],
      state,
    );

  const { listChangedPaths } = await import('../../stage/files/evaluate-change.ts');
  const editedPaths = new Set(await listChangedPaths(trees, change.tree, last.tree));
  const commits: Savepoint[] = [];
  for (const savepoint of savepoints) {
    const paths = (await listChangedPaths(trees, savepoint.tree, startTree)).filter((path) => editedPaths.has(path));
    const tree =
      savepoint === last ? change.tree : await applyLaterEdits(trees, savepoint.tree, last.tree, change.tree, paths);
    if (tree !== (commits.at(-1)?.tree ?? startTree)) commits.push({ ...savepoint, tree });
  }
  return applyMessageEdits(commits, state);
}

/** Creates the planned commits and records the newest. Returns a transition instead if a hook fails or edits files. */
export async function commitChange(
  { journal, stages, commands, guard, retry, signal, reportProgress, loadProject }: CommitServices,
  branch: string,
): Promise<{ commit: CommitRef } | { transition: Transition }> {
  const [trees, { config }] = await Promise.all([stages.getTrees(), loadProject()]);
  const plan = await planCommits(trees, journal.state, config.commit);
  if (journal.state.commit?.drafts === hashContent(plan)) return { commit: journal.state.commit };

  const { commitTree } = await import('../../publish/commit.ts');
  const commitIds = { ...journal.state.commitIds };
  let tip = journal.state.published ?? { id: trees.baseCommit, tree: trees.baseTree };
  for (const { key, tree, message } of plan) {
    const shell = await commands.createShellWithDependencies(WORK_STAGE);
    const result = await commitTree(shell, tree, message, { branch, parents: [tip.id], signal });
    if ('hookOutput' in result) {
      await stages.stageTree(journal.state.change.tree);
      return { transition: retryAfterHookFailure(retry, result.hookOutput) };
    }
    tip = result;
    commitIds[key] = result.id;
  }
  if (tip.tree === journal.state.change.tree) {
    journal.record({ commit: { ...tip, drafts: hashContent(plan) }, commitIds });
    return { commit: tip };
  }

  reportProgress('A commit hook changed the files, so they are proven again');
  journal.record({ change: await stages.stageTree(tip.tree) });
  const updatedPlan = await planCommits(trees, journal.state, config.commit);
  journal.record({ commit: { ...tip, drafts: hashContent(updatedPlan) }, commitIds });
  return { transition: await guardAndProveAgain(guard, journal.state.change) };
}
