import type { Ticket } from '../../common/ticket.ts';
import { normalizeRemoteUrl } from '../../git/remote/url.ts';

type TicketIdentity = Pick<Ticket, 'id' | 'url'>;

/** Returns the id of a ticket that is in a tracker, and otherwise an empty string. */
export const getTrackerId = ({ id, url }: TicketIdentity): string => (url || /^[A-Z][A-Z\d]*-\d+$/.test(id) ? id : '');

/** Returns the number that refers to `ticket` in the repository at `remoteUrl`, as in `#42` or `AB#42`. */
export function getTicketNumber({ url }: TicketIdentity, remoteUrl = ''): string | undefined {
  const workItem = /\/_workitems\/edit\/(\d+)$/.exec(url ?? '')?.[1];
  if (workItem) return workItem;
  const [, project, number] = /^(.+?)(?:\/-)?\/(?:issues|work_items)\/(\d+)$/.exec(url ?? '') ?? [];
  // The hostnames are not compared, because the remote's may be an SSH alias.
  const remotePath = /\/.+/.exec(normalizeRemoteUrl(remoteUrl))?.[0].toLowerCase();
  return remotePath && project?.toLowerCase().endsWith(remotePath) ? number : undefined;
}

/** Lists the texts that refer to the run's own ticket. Commit message linters and trackers require them unchanged. */
export function listOwnReferences(ticket: TicketIdentity, remoteUrl: string | undefined): string[] {
  const [id, number] = [getTrackerId(ticket), getTicketNumber(ticket, remoteUrl)];
  if (number) return [id, `#${number}`, ...(id.startsWith('WI-') ? [`AB#${number}`] : [])];
  // `GH-42` of another repository would link this repository's issue 42.
  return id && !id.startsWith('GH-') ? [id] : [];
}
