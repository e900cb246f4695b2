import type { RunState, SharedState } from '../state.ts';
import { getDeliveryMode } from './delivery-mode.ts';

/** Whether the steps after the diff open their gates. */
export const confirmsDelivery = (state: SharedState): boolean =>
  state.autonomy === 'guided' || (!!state.extraGates?.includes('publishing') && getDeliveryMode(state) === 'pr');

/** Returns the pull request that the run itself has opened. */
export const getOpenedPullRequest = ({ request, pullRequest, fixPullRequest }: RunState): RunState['pullRequest'] =>
  fixPullRequest ?? (request.workflow === 'resolve' ? pullRequest : undefined);

/** Returns a sentence on what the run has made public, for a run that ends early. */
export function describePublishedWork(state: RunState): string | undefined {
  const { published, head } = state;
  const opened = getOpenedPullRequest(state);
  if (opened) return `The pull request ${opened.url} is open.`;
  return published && `Commit ${published.id.slice(0, 7)} was pushed${head ? ` to ${head.branch}` : ''}.`;
}
