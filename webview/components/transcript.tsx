import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { StatusLabel } from '../../src/presentation/protocol.ts';
import {
  type GuardrailRow,
  MAX_SECTION_ENTRIES,
  type ToolRow,
  type TranscriptEntry,
} from '../../src/presentation/transcript.ts';
import { useCommandSender } from '../host.ts';
import { Markdown } from './markdown.tsx';
import { DiffView, Icon, LinkButton, Notice, PlainText } from './primitives.tsx';

const PAGE_SIZE = 25;

type IconStyle = [icon: string, tone: StatusLabel['tone']];

const TOOL_ICONS: Record<ToolRow['status'], IconStyle> = {
  running: ['loading', 'working'],
  succeeded: ['check', 'good'],
  failed: ['error', 'bad'],
};

const GUARDRAIL_OUTCOMES: Record<GuardrailRow['outcome'], StatusLabel> = {
  waiting: { tone: 'waiting', text: 'Waiting for you' },
  allowed: { tone: 'good', text: 'You allowed' },
  refused: { tone: 'bad', text: 'Refused' },
  withdrawn: { tone: 'idle', text: 'Not decided' },
};

/** Renders `children` only while it is expanded, which bounds the size of the page. */
function Disclosure({ summary, children }: { summary: ComponentChildren; children: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" class="disclosure" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {summary}
        <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
      </button>
      {isOpen && (
        <div class="disclosed" tabIndex={0}>
          {children}
        </div>
      )}
    </>
  );
}

function ToolCall({ row, isActive }: { row: ToolRow; isActive: boolean }) {
  const { title, status, input, diff, output } = row;
  const isUnfinished = status === 'running' && !isActive;
  const [icon, tone]: IconStyle = isUnfinished ? ['circle-large', 'idle'] : TOOL_ICONS[status];
  const statusText = row.statusText ?? (isUnfinished ? 'unfinished' : status);
  const summary = (
    <>
      <Icon name={icon} tone={tone} />
      <span class="title" title={title}>
        {title}
      </span>
      <span class={status === 'failed' ? 'outcome' : 'visually-hidden'}> {statusText}</span>
    </>
  );
  return (
    <Disclosure summary={summary}>
      {input && <code class="block">{input}</code>}
      {diff && <DiffView diff={diff} />}
      {output && <code class="block">{output}</code>}
      {!input && !diff && !output && <p class="muted">No output.</p>}
    </Disclosure>
  );
}

function GuardrailDecision({ row: { title, reason, diff, outcome } }: { row: GuardrailRow }) {
  const { tone, text } = GUARDRAIL_OUTCOMES[outcome];
  return (
    <Notice icon="shield" tone={tone}>
      <p>
        <strong>{text}:</strong> {title}
      </p>
      {outcome !== 'waiting' && reason && <p class="muted plain-text">{reason}</p>}
      {outcome !== 'waiting' && diff && (
        <Disclosure summary={<span class="title">Show the edit</span>}>
          <DiffView diff={diff} />
        </Disclosure>
      )}
    </Notice>
  );
}

function Entry({ entry, isActive }: { entry: TranscriptEntry; isActive: boolean }) {
  switch (entry.kind) {
    case 'user':
      return (
        <div class="user-message">
          <p class="muted">
            <strong>You</strong>
            {entry.isQueued && ' · not read by the model yet'}
          </p>
          <PlainText text={entry.text} />
          {entry.attachmentNames?.map((name) => (
            <p class="muted">
              <Icon name="file" /> {name}
            </p>
          ))}
        </div>
      );
    case 'model':
      return <Markdown text={entry.text} />;
    case 'error':
      return (
        <Notice icon="error" tone="bad">
          <PlainText text={entry.text} />
        </Notice>
      );
    case 'note':
      return <p class="note">{entry.text}</p>;
    case 'tool':
      return <ToolCall row={entry} isActive={isActive} />;
    case 'guardrail':
      return <GuardrailDecision row={entry} />;
  }
}

/** What the user should see even in a step whose activity is collapsed. */
const isNotable = (entry: TranscriptEntry) =>
  entry.kind === 'user' || entry.kind === 'guardrail' || entry.kind === 'model';

interface TranscriptProps {
  entries: TranscriptEntry[];
  /** How many of the last entries to show at first. With 0, only the last messages and guardrail decisions are shown. */
  initialCount: number;
  /** A process is executing this step. */
  isActive: boolean;
  partialText?: string;
}

export function Transcript({ entries, initialCount, isActive, partialText }: TranscriptProps) {
  const sendCommand = useCommandSender();
  const [extraCount, setExtraCount] = useState(0);
  const count = initialCount + extraCount;
  const lastEntries = count ? entries.slice(-count) : entries.filter(isNotable).slice(-4);
  const hasHiddenEntries = lastEntries.length < entries.length;
  // A finished block of the streamed text is also reported as a progress note, until the reply is complete.
  const streamedLine = partialText?.replace(/\s+/g, ' ') ?? '';
  const visibleEntries = lastEntries.filter(
    (entry) => entry.kind !== 'note' || !streamedLine.includes(entry.text.replace(/…$/, '')),
  );
  return (
    <>
      {hasHiddenEntries && (
        <LinkButton onClick={() => setExtraCount(extraCount + PAGE_SIZE)}>
          {count ? 'Show earlier activity' : 'Show activity'}
        </LinkButton>
      )}
      {!hasHiddenEntries && entries.length >= MAX_SECTION_ENTRIES && (
        <LinkButton onClick={() => sendCommand('openTranscript')}>Open the whole conversation</LinkButton>
      )}
      {(visibleEntries.length > 0 || partialText) && (
        <ul class="transcript">
          {visibleEntries.map((entry) => (
            <li key={entry.id} data-entry={entry.id}>
              <Entry entry={entry} isActive={isActive} />
            </li>
          ))}
          {partialText && (
            <li key="partial" aria-busy="true">
              <Markdown text={partialText} />
            </li>
          )}
        </ul>
      )}
    </>
  );
}
