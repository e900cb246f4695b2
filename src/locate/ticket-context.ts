import type { Policy } from '../guard/policy.ts';
import { openCatalog } from './catalog/cache.ts';
import { formatCandidate, parseChoices } from './excerpts/candidates.ts';
import { type TicketContext, composeTicketContext, openExcerpts } from './excerpts/compose.ts';
import { runInWorker } from './worker-client.ts';
import { matchTicket } from './ranking/ticket-matches.ts';
import type { TicketText } from './ranking/query.ts';
import { rankFiles } from './ranking/rank.ts';

const CANDIDATE_COUNT = 10;

export interface TicketContextOptions {
  policy: Policy;
  signal?: AbortSignal;
  inWorker?: boolean;
  /** The lines of `outlineCandidates` that a model chose, each a path followed by names. */
  choices?: string[];
}

async function rankCandidates(
  root: string,
  commit: string,
  ticket: TicketText,
  { policy, signal }: TicketContextOptions,
) {
  const source = { root, signal };
  const ticketMatches = matchTicket(await openCatalog(source, commit), ticket, policy);
  return { source, ticketMatches, ranked: rankFiles(ticketMatches, CANDIDATE_COUNT) };
}

/** Lists the ticket's most likely files, one on each line with the names of its definitions, for a model to choose from. */
export async function outlineCandidates(
  root: string,
  commit: string,
  { title, body }: TicketText,
  options: TicketContextOptions,
): Promise<string> {
  const { policy, signal, inWorker } = options;
  if (inWorker) return runInWorker({ name: 'outline', root, commit, ticket: { title, body }, policy }, signal);
  const { source, ticketMatches, ranked } = await rankCandidates(root, commit, { title, body }, options);
  const excerpts = await openExcerpts(
    source,
    ticketMatches.catalog,
    ranked.map(({ file }) => file),
  );
  return ranked.map((candidate) => formatCandidate(ticketMatches, candidate, excerpts.get(candidate.file))).join('\n');
}

/** Builds the code and test excerpts for a ticket that the model receives first. */
export async function buildTicketContext(
  root: string,
  commit: string,
  { title, body }: TicketText,
  options: TicketContextOptions,
): Promise<TicketContext> {
  const { policy, signal, inWorker, choices = [] } = options;
  if (inWorker)
    return runInWorker({ name: 'ticket-context', root, commit, ticket: { title, body }, policy, choices }, signal);
  const { source, ticketMatches, ranked } = await rankCandidates(root, commit, { title, body }, options);
  return composeTicketContext(source, ticketMatches, ranked, parseChoices(choices, ranked));
}
