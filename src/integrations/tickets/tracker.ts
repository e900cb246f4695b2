import type { Ticket, TicketComment } from '../../common/ticket.ts';
import type { Connection } from '../api/connection.ts';
import type { ProjectLocation } from '../sites/site.ts';

export interface TicketReference extends ProjectLocation {
  /** `42` or `ENG-12`. */
  key: string;
}

export interface TicketFilter {
  /** A login, or `@me`. */
  assignee?: string;
  label?: string;
  /** A query in the tracker's query language. */
  query?: string;
  /** The `next` cursor of the previous page. */
  page?: string;
}

export interface TicketSummary {
  /** An input for `fetchTicket`. */
  reference: string;
  id: string;
  title: string;
  labels: string[];
  assignees: string[];
  url: string;
}

export interface TicketPage {
  items: TicketSummary[];
  next?: string;
}

export interface PostedComment extends TicketComment {
  url: string;
}

export interface FetchedTicket extends Omit<Ticket, 'images'> {
  /** Absolute URLs or API paths. They must point to the tracker's own storage. */
  imageUrls: string[];
}

export interface Tracker {
  /** Whether the tracker stores an HTML comment in Markdown without rendering it. */
  hidesComments: boolean;
  fetchTicket(reference: TicketReference, connection: Connection): Promise<FetchedTicket>;
  listComments(reference: TicketReference, connection: Connection): Promise<PostedComment[]>;
  /** Posts the Markdown `body` and returns the comment's URL. */
  addComment(reference: TicketReference, body: string, connection: Connection): Promise<string>;
  /** `projects` holds the prefixes that `config.trackers` maps to this tracker. */
  listTickets(
    location: ProjectLocation,
    filter: TicketFilter,
    connection: Connection,
    projects: string[],
  ): Promise<TicketPage>;
}

export const PAGE_SIZE = 50;
/** GitHub's limit is 65,536 characters. */
export const MAX_COMMENT_LENGTH = 65_000;

/** Appends each non-empty section, such as the acceptance criteria, to `body` under its heading. */
export const appendSections = (body: string, sections: { heading: string; text: string }[]): string =>
  [body, ...sections.map(({ heading, text }) => text && `## ${heading}\n\n${text}`)].filter(Boolean).join('\n\n');
