import * as vscode from 'vscode';
import { isApplied } from '../../workflows/apply/undo-record.ts';
import type { BranchProof, PanelMessage, RunOverviewItem, HostMessage } from '../../presentation/protocol.ts';
import { canStop, getRunStatus, getRunTitle, listRunsNeedingAttention } from '../../presentation/labels.ts';
import { FixproofError } from '../../common/errors.ts';
import { logError, registerCommand, setContext } from '../host/commands.ts';
import type { TrackedRun, RunTracker } from '../runs/run-tracker.ts';
import { showAtLine } from '../host/workspace.ts';
import type { RunFeed } from './feed.ts';
import { listScreenshotRoots, renderPanelHtml } from './html.ts';
import { PanelNotifications } from './notifications.ts';

const VIEW_ID = 'fixproof.panel';
const REFRESH_DELAY_MS = 50;

/** The command argument from the panel and the sidebar. Without `run`, a command targets the run in the panel. */
export interface RunTarget {
  run?: string;
}

const summarizeRun = ({ state, owned }: TrackedRun, needsAttention: boolean): RunOverviewItem => ({
  id: state.id,
  title: getRunTitle(state),
  status: getRunStatus(state, owned),
  question: state.gate?.title,
  verdict: state.proof?.verdict,
  isActive: !!state.gate || (owned && !state.ending),
  needsAttention,
  costUsd: state.usage.costUsd,
  unpricedRequests: state.usage.unpricedRequests,
  ms: state.ms,
});

/** Hosts the webview and holds all of its state, so the page can be destroyed at any time. */
export class Panel {
  private readonly extensionUri: vscode.Uri;
  private readonly runs: RunTracker;

  private readonly notifications = new PanelNotifications(
    () => !!this.view?.visible,
    () => this.postNotifications(),
  );
  private view?: vscode.WebviewView;
  /** While this is undefined, the next active run that changes is selected automatically. */
  private selection?: { run?: TrackedRun; branch?: BranchProof };
  private feed?: RunFeed;
  private refreshTimer?: NodeJS.Timeout;
  private unsubscribe?: () => void;

  constructor(extensionUri: vscode.Uri, runs: RunTracker) {
    this.extensionUri = extensionUri;
    this.runs = runs;
  }

  private get run(): TrackedRun | undefined {
    return this.selection?.run;
  }

  isShowing(subject: TrackedRun | BranchProof): boolean {
    return !!this.view?.visible && subject === (this.run ?? this.selection?.branch);
  }

  get isShowingOverview(): boolean {
    return !!this.view?.visible && !this.run && !this.selection?.branch;
  }

  getTargetRun(target?: RunTarget): TrackedRun {
    const run = target?.run ? this.runs.get(target.run) : this.run;
    if (!run) throw new FixproofError('usage', 'Choose a run in the Fixproof sidebar first.');
    return run;
  }

  showRun(run: TrackedRun): Promise<void> {
    this.select({ run });
    return this.reveal();
  }

  /** Call `refresh` after mutating `branch`. */
  showBranchProof(branch: BranchProof): Promise<void> {
    this.select({ branch });
    return this.reveal();
  }

  refresh(): void {
    if (this.refreshTimer) return;
    this.refreshTimer = setTimeout(() => void this.sendUpdate().catch(logError), REFRESH_DELAY_MS);
  }

  postMessage(message: HostMessage): void {
    void this.view?.webview.postMessage(message);
  }

  register(): vscode.Disposable[] {
    return [
      vscode.window.registerWebviewViewProvider(VIEW_ID, { resolveWebviewView: (view) => this.attachView(view) }),
      this.runs.onDidChange(({ run, before }) => {
        if (!this.selection && canStop(run.state)) this.select({ run });
        else if (!this.run || this.run === run || run.state.gate !== before?.gate) this.refresh();
      }),
      ...this.notifications.register(),
      this.runs.onDidChangeList(() => this.refresh()),
      registerCommand('showRun', (target?: RunTarget) => this.showRun(this.getTargetRun(target))),
      registerCommand('showOverview', () => {
        this.select({});
        return this.reveal();
      }),
      registerCommand('openFile', ({ file, line }: { file: string; line?: number }) =>
        showAtLine(vscode.Uri.file(file), line),
      ),
      { dispose: () => this.unsubscribe?.() },
    ];
  }

  private select(selection: Panel['selection']): void {
    this.unsubscribe?.();
    this.selection = selection;
    this.feed = undefined;
    this.unsubscribe = this.run && this.runs.subscribe(this.run);
    this.refresh();
  }

  private async reveal(): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
  }

  private async sendUpdate(): Promise<void> {
    // The feed includes the diff library, which activation does not need.
    const { RunFeed } = await import('./feed.ts');
    this.refreshTimer = undefined;
    setContext('panel', !this.run ? 'other' : canStop(this.run.state) ? 'stoppable' : 'ended');
    if (this.view?.visible) this.postMessage(this.createNextMessage(RunFeed));
  }

  private postNotifications(): void {
    this.postMessage({ type: 'notifications', notifications: this.notifications.list() });
  }

  private createNextMessage(Feed: typeof RunFeed): HostMessage {
    const { run, branch } = this.selection ?? {};
    if (run?.state.request.workflow === 'prove') {
      const { request, proof } = run.state;
      const stored = { root: request.repoPath, base: request.base, title: request.ticket, lines: [] };
      return { type: 'page', page: { kind: 'branch-proof', branch: { ...stored, proof: proof ?? undefined } } };
    }
    if (run) {
      const { owned, acceptedFiles = [], attachments = [], partialText = '', isAnswering = false, journal } = run;
      const otherWaitingRunIds = this.runs.listWaiting().flatMap((other) => (other === run ? [] : other.state.id));
      const hostState = {
        owned,
        acceptedFiles,
        otherWaitingRunIds,
        applied: isApplied(journal.directory),
        attachmentNames: attachments.map(({ name }) => name),
        partialText,
        isAnswering,
      };
      return (this.feed ??= new Feed(run.journal)).createNextMessage(hostState);
    }
    if (branch) return { type: 'page', page: { kind: 'branch-proof', branch } };
    const failedRuns = new Set(listRunsNeedingAttention(this.runs.list()));
    return {
      type: 'page',
      page: { kind: 'home', runs: this.runs.list().map((each) => summarizeRun(each, failedRuns.has(each))) },
    };
  }

  private attachView(view: vscode.WebviewView): void {
    const dist = vscode.Uri.joinPath(this.extensionUri, 'dist');
    const resetFeed = () => {
      this.feed = undefined;
      this.refresh();
      this.postNotifications();
    };
    this.view = view;
    view.webview.options = { enableScripts: true, localResourceRoots: [dist, ...listScreenshotRoots()] };
    view.webview.html = renderPanelHtml(view.webview, dist);
    view.webview.onDidReceiveMessage((message: PanelMessage) => {
      if (message.type === 'ready') resetFeed();
      else void vscode.commands.executeCommand(`fixproof.${message.command}`, message.args);
    });
    view.onDidChangeVisibility(resetFeed);
    view.onDidDispose(() => (this.view = undefined));
  }
}
