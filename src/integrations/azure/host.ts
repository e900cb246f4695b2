import * as z from 'zod/mini';
import { FixproofError } from '../../common/errors.ts';
import { collectPages, HttpError, ignoreStatuses } from '../../common/http/client.ts';
import { memoizeAsync } from '../../common/memoize.ts';
import type { Ticket } from '../../common/ticket.ts';
import { CodeHost } from '../hosts/code-host.ts';
import type { NewPullRequest, PullComment, PullRequest } from '../hosts/pull-request.ts';
import { type identitySchema, createListSchema, parseScope, API_VERSION } from './api.ts';
import { listAzureChecks, getBranchName, buildSchema, toCiRun } from './checks.ts';
import { canContribute, fetchRepositoryAt, findOrCreateFork, waitForForkSync } from './forks.ts';
import { listLabels, updateLabels } from './labels.ts';
import { PullRequestPolicies } from './policies.ts';
import { accountSchema, type AzureRepository, pullSchema, repositorySchema, threadSchema } from './schemas.ts';
import { createAzureDiscussion, fetchThreads, toDescription } from './discussion.ts';

const PAGE_SIZE = 100;

export class AzureHost extends CodeHost {
  protected readonly gitUser = 'fixproof';
  readonly maxBodyLength = 4000;
  private readonly queuedCommits = new Set<string>();
  private readonly scope = parseScope(this.location);
  private readonly projectApi = `${this.scope.collection}/${this.scope.project}/_apis`;
  private readonly api = `${this.projectApi}/git/repositories/${this.scope.repository}`;
  private readonly getRepository = memoizeAsync(() => fetchRepositoryAt(this.http, this.location));

  private readonly getAccount = memoizeAsync(async () => {
    const { id, properties } = (await this.http.get(`${this.scope.collection}/_apis/connectionData`, accountSchema))
      .authenticatedUser;
    return { id, login: properties?.Account?.$value || id };
  });

  protected readonly isForkRequired = memoizeAsync(
    async () => !(await canContribute(this.http, this.scope.collection, await this.getRepository())),
  );

  private readonly getOwnFork = memoizeAsync(async () =>
    this.forkLocation
      ? fetchRepositoryAt(this.http, this.forkLocation)
      : findOrCreateFork(this.http, this.projectApi, await this.getRepository(), await this.getLogin()),
  );

  getTemplatePatterns(baseBranch: string) {
    // A branch template is named after the target branch, or after a leading part of it.
    const segments = baseBranch.split('/').map((segment) => segment.replace(/\W/g, '\\$&'));
    const branchFiles = segments.map((_, index) => `/branches/${segments.slice(0, segments.length - index).join('/')}`);
    return [...branchFiles, ''].flatMap((file) =>
      ['\\.azuredevops/', '\\.vsts/', 'docs/', ''].map((directory) =>
        RegExp(`^${directory}pull_request_template${file}\\.(md|txt)$`, 'i'),
      ),
    );
  }

  /** A fork has no owner on Azure Repos, so only the user's git configuration can mark it as theirs. */
  protected async getForkParent() {
    const query = { includeParent: true, ...API_VERSION };
    const { parentRepository } = await this.http.get(this.api, repositorySchema, query);
    if (!parentRepository) return undefined;
    const path = `${this.scope.collection}/_apis/git/repositories/${parentRepository.id}`;
    const url = this.getRepositoryUrl(await this.http.get(path, repositorySchema, API_VERSION));
    return { path: url.slice(this.location.site.url.length + 1), isContributorFork: false };
  }

  async getLogin() {
    return (await this.getAccount()).login;
  }

  /** A service account's name differs between endpoints, so the token's account is identified by `id`. */
  private async getAuthorName({ id, uniqueName }: z.output<typeof identitySchema>): Promise<string> {
    const account = await this.getAccount();
    return id === account.id ? account.login : (uniqueName ?? id ?? '');
  }

  private getRepositoryUrl({ name, project }: AzureRepository): string {
    return `${this.location.site.url}${this.scope.collection}/${encodeURIComponent(project.name)}/_git/${encodeURIComponent(name)}`;
  }

