import { type ErrorInfo, normalizeError } from '../../common/errors.ts';
import type { TrackerName } from '../../config/sections/services.ts';
import type { IntegrationContext } from '../../integrations/context.ts';
import type { TicketFilter, TicketSummary } from '../../integrations/tickets/tracker.ts';
import type { SelectedTicket } from './ticket-picker.ts';

export type IssueRow = TicketSummary & SelectedTicket;

/** The open tickets of one tracker or saved query, loaded page by page. */
export class IssueList {
  readonly name: string;
  readonly root: string;
  readonly filter: TicketFilter & { source: TrackerName };
  private readonly context: IntegrationContext;

  readonly rows: IssueRow[] = [];
  error?: ErrorInfo;
  nextPage?: string;
  private loading?: Promise<void>;

  constructor(name: string, root: string, filter: TicketFilter & { source: TrackerName }, context: IntegrationContext) {
    this.name = name;
    this.root = root;
    this.filter = filter;
    this.context = context;
  }

  ensureLoaded(): Promise<void> {
    return (this.loading ??= this.readPage());
  }

  loadMore(): Promise<void> {
    return (this.loading = this.ensureLoaded().then(() => (this.nextPage ? this.readPage() : undefined)));
  }

  /** Returns the service and origin that receive this list's token. */
  async getSite(): Promise<{ service: TrackerName; origin: string } | undefined> {
    const { findTrackerLocation } = await import('../../integrations/tickets/references.ts');
    const site = findTrackerLocation(this.filter.source, this.context)?.site;
    return site && { service: site.service, origin: new URL(site.url).origin };
  }

  private async readPage(): Promise<void> {
    const { listTickets } = await import('../../integrations/tickets/tickets.ts');
    const knownReferences = new Set(this.rows.map(({ reference }) => reference));
    try {
      // A page may add no rows: it can contain only pull requests, or tickets that shifted from the previous page.
      do {
        const { items, next } = await listTickets({ ...this.filter, page: this.nextPage }, this.context);
        this.rows.push(
          ...items.filter((item) => !knownReferences.has(item.reference)).map((item) => ({ ...item, root: this.root })),
        );
        this.nextPage = next;
      } while (this.nextPage && this.rows.length === knownReferences.size);
      this.error = undefined;
    } catch (error) {
      this.error = normalizeError(error);
    }
  }
}
