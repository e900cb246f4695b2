import { buildSection } from '../../agent/prompts.ts';
import type { MessageBlock } from '../../common/message.ts';
import type { Services } from '../engine/step-context.ts';
import type { CodeLocator } from './code-locator.ts';
import type { CodingTask } from './coding-agent.ts';
import { buildDiffBlocks, buildUncommittedBlocks } from './diff-blocks.ts';

interface BranchTaskOptions {
  promptName: CodingTask['promptName'];
  /** Describes the review findings or the failures to fix. */
  blocks: MessageBlock[];
  /** The same findings or failures, for which code excerpts are included. */
  locations: Parameters<CodeLocator['buildExcerptBlocks']>[0];
}

/** Creates the coding agent's task for `review` and `heal`, which have no investigation to continue. */
export function createBranchTask(
  { journal, locator, stages, loadProject }: Services<'journal' | 'locator' | 'stages' | 'loadProject'>,
  { promptName, blocks, locations }: BranchTaskOptions,
): CodingTask {
  return {
    promptName,
    listPaths: async () => locations.flatMap(({ path }) => path ?? []),
    async buildContext(brief) {
      const { guidance, change, repository } = journal.state;
      return [
        ...blocks,
        ...buildSection('maintainer', guidance?.join('\n')),
        ...(await buildUncommittedBlocks({ stages, loadProject }, repository)),
        ...(brief ? [] : await locator.buildExcerptBlocks(locations, change)),
        ...(await buildDiffBlocks(await stages.getTrees(), change?.tree, brief)),
      ];
    },
  };
}
