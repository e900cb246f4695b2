import type { MessageBlock } from '../common/message.ts';
import { formatLocation, toSingleLine, truncateMiddle } from '../common/text/format.ts';
import type { StepName } from '../journal/constants.ts';
import type { Attachment, ConversationEvent, Gate, GateDecision, RunEvent } from '../journal/schema/events.ts';
import type { HunkComment } from '../journal/schema/shared.ts';
import { describeToolCall, describeToolResult } from './tool-rows.ts';
import type { GuardrailRow, ToolRow, TranscriptEntry, TranscriptRow, TranscriptSection } from './transcript.ts';

const MAX_TEXT_CHARS = 12_000;
/** The model loop reports a reply's text as progress, truncated to this length, before it records the reply. */
const PROGRESS_TEXT_LENGTH = 300;
const MAX_RECENT_NOTES = 20;

const truncateText = (text: string) => truncateMiddle(text, MAX_TEXT_CHARS);

const createUserRow = (text: string, attachments?: Attachment[]) =>
  ({ kind: 'user', text: truncateText(text), attachmentNames: attachments?.map(({ name }) => name) }) as const;

/** Converts a run's events to transcript entries, incrementally. */
export class TranscriptBuilder {
  private readonly updates = new Map<number, TranscriptEntry>();
  private readonly openCalls = new Map<string, { toolName: string; entry: TranscriptEntry }>();
  private readonly queuedMessages: (TranscriptEntry | undefined)[] = [];
  private recentNotes: TranscriptEntry[] = [];
  private openGate?: { gate: Gate; entry?: TranscriptEntry };
  /** A reply at a step's gate moves to the step that acts on it. */
  private pendingReply?: TranscriptEntry;
  private hunkComments: HunkComment[] = [];
  private handledMessageCount = 0;
  private step: StepName = 'preflight';
  private entryCount = 0;

  /** Returns the entries that `events` add or change. */
  consumeEvents(events: RunEvent[]): TranscriptEntry[] {
    for (const event of events) this.applyEvent(event);
    const updates = [...this.updates.values()].map((entry) => ({ ...entry }));
    this.updates.clear();
    return updates;
  }

  private addEntry(row: TranscriptRow, section: TranscriptSection = this.step): TranscriptEntry {
    const entry = { ...row, id: this.entryCount++, section };
    this.updates.set(entry.id, entry);
    return entry;
  }

  private updateEntry(entry: TranscriptEntry, fields: Partial<TranscriptEntry | ToolRow | GuardrailRow>): void {
    this.updates.set(entry.id, Object.assign(entry, fields));
  }

  private applyEvent(event: RunEvent): void {
    switch (event.type) {
      case 'started':
        if (event.request.instruction) this.addEntry(createUserRow(event.request.instruction), 'fix');
        break;
      case 'step-entered':
        this.step = event.step;
        if (this.pendingReply) this.updateEntry(this.pendingReply, { section: event.step });
        this.pendingReply = undefined;
        break;
      case 'progress':
        if (event.isToolCall) break;
        this.recentNotes = [
          ...this.recentNotes.slice(-MAX_RECENT_NOTES),
          this.addEntry({ kind: 'note', text: event.text }),
        ];
        break;
      case 'recorded':
        this.hunkComments = event.facts.hunkComments ?? this.hunkComments;
        this.handledMessageCount = event.facts.handledMessageCount ?? this.handledMessageCount;
        if (event.facts.revisionRun) this.markMessagesReceived(this.handledMessageCount);
        break;
      case 'message':
        this.applyMessage(event);
        break;
      case 'user-message':
        this.queuedMessages.push(this.addEntry({ ...createUserRow(event.text, event.attachments), isQueued: true }));
        break;
      case 'question-asked':
        this.addEntry(createUserRow(event.text, event.attachments), 'questions');
        break;
      case 'question-answered':
        this.addEntry({ kind: event.isError ? 'error' : 'model', text: truncateText(event.text) }, 'questions');
        break;
      case 'guarded':
        if (event.verdict === 'deny')
          this.addEntry({ kind: 'guardrail', title: event.action, reason: event.reason, outcome: 'refused' });
        break;
      case 'gate-opened':
        this.closeGate('withdrawn');
        this.openGate = { gate: event.gate, entry: this.addGateEntry(event.gate) };
        break;
      case 'gate-decided':
        if (event.gate === this.openGate?.gate.id) this.applyDecision(this.openGate.gate, event.decision);
        break;
      case 'gate-withdrawn':
        if (event.gate === this.openGate?.gate.id) this.closeGate('withdrawn');
        break;
      case 'ended':
        if (event.outcome !== 'needs-person') this.closeGate('withdrawn');
        break;
      default:
    }
  }

