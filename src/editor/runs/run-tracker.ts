import fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import * as vscode from 'vscode';
import { canStop } from '../../presentation/labels.ts';
import type { Attachment, RunEventBody } from '../../journal/schema/events.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import { Journal } from '../../journal/journal.ts';
import { isRunLocked } from '../../journal/run-lock.ts';
import type { RunState } from '../../journal/state.ts';
import type { RunHandle } from '../../workflows/launch.ts';
import { logError, showStatusMessage } from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import { isSampleOutsideWorkspace, RunHistory, markExecutedInWindow, wasExecutedInWindow } from './history.ts';
import { getWorkKey, isRunOfRequest } from './same-work.ts';

const PAGE_SIZE = 30;
const SCAN_INTERVAL_MS = 1500;
/** A run that was interrupted earlier than this is not resumed automatically, so opening a workspace costs nothing. */
const MAX_AUTO_RESUME_AGE_MS = 20 * 60_000;

export interface TrackedRun {
  readonly journal: Journal;
  /** The state at the last `onDidChange` event. */
  state: RunState;
  owned: boolean;
  /** The paths of the files whose hunks are all accepted. */
  acceptedFiles?: string[];
  /** What the user has attached to the next message. */
  attachments?: Attachment[];
  /** The text that the model has streamed so far. */
  partialText?: string;
  isAnswering?: boolean;
}

/** Tracks the runs of this window's repositories, whichever process executes them. */
export class RunTracker implements vscode.Disposable {
  private readonly frontends: FrontendFactory;

  private readonly changed = new vscode.EventEmitter<{ run: TrackedRun; before?: RunState }>();
  readonly onDidChange = this.changed.event;
  private readonly listChanged = new vscode.EventEmitter<void>();
  /** Fires when a run is removed from the list or `hasOlder` changes. */
  readonly onDidChangeList = this.listChanged.event;
  hasOlder = false;
  private readonly runsById = new Map<string, TrackedRun>();
  private readonly handles = new Map<string, RunHandle>();
  /** By work key, so that two quick clicks start one run. */
  private readonly pendingStarts = new Map<string, Promise<TrackedRun>>();
  private readonly history = new RunHistory();
  private readonly autoResumeExclusions = new Set<string>();
  private readonly shutdown = new AbortController();
  private limit = PAGE_SIZE;
  private timer = setTimeout(() => void this.scanPeriodically());

  constructor(frontends: FrontendFactory) {
    this.frontends = frontends;
  }

  /** Newest first. A finished run of the sample is not part of the project's history. */
  list(): TrackedRun[] {
    const isListed = ({ state }: TrackedRun) => canStop(state) || !isSampleOutsideWorkspace(state.request);
    return [...this.runsById.values()].filter(isListed).sort((a, b) => b.state.startedAt - a.state.startedAt);
  }

  /** Returns the runs that wait at a gate, oldest first. */
  listWaiting(): TrackedRun[] {
    return this.list()
      .filter(({ state }) => state.gate)
      .reverse();
  }

  get(id: string): TrackedRun {
    return this.runsById.get(id) ?? this.add(Journal.open(id));
  }

  async showOlder(): Promise<void> {
    this.limit += PAGE_SIZE;
    await this.scan();
  }

  /** Yields every run of this window, newest first, without retaining the journals. */
  async *iterateAll(): AsyncGenerator<Pick<TrackedRun, 'state' | 'owned'>> {
    for await (const id of this.history.listIds()) {
      const journal = this.runsById.get(id)?.journal ?? (await this.openJournal(id));
      if (journal && !isSampleOutsideWorkspace(journal.state.request))
        yield { state: journal.state, owned: !journal.state.ending && isRunLocked(id) };
    }
  }

  /** Returns the newest run of `request`, finished or not. */
  findRun(request: Pick<RunRequest, 'workflow' | 'repoPath' | 'ticket'>): TrackedRun | undefined {
    return this.list().find(({ state }) => isRunOfRequest(state, request));
  }

  findActiveRun(request: RunRequest): TrackedRun | undefined {
    return this.list().find(({ state }) => canStop(state) && isRunOfRequest(state, request));
  }

  /** If the same work has an active run, returns that run, so that it is not paid for or posted twice. */
  async start(request: RunRequest): Promise<TrackedRun> {
    const key = getWorkKey(request);
    const existing = this.pendingStarts.get(key) ?? this.findActiveRun(request);
    if (existing) {
      showStatusMessage('This is already in progress');
      return existing;
    }
    const started = this.launch(request).finally(() => this.pendingStarts.delete(key));
    this.pendingStarts.set(key, started);
    return started;
  }

  private async launch(request: RunRequest): Promise<TrackedRun> {
    const { startRun } = await import('../../workflows/launch.ts');
    return this.trackHandle(await startRun(request, await this.frontends.createFrontend()));
  }

