import { hashContent } from '../../common/text/format.ts';
import type { CiInputs } from './inputs.ts';

/** A subset of a backlog's tickets, with its proportion of the budget. */
export interface BacklogShard {
  tickets: string[];
  dollars: number;
}

/** Rounds the budget down, so that the sum over all shards never exceeds `dollars`. */
const createShard = (tickets: string[], allTickets: string[], dollars: number): BacklogShard => ({
  tickets,
  dollars: Math.floor((dollars * 1e6 * tickets.length) / (allTickets.length || 1)) / 1e6,
});

/** Distributes `allTickets` round-robin over at most `jobs` jobs. */
export function buildMatrix(allTickets: string[], jobs: number, dollars: number) {
  const count = Math.min(jobs, allTickets.length);
  const include = Array.from({ length: count }, (_, job) => {
    const assigned = allTickets.filter((_ticket, index) => index % count === job);
    return { job: job + 1, ...createShard(assigned, allTickets, dollars), tickets: assigned.join(' ') };
  });
  return { include };
}

/** Selects by hash, for jobs that each list the backlog, so that closing one ticket does not reassign others. */
export function selectShard(allTickets: string[], { index, total }: CiInputs['shard'], dollars: number): BacklogShard {
  const isInShard = (ticket: string) => Number.parseInt(hashContent(ticket).slice(0, 8), 16) % total === index - 1;
  return createShard(allTickets.filter(isInShard), allTickets, dollars);
}
