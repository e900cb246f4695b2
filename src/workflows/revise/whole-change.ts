import { requireMergeBase } from '../../git/ancestry.ts';
import type { Ticket } from '../../common/ticket.ts';
import { CHANGE_TYPES, type ChangeType } from '../../journal/constants.ts';
import type { ReviseState } from '../../journal/state.ts';
import { describeStagedChange, getRunRepository } from '../change/staged-change.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import type { Transition } from '../engine/transition.ts';
import { evaluateProof, hasChangedExpectation, proveStagedChange } from '../steps/prove.ts';

const TYPES_BY_PREFIX: Record<string, ChangeType> = {
  fix: 'bug',
  feat: 'feature',
  perf: 'performance',
  refactor: 'refactor',
  docs: 'docs',
  chore: 'chore',
};

/** Reads the type from the pull request's labels or title. */
export function inferChangeType({ labels = [], title = '' }: Partial<Ticket> = {}): ChangeType | undefined {
  const prefix = /^(?:Draft: )?(fix|feat|perf|refactor|docs|chore)[(!:]/.exec(title)?.[1] ?? '';
  return CHANGE_TYPES.find((type) => labels.includes(type)) ?? TYPES_BY_PREFIX[prefix];
}

/** Proves the pull request with the staged change against its merge base, once for each tree. Undefined if it is empty. */
export async function proveWholeChange({
  journal,
  stages,
  createServicesAt,
  reportProgress,
}: Services<'journal' | 'stages' | 'createServicesAt' | 'reportProgress', ReviseState>) {
  const trees = await stages.getTrees();
  const { wholeChange: recorded, ticket, change, proof: roundProof } = journal.state;
  const tree = change?.tree ?? trees.baseTree;
  if (recorded?.tree === tree) return recorded;
  const forkPoint = await requireMergeBase(getRunRepository(journal.state));
  if (forkPoint === trees.baseCommit)
    return change && roundProof?.tree === tree ? { ...change, proof: roundProof } : undefined;

  reportProgress(`Proving the whole change against ${forkPoint.slice(0, 7)}`);
  const whole = createServicesAt(forkPoint);
  try {
    const wholeTrees = await whole.stages.getTrees();
    await wholeTrees.runGit(['unpack-objects', '-q'], { input: await trees.packTree(tree) });
    const { changesExistingCode } = await import('../../proof/change/existing-code.ts');
    const type = inferChangeType(ticket);
    const bug = type
      ? type === 'bug' || type === 'security'
      : await changesExistingCode(wholeTrees, tree, await wholeTrees.listChanges(tree));
    const proof = await (await whole.commands.getProver()).prove(tree, { bug });
    const wholeChange = { ...(await describeStagedChange(wholeTrees, tree)), proof };
    journal.record({ wholeChange });
    return wholeChange;
  } finally {
    await whole.stages.release({ keepStages: false });
  }
}

/**
 * Proves the run's edits against the pull request's head, so that loosening a test that it added is detected, and then the
 * whole pull request. Comments often ask for other behaviour, so a new expectation in such a test needs no approval.
 */
export async function evaluateRevision(
  services: Services<
    'journal' | 'stages' | 'commands' | 'createServicesAt' | 'reportProgress' | 'gates' | 'retry' | 'frontend',
    StateWith<ReviseState, 'change'>
  >,
): Promise<Transition | undefined> {
  const proof = await proveStagedChange(services, { bug: false });
  const whole = proof.verdict === 'failing' ? undefined : (await proveWholeChange(services))?.proof;
  const keepsBaseExpectations = whole?.verdict === 'proven' && !hasChangedExpectation(whole);
  const tests = proof.tests.filter(({ role }) => !keepsBaseExpectations || role !== 'changed-expectation');
  return evaluateProof(services, { ...proof, tests }, { bug: false });
}
