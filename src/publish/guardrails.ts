import { FixproofError } from '../common/errors.ts';
import { type GitAction, evaluateAction, type Policy } from '../guard/policy.ts';

export const DEFAULT_POLICY: Policy = { deny: [], ask: [], allow: [] };

/** Throws if `action` violates guardrail 1 or 2, which no setting relaxes. */
export function assertGitActionAllowed(action: GitAction): void {
  const { verdict, rule, reason } = evaluateAction(action, DEFAULT_POLICY);
  if (verdict !== 'allow') throw new FixproofError('guardrail', `Guardrail ${rule}: ${reason}`);
}
