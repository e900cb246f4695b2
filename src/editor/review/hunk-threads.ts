import * as vscode from 'vscode';
import { formatCount } from '../../common/text/format.ts';
import type { ProofWarning } from '../../journal/schema/proof.ts';
import type { RunState } from '../../journal/state.ts';
import type { FileChange, Hunk } from '../../git/diff/hunks.ts';
import { logError } from '../host/commands.ts';
import type { RunTracker } from '../runs/run-tracker.ts';
import { PROPOSED_SCHEME, getStagedPath, listProposedDocuments, type StagedFileSystem } from './staged-files.ts';
import { getCommentId } from '../../journal/selectors/hunk-comments.ts';
import { findCommentedHunk, getLastLine } from '../../workflows/change/hunk-anchors.ts';

/** Per file. More threads would obscure the diff; the keybindings still work on every hunk. */
const MAX_THREADS = 100;
const MAX_LISTED_TESTS = 3;

/** Identifies a user's comment to the commands in its title bar. */
export interface HunkCommentTarget {
  run: string;
  comment: string;
}

function formatTestNames(tests: string[]): string {
  const quotedNames = tests.slice(0, MAX_LISTED_TESTS).map((test) => `“${test}”`);
  return quotedNames.join(', ') + (tests.length > MAX_LISTED_TESTS ? ', …' : '');
}

function describeHunk({ hunkNeeds, change, proof }: RunState, hunk: Hunk): [headline: string, detail: string] {
  const needs = hunkNeeds?.tree === change?.tree ? hunkNeeds?.needs[hunk.id] : undefined;
  if (needs?.length) return [`Needed by ${formatCount(needs.length, 'test')}`, formatTestNames(needs)];
  if (needs) return ['No test needs this', 'No test fails without this hunk.'];
  const tests = proof?.tree === change?.tree ? (proof?.tests ?? []) : [];
  const proving = tests.filter(({ file, role }) => file === hunk.path && role === 'proves').map(({ name }) => name);
  if (proving.length) return ['This file proves the fix', `Fails before, passes after: ${formatTestNames(proving)}`];
  return ['Proposed', `${formatCount(hunk.newLines, 'line')} added, ${hunk.oldLines} removed.`];
}

function formatHunkLabel(file: FileChange, hunk: Hunk): string {
  const position = `Hunk ${file.hunks.indexOf(hunk) + 1} of ${file.hunks.length}`;
  return { added: 'New file', deleted: 'Deleted file', modified: position }[file.status];
}

/** Returns the warnings of the current proof that are on `hunk`, or else nearer to it than to any other hunk. */
function listHunkWarnings({ proof, change }: RunState, file: FileChange, hunk: Hunk): ProofWarning[] {
  const getDistance = (other: Hunk, line: number) => Math.max(0, other.newStart - line, line - getLastLine(other));
  const findNearestHunk = (line: number) =>
    file.hunks.reduce((nearest, other) => (getDistance(other, line) < getDistance(nearest, line) ? other : nearest));
  const warnings = (proof?.tree === change?.tree && proof?.warnings) || [];
  return warnings.filter(({ path, line = 1 }) => path === file.path && findNearestHunk(line) === hunk);
}

/** Never returns an empty list: the editor gives an empty thread a delete button, which looks like "reject hunk". */
function createHunkComments(state: RunState, file: FileChange, hunk: Hunk): vscode.Comment[] {
  const createComment = (name: string, body: string) => ({ author: { name }, body, mode: vscode.CommentMode.Preview });
  const userComments = (state.hunkComments ?? [])
    .filter((comment) => findCommentedHunk(comment, [file]) === hunk)
    .map((comment): vscode.Comment & HunkCommentTarget => ({
      ...createComment('You, to the model', comment.text),
      contextValue: 'unsent',
      run: state.id,
      comment: getCommentId(comment),
    }));
  const isReadded = state.readdedHunks?.some(({ id }) => id === hunk.id);
  const warnings = isReadded
    ? [createComment('Rejected before', 'You rejected this hunk, and the model has added it again.')]
    : [];
  const proofWarnings = listHunkWarnings(state, file, hunk).map(({ line, message }) =>
    createComment(line ? `Warning on line ${line}` : 'Warning', message),
  );
  return [...warnings, createComment(...describeHunk(state, hunk)), ...proofWarnings, ...userComments];
}

