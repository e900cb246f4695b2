import type { AgentTurn } from '../../agent/loop.ts';
import type { GuardedFilesProvider } from '../../agent/tools/file-tools.ts';
import type { AgentTool } from '../../agent/tools/tool.ts';
import type { Model } from '../../models/model.ts';

/** The stage on which a turn's tools operate. */
export interface TurnStage {
  name: string;
  files: GuardedFilesProvider;
}

/** A turn as a step defines it. `id` defaults to the number of the step execution. */
export type StepTurn = Omit<AgentTurn, 'id' | 'model'> & { id?: string; stage?: TurnStage };

/** A turn's tools, including the team's, and the member that replaces the step's model, if any. */
export interface TurnParticipants {
  tools: AgentTool[];
  member?: Model;
}
