import type { GitCredential } from '../../common/secrets/credentials.ts';
import { HttpError } from '../../common/http/client.ts';
import { truncateMiddle, hashContent, toSingleLine } from '../../common/text/format.ts';
import type { Ticket } from '../../common/ticket.ts';
import { Connection } from '../api/connection.ts';
import type { IntegrationContext } from '../context.ts';
import { summarizeChecks } from './ci-state.ts';
import type {
  CiCheck,
  CiRun,
  HostCiState,
  NewPullRequest,
  PullComment,
  PullDiscussion,
  PullRequest,
  PullRequestLink,
} from './pull-request.ts';
import { isSameServer, type ProjectLocation } from '../sites/site.ts';
import { MAX_COMMENT_LENGTH } from '../tickets/tracker.ts';

const MAX_TITLE_LENGTH = 240;

/** Reserved for the notice that `truncateMiddle` inserts. */
const TRUNCATION_NOTICE_LENGTH = 60;

/** Creates the hidden marker that identifies Fixproof's pull request for a ticket. */
const createTicketMarker = ({ url, id, title }: Ticket) =>
  `<!-- fixproof:ticket:${hashContent(url?.toLowerCase() ?? [id, title])} -->`;

export interface CodeHostOptions {
  location: ProjectLocation;
  context: IntegrationContext;
  /** The default for `CodeHost.formatClosingLine`. It is passed in because it depends on the ticket's tracker. */
  formatClosingLine: (ticket: Ticket) => string;
  /** Passed in because it depends on the registry of all hosts. */
  locateRemote: (remoteUrl: string | undefined) => ProjectLocation | undefined;
}

export interface ForkParent {
  /** As in `ProjectLocation`. */
  path: string;
  /** The fork is in the user's personal namespace, and is not set up as a project of its own. */
  isContributorFork: boolean;
}

/** A repository on a code host. This class holds the shared logic, and each subclass implements one host's API. */
export abstract class CodeHost {
  protected abstract readonly gitUser: string;
  abstract readonly maxBodyLength: number;
  abstract readonly discussion: PullDiscussion;
  protected readonly location: ProjectLocation;
  /** The fork that the user's clone pushes to. */
  protected readonly forkLocation: ProjectLocation | undefined;
  protected readonly context: IntegrationContext;
  protected readonly connection: Connection;
  private readonly formatDefaultClosingLine: CodeHostOptions['formatClosingLine'];
  private readonly locateRemote: CodeHostOptions['locateRemote'];

  constructor({ location, context, formatClosingLine, locateRemote }: CodeHostOptions) {
    this.location = location;
    this.forkLocation = locateRemote(context.forkUrl);
    this.locateRemote = locateRemote;
    this.context = context;
    this.formatDefaultClosingLine = formatClosingLine;
    this.connection = new Connection(location.site, context);
  }

  get service() {
    return this.location.site.service;
  }

  /** The origin that receives this host's token. */
  get origin() {
    return new URL(this.location.site.url).origin;
  }

  protected get http() {
    return this.connection.http;
  }

  /** Returns the token's account name, in the format of `author` fields. */
  abstract getLogin(): Promise<string>;
  /** Undefined if the host's API cannot report it. */
  hasWriteAccess?(login: string): Promise<boolean>;
  /** `repositoryUrl` is the URL to push its branch to. It is undefined if the fork was deleted. */
  abstract getPullRequest(number: number): Promise<PullRequest & { repositoryUrl: string | undefined }>;
  /** Lists the open pull requests, newest first. */
  abstract listPullRequests(branch?: string): Promise<PullRequest[]>;
  /** Lists the general comments, oldest first. */
  abstract listComments(number: number): Promise<PullComment[]>;
  abstract changeLabels(number: number, change: { add?: string[]; remove?: string[] }): Promise<void>;
  abstract getRun(number: number): Promise<CiRun>;
  /** Excludes Fixproof's own jobs, which do not test the code and may be waiting for this result. */
  abstract listChecks(sha: string): Promise<CiCheck[]>;
  /** For a host that starts no CI for a draft. Starts it for the head of pull request `number`, at most once. */
  startDraftChecks?(number: number): Promise<void>;

