import type { Autonomy, ProofVerdict } from '../journal/constants.ts';
import type { GateDecision, RunEvent } from '../journal/schema/events.ts';
import type { Proof, ProofProgress } from '../journal/schema/proof.ts';
import type { RunState } from '../journal/state.ts';
import type { TranscriptEntry } from './transcript.ts';

/** What the extension host knows about a run in addition to its `RunState`. */
export interface RunHostState {
  /** Whether a process holds the run's lock. */
  owned: boolean;
  acceptedFiles: string[];
  /** The other runs that wait at a gate, oldest first. */
  otherWaitingRunIds: string[];
  /** Whether the change has been applied to the working tree and can be reverted. */
  applied: boolean;
  /** The files and selections that the next message includes. */
  attachmentNames: string[];
  /** The text of the model's reply so far, if this window executes the run. */
  partialText: string;
  /** Whether this window is waiting for the answer to a question. */
  isAnswering: boolean;
}

/** A notification that the panel shows, because one of the editor's would cover the panel's buttons. */
export interface PanelNotification {
  id: number;
  level: 'Information' | 'Warning' | 'Error';
  message: string;
  actionLabels: string[];
}

/** A proof of the user's own working tree. */
export interface BranchProof {
  root: string;
  /** Defaults to the merge base with the default branch. */
  base?: string;
  title: string;
  /** Run every test, with no time budget. */
  full?: boolean;
  lines: string[];
  progress?: ProofProgress;
  proof?: Proof;
  error?: string;
}

export interface RunOverviewItem {
  id: string;
  title: string;
  status: StatusLabel;
  /** The title of the open gate. */
  question?: string;
  verdict?: ProofVerdict;
  isActive: boolean;
  /** The run failed, was blocked or was interrupted, and no later run has the same ticket. */
  needsAttention: boolean;
  costUsd: number;
  unpricedRequests: number;
  ms: number;
}

export interface StatusLabel {
  tone: 'working' | 'waiting' | 'good' | 'bad' | 'idle';
  text: string;
}

export type PanelPage =
  | { kind: 'home'; runs: RunOverviewItem[] }
  | { kind: 'run'; state: RunState; transcript: TranscriptEntry[]; hostState: RunHostState }
  | { kind: 'branch-proof'; branch: BranchProof };

/** The host sends a whole page first, and then only the run's new events. */
export type HostMessage =
  | { type: 'page'; page: PanelPage }
  | { type: 'events'; events: RunEvent[]; entries: TranscriptEntry[]; hostState: RunHostState }
  | { type: 'notifications'; notifications: PanelNotification[] }
  /** The message `text` was not sent, so it returns to the message box of `run`. */
  | { type: 'message-refused'; run: string; text: string };

export type DiffSide = 'base' | 'proposed';

/** The commands that the panel may execute, without the `fixproof.` prefix, and their arguments other than `run`. */
export interface PanelCommands {
  resolve: object;
  getStarted: object;
  trySample: object;
  proveBranch: { root?: string; base?: string; askForBase?: boolean; full?: boolean };
  stopProof: object;
  searchRuns: object;
  showRun: { run: string };
  decide: { gate: string; decision: GateDecision };
  /** With `gate`, the message is the reply to that gate. */
  sendMessage: {
    text: string;
    gate?: string;
    edits?: GateDecision['edits'];
    interrupts?: boolean;
    isQuestion?: boolean;
  };
  sendQueuedMessages: object;
  attachFiles: object;
  attachSelection: object;
  removeAttachment: { name: string };
  undoRejection: { rejection: string };
  editHunkComment: { comment: string };
  deleteHunkComment: { comment: string };
  /** `action` is the index of the clicked action, if any. */
  closeNotification: { id: number; action?: number };
  changeAutonomy: { autonomy: Autonomy };
  stop: object;
  resume: object;
  dismissRun: { run: string };
  openChanges: { path?: string };
  fixFinding: { finding: string };
  dismissFinding: { finding: string };
  acceptFile: { path: string };
  rejectFile: { path: string };
  applyToWorkingTree: object;
  undoApply: object;
  openCode: { path: string; line?: number; side: DiffSide };
  openFile: { file: string; line?: number };
  openStage: object;
  openTranscript: object;
  previewDraft: { text?: string };
  setApiKey: object;
  chooseModel: object;
}

export type PanelMessage = { type: 'ready' } | { type: 'command'; command: keyof PanelCommands; args: object };
