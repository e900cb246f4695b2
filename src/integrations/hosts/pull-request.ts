import type { Ticket } from '../../common/ticket.ts';

export interface PullRequestLink {
  url: string;
  number: number;
  branch: string;
}

/** Its text is untrusted. */
export interface PullRequest extends PullRequestLink {
  title: string;
  /** In a list, Azure Repos returns only the first 400 characters. */
  body: string;
  author: string;
  labels: string[];
  draft: boolean;
  state: 'open' | 'merged' | 'closed';
  base: string;
  sha: string;
  /** Fetch this from the repository's own remote to get `sha`, also for a fork. */
  ref: string;
  isFork: boolean;
}

export interface PullRequestText {
  title: string;
  body: string;
}

/** The text that Fixproof wrote, before any edit by a user. */
export interface GeneratedText extends PullRequestText {
  /** The id of the tree that the text describes. */
  tree?: string;
}

export interface NewPullRequest {
  /** Defaults to `title` and `body`. */
  generated?: GeneratedText;
  branch: string;
  base: string;
  title: string;
  body: string;
  labels: string[];
  ticket?: Ticket;
}

export interface PullComment {
  id: string;
  author: string;
  body: string;
  url: string;
  /** Set for a comment on a line of code. */
  path?: string;
  line?: number;
}

/** A general comment, a review's text or a discussion of a line, with its replies. */
export interface PullThread {
  /** Undefined if the host has no replies for this kind of comment. */
  id: string | undefined;
  /** Oldest first. */
  comments: PullComment[];
}

/** One host's API for the discussion and the text of a pull request. */
export interface PullDiscussion {
  /** Excludes resolved threads, internal and unsent comments, approvals, and reviews whose author approved later. */
  listThreads(number: number): Promise<PullThread[]>;
  postReply(number: number, threadId: string, body: string): Promise<void>;
  updateText(number: number, text: PullRequestText): Promise<void>;
}

export type CiCheckState = 'pending' | 'green' | 'red';

export interface CiCheck {
  name: string;
  url: string;
  state: CiCheckState;
  /** The check is pending until a maintainer approves its run. */
  needsApproval?: boolean;
  log(): Promise<string>;
}

export interface HostCiState {
  /** A commit also has the state `none` in the seconds before its CI is queued. */
  state: CiCheckState | 'none';
  /** Empty unless `state` is `red`. Each `log` is untrusted and not yet redacted. */
  failed: { name: string; url: string; log: string }[];
  /** The names of the checks that passed. A check keeps its name across commits. */
  passed: string[];
  /** The name of a check that needs approval. Set only if every pending check does. */
  unapproved?: string;
}

export interface CiRun {
  sha: string;
  branch: string;
}
