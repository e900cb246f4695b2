import { FixproofError } from '../../common/errors.ts';
import type { TrackerName } from '../../config/sections/services.ts';
import { truncateMiddle, hashContent } from '../../common/text/format.ts';
import type { Ticket } from '../../common/ticket.ts';
import { Connection } from '../api/connection.ts';
import type { IntegrationContext } from '../context.ts';
import { findIntegration, getIntegration } from '../registry.ts';
import { loadImages } from './images.ts';
import { readFileTicket, createTextTicket } from './local-ticket.ts';
import { listConfiguredTrackers, parseReference, findTrackerLocation } from './references.ts';
import { toWebUrl } from '../sites/remote.ts';
import { resolveTicketFile } from './ticket-input.ts';
import { MAX_COMMENT_LENGTH, type TicketFilter, type TicketPage } from './tracker.ts';

export { listConfiguredTrackers } from './references.ts';
export { resolveTicketInput } from './ticket-input.ts';

const MAX_EMPTY_PAGES = 20;

const loadTracker = (service: TrackerName) => getIntegration(service).tracker.load();

/** Loads the ticket for `input`: a URL, a short reference, a file path or plain text. */
export async function fetchTicket(input: string, context: IntegrationContext): Promise<Ticket> {
  const reference = parseReference(input.trim(), context);
  if (!reference) {
    const file = resolveTicketFile(input.trim(), process.cwd());
    return file ? readFileTicket(file, context) : createTextTicket(input);
  }
  const connection = new Connection(reference.site, context);
  const tracker = await loadTracker(reference.site.service);
  const { imageUrls, ...ticket } = await tracker.fetchTicket(reference, connection);
  const images = await loadImages(imageUrls, (url) => connection.http.download(url));
  context.signal?.throwIfAborted();
  return { ...ticket, comments: ticket.comments.map(({ author, body }) => ({ author, body })), images };
}

/**
 * Whether the ticket belongs to a repository other than `remoteUrl`. False if its tracker has no per-repository
 * tickets.
 */
export function isFromOtherRepository({ source, url }: Ticket, remoteUrl: string | undefined): boolean {
  if (!url || !findIntegration(source)?.tracker.repositoryPathPattern) return false;
  const remote = remoteUrl ? toWebUrl(remoteUrl) : undefined;
  if (!remote) return true;
  const [ticketUrl, repositoryUrl] = [new URL(url.toLowerCase()), new URL(remote.url.toLowerCase())];
  const project = ticketUrl.pathname.replace(/(\/-)?\/(issues|work_items)\/\d+$/, '');
  if (remote.isSsh) return ticketUrl.hostname !== repositoryUrl.hostname || !project.endsWith(repositoryUrl.pathname);
  return ticketUrl.host !== repositoryUrl.host || project !== repositoryUrl.pathname;
}

/** Posts the Markdown `body` on `ticket`, at most once for each `marker`, and returns the comment's URL. */
export async function commentOnTicket(
  ticket: Ticket,
  body: string,
  { marker }: { marker: string },
  context: IntegrationContext,
): Promise<string | undefined> {
  const reference = ticket.url ? parseReference(ticket.url, context) : undefined;
  if (!reference) return undefined;
  const tracker = await loadTracker(reference.site.service);
  const connection = new Connection(reference.site, context);
  const markerHash = hashContent(marker);
  const footer = tracker.hidesComments ? `<!-- fixproof:${markerHash} -->` : `Fixproof ${markerHash}`;
  return connection.http.createOnce(
    async () => (await tracker.listComments(reference, connection)).find((each) => each.body.includes(markerHash))?.url,
    () => tracker.addComment(reference, `${truncateMiddle(body, MAX_COMMENT_LENGTH)}\n\n${footer}`, connection),
  );
}

/** Fetches one page of open tickets from `source`, which defaults to the first configured tracker. */
export async function listTickets(
  { source, ...filter }: TicketFilter & { source?: TrackerName },
  context: IntegrationContext,
): Promise<TicketPage> {
  // If `config.trackers` names a tracker that the user has not configured, fail instead of using another.
  const service = source ?? Object.values(context.config.trackers)[0] ?? listConfiguredTrackers(context)[0];
  const location = service && findTrackerLocation(service, context);
  if (!location) {
    const reason = service
      ? getIntegration(service).tracker.missingSiteReason
      : 'the remote is on no known code host, and no tracker is set up';
    throw new FixproofError('bad-config', `Tickets cannot be listed: ${reason}.`);
  }
  const { trackers } = context.config;
  const projects = Object.keys(trackers).filter((prefix) => trackers[prefix] === service && prefix !== '#');
  const connection = new Connection(location.site, context);
  const tracker = await loadTracker(location.site.service);
  const fetchPage = (page?: string) => tracker.listTickets(location, { ...filter, page }, connection, projects);
  let ticketPage = await fetchPage(filter.page);
  // A page can be empty although more follow: GitHub, for example, lists pull requests as issues.
  for (let skipped = 0; !ticketPage.items.length && ticketPage.next && skipped < MAX_EMPTY_PAGES; skipped++)
    ticketPage = await fetchPage(ticketPage.next);
  return ticketPage;
}

/** Returns the entries of `settings.services.queries` whose tracker is configured for this repository. */
export function listSavedQueries(context: IntegrationContext): { source: TrackerName; name: string; query: string }[] {
  const trackers = listConfiguredTrackers(context);
  return context.settings.services.queries.filter(({ source }) => trackers.includes(source));
}
