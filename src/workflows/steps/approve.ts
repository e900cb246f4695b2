import type { Proof } from '../../journal/schema/proof.ts';
import { isProofStale } from '../../journal/state.ts';
import type { Services } from '../engine/step-context.ts';
import { defineStep } from '../engine/step.ts';
import { Pause } from '../engine/transition.ts';
import { confirmProvenChange } from './proof-gate.ts';
import { returnForUserMessage, returnToModel } from './return-to-model.ts';
import { formatCount, formatLocation } from '../../common/text/format.ts';
import { findReaddedHunks } from '../change/hunk-anchors.ts';

/** Records which tests depend on each hunk. Runs while the user reads the diff. */
async function attributeHunks(
  { journal, commands }: Services<'journal' | 'commands'>,
  proof: Proof,
  signal: AbortSignal,
): Promise<void> {
  if (journal.state.hunkNeeds?.tree === proof.tree) return;
  const needs = await (await commands.getProver()).findHunkNeeds(proof.tree, proof, { signal });
  if (!signal.aborted) journal.record({ hunkNeeds: { tree: proof.tree, needs } });
}

/** Records the hunks that the model has added again after the user rejected them, and returns a warning for each. */
async function flagReaddedHunks({ journal, stages }: Services<'journal' | 'stages'>, tree: string): Promise<string[]> {
  const { rejections, editedByPerson: editedByUser } = journal.state;
  if (rejections?.length && !editedByUser) {
    const files = await (await stages.getTrees()).listChanges(tree);
    journal.record({ readdedHunks: findReaddedHunks(files, rejections) });
  }
  const { readdedHunks = [] } = journal.state;
  return readdedHunks.map((hunk) => `The model has restored a hunk that you rejected: ${formatLocation(hunk)}`);
}

export const approveStep = defineStep({
  name: 'approve',
  requires: ['change', 'proof'],
  gatedAt: ['guided', 'confirm-diff'],
  onUserMessage: returnForUserMessage,
  async run(context) {
    const { journal, stages, reportProgress } = context;
    const { proof } = journal.state;
    const readdedWarnings = await flagReaddedHunks(context, journal.state.change.tree);
    const decision = await confirmProvenChange(
      context,
      {
        title: 'Accept this change?',
        detail: [`${proof.verdict}: ${proof.summary}`, ...readdedWarnings].join('\n'),
        offers: ['choose-delivery'],
      },
      {
        always: proof.verdict === 'failing' || journal.state.editedByPerson || readdedWarnings.length > 0,
        firstTask: (signal) => attributeHunks(context, proof, signal),
      },
    );

    if (journal.state.editedByPerson) await stages.stageTree(journal.state.change.tree);
    if (decision?.choice === 'reply') return returnToModel({ journal, stages }, decision);
    if (!decision || isProofStale(journal.state)) return { goTo: 'prove' };
    if (!journal.state.change.files.length)
      throw new Pause({ outcome: 'cancelled', reason: 'Every hunk was rejected.' });
    const { hunkComments = [], rejections, readdedHunks = [] } = journal.state;
    if (hunkComments.length)
      reportProgress(`Approved without sending ${formatCount(hunkComments.length, 'comment')} to the model`);
    // Approving a hunk that was added again withdraws its rejection.
    const remainingRejections = rejections?.filter(({ id }) => !readdedHunks.some(({ rejection }) => rejection === id));
    const data = { hunkComments: [], readdedHunks: [], rejections: remainingRejections };
    return { data: { ...data, ...(decision.delivery && { delivery: decision.delivery }) } };
  },
});
