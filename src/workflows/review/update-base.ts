import { formatCount, truncateMiddle } from '../../common/text/format.ts';
import { isAncestor } from '../../git/ancestry.ts';
import { resolveRevision } from '../../git/objects.ts';
import type { Proof } from '../../journal/schema/proof.ts';
import type { BaseUpdate } from '../../journal/schema/review.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import type { ReviewState } from '../../journal/state.ts';
import { retryAfterHookFailure } from '../delivery/commits.ts';
import { findFixPullRequest } from '../delivery/fix-pull-request.ts';
import { formatFeedback } from '../engine/guidance.ts';
import type { Services, StepContext } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { isRecoverableHalt, type Transition } from '../engine/transition.ts';
import { WORK_STAGE } from '../resources/run-stages.ts';
import { prefetchStageAndBaseline } from '../steps/prefetch.ts';
import { proveStagedChange, retryIfProofFailed } from '../steps/prove.ts';
import { diffResolution, type MergeResolution, type MergeState, resolveConflicts } from './conflicts.ts';
import { defineReviewStep, PREFLIGHT_KEYS, type StartedReviewState } from './define-step.ts';
import { assertChecked } from './fix-findings.ts';
import { setStatusLabel } from './labels.ts';
import { getReportOnlyReason, loadReviewSettings } from './settings.ts';

const MAX_RESOLUTION_CHARS = 40_000;

/** A merge that passed its proof and its gate. */
interface AcceptedMerge {
  proof: Proof;
  resolution: MergeResolution;
}

const getBaseTip = ({ baseCommit, trustedCommit = baseCommit }: RunRepository) => trustedCommit;

/** Returns how to bring the branch up to date with its base branch, or undefined to leave it as it is. */
async function chooseUpdateMethod(
  services: Services<'journal' | 'frontend' | 'consent' | 'getHost' | 'loadProject', StartedReviewState>,
): Promise<BaseUpdate['method'] | undefined> {
  const { journal, consent } = services;
  const { request, repository, memory, reviewing } = journal.state;
  const { update: method } = await loadReviewSettings(services);
  // A merge can only be delivered as a commit.
  const isCommitted = !repository.uncommitted && ['pr', 'branch'].includes(request.deliver);
  if (method === 'none' || !isCommitted || (await getReportOnlyReason(journal.state, consent))) return undefined;
  const { root, baseCommit: head } = repository;
  const baseTip = getBaseTip(repository);
  // Each rebase creates another branch, so a head is rebased only once, even if the base branch moves.
  const wasTried = reviewing.since === head && memory.baseTip && (method === 'rebase' || memory.baseTip === baseTip);
  const hasDiverged = !(await isAncestor(root, baseTip, head)) && !(await isAncestor(root, head, baseTip));
  // A protected branch stays behind while its fix pull request is open, and each run would merge again.
  return wasTried || !hasDiverged || (await findFixPullRequest(services)) ? undefined : method;
}

/** Stages and records git's merge of `baseTip`, including conflict markers. */
async function startMerge(
  { journal, stages }: Services<'journal' | 'stages'>,
  baseTip: string,
  method: BaseUpdate['method'],
): Promise<void> {
  const [{ mergeCommits }, trees] = await Promise.all([import('../../publish/base-update.ts'), stages.getTrees()]);
  const { tree, conflicts, report } = await mergeCommits(trees, trees.baseCommit, baseTip);
  const change = await stages.stageTree(tree);
  journal.record({ update: { method, conflicts, status: 'working', note: report }, change, floor: tree });
}

/** `startMerge` records `floor` and `change` together with this status. */
function isMerging<Context extends Services<'journal', ReviewState>>(
  services: Context,
): services is Context & Services<'journal', MergeState> {
  return services.journal.state.update?.status === 'working';
}

/** The base branch may have removed tests itself, so only `editedPaths` can count as weakened. */
const hasWeakenedTests = ({ tests, notes }: Proof, editedPaths: string[]): boolean =>
  tests.some(({ role, file }) => role === 'weakened' && editedPaths.includes(file ?? '')) ||
  notes.some((note) => editedPaths.some((path) => note.includes(path)));

/** Proves the staged merge and, if the model edited it, opens a gate. Returns a transition if it is not accepted. */
async function evaluateMerge(
  services: Services<'journal' | 'frontend' | 'gates' | 'retry' | 'stages' | 'commands', MergeState>,
): Promise<AcceptedMerge | { transition: Transition }> {
  const { journal, gates, retry, stages } = services;
  const proof = await proveStagedChange(services, { bug: false });
  const resolution = await diffResolution(await stages.getTrees(), journal.state.floor, proof.tree);
  assertChecked(services, proof);
  if (proof.verdict === 'failing' || hasWeakenedTests(proof, resolution.paths)) {
    const transition = await retryIfProofFailed(retry, proof);
    if (transition) return { transition };
  } else if (resolution.paths.length && gates.isGated('approve')) {
    const question = { title: 'Accept this resolution of the merge?', detail: resolution.patch };
    const decision = await gates.confirmStep(question, { always: true });
    if (decision.choice === 'reply') return { transition: { goTo: 'update', feedback: formatFeedback(decision) } };
  }
  return { proof, resolution };
}

