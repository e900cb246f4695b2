import { type LocatedFile, locateFiles } from '../locate/locate.ts';
import { fetchTicket } from '../integrations/tickets/tickets.ts';
import { openRepository } from '../git/repository.ts';
import type { Frontend } from '../workflows/engine/frontend.ts';
import { loadProjectContext } from '../workflows/project/project-context.ts';
import { startAtWorkingTree } from '../workflows/project/uncommitted-work.ts';

/** Ranks the files of `HEAD`, or with `workingTree` those of the working tree, by their relevance to the ticket `input`. */
export async function locateTicket(
  repoPath: string,
  input: string,
  frontend: Pick<Frontend, 'settings' | 'credentials' | 'unsavedFiles' | 'inEditor'>,
  { top, signal, workingTree }: { top: number; signal: AbortSignal; workingTree?: boolean },
): Promise<LocatedFile[]> {
  const opened = await openRepository(repoPath);
  const repository = workingTree ? await startAtWorkingTree(opened, frontend) : { ...opened, baseCommit: 'HEAD' };
  const { services, policy } = await loadProjectContext(repository, frontend, signal);
  const options = { top, policy, signal, inWorker: frontend.inEditor };
  return locateFiles(repository.root, repository.baseCommit, await fetchTicket(input, services), options);
}
