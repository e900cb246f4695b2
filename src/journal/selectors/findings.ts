import type { ReviewFinding } from '../schema/review.ts';
import type { ReviewState } from '../state.ts';

/**
 * Returns the review's findings with their commits. Once the run has a result, a fix counts only if it was delivered.
 */
export function listFindings({
  remarks: findings = [],
  commitIds,
  conclusion,
  ending,
  editedByPerson: editedByUser,
}: ReviewState): (ReviewFinding & { commit?: string })[] {
  const finalResult = conclusion ?? (ending?.outcome === 'blocked' ? ending : undefined);
  return findings.map((finding) => {
    if (finding.status !== 'fixed' || !finalResult) return finding;
    if (finalResult.outcome !== 'delivered')
      return { ...finding, status: 'unfixed', note: 'Its fix was not delivered.' };
    const commit = commitIds?.[finding.id];
    return editedByUser && commitIds && !commit
      ? { ...finding, status: 'dismissed', note: 'The user rejected its fix.' }
      : { ...finding, commit };
  });
}
