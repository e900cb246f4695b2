// The types of a run's transcript. The panel bundles this module, so it must not load a Node module.
import type { StepName } from '../journal/constants.ts';

/** The panel holds this many entries per section. The journal has all of them. */
export const MAX_SECTION_ENTRIES = 100;

/** Questions belong to no step. */
export type TranscriptSection = StepName | 'questions';

export interface ToolRow {
  kind: 'tool';
  title: string;
  status: 'running' | 'succeeded' | 'failed';
  /** Such as "exit code 1". */
  statusText?: string;
  input?: string;
  diff?: string;
  output?: string;
}

export interface GuardrailRow {
  kind: 'guardrail';
  title: string;
  reason?: string;
  diff?: string;
  outcome: 'waiting' | 'allowed' | 'refused' | 'withdrawn';
}

export type TranscriptRow =
  | { kind: 'user'; text: string; attachmentNames?: string[]; isQueued?: boolean }
  | { kind: 'model' | 'note' | 'error'; text: string }
  | ToolRow
  | GuardrailRow;

/** `id` increases with time. A later entry with the same `id` replaces this one. */
export type TranscriptEntry = TranscriptRow & { id: number; section: TranscriptSection };

/** Returns `entries` with `updates` applied, limited to the last `MAX_SECTION_ENTRIES` of each section. */
export function mergeEntries(entries: TranscriptEntry[], updates: TranscriptEntry[]): TranscriptEntry[] {
  if (!updates.length) return entries;
  const merged = [...new Map([...entries, ...updates].map((entry) => [entry.id, entry])).values()].sort(
    (a, b) => a.id - b.id,
  );
  const sections = Map.groupBy(merged, ({ section }) => section);
  const retained = new Set([...sections.values()].flatMap((section) => section.slice(-MAX_SECTION_ENTRIES)));
  return merged.filter((entry) => retained.has(entry));
}
