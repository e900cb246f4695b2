import type { PromptName } from '../../agent/playbook.ts';
import { buildInvestigationBlocks, buildSection, buildTicketBlocks } from '../../agent/prompts.ts';
import type { Settings } from '../../config/schema.ts';
import type { ResolveState } from '../../journal/state.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import type { CodingTask } from '../model/coding-agent.ts';
import { buildDiffBlocks, buildUncommittedBlocks } from '../model/diff-blocks.ts';
import { WORK_STAGE } from '../resources/run-stages.ts';

type TicketState = StateWith<ResolveState, 'ticket'>;

interface TicketTaskOptions {
  /** The playbook's prompts for this turn. */
  promptNames: PromptName[];
  stageName?: string;
}

/** Whether the fix continues the investigation's conversation, and so reuses its prompt cache. */
export const sharesConversation = ({ investigate, fix }: Settings['models']): boolean =>
  investigate.model === fix.model;

/** Creates the coding agent's task from the ticket, the located code, the investigation and the diff so far. */
export async function createTicketTask(
  services: Services<'journal' | 'locator' | 'stages' | 'commands' | 'loadProject', TicketState>,
  { promptNames, stageName = WORK_STAGE }: TicketTaskOptions,
): Promise<CodingTask> {
  const { journal, locator, stages, commands, loadProject } = services;
  const { playbook } = await loadProject();
  const locate = () => locator.getTicketContext(journal.state.ticket, journal.state.classification?.code);
  return {
    promptName: 'engineer',
    prompts: promptNames.map((name) => playbook[name]),
    shouldCache: true,
    listPaths: async () => (await locate()).excerptedFiles,
    async buildContext(brief) {
      const { findings, change, attempts } = journal.state;
      const located = await locate();
      const tree = stageName === WORK_STAGE ? change?.tree : attempts?.[stageName];
      return [
        ...buildTicketBlocks(journal.state, { images: !brief }),
        ...(await buildUncommittedBlocks({ stages, loadProject }, journal.state.repository)),
        ...buildSection('excerpts', brief ? located.files.join('\n') : located.text),
        ...buildSection('environment', await commands.describeEnvironment(located.excerptedFiles)),
        ...buildInvestigationBlocks(findings),
        ...(tree ? await buildDiffBlocks(await stages.getTrees(), tree, brief) : []),
      ];
    },
  };
}
