import { VERDICTS } from '../../journal/constants.ts';
import type { GateDecision } from '../../journal/schema/events.ts';
import type { Proof } from '../../journal/schema/proof.ts';
import { isProofStale, type RunState, type SharedState } from '../../journal/state.ts';
import { type GateQuestion, GateWithdrawn } from '../engine/gates.ts';
import type { Services } from '../engine/step-context.ts';
import { getCurrentExecution, type StateWith } from '../engine/step-journal.ts';

type GateServices = Services<
  'journal' | 'frontend' | 'signal' | 'gates' | 'stages' | 'commands',
  StateWith<SharedState, 'proof'>
>;

/** Whether the proof of a run must show the test failing when it runs. Only `resolve` classifies its ticket. */
export const isBugFix = ({ classification }: Pick<RunState, 'classification'>): boolean =>
  classification?.type === 'bug' || classification?.type === 'security';

const isWorse = (proof: Proof | null | undefined, earlier: Proof) =>
  !!proof && VERDICTS.indexOf(proof.verdict) < VERDICTS.indexOf(earlier.verdict);

/** Runs the tests that the time budget left out, and records the new proof. */
async function finishProof({ journal, commands }: GateServices, signal: AbortSignal): Promise<void> {
  const { tree, scope, verdict } = journal.state.proof;
  if (scope?.complete !== false || verdict === 'failing' || verdict === 'unchecked') return;
  const bug = isBugFix(journal.state as RunState);
  const proof = await (await commands.getProver()).finishProof(tree, { bug, signal });
  if (!signal.aborted) journal.record({ proof });
}

/**
 * Opens the gate of a step that acts on the proof. While the user decides, runs `firstTask` and then the remaining
 * tests. Returns undefined if the proof became stale, its verdict worse or a message arrived, which withdraws the gate.
 */
export async function confirmProvenChange(
  services: GateServices,
  question: Omit<GateQuestion, 'kind'>,
  { always, firstTask }: { always?: boolean; firstTask?: (signal: AbortSignal) => Promise<void> } = {},
): Promise<GateDecision | undefined> {
  const { journal, frontend, gates, stages } = services;
  const { proof, userMessageCount } = journal.state;
  const isObsolete = (state: SharedState) =>
    isProofStale(state) || isWorse(state.proof, proof) || state.userMessageCount !== userMessageCount;
  const gateClosed = new AbortController();
  const signal = AbortSignal.any([services.signal, gateClosed.signal]);
  const willWait = frontend.attended && (always || gates.isGated(getCurrentExecution(journal.state).step));
  if (willWait && !isProofStale(journal.state))
    stages.runInBackground(Promise.resolve(firstTask?.(signal)).then(() => finishProof(services, signal)));
  const decision = await gates
    .confirmStep(question, { always, isObsolete })
    .catch((error: unknown) => (error instanceof GateWithdrawn ? undefined : Promise.reject(error)))
    .finally(() => gateClosed.abort());
  // An approval that crosses a late failure was given for the earlier verdict.
  return decision?.choice === 'approve' && isWorse(journal.state.proof, proof) ? undefined : decision;
}