/** Shows a comment thread under each hunk, which is the only stable API for buttons inside a diff. */
export class HunkThreads {
  private readonly runs: RunTracker;
  private readonly files: StagedFileSystem;

  private controller?: vscode.CommentController;
  /** By document, then by `threadKey`. */
  private readonly threads = new Map<vscode.TextDocument, Map<string, vscode.CommentThread>>();
  private readonly hunks = new WeakMap<vscode.CommentThread, Hunk>();
  private renderQueue = Promise.resolve();

  constructor(runs: RunTracker, files: StagedFileSystem) {
    this.runs = runs;
    this.files = files;
  }

  /** Call before opening a diff: an editor can miss the threads of a controller that was created after it. */
  ensureController(): vscode.CommentController {
    return (this.controller ??= vscode.comments.createCommentController('fixproof', 'Fixproof'));
  }

  getHunk(thread: vscode.CommentThread): Hunk | undefined {
    return this.hunks.get(thread);
  }

  register(): vscode.Disposable[] {
    return [
      { dispose: () => this.controller?.dispose() },
      vscode.workspace.onDidOpenTextDocument((document) => this.scheduleRender(document)),
      vscode.workspace.onDidCloseTextDocument((document) => this.scheduleRender(document)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => document.isDirty || this.scheduleRender(document)),
      this.runs.onDidChange(({ run, before }) => {
        const renderedKeys = [
          'change',
          'proof',
          'visit',
          'ending',
          'hunkNeeds',
          'acceptedHunks',
          'hunkComments',
          'readdedHunks',
        ] as const;
        if (renderedKeys.every((key) => run.state[key] === before?.[key])) return;
        for (const document of listProposedDocuments(run)) this.scheduleRender(document);
      }),
    ];
  }

  private scheduleRender(document: vscode.TextDocument): void {
    if (document.uri.scheme === PROPOSED_SCHEME)
      this.renderQueue = this.renderQueue.then(() => this.renderThreads(document)).catch(logError);
  }

  private async renderThreads(document: vscode.TextDocument): Promise<void> {
    const { uri } = document;
    const run = this.runs.get(uri.query);
    const [{ isEditable }, files] = await Promise.all([this.files.getProposal(run), this.files.listChangedFiles(run)]);
    // Unsaved edits have moved the lines of the recorded hunks. The editor moves the existing threads with them.
    if (document.isDirty && !document.isClosed && this.threads.has(document)) return;
    const file = document.isClosed ? undefined : files.find(({ path }) => path === getStagedPath(uri));
    const previousThreads = this.threads.get(document) ?? new Map<string, vscode.CommentThread>();
    const renderedThreads = new Map<string, vscode.CommentThread>();

    for (const hunk of file?.hunks.slice(0, MAX_THREADS) ?? []) {
      // Anchor at the end of the line: at its start, the thread would split a wrapped line.
      const end = document.validatePosition(new vscode.Position(getLastLine(hunk) - 1, Number.MAX_SAFE_INTEGER));
      const range = new vscode.Range(end, end);
      // The editor ignores a new range for a thread that it shows, and misplaces threads when it reloads the document.
      const threadKey = `${hunk.id} ${getLastLine(hunk)} ${document.version}`;
      const thread = previousThreads.get(threadKey) ?? this.ensureController().createCommentThread(uri, range, []);
      const accepted = run.state.acceptedHunks?.includes(hunk.id);
      Object.assign(thread, {
        canReply: false,
        collapsibleState: vscode.CommentThreadCollapsibleState.Expanded,
        // Together with the manifest's default for `comments.openView`, this stops the Comments view from opening.
        state: vscode.CommentThreadState.Resolved,
        label: formatHunkLabel(file as FileChange, hunk) + (accepted ? ' · Accepted' : ''),
        comments: createHunkComments(run.state, file as FileChange, hunk),
        contextValue: !isEditable ? 'settled' : accepted ? 'accepted' : 'open',
      });
      this.hunks.set(thread, hunk);
      renderedThreads.set(threadKey, thread);
    }
    for (const [id, thread] of previousThreads) if (!renderedThreads.has(id)) thread.dispose();
    if (renderedThreads.size) this.threads.set(document, renderedThreads);
    else this.threads.delete(document);
  }
}
