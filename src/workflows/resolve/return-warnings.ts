import type { Proof } from '../../journal/schema/proof.ts';
import type { ResolveRunData } from '../../journal/schema/resolve.ts';
import type { SharedState } from '../../journal/state.ts';
import type { RetryPolicy } from '../engine/retry.ts';

const INSTRUCTION =
  'If a warning shows a real gap, correct the fix or add a test. Change nothing for a warning about intended behaviour.';

/** Returns a transition that sends the warnings of `proof` to the model, once per run. */
export async function returnWarnings(retry: RetryPolicy, state: SharedState & ResolveRunData, proof: Proof) {
  // A feature may add a function that only its users call.
  const warnings = proof.warnings?.filter(({ kind }) => kind !== 'unused-code') ?? [];
  if (!warnings.length || state.hasReturnedWarnings || state.editedByPerson || !retry.canRetry) return undefined;
  const { formatWarning } = await import('../../proof/report.ts');
  const feedback = [`The verdict is "${proof.verdict}", with warnings:`, ...warnings.map(formatWarning), INSTRUCTION];
  // Replacing the data keeps this round from counting against the limit on failed attempts.
  return { ...retry.request(feedback.join('\n'), proof.summary), data: { hasReturnedWarnings: true } };
}