  /** Matches the paths of the template for a pull request into `baseBranch`, in order of precedence. */
  abstract getTemplatePatterns(baseBranch: string): RegExp[];
  /** Returns the template that the host keeps outside the repository's files, and whether it takes precedence. */
  fetchHostedTemplate?(): Promise<{ text: string; overridesFiles: boolean } | undefined>;

  protected abstract getForkParent(): Promise<ForkParent | undefined>;
  /** Whether the account lacks the permission to push to the repository. */
  protected abstract isForkRequired(): Promise<boolean>;
  /** Finds or creates the user's fork, waits until it is ready, and returns its URL. */
  protected abstract ensureFork(): Promise<string>;
  /** Throws if this account cannot open a pull request in the repository. */
  protected abstract assertAcceptsPullRequests(): Promise<void>;
  protected abstract createPullRequest(request: NewPullRequest): Promise<PullRequestLink>;
  protected abstract postComment(number: number, body: string): Promise<PullComment>;
  protected abstract updateComment(number: number, id: string, body: string): Promise<void>;
  protected abstract mergeAtCommit(number: number, sha: string): Promise<void>;
  /** For a host that cannot label a pull request while creating it. */
  protected labelNewPullRequest?(number: number, labels: string[]): Promise<void>;

  /** Returns the origin to which git may send the token. */
  protected getGitOrigin(): string {
    return new URL(this.location.site.url).origin;
  }

  /** Never prompts. */
  async getGitCredential(): Promise<GitCredential | undefined> {
    const password = await this.connection.getToken(false);
    return password ? { origin: this.getGitOrigin(), username: this.gitUser, password } : undefined;
  }

  /** Throws if a pull request cannot be opened. Has no side effects on the host. */
  async assertAccess(): Promise<void> {
    await this.connection.requireToken();
    await this.assertAcceptsPullRequests();
  }

  /** Describes the repository that this one was forked from. `isAt` tests whether a remote's URL names it. */
  async findForkParent() {
    const parent = await this.getForkParent();
    if (!parent) return undefined;
    const normalizePath = (path: string) => decodeURI(path).toLowerCase();
    const isAt = (remoteUrl: string | undefined) => {
      const other = this.locateRemote(remoteUrl);
      const isOnServer = !!other && isSameServer(other.site, this.location.site);
      return isOnServer && normalizePath(other.path) === normalizePath(parent.path);
    };
    return { isContributorFork: parent.isContributorFork, isAt };
  }

  /** Whether the user's pull requests come from a fork. */
  async usesFork(): Promise<boolean> {
    return !!this.forkLocation || this.isForkRequired();
  }

  /** `url` is the user's fork if they cannot push to the repository, and otherwise undefined. */
  async getPushTarget(): Promise<{ url: string | undefined }> {
    return { url: (await this.isForkRequired()) ? await this.ensureFork() : undefined };
  }

  /** Returns the line that links a pull request to `ticket`, or an empty string for a file or plain text. */
  formatClosingLine(ticket: Ticket): string {
    return this.formatDefaultClosingLine(ticket);
  }

  /** Like `formatClosingLine`, but merging the pull request leaves `ticket` open. */
  formatReferenceLine(ticket: Ticket): string {
    return this.formatClosingLine(ticket).replace(/^\w+/, 'Part of');
  }

  /** Finds the user's open pull request from `branch`, or the one that Fixproof opened for `ticket`. */
  async findPullRequest(criteria: { branch: string } | { ticket: Ticket }): Promise<PullRequestLink | undefined> {
    for (const pull of await this.listPullRequests('branch' in criteria ? criteria.branch : undefined)) {
      const matches =
        'branch' in criteria
          ? pull.branch === criteria.branch && pull.isFork === (await this.usesFork())
          : pull.body.includes(createTicketMarker(criteria.ticket));
      // Anyone can copy the marker or the branch name into a pull request from their own fork.
      if (!matches || (pull.isFork && pull.author !== (await this.getLogin()))) continue;
      return { url: pull.url, number: pull.number, branch: pull.branch };
    }
    return undefined;
  }

