import type { Repository } from '../../git/repository.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { openProjectRepository } from '../project/service-context.ts';
import { assertValidDelivery } from '../project/uncommitted-work.ts';
import { describeSnapshot } from '../../journal/selectors/snapshot.ts';

/** Opens the repository, records the start that `chooseStart` returns, and loads the project's configuration. */
export async function initializeRepository(
  {
    journal,
    frontend,
    signal,
    reportProgress,
    loadProject,
  }: Services<'journal' | 'frontend' | 'signal' | 'reportProgress' | 'loadProject'>,
  chooseStart: (opened: Repository) => Promise<StateWith<RunData, 'repository'>>,
): Promise<RunRepository> {
  let { repository } = journal.state;
  if (!repository) {
    assertValidDelivery(journal.state.request);
    const { fork, ...opened } = await openProjectRepository(journal.state.request.repoPath, frontend, signal);
    const start = await chooseStart(opened);
    // An existing pull request determines where its commits are pushed.
    if (fork && !start.head) start.repository = { ...start.repository, fork };
    journal.record(start);
    repository = start.repository;
    const { baseBranch = 'HEAD', baseCommit, trustedCommit, uncommitted } = repository;
    const name = start.head?.branch ?? (trustedCommit ? 'the branch' : baseBranch);
    const origin = uncommitted ? describeSnapshot(uncommitted) : `${name} at ${baseCommit.slice(0, 7)}`;
    reportProgress(`Starting from ${origin}`);
  }
  await loadProject();
  return repository;
}
