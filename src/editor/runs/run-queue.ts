import * as vscode from 'vscode';
import { formatOutcomeCounts } from '../../presentation/format.ts';
import { canStop, getRunStatus } from '../../presentation/labels.ts';
import { formatCount } from '../../common/text/format.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import { registerCommand, showNotification, showStatusMessage } from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import type { RunTracker } from './run-tracker.ts';
import { getWorkKey, isRunOfRequest } from './same-work.ts';

const QUEUE_STORAGE_KEY = 'queue';

/** `title` names the ticket in the sidebar. */
export type QueuedRequest = RunRequest & { title?: string };

/** Starts several runs with a shared budget. Queued requests have no journal yet, so `workspaceState` stores them. */
export class RunQueue {
  private readonly workspaceState: vscode.Memento;
  private readonly frontends: FrontendFactory;
  private readonly runs: RunTracker;

  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private queue: QueuedRequest[] = [];
  /** The requests that were still queued when an earlier window closed. They wait until the user starts them. */
  private leftOver: QueuedRequest[] = [];
  private cancellation = new AbortController();

  constructor(workspaceState: vscode.Memento, frontends: FrontendFactory, runs: RunTracker) {
    this.workspaceState = workspaceState;
    this.frontends = frontends;
    this.runs = runs;
  }

  get queuedCount(): number {
    return this.queue.length;
  }

  /** Returns the queued requests, then those that an earlier window left. */
  list(): { request: QueuedRequest; isLeftOver: boolean }[] {
    return [...this.queue, ...this.leftOver].map((request) => ({ request, isLeftOver: !this.queue.includes(request) }));
  }

  isQueued(request: Pick<RunRequest, 'workflow' | 'repoPath' | 'ticket'>): boolean {
    return this.queue.some((each) => getWorkKey(each) === getWorkKey(request));
  }

  register(): vscode.Disposable[] {
    this.leftOver = this.workspaceState.get<QueuedRequest[]>(QUEUE_STORAGE_KEY, []);
    if (this.leftOver.length) {
      const message = `${formatCount(this.leftOver.length, 'queued run')} had not started when the window closed.`;
      showNotification('Information', message, ['Start', 'fixproof.startLeftOverRuns']);
    }
    return [
      this.changed,
      registerCommand('startBacklog', async () => {
        const { leftOver } = this;
        if (!leftOver.length) return;
        const message = `Start ${formatCount(leftOver.length, 'run')} that had not started when the window closed?`;
        const choice = await vscode.window.showInformationMessage(message, { modal: true }, 'Start', 'Discard');
        if (!choice) return;
        this.leftOver = [];
        if (choice === 'Start') await this.start(leftOver);
        else this.setQueue(this.queue);
      }),
      registerCommand('startLeftOverRuns', () => this.start(this.leftOver.splice(0))),
      this.runs.onDidChange(({ run, before }) => {
        if (before || !canStop(run.state)) return;
        this.leftOver = this.leftOver.filter((request) => !isRunOfRequest(run.state, request));
        this.setQueue(this.queue);
      }),
    ];
  }

  /** Skips each of `candidates` that is queued or has an active run. */
  async start(candidates: QueuedRequest[]): Promise<void> {
    const queued = candidates.filter((request) => !this.isQueued(request) && !this.runs.findActiveRun(request));
    if (queued.length < candidates.length)
      showStatusMessage(`${candidates.length - queued.length} already in progress or queued`);
    this.setQueue([...this.queue, ...queued]);
    if (!queued.length) return;
    const requests = queued.map(({ title: _title, ...request }) => request);
    const dequeue = (started: RunRequest[]) =>
      this.setQueue(this.queue.filter((each) => !started.some((request) => getWorkKey(request) === getWorkKey(each))));
    const [{ startBacklog }, frontend] = await Promise.all([
      import('../../workflows/backlog.ts'),
      this.frontends.createFrontend(),
    ]).catch((error: unknown) => {
      dequeue(requests);
      throw error;
    });
    await vscode.commands.executeCommand('fixproof.showOverview');
    const states = await startBacklog(requests, frontend, {
      signal: AbortSignal.any([this.cancellation.signal, this.runs.signal]),
      onStart: (handle, request) => {
        dequeue([request]);
        this.runs.trackHandle(handle);
      },
    }).finally(() => this.runs.signal.aborted || dequeue(requests));
    if (this.runs.signal.aborted) return;
    const outcomes = states.map((state) => getRunStatus(state, false).text.toLowerCase());
    showNotification('Information', `${formatCount(states.length, 'run')}: ${formatOutcomeCounts(outcomes)}.`, [
      'Show',
      'fixproof.showOverview',
    ]);
  }

  /** Discards the requests that have not started. */
  cancelQueued(): void {
    this.cancellation.abort();
    this.cancellation = new AbortController();
    this.setQueue([]);
  }

  private setQueue(queue: QueuedRequest[]): void {
    this.queue = queue;
    void this.workspaceState.update(QUEUE_STORAGE_KEY, [...queue, ...this.leftOver]);
    this.changed.fire();
  }
}