  /** Opens a labelled draft that is linked to the ticket, unless the branch has a pull request already. */
  async openPullRequest(request: NewPullRequest): Promise<{ url: string; number: number }> {
    const { ticket, branch, labels } = request;
    const [closing, marker] = ticket ? [this.formatClosingLine(ticket), createTicketMarker(ticket)] : ['', ''];
    const { createFingerprint } = await import('./pull-request-text.ts');
    const generated = request.generated ?? request;
    const reservedLength = closing.length + marker.length + createFingerprint(generated).length;
    const truncate = (body: string) =>
      truncateMiddle(body, this.maxBodyLength - reservedLength - TRUNCATION_NOTICE_LENGTH);
    const text = truncate(request.body);
    const fingerprint = createFingerprint({ ...generated, body: truncate(generated.body) });
    const linkLines = [closing, ticket && this.formatReferenceLine(ticket)];
    const findLinkLine = (body: string) => body.split('\n').find((line) => linkLines.includes(line.trim()));
    // If the user's edit removed a line that only refers to the ticket, a closing line must not replace it.
    const missingLine = findLinkLine(text) === undefined && (findLinkLine(generated.body) ?? closing);
    const body = [text, missingLine, fingerprint, marker].filter(Boolean).join('\n\n');
    const find = () => this.findPullRequest({ branch });
    const { url, number } = await this.http.createOnce(find, () =>
      this.createPullRequest({ ...request, title: toSingleLine(request.title, MAX_TITLE_LENGTH), body }).catch(
        async (error: unknown) => {
          const mayExist = error instanceof HttpError && (error.status === 409 || error.status === 422);
          return (mayExist && (await find())) || Promise.reject(error);
        },
      ),
    );
    await this.labelNewPullRequest?.(number, labels);
    await this.startDraftChecks?.(number);
    return { url, number };
  }

  /** Returns the existing comment if this account has already posted the same `text`. */
  async addComment(number: number, text: string): Promise<PullComment> {
    await this.connection.requireToken();
    const [body, login] = [truncateMiddle(text, MAX_COMMENT_LENGTH).trim(), await this.getLogin()];
    const isSame = (comment: PullComment) => comment.author === login && comment.body.trim() === body;
    const find = async () => (await this.listComments(number)).find(isSame);
    return this.http.createOnce(find, () => this.postComment(number, body));
  }

  /** Replies in the thread `threadId`, or else in a general comment. Does nothing if this account has posted that `text`. */
  async replyToThread(number: number, threadId: string | undefined, text: string): Promise<void> {
    if (threadId === undefined) {
      await this.addComment(number, text);
      return;
    }
    await this.connection.requireToken();
    const [body, login] = [truncateMiddle(text, MAX_COMMENT_LENGTH).trim(), await this.getLogin()];
    const find = async () =>
      (await this.discussion.listThreads(number))
        .find(({ id }) => id === threadId)
        ?.comments.find((comment) => comment.author === login && comment.body.trim() === body);
    await this.http.createOnce<unknown>(find, () => this.discussion.postReply(number, threadId, body));
  }

  editComment(number: number, id: string, text: string): Promise<void> {
    return this.updateComment(number, id, truncateMiddle(text, MAX_COMMENT_LENGTH).trim());
  }

  async getCiState(sha: string, isFinalPoll = false): Promise<HostCiState> {
    return summarizeChecks(await this.listChecks(sha), isFinalPoll);
  }

  /**
   * Merges only if the head is `sha`, which the host verifies. Throws if the host rejects the merge for another reason.
   */
  async merge(number: number, sha: string): Promise<'merged' | 'head-moved'> {
    try {
      await this.mergeAtCommit(number, sha);
      return 'merged';
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      const pullRequest = await this.getPullRequest(number);
      if (pullRequest.sha !== sha) return 'head-moved';
      if (pullRequest.state === 'merged') return 'merged';
      throw error;
    }
  }
}
