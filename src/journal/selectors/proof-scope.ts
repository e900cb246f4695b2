import type { ProofProgress, ProofScope } from '../schema/proof.ts';

const formatFileCount = (count: number) => `${count.toLocaleString('en')} test file${count === 1 ? '' : 's'}`;

/** States how much of the suite ran. */
export function formatScope({ complete, testFilesRun, testFilesTotal, dependentFilesNotRun }: ProofScope): string {
  if (complete) return `The whole suite ran${testFilesRun ? ` (${formatFileCount(testFilesRun)})` : ''}.`;
  if (!testFilesTotal) return 'The whole suite did not run.';
  if (testFilesRun === testFilesTotal)
    return `Partial scope: ${formatFileCount(testFilesRun)} ran, but not every check was completed.`;
  const dependents = `${dependentFilesNotRun || 'none'} of the others depend${dependentFilesNotRun > 1 ? '' : 's'} on the change`;
  return `Partial scope: ${testFilesRun.toLocaleString('en')} of ${formatFileCount(testFilesTotal)} ran, and ${dependents} by imports.`;
}

export const formatProofProgress = ({ testsDone, secondsLeft }: ProofProgress): string =>
  `${testsDone.toLocaleString('en')} test${testsDone === 1 ? '' : 's'} done${secondsLeft ? `, ${secondsLeft} s of the budget left` : ''}`;