  private getPullRequestUrl(number: number): string {
    return `${this.location.site.url}/${this.location.path}/pullrequest/${number}`;
  }

  protected async assertAcceptsPullRequests() {
    if ((await this.getRepository()).isDisabled) throw new FixproofError('auth', `${this.location.path} is disabled.`);
  }

  protected async ensureFork() {
    const fork = await this.getOwnFork();
    await waitForForkSync(this.http, this.projectApi, fork);
    return this.getRepositoryUrl(fork);
  }

  /** Returns the work item's number if `ticket` is in this organisation. */
  private getWorkItemNumber(ticket: Ticket | undefined): string | undefined {
    const organizationUrl = `${this.location.site.url}${this.scope.collection}/`.toLowerCase();
    return ticket?.source === 'azure' && ticket.url?.toLowerCase().startsWith(organizationUrl)
      ? ticket.id.replace(/\D+/, '')
      : undefined;
  }

  /** A legacy visualstudio.com remote is the same site under another hostname. */
  protected override getGitOrigin(): string {
    const legacyHost = /^https:\/\/(?:[^/@]*@)?([\w-]+\.visualstudio\.com)\//i.exec(this.context.remoteUrl ?? '')?.[1];
    return legacyHost ? new URL(`https://${legacyHost}`).origin : super.getGitOrigin();
  }

  override formatClosingLine(ticket: Ticket): string {
    const number = this.getWorkItemNumber(ticket);
    if (number) return `Fixes #${number}`;
    // On Azure Repos, `#NUMBER` would link this organisation's work item with that number.
    return ticket.source === 'azure' ? `Fixes ${ticket.url}` : super.formatClosingLine(ticket);
  }

  private async toPullRequest(pull: z.output<typeof pullSchema>): Promise<PullRequest> {
    return {
      number: pull.pullRequestId,
      url: this.getPullRequestUrl(pull.pullRequestId),
      title: pull.title,
      body: pull.description ?? '',
      author: await this.getAuthorName(pull.createdBy),
      labels: pull.labels?.map(({ name }) => name) ?? [],
      draft: !!pull.isDraft,
      state: pull.status === 'active' ? 'open' : pull.status === 'completed' ? 'merged' : 'closed',
      base: getBranchName(pull.targetRefName),
      branch: getBranchName(pull.forkSource?.name ?? pull.sourceRefName),
      sha: pull.lastMergeSourceCommit?.commitId ?? '',
      ref: pull.sourceRefName,
      isFork: !!pull.forkSource,
    };
  }

  listPullRequests() {
    return collectPages(async ($skip = 0) => {
      const query = { 'searchCriteria.status': 'active', $top: PAGE_SIZE, $skip: Number($skip), ...API_VERSION };
      const items: PullRequest[] = [];
      for (const pull of await this.http.get(`${this.api}/pullrequests`, createListSchema(pullSchema), query))
        items.push(await this.toPullRequest(pull));
      return { items, next: items.length === PAGE_SIZE ? Number($skip) + PAGE_SIZE : undefined };
    });
  }

  async getPullRequest(number: number) {
    const path = `${this.api}/pullrequests/${number}`;
    // The response for a single pull request has no labels.
    const [pull, labels] = await Promise.all([
      this.http.get(path, pullSchema, API_VERSION),
      listLabels(this.http, path),
    ]);
    const fork = pull.forkSource && `${this.scope.collection}/_apis/git/repositories/${pull.forkSource.repository.id}`;
    const source = fork
      ? await this.http.get(fork, repositorySchema, API_VERSION).catch(ignoreStatuses(404))
      : await this.getRepository();
    return {
      ...(await this.toPullRequest({ ...pull, labels })),
      repositoryUrl: source && this.getRepositoryUrl(source),
    };
  }

  protected async createPullRequest({ branch, base, title, body: text, labels, ticket }: NewPullRequest) {
    const workItem = this.getWorkItemNumber(ticket);
    const body = {
      sourceRefName: `refs/heads/${branch}`,
      targetRefName: `refs/heads/${base}`,
      title,
      description: toDescription(text),
      isDraft: true,
      labels: labels.map((name) => ({ name })),
      workItemRefs: workItem ? [{ id: workItem }] : [],
      ...((await this.usesFork()) && { forkSource: { repository: { id: (await this.getOwnFork()).id } } }),
    };
    return this.toPullRequest(
      await this.http.send('POST', `${this.api}/pullrequests`, pullSchema, { query: API_VERSION, body }),
    );
  }

