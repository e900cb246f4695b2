import type { GateDecision } from '../../journal/schema/events.ts';
import { hasUnhandledMessages } from '../../journal/state.ts';
import { appendGuidance } from '../engine/guidance.ts';
import type { Services } from '../engine/step-context.ts';
import type { Transition } from '../engine/transition.ts';
import { buildDiffBlocks } from '../model/diff-blocks.ts';
import { formatComment } from '../change/hunk-anchors.ts';

/** Returns to the fix step with the user's reply, hunk comments and edits, and resets the retry counts. */
export async function returnToModel(
  { journal, stages }: Services<'journal' | 'stages'>,
  decision: GateDecision,
): Promise<Transition> {
  const { hunkComments = [], editedByPerson: editedByUser, change, userMessageCount } = journal.state;
  const files = hunkComments.length && change ? await (await stages.getTrees()).listChanges(change.tree) : [];
  const messages = [decision.text, ...hunkComments.map((comment) => formatComment(comment, files))];
  const text = messages.filter(Boolean).join('\n');
  const diffBlocks = editedByUser ? await buildDiffBlocks(await stages.getTrees(), change?.tree) : [];
  const request = text || (hasUnhandledMessages(journal.state) ? 'See my next message.' : 'Try again.');
  const feedback = [
    ...diffBlocks.flatMap((block) =>
      'text' in block ? [`The maintainer edited your change. Keep it so:\n${block.text}`] : [],
    ),
    `The maintainer says:\n${request}`,
    'Answer a question in text, without editing. Then call `done` again.',
  ].join('\n');
  const data = {
    ...appendGuidance(journal.state, { ...decision, text }),
    hunkComments: [],
    rounds: {},
    review: null,
    editedByPerson: false,
    handledMessageCount: userMessageCount,
  };
  return { goTo: 'fix', feedback, data };
}

/** The `onUserMessage` of the steps after `fix`. The model loop delivers the message itself. */
export async function returnForUserMessage(services: Services<'journal' | 'stages'>): Promise<Transition> {
  const { editedByPerson: editedByUser, change } = services.journal.state;
  if (editedByUser && change) await services.stages.stageTree(change.tree);
  return returnToModel(services, { choice: 'reply' });
}
