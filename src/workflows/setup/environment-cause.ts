import type { Trees } from '../../git/trees.ts';
import { listUntrackedPaths } from '../../proof/execution/leftovers.ts';
import type { TestReport } from '../../proof/execution/test-report.ts';
import { findEnvironmentError } from '../../proof/verdict/environment-errors.ts';

/** Returns the cause and its fix if a failure in `report`, a run of the base, is due to the environment. */
export async function findEnvironmentCause(report: TestReport, trees: Trees): Promise<string | undefined> {
  const messages = new Set(
    [...report.failures.map(({ message }) => message), report.output].filter(Boolean) as string[],
  );
  if (report.environmentError || !messages.size) return report.environmentError;
  const [tracked, entries] = await Promise.all([trees.listFiles(trees.baseTree), listUntrackedPaths(trees.root)]);
  const untracked = entries.filter((entry) => !tracked.some((file) => file.startsWith(entry)));
  for (const message of messages) {
    const error = findEnvironmentError(message, { tracked, untracked });
    if (error) return `The tests need ${error.need}. ${error.action}`;
  }
  return undefined;
}
