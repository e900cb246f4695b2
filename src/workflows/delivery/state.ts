import type { BranchState, ResolveState, RunState } from '../../journal/state.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';

/** The state from which a commit is made. Only `resolve` has a `classification`. */
export type CommitState = StateWith<BranchState & Pick<ResolveState, 'classification'>, 'ticket' | 'fix' | 'change'>;

/** The state of the deliver step. A pull request describes the data of whichever workflow is running. */
export type DeliveryState = StateWith<RunState, 'repository' | 'ticket' | 'fix' | 'change' | 'proof'>;

/** The services that committing, pushing and opening a pull request use. */
export type PublishServices = Services<
  | 'journal'
  | 'frontend'
  | 'gates'
  | 'retry'
  | 'stages'
  | 'commands'
  | 'guard'
  | 'models'
  | 'signal'
  | 'reportProgress'
  | 'getHost'
  | 'loadProject',
  DeliveryState
>;