  changeLabels(number: number, { add = [], remove = [] }: { add?: string[]; remove?: string[] }) {
    return updateLabels(this.http, `${this.api}/pullrequests/${number}`, add, remove);
  }

  private async toComments(number: number, { id, threadContext, comments }: z.output<typeof threadSchema>) {
    const position = threadContext && {
      path: threadContext.filePath.slice(1),
      line: threadContext.rightFileStart?.line,
    };
    const url = `${this.getPullRequestUrl(number)}?discussionId=${id}`;
    const pullComments: PullComment[] = [];
    for (const comment of comments.filter(({ content, commentType }) => content && commentType !== 'system')) {
      pullComments.push({
        id: `${id}/comments/${comment.id}`,
        author: await this.getAuthorName(comment.author),
        body: comment.content ?? '',
        url,
        ...position,
      });
    }
    return pullComments;
  }

  async listComments(number: number) {
    const threads = (await fetchThreads(this.http, this.api, number)).filter(({ threadContext }) => !threadContext);
    return (await Promise.all(threads.map((thread) => this.toComments(number, thread)))).flat();
  }

  readonly discussion = createAzureDiscussion(this.http, this.api, (number, thread) => this.toComments(number, thread));

  protected async postComment(number: number, content: string) {
    // A thread without a status does not block a policy that requires every comment to be resolved.
    const request = { query: API_VERSION, body: { comments: [{ parentCommentId: 0, content, commentType: 'text' }] } };
    const thread = await this.http.send('POST', `${this.api}/pullrequests/${number}/threads`, threadSchema, request);
    return (await this.toComments(number, thread))[0] as PullComment;
  }

  protected async updateComment(number: number, id: string, content: string) {
    await this.http.send('PATCH', `${this.api}/pullrequests/${number}/threads/${id}`, z.unknown(), {
      query: API_VERSION,
      body: { content },
    });
  }

  async listChecks(sha: string) {
    return listAzureChecks(this.http, this.projectApi, (await this.getRepository()).id, sha);
  }

  private async getPolicies(number: number) {
    return new PullRequestPolicies(this.http, this.projectApi, (await this.getRepository()).project.id, number);
  }

  override async startDraftChecks(number: number) {
    try {
      const { draft, isFork, author, sha } = await this.getPullRequest(number);
      // Building another user's fork is a maintainer's decision.
      if (!draft || (isFork && author !== (await this.getLogin())) || this.queuedCommits.has(sha)) return;
      this.queuedCommits.add(sha);
      await (await this.getPolicies(number)).queueBuilds(sha);
    } catch (error) {
      // The token may lack the permission to queue builds. The result then states that no CI has run.
      if (!(error instanceof HttpError)) throw error;
    }
  }

  async getRun(number: number) {
    const build = await this.http.get(`${this.projectApi}/build/builds/${number}`, buildSchema, API_VERSION);
    if (build.repository.id === (await this.getRepository()).id) return toCiRun(build);
    throw new FixproofError('usage', `Run ${number} built another repository than ${this.location.path}.`);
  }

  protected async mergeAtCommit(number: number, commitId: string) {
    const path = `${this.api}/pullrequests/${number}`;
    const mergeStrategy = await (await this.getPolicies(number)).chooseMergeStrategy();
    const body = { status: 'completed', lastMergeSourceCommit: { commitId }, completionOptions: { mergeStrategy } };
    await this.http.send('PATCH', path, z.unknown(), { query: API_VERSION, body });
    await this.http.pollUntilReady(`The merge of pull request ${number}`, async () => {
      const { status, mergeStatus } = await this.http.get(path, pullSchema, API_VERSION);
      if (status === 'completed') return status;
      if (!/^(conflicts|rejectedByPolicy|failure)$/.test(`${mergeStatus}`)) return undefined;
      throw new FixproofError('service', `Azure DevOps did not merge pull request ${number}: ${mergeStatus}.`);
    });
  }
}
