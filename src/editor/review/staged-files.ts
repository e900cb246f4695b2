import * as vscode from 'vscode';
import type { DiffSide } from '../../presentation/protocol.ts';
import type { FileChange } from '../../git/diff/hunks.ts';
import type { Proposal } from '../../workflows/change/proposal.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import type { TrackedRun, RunTracker } from '../runs/run-tracker.ts';

export const PROPOSED_SCHEME = 'fixproof-proposed';
const BASE_SCHEME = 'fixproof-base';

export const createStagedUri = (side: DiffSide, run: TrackedRun, path: string): vscode.Uri =>
  vscode.Uri.from({ scheme: side === 'base' ? BASE_SCHEME : PROPOSED_SCHEME, path: `/${path}`, query: run.state.id });

export const isStaged = ({ scheme }: vscode.Uri): boolean => scheme === BASE_SCHEME || scheme === PROPOSED_SCHEME;

export const getStagedPath = (uri: vscode.Uri): string => uri.path.slice(1);

export const listProposedDocuments = (run: TrackedRun): vscode.TextDocument[] =>
  vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === PROPOSED_SCHEME && uri.query === run.state.id);

/** Saves the unsaved documents of the run's diff. Returns whether that changed the staged tree. */
export async function saveEdits(run: TrackedRun): Promise<boolean> {
  const tree = run.journal.state.change?.tree;
  for (const document of listProposedDocuments(run)) {
    // The editor has already shown the save error.
    if (document.isDirty && !(await document.save())) throw new vscode.CancellationError();
  }
  return run.journal.state.change?.tree !== tree;
}

function throwNoPermissions(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

/** Serves both sides of each run's diff as files. The guardrails check every write to the proposed side. */
export class StagedFileSystem implements vscode.FileSystemProvider {
  private readonly frontends: FrontendFactory;
  private readonly runs: RunTracker;

  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  private readonly proposals = new WeakMap<TrackedRun, Proposal>();
  private readonly listings = new WeakMap<TrackedRun, { tree?: string; files: FileChange[] }>();

  constructor(frontends: FrontendFactory, runs: RunTracker) {
    this.frontends = frontends;
    this.runs = runs;
  }

  register(): vscode.Disposable[] {
    const isReadonly = new vscode.MarkdownString('This is the file as it was before the fix.');
    return [
      this.changed,
      vscode.workspace.registerFileSystemProvider(BASE_SCHEME, this, { isCaseSensitive: true, isReadonly }),
      vscode.workspace.registerFileSystemProvider(PROPOSED_SCHEME, this, { isCaseSensitive: true }),
      this.runs.onDidChange(({ run, before }) => {
        const { change, visit, ending } = run.state;
        if (change === before?.change && visit === before?.visit && ending === before?.ending) return;
        this.changed.fire(listProposedDocuments(run).map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri })));
      }),
    ];
  }

  async getProposal(run: TrackedRun): Promise<Proposal> {
    const { Proposal } = await import('../../workflows/change/proposal.ts');
    // A review's base commit changes after it merges the base branch, which invalidates the cached proposal.
    const cached = this.proposals.get(run);
    const isCurrent = cached?.baseCommit === run.journal.state.repository?.baseCommit;
    const proposal = (isCurrent && cached) || (await Proposal.open(run.journal, await this.frontends.loadSettings()));
    this.proposals.set(run, proposal);
    return proposal;
  }

  async listChangedFiles(run: TrackedRun): Promise<FileChange[]> {
    const tree = run.journal.state.change?.tree;
    const cached = this.listings.get(run);
    if (cached && cached.tree === tree) return cached.files;
    const files = await (await this.getProposal(run)).listFiles();
    this.listings.set(run, { tree, files });
    return files;
  }

  /** Applies `change` and resumes the run if no process is executing it, because an edit requires a new proof. */
  async editProposal(run: TrackedRun, change: (proposal: Proposal) => unknown): Promise<void> {
    await change(await this.getProposal(run));
    await this.runs.ensureRunning(run);
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    const run = this.runs.get(uri.query);
    // Every edit is a journal event, so `updatedAt` as the mtime makes the editor reload the file.
    const { startedAt, updatedAt } = run.journal.state;
    const [{ isEditable }, { length: size }] = await Promise.all([this.getProposal(run), this.readFile(uri)]);
    const permissions = isEditable ? undefined : vscode.FilePermission.Readonly;
    return { type: vscode.FileType.File, ctime: startedAt, mtime: updatedAt, size, permissions };
  }

  /** Returns empty content for the missing side of an added or deleted file, so that its diff still opens. */
  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    if (!vscode.workspace.isTrusted) throwNoPermissions(uri);
    const proposal = await this.getProposal(this.runs.get(uri.query));
    return (
      (await proposal.readFile(uri.scheme === BASE_SCHEME ? 'base' : 'proposed', getStagedPath(uri))) ??
      new Uint8Array()
    );
  }

  writeFile(uri: vscode.Uri, content: Uint8Array): Promise<void> {
    return this.editProposal(this.runs.get(uri.query), (proposal) => proposal.writeFile(getStagedPath(uri), content));
  }

  watch = () => new vscode.Disposable(() => {});
  readDirectory = () => [];
  createDirectory = () => {};
  delete = throwNoPermissions;
  rename = throwNoPermissions;
}
