import type { Policy } from '../guard/policy.ts';
import { openCatalog } from './catalog/cache.ts';
import { EMPTY_POLICY } from './secret-aliases.ts';
import { matchTicket } from './ranking/ticket-matches.ts';
import type { TicketText } from './ranking/query.ts';
import { rankFiles } from './ranking/rank.ts';

export interface LocatedFile {
  path: string;
  /** The probability, from 0 to 1, that the fix belongs in this file. */
  score: number;
  why: string;
}

export interface LocateOptions {
  top: number;
  /** Files that it denies are omitted. Secret files are always omitted. */
  policy?: Policy;
  signal?: AbortSignal;
  /** Run in a worker thread, so that the editor's extension host is not blocked. */
  inWorker?: boolean;
}

/** Returns the files of `commit` that the ticket most likely concerns, best first. */
export async function locateFiles(
  root: string,
  commit: string,
  { title, body }: TicketText,
  { top, policy = EMPTY_POLICY, signal, inWorker }: LocateOptions,
): Promise<LocatedFile[]> {
  if (inWorker) {
    const { runInWorker } = await import('./worker-client.ts');
    return runInWorker({ name: 'locate', root, commit, ticket: { title, body }, top, policy }, signal);
  }
  const ticketMatches = matchTicket(await openCatalog({ root, signal }, commit), { title, body }, policy);
  return rankFiles(ticketMatches, top).map(({ path, score, why }) => ({
    path,
    score: Number(score.toPrecision(3)),
    why,
  }));
}
