import type { RunHostState, HostMessage } from '../../presentation/protocol.ts';
import { truncateMiddle } from '../../common/text/format.ts';
import type { RunEvent } from '../../journal/schema/events.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import type { Journal } from '../../journal/journal.ts';
import { mergeEntries, type TranscriptEntry } from '../../presentation/transcript.ts';
import { TranscriptBuilder } from '../../presentation/transcript-builder.ts';

/** With more new events than this, sending the reduced state takes a smaller message. */
const MAX_INCREMENTAL_EVENTS = 200;
const MAX_TICKET_BODY_LENGTH = 20_000;

function trimTicket<T extends RunData>(data: T): T {
  const { ticket } = data;
  if (!ticket) return data;
  return {
    ...data,
    ticket: { ...ticket, body: truncateMiddle(ticket.body, MAX_TICKET_BODY_LENGTH), comments: [], images: [] },
  };
}

function toPanelEvents(event: RunEvent): RunEvent[] {
  if (event.type === 'message') return [];
  if (event.type === 'user-message' || event.type === 'question-asked') return [{ ...event, attachments: undefined }];
  return [event.type === 'recorded' ? { ...event, facts: trimTicket(event.facts) } : event];
}

/** Builds the webview's messages for one run: its state and transcript, then their updates. Omits prompts and images. */
export class RunFeed {
  private readonly journal: Journal;

  private readonly builder = new TranscriptBuilder();
  private transcript: TranscriptEntry[] = [];
  private sentEventCount?: number;

  constructor(journal: Journal) {
    this.journal = journal;
  }

  createNextMessage(hostState: RunHostState): HostMessage {
    const { events, state } = this.journal;
    const startIndex = this.sentEventCount;
    this.sentEventCount = events.length;
    const entries = this.builder.consumeEvents(events.slice(startIndex));
    this.transcript = mergeEntries(this.transcript, entries);
    if (startIndex === undefined || events.length - startIndex > MAX_INCREMENTAL_EVENTS) {
      return { type: 'page', page: { kind: 'run', state: trimTicket(state), transcript: this.transcript, hostState } };
    }
    return { type: 'events', events: events.slice(startIndex).flatMap(toPanelEvents), entries, hostState };
  }
}
