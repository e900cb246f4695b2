import { buildSection } from '../../agent/prompts.ts';
import { type ChangeDescription, describeTool } from '../../agent/tools/describe-tool.ts';
import { getErrorMessage } from '../../common/errors.ts';
import type { MessageBlock } from '../../common/message.ts';
import { formatList, hashContent, toSingleLine } from '../../common/text/format.ts';
import type { Services } from '../engine/step-context.ts';
import { Pause } from '../engine/transition.ts';
import { buildPatchBlocks, diffReadablePaths } from '../model/diff-blocks.ts';
import { formatForReview } from '../project/instructions.ts';

const MAX_REPLIES = 2;

export type DescriptionServices = Services<
  'journal' | 'models' | 'stages' | 'signal' | 'reportProgress' | 'loadProject'
>;

/**
 * Asks a model to describe the diff between the trees `from` and `to`. `context` is the earlier text. If the model does
 * not answer, the description names only the changed paths, so that delivery continues and says nothing outdated.
 */
export async function requestDescription(
  { journal, models, stages, signal, reportProgress, loadProject }: DescriptionServices,
  { from, to, context }: { from: string; to: string; context: MessageBlock[] },
): Promise<ChangeDescription> {
  const [trees, { playbook, getInstructions, policy }] = await Promise.all([stages.getTrees(), loadProject()]);
  const askModel = () =>
    models.ask<ChangeDescription | undefined>('review', {
      conversation: `describe-${hashContent([from, to])}`,
      // A constant turn id lets every step execution reuse the recorded answer.
      id: 'description',
      system: playbook.describe,
      tools: [describeTool],
      maxReplies: MAX_REPLIES,
      userMessages: 'ignore',
      buildOpening: async (brief) => [
        ...buildSection('project', formatForReview(await getInstructions([]))),
        ...context,
        ...buildPatchBlocks(await diffReadablePaths(trees, from, to, policy), brief),
      ],
      answerToolName: '`describe`',
    });
  try {
    // The sample's recording has no description.
    const description = journal.state.request.replay ? undefined : await askModel();
    if (description) return description;
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Pause) throw error;
    reportProgress(`The model did not describe the final change: ${getErrorMessage(error)}`);
  }
  const paths = (await trees.listChanges(to, from)).map(({ path }) => path);
  const pathList = formatList(paths, 'and');
  return { title: toSingleLine(`update ${pathList}`, 72), changes: toSingleLine(`Changes ${pathList}.`, 1000) };
}
