import { VERDICTS } from '../journal/constants.ts';
import type { Proof } from '../journal/schema/proof.ts';
import type { Trees } from '../git/trees.ts';
import type { Prover } from './prover.ts';
import { isTestPath } from '../common/test-paths.ts';

/** Selects by verdict, then by how many other attempts' tests the fix passes, then by the smallest diff. */
export async function selectBestAttempt(
  prover: Pick<Prover, 'prove'>,
  trees: Trees,
  candidates: string[],
  options: { bug: boolean },
): Promise<{ index: number; proof: Proof }> {
  const attempts = [];
  for (const tree of new Set(candidates)) {
    const changes = await trees.listChanges(tree);
    const proof = await prover.prove(tree, options);
    const size = changes.reduce((sum, { additions, deletions }) => sum + additions + deletions, 0);
    const tests = changes.map(({ path }) => path).filter(isTestPath);
    attempts.push({ tree, proof, size, tests, rank: VERDICTS.indexOf(proof.verdict), passes: 0 });
  }
  const bestRank = Math.max(...attempts.map(({ rank }) => rank));
  const finalists = attempts.filter(({ rank }) => rank === bestRank);
  // Cross-check only against the tests of attempts whose verdict is `proven`.
  const provenAttempts = finalists.length > 1 ? finalists.filter(({ proof }) => proof.verdict === 'proven') : [];
  for (const attempt of finalists) {
    for (const other of provenAttempts.filter((provenAttempt) => provenAttempt !== attempt)) {
      const combinedTree = await trees.copyPaths(attempt.tree, other.tree, [...attempt.tests, ...other.tests]);
      if (combinedTree === attempt.tree || (await prover.prove(combinedTree, options)).verdict === 'proven')
        attempt.passes++;
    }
  }
  const [winner] = finalists.sort((a, b) => b.passes - a.passes || a.size - b.size);
  if (!winner) throw new RangeError('`candidates` must contain at least one tree.');
  return { index: candidates.indexOf(winner.tree), proof: winner.proof };
}
