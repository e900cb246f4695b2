import type { Services } from '../engine/step-context.ts';
import type { Transition } from '../engine/transition.ts';

/** Formats the staged change, then checks it against the guardrails. Returns a retry transition on a violation. */
export async function formatAndGuard({
  journal,
  stages,
  commands,
  guard,
}: Services<'journal' | 'stages' | 'commands' | 'guard'>): Promise<Transition | undefined> {
  let { change } = journal.state;
  if (!change) throw new Error('The fix turn ended without recording a change.');
  const formattedTree = await (await commands.getProver()).format(change.tree);
  if (formattedTree !== change.tree) {
    change = await stages.stageTree(formattedTree);
    journal.record({ change });
  }
  return guard.checkChange(change);
}
