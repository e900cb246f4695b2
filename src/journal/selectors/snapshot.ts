import type { RunRepository } from '../schema/shared.ts';

/** Returns a noun phrase for a snapshot of the working tree, such as "1a2b3c4 with 2 uncommitted files". */
export const describeSnapshot = ({ headCommit, paths }: NonNullable<RunRepository['uncommitted']>): string =>
  `${headCommit.slice(0, 7)} with ${paths.length} uncommitted ${paths.length === 1 ? 'file' : 'files'}`;