const formatMergeTitle = ({
  repository: { baseBranch = 'the base branch' },
  head,
}: Pick<MergeState, 'repository' | 'head'>) => `Merge ${baseBranch}${head ? ` into ${head.branch}` : ''}`;

/** Makes `mergeCommit`, or its rebased form, the run's base, so that later proofs exclude the base branch's changes. */
async function moveBaseToMerge(
  { stages, signal }: Services<'stages' | 'signal'>,
  state: Pick<MergeState, 'repository' | 'head' | 'update'>,
  mergeCommit: string,
  { proof, resolution }: AcceptedMerge,
): Promise<Transition> {
  const [{ importCommit, replayCommits }, trees] = await Promise.all([
    import('../../publish/base-update.ts'),
    stages.getTrees(),
  ]);
  const { repository, head, update } = state;
  const { root, baseBranch = 'the base branch' } = repository;
  const baseTip = getBaseTip(repository);
  const isRebase = update.method === 'rebase';
  const baseCommit = isRebase ? await replayCommits(trees, baseTip, mergeCommit, signal) : mergeCommit;
  await importCommit(trees, baseCommit, baseTip);
  const tree = (await resolveRevision(root, baseCommit, 'tree')) as string;
  const conflictNote = update.conflicts.length
    ? `, resolving conflicts in ${formatCount(update.conflicts.length, 'file')}`
    : '';
  const note = `${isRebase ? 'Rebased onto' : 'Merged in'} ${baseBranch}${conflictNote}.`;
  return {
    baseCommit,
    data: {
      resolution: {
        paths: [...update.conflicts, ...resolution.paths],
        patch: truncateMiddle(resolution.patch, MAX_RESOLUTION_CHARS),
      },
      update: { ...update, status: 'done', note },
      fix: { title: formatMergeTitle(state), changes: note, confidence: 1 },
      change: { tree, files: [] },
      keptProof: { ...proof, tree },
      floor: null,
      rounds: {},
      ...(isRebase && head && { head: { ...head, divertTo: `${head.branch}-rebased` } }),
    },
  };
}

/** Evaluates and commits the staged merge. If a commit hook edits it, evaluates it again. */
async function commitMerge(
  services: Services<
    'journal' | 'frontend' | 'gates' | 'retry' | 'stages' | 'commands' | 'guard' | 'signal',
    MergeState
  >,
): Promise<Transition> {
  const { journal, retry, stages, commands, guard, signal } = services;
  let merge = await evaluateMerge(services);
  if ('transition' in merge) return merge.transition;

  const { commitTree } = await import('../../publish/commit.ts');
  const { repository, wantedBranch, floor: mergeTree } = journal.state;
  const shell = await commands.createShellWithDependencies(WORK_STAGE);
  const result = await commitTree(shell, merge.proof.tree, formatMergeTitle(journal.state), {
    branch: wantedBranch,
    parents: [repository.baseCommit, getBaseTip(repository)],
    merged: mergeTree,
    signal,
  });
  if ('hookOutput' in result) return retryAfterHookFailure(retry, result.hookOutput);
  if (result.tree !== merge.proof.tree) {
    journal.record({ change: await stages.stageTree(result.tree) });
    const retryTransition = await guard.checkChange(journal.state.change, { mergeTree });
    if (retryTransition) return retryTransition;
    merge = await evaluateMerge(services);
    if ('transition' in merge) return merge.transition;
  }
  return moveBaseToMerge(services, journal.state, result.id, merge);
}

/** The body of an update step. `chooseMethod` is called once, and returns undefined to leave the branch as it is. */
export async function mergeBaseBranch(
  context: StepContext<StateWith<ReviewState, 'repository'>>,
  chooseMethod: () => Promise<BaseUpdate['method'] | undefined>,
): Promise<Transition | undefined> {
  const { journal, execution, stages } = context;
  if (!journal.state.update) {
    const method = await chooseMethod();
    if (!method) return undefined;
    await startMerge(context, getBaseTip(journal.state.repository), method);
  }
  if (!isMerging(context)) return undefined;
  const { update } = context.journal.state;
  try {
    return (await resolveConflicts(context, execution.feedback)) ?? (await commitMerge(context));
  } catch (error) {
    if (!isRecoverableHalt(error)) throw error;
    // Discard the merge, and continue without it.
    const note = `The base branch was not merged in. ${error.message}`;
    const change = await stages.stageTree((await stages.getTrees()).baseTree);
    return { data: { update: { ...update, status: 'failed', note }, change, proof: null, floor: null, rounds: {} } };
  }
}

/** Merges the base branch into a branch that is behind it, or rebases the branch. */
export const updateStep = defineReviewStep({
  name: 'update',
  requires: [...PREFLIGHT_KEYS, 'wantedBranch'],
  retryTarget: 'update',
  prefetch: prefetchStageAndBaseline,
  run: (context) =>
    mergeBaseBranch(context, async () => {
      const method = await chooseUpdateMethod(context);
      if (method) await setStatusLabel(context, 'running');
      return method;
    }),
});
