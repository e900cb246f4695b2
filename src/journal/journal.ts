import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { FixproofError, normalizeError } from '../common/errors.ts';
import { getHomePath } from '../common/files/home.ts';
import { maskKnownSecrets } from '../common/secrets/known-secrets.ts';
import { JOURNAL_FILE_NAME, JOURNAL_FORMAT, RUN_ID_PATTERN, type StepName } from './constants.ts';
import type { RunEvent, RunEventBody } from './schema/events.ts';
import type { RunRequest } from './schema/request.ts';
import type { RunData } from './schema/run-data.ts';
import { reduceRunState, type RunState } from './state.ts';
import { renamePath } from '../common/files/rename.ts';

const NEWLINE_BYTE = 10;
const POLL_INTERVAL_MS = 100;

export type JournalListener = (event: RunEvent, state: RunState) => void;

export const getRunDirectory = (id: string): string => getHomePath('runs', id);

/** Newest first. */
export function listRunIds(): string[] {
  const ids = fs.existsSync(getHomePath('runs')) ? fs.readdirSync(getHomePath('runs')) : [];
  return ids
    .filter((id) => RUN_ID_PATTERN.test(id) && fs.existsSync(path.join(getRunDirectory(id), JOURNAL_FILE_NAME)))
    .sort()
    .reverse();
}

/** Returns the request of run `id`, reading only the first line of its journal. */
export async function readRunRequest(id: string): Promise<RunRequest | undefined> {
  const file = await fs.promises.open(path.join(getRunDirectory(id), JOURNAL_FILE_NAME));
  try {
    for await (const line of file.readLines()) {
      const first = parseLine(line);
      return first?.type === 'started' ? first.request : undefined;
    }
    return undefined;
  } finally {
    await file.close();
  }
}

function createRunId(): string {
  const time = new Date().toISOString().replace(/[-:]/g, '').replace('T', '-').slice(0, 15);
  return `${time}-${randomBytes(3).toString('hex')}`;
}

/** `more` is set if the next line belongs to the same atomic write. */
type JournalLine = RunEvent & { more?: true };

function serializeEvents(bodies: RunEventBody[]): string {
  const at = Date.now();
  const maskSecrets = (_key: string, value: unknown) => (typeof value === 'string' ? maskKnownSecrets(value) : value);
  const lines = bodies.map(
    (body, index): JournalLine => ({ at, ...body, ...(index < bodies.length - 1 && { more: true }) }),
  );
  return lines.map((line) => `${JSON.stringify(line, maskSecrets)}\n`).join('');
}

/** Returns undefined for a line that a crash or a full disk truncated. */
function parseLine(text: string): JournalLine | undefined {
  try {
    const line = JSON.parse(text) as JournalLine;
    return line.type && line;
  } catch {
    return undefined;
  }
}

/**
 * The event log of a run. Any process may append. Each process takes the order of events from the file,
 * so all of them compute the same state.
 */
export class Journal {
  readonly id: string;
  readonly directory: string;
  readonly events: RunEvent[] = [];
  private readonly file: string;
  private readonly listeners = new Set<JournalListener>();
  private reducedState?: RunState;
  private readBytes = 0;
  private endsMidLine = false;
  /** The events of a write whose last line has not been read. */
  private pendingEvents: RunEvent[] = [];
  private pollTimer?: NodeJS.Timeout;

  private constructor(id: string) {
    this.id = id;
    this.directory = getRunDirectory(id);
    this.file = path.join(this.directory, JOURNAL_FILE_NAME);
    this.refresh();
  }

  static create(request: RunRequest, steps: StepName[]): Journal {
    const run = createRunId();
    const file = path.join(getRunDirectory(run), JOURNAL_FILE_NAME);
    try {
      fs.mkdirSync(getRunDirectory(run), { recursive: true, mode: 0o700 });
    } catch (error) {
      const advice = 'Set FIXPROOF_HOME to store runs in another directory.';
      throw new FixproofError('disk', `The run cannot be stored. ${normalizeError(error).message}\n${advice}`);
    }
    fs.writeFileSync(
      `${file}.new`,
      serializeEvents([{ type: 'started', format: JOURNAL_FORMAT, run, request, steps }]),
    );
    renamePath(`${file}.new`, file);
    return new Journal(run);
  }

  static open(id: string): Journal {
    if (!RUN_ID_PATTERN.test(id) || !fs.existsSync(path.join(getRunDirectory(id), JOURNAL_FILE_NAME))) {
      throw new FixproofError('usage', `There is no run "${id}". List them with: fixproof runs`);
    }
    return new Journal(id);
  }

  get state(): RunState {
    return this.reducedState as RunState;
  }

  /** Appends `bodies` atomically: a reader applies all of them or none. */
  append(...bodies: RunEventBody[]): void {
    this.refresh();
    // An empty line separates this write from a truncated one before it.
    const separator = this.endsMidLine || this.pendingEvents.length ? '\n\n' : '';
    try {
      fs.appendFileSync(this.file, separator + serializeEvents(bodies));
    } catch (error) {
      throw Object.assign(error as Error, { path: this.file });
    }
    this.refresh();
  }

  record(update: RunData): void {
    this.append({ type: 'recorded', facts: update });
  }

  /** Calls `listener` for every later event, from any process. Returns a function that unsubscribes. */
  subscribe(listener: JournalListener): () => void {
    this.listeners.add(listener);
    this.pollTimer ??= setInterval(() => fs.existsSync(this.file) && this.refresh(), POLL_INTERVAL_MS);
    return () => {
      this.listeners.delete(listener);
      if (this.listeners.size) return;
      clearInterval(this.pollTimer);
      this.pollTimer = undefined;
    };
  }

  /** Applies the events appended since the last call, and notifies the listeners. */
  refresh(): void {
    const updates = this.readNewEvents().map((event) => {
      if (!this.reducedState) this.assertSupportedFormat(event);
      this.events.push(event);
      this.reducedState = reduceRunState(this.reducedState, event);
      return { event, state: this.reducedState };
    });
    if (!this.reducedState) this.assertSupportedFormat(undefined);
    for (const { event, state } of updates) for (const listener of this.listeners) listener(event, state);
  }

  private assertSupportedFormat(first: RunEvent | undefined): void {
    if (first?.type !== 'started') throw new FixproofError('usage', `${this.file} is not a Fixproof journal.`);
    if (first.format > JOURNAL_FORMAT) {
      throw new FixproofError('usage', `Run ${this.id} was made by a newer Fixproof. Update to open it.`);
    }
  }

  private readNewEvents(): RunEvent[] {
    const bytes = Buffer.allocUnsafe(Math.max(0, fs.statSync(this.file).size - this.readBytes));
    if (!bytes.length) return [];
    const descriptor = fs.openSync(this.file, 'r');
    const length = fs.readSync(descriptor, bytes, 0, bytes.length, this.readBytes);
    fs.closeSync(descriptor);
    const completeLength = bytes.subarray(0, length).lastIndexOf(NEWLINE_BYTE) + 1;
    this.endsMidLine = completeLength < length;
    this.readBytes += completeLength;
    const lines = bytes.toString('utf8', 0, completeLength).split('\n').slice(0, -1).map(parseLine);
    return lines.flatMap((line) => {
      if (line) {
        const { more, ...event } = line;
        this.pendingEvents.push(event);
        if (more) return [];
      }
      const batch = this.pendingEvents.splice(0);
      return line ? batch : [];
    });
  }
}
