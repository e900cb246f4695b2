import type { CodeHost } from '../../integrations/hosts/code-host.ts';
import type { SharedState, StepExecution } from '../../journal/state.ts';
import type { ChangeGuard } from '../change/guardrails.ts';
import type { CodeLocator } from '../model/code-locator.ts';
import type { CodingAgent } from '../model/coding-agent.ts';
import type { StepModels } from '../model/step-models.ts';
import type { ProjectContext } from '../project/project-context.ts';
import type { CommandConsent } from '../resources/command-consent.ts';
import type { RunCommands } from '../resources/run-commands.ts';
import type { RunStages } from '../resources/run-stages.ts';
import type { Frontend } from './frontend.ts';
import type { Gates } from './gates.ts';
import type { RetryPolicy } from './retry.ts';
import type { StepJournal } from './step-journal.ts';

/** What the steps of one run share while one process executes it. */
export interface RunServices<State = SharedState> {
  journal: StepJournal<State>;
  frontend: Frontend;
  /** Aborted when the run is stopped or suspended, or ends. */
  signal: AbortSignal;
  reportProgress: (text: string) => void;
  loadProject: () => Promise<ProjectContext>;
  /** Resolves to undefined if the repository has no remote on a supported code host. */
  getHost: () => Promise<CodeHost | undefined>;
  gates: Gates;
  retry: RetryPolicy;
  stages: RunStages;
  commands: RunCommands;
  consent: CommandConsent;
  guard: ChangeGuard;
  locator: CodeLocator;
  models: StepModels;
  codingAgent: CodingAgent;
  /** Creates stages and a prover that compare with another base. The caller releases the stages. */
  createServicesAt: (baseCommit: string) => Pick<RunServices, 'stages' | 'commands'>;
}

/** The parameter of a step's entry points. Other functions take plain values or `Services`. */
export interface StepContext<State = SharedState> extends RunServices<State> {
  execution: StepExecution;
}

/** The members `Name` of a step context, for a function that declares which ones it uses. */
export type Services<Name extends keyof StepContext, State = SharedState> = Pick<StepContext<State>, Name>;