  /** Appends the user's `event` to the journal, and resumes the run if no process is executing it. */
  async submitEvent(run: TrackedRun, event: RunEventBody): Promise<void> {
    run.journal.append(event);
    await this.ensureRunning(run);
  }

  async ensureRunning(run: TrackedRun): Promise<void> {
    const { journal } = run;
    const { ending } = journal.state;
    const [{ resumeRun }, frontend] = await Promise.all([
      import('../../workflows/launch.ts'),
      this.frontends.createFrontend(),
    ]);
    if (ending) await this.handles.get(journal.id)?.finished;
    const canAcquire = !isRunLocked(journal.id) && !this.shutdown.signal.aborted;
    journal.refresh();
    // A new final status means that the lock holder has already handled the event, such as a stop request.
    if (canAcquire && (journal.state.ending ?? ending) === ending) this.trackHandle(resumeRun(journal, frontend));
    this.refresh(run);
  }

  trackHandle(handle: RunHandle): TrackedRun {
    const { journal } = handle;
    const run = this.runsById.get(journal.id) ?? this.add(journal);
    markExecutedInWindow(journal.id);
    this.handles.set(journal.id, handle);
    this.autoResumeExclusions.add(journal.id);
    const unsubscribe = this.subscribe(run);
    void handle.finished.then(() => {
      unsubscribe();
      if (this.handles.get(journal.id) === handle) this.handles.delete(journal.id);
      this.refresh(run);
    });
    this.refresh(run);
    return run;
  }

  /** Returns whether this window's extension host is executing the run. */
  isRunningInWindow({ journal }: TrackedRun): boolean {
    return this.handles.has(journal.id);
  }

  /**
   * Fires `onDidChange` for each event of `run` without waiting for the next scan. Returns the unsubscribe function.
   */
  subscribe(run: TrackedRun): () => void {
    return run.journal.subscribe(() => run.journal.state === run.state || this.refresh(run));
  }

  /** Reads new journal events, and fires `onDidChange` if the state or `owned` changed. */
  refresh(run: TrackedRun): void {
    const { journal, state: before } = run;
    journal.refresh();
    const owned = this.handles.has(journal.id) || (!journal.state.ending && isRunLocked(journal.id));
    if (journal.state === run.state && owned === run.owned) return;
    Object.assign(run, { state: journal.state, owned });
    this.changed.fire({ run, before });
  }

  /** Aborted when the window closes. */
  get signal(): AbortSignal {
    return this.shutdown.signal;
  }

  /** Releases every run without ending it, so that the next window can resume it. */
  async suspend(): Promise<void> {
    const suspended = [...this.handles.values()].map((handle) => handle.suspend());
    this.shutdown.abort();
    await Promise.all(suspended);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.changed.dispose();
    this.listChanged.dispose();
  }

  private add(journal: Journal): TrackedRun {
    const run = { journal, state: journal.state, owned: isRunLocked(journal.id) };
    this.runsById.set(journal.id, run);
    this.changed.fire({ run });
    return run;
  }

  /** Reading a journal is synchronous, so yield to the event loop before each one. */
  private openJournal(id: string): Promise<Journal | undefined> {
    return setImmediate()
      .then(() => Journal.open(id))
      .catch((error: unknown) => this.history.exclude(id, error));
  }

  private async scanPeriodically(): Promise<void> {
    if (vscode.workspace.isTrusted) await this.scan().catch(logError);
    if (!this.shutdown.signal.aborted) this.timer = setTimeout(() => void this.scanPeriodically(), SCAN_INTERVAL_MS);
  }

  /** Adds runs, newest first, until `limit` finished runs are listed. */
  private async discoverRuns(): Promise<void> {
    let finishedCount = 0;
    for await (const id of this.history.listIds()) {
      this.hasOlder = finishedCount >= this.limit;
      if (this.hasOlder) return;
      const journal = this.runsById.get(id)?.journal ?? (await this.openJournal(id));
      if (!journal) continue;
      if (!this.runsById.has(id)) this.add(journal);
      if (!canStop(journal.state)) finishedCount++;
    }
  }

  private async scan(): Promise<void> {
    const hadOlder = this.hasOlder;
    await this.discoverRuns();
    if (this.hasOlder !== hadOlder) this.listChanged.fire();
    for (const [id, run] of this.runsById) {
      if (!fs.existsSync(run.journal.directory)) {
        this.runsById.delete(id);
        this.listChanged.fire();
        continue;
      }
      this.refresh(run);
      const { ending, updatedAt } = run.state;
      if (run.owned || ending || this.autoResumeExclusions.has(id) || Date.now() - updatedAt > MAX_AUTO_RESUME_AGE_MS)
        continue;
      this.autoResumeExclusions.add(id);
      if (wasExecutedInWindow(id)) await this.ensureRunning(run);
    }
  }
}