  private addGateEntry({ kind, title, detail = '', diff }: Gate): TranscriptEntry | undefined {
    if (kind === 'step' || kind === 'question') return undefined;
    const action = title.replace(/^Allow Fixproof to (.*)\?$/, '$1');
    return this.addEntry({
      kind: 'guardrail',
      title: action,
      reason: truncateText(detail),
      diff: diff && truncateText(diff),
      outcome: 'waiting',
    });
  }

  private closeGate(outcome: GuardrailRow['outcome']): void {
    if (this.openGate?.entry) this.updateEntry(this.openGate.entry, { outcome });
    this.openGate = undefined;
  }

  private applyDecision({ kind, step }: Gate, { choice, text, attachments }: GateDecision): void {
    this.closeGate(choice === 'approve' || (choice === 'reply' && kind === 'limit') ? 'allowed' : 'refused');
    const comments = choice === 'reply' && kind === 'step' ? this.hunkComments : [];
    const lines = [text, ...comments.map((comment) => `\`${formatLocation(comment)}\` ${comment.text}`)].filter(
      Boolean,
    );
    if (!lines.length) return;
    const entry = this.addEntry(createUserRow(lines.join('\n'), attachments));
    if (kind === 'question' || (kind === 'step' && step !== 'report')) this.pendingReply = entry;
  }

  private markMessagesReceived(count: number): void {
    this.queuedMessages.slice(0, count).forEach((entry, index) => {
      if (!entry) return;
      this.updateEntry(entry, { section: this.step, isQueued: false });
      this.queuedMessages[index] = undefined;
    });
  }

  private applyMessage({ conversation, message, userMessageCount }: ConversationEvent): void {
    if (conversation.startsWith('translate')) return;
    if (userMessageCount) this.markMessagesReceived(Math.min(userMessageCount, this.handledMessageCount));
    for (const block of message.content) {
      if (block.type === 'text' && message.role === 'assistant') this.addModelText(block.text);
      else this.applyToolBlock(block, conversation);
    }
  }

  private addModelText(text: string): void {
    const row = { kind: 'model', text: truncateText(text) } as const;
    const noteText = toSingleLine(text, PROGRESS_TEXT_LENGTH);
    const note = this.recentNotes.findLast((entry) => entry.kind === 'note' && entry.text === noteText);
    if (note) this.updateEntry(note, row);
    else this.addEntry(row);
  }

  private applyToolBlock(block: MessageBlock, conversation: string): void {
    if (block.type === 'tool-call') {
      const row = describeToolCall(block);
      const attempt = /^attempt-(\d+)$/.exec(conversation)?.[1];
      const entry = this.addEntry(attempt ? { ...row, title: `Attempt ${attempt}: ${row.title}` } : row);
      this.openCalls.set(`${conversation} ${block.id}`, { toolName: block.name, entry });
    } else if (block.type === 'tool-result') {
      const call = this.openCalls.get(`${conversation} ${block.id}`);
      if (call) this.updateEntry(call.entry, describeToolResult(call.toolName, block));
      this.openCalls.delete(`${conversation} ${block.id}`);
    }
  }
}
