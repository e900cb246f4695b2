import { getCurrentBranch } from '../git/ancestry.ts';
import { Journal } from '../journal/journal.ts';
import { acquireRunLock } from '../journal/run-lock.ts';
import type { Proof } from '../journal/schema/proof.ts';
import type { RunRepository } from '../journal/schema/shared.ts';

/** Stores a proof of the working tree as a finished run, and returns its id. `base` is the base that the user named. */
export async function storeProof(repository: RunRepository, base: string | undefined, proof: Proof): Promise<string> {
  const ticket = `Proof of ${(await getCurrentBranch(repository.root)) || 'HEAD'}`;
  const journal = Journal.create(
    { workflow: 'prove', ticket, repoPath: repository.root, base, autonomy: 'full-auto', deliver: 'patch' },
    ['prove'],
  );
  const hasPassed = proof.verdict === 'proven' || proof.verdict === 'no-regressions';
  const release = acquireRunLock(journal.id);
  try {
    journal.append(
      { type: 'step-entered', step: 'prove' },
      { type: 'recorded', facts: { repository, proof } },
      { type: 'ended', outcome: hasPassed ? 'nothing-to-do' : 'blocked', reason: proof.summary },
    );
  } finally {
    release();
  }
  return journal.id;
}
