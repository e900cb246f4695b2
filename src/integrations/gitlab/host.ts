import * as z from 'zod/mini';
import { FixproofError } from '../../common/errors.ts';
import { ignoreStatuses } from '../../common/http/client.ts';
import { memoizeAsync } from '../../common/memoize.ts';
import { CodeHost } from '../hosts/code-host.ts';
import type { NewPullRequest, PullComment, PullRequest } from '../hosts/pull-request.ts';
import { listGitLabChecks, getMergedHead } from './checks.ts';
import { noteSchema, listNotes, getProjectPath, userSchema } from './tracker.ts';
import { createGitLabDiscussion } from './discussion.ts';

const DEVELOPER_ACCESS_LEVEL = 30;

const accountSchema = z.extend(userSchema, { id: z.number(), is_admin: z.optional(z.boolean()) });

const projectSchema = z.object({
  id: z.number(),
  path_with_namespace: z.string(),
  forked_from_project: z.nullish(z.object({ path_with_namespace: z.string() })),
  squash_option: z.optional(z.string()),
  merge_requests_template: z.nullish(z.string()),
  archived: z.optional(z.boolean()),
  import_status: z.nullish(z.string()),
  merge_requests_access_level: z.optional(z.string()),
  forking_access_level: z.optional(z.string()),
});

const requestSchema = z.object({
  iid: z.number(),
  web_url: z.string(),
  title: z.string(),
  description: z.nullable(z.string()),
  state: z.string(),
  draft: z.optional(z.boolean()),
  author: userSchema,
  labels: z.array(z.string()),
  sha: z.nullable(z.string()),
  source_branch: z.string(),
  target_branch: z.string(),
  source_project_id: z.nullable(z.number()),
  target_project_id: z.number(),
});

const toPullRequest = (request: z.output<typeof requestSchema>): PullRequest => ({
  number: request.iid,
  url: request.web_url,
  title: request.title,
  body: request.description ?? '',
  author: request.author.username,
  labels: request.labels,
  draft: !!request.draft,
  state: request.state === 'merged' || request.state === 'closed' ? request.state : 'open',
  base: request.target_branch,
  branch: request.source_branch,
  sha: request.sha ?? '',
  ref: `refs/merge-requests/${request.iid}/head`,
  isFork: request.source_project_id !== request.target_project_id,
});

export class GitLabHost extends CodeHost {
  protected readonly gitUser = 'oauth2';
  readonly maxBodyLength = 1_000_000;
  private readonly api = getProjectPath(this.location.path);
  private readonly getProject = memoizeAsync(() => this.http.get(this.api, projectSchema));
  private readonly getAccount = memoizeAsync(() => this.http.get('/user', accountSchema));

  protected readonly isForkRequired = memoizeAsync(async () => {
    const { id, is_admin } = await this.getAccount();
    return !is_admin && !(await this.isDeveloper(id));
  });

  private async isDeveloper(id: number): Promise<boolean> {
    // Unlike the project's own `permissions`, this counts groups that the project is shared with.
    const member = this.http.get(`${this.api}/members/all/${id}`, z.object({ access_level: z.number() }));
    return ((await member.catch(ignoreStatuses(404)))?.access_level ?? 0) >= DEVELOPER_ACCESS_LEVEL;
  }

  getTemplatePatterns() {
    return [/^\.gitlab\/merge_request_templates\/default\.md$/i];
  }

  /** Returns the default template in the project's settings. */
  override async fetchHostedTemplate() {
    const text = (await this.getProject()).merge_requests_template;
    return text ? { text, overridesFiles: true } : undefined;
  }

  protected async getForkParent() {
    const { forked_from_project: parent, path_with_namespace: path } = await this.getProject();
    if (!parent) return undefined;
    return { path: parent.path_with_namespace, isContributorFork: path.startsWith(`${await this.getLogin()}/`) };
  }

  async getLogin() {
    return (await this.getAccount()).username;
  }

  override async hasWriteAccess(username: string) {
    const [user] = await this.http.get('/users', z.array(accountSchema), { username });
    return !!user && this.isDeveloper(user.id);
  }

  protected async assertAcceptsPullRequests() {
    const { archived, merge_requests_access_level, forking_access_level } = await this.getProject();
    if (archived || merge_requests_access_level === 'disabled') {
      throw new FixproofError('auth', `${this.location.path} is archived, or has merge requests turned off.`);
    }
    if ((await this.isForkRequired()) && /^(disabled|private)$/.test(`${forking_access_level}`)) {
      throw new FixproofError(
        'auth',
        `You may neither push to ${this.location.path} nor fork it. Ask for the Developer role.`,
      );
    }
  }

  private readonly getOwnFork = memoizeAsync(async () => {
    if (this.forkLocation) return this.http.get(getProjectPath(this.forkLocation.path), projectSchema);
    const namespacePrefix = `${await this.getLogin()}/`;
    const find = async () => {
      const forks = await this.http.listAll(`${this.api}/forks`, z.array(projectSchema), {
        owned: true,
        per_page: 100,
      });
      return forks.find((fork) => fork.path_with_namespace.startsWith(namespacePrefix)) ?? forks[0];
    };
    return this.http.createOnce(find, () => this.http.send('POST', `${this.api}/fork`, projectSchema, { body: {} }));
  });

  private readonly getRepositoryUrl = (project: z.output<typeof projectSchema>) =>
    `${this.location.site.url}/${project.path_with_namespace}.git`;

  protected async ensureFork() {
    const { id, path_with_namespace: name } = await this.getOwnFork();
    return this.http.pollUntilReady(`The fork ${name}`, async () => {
      const fork = await this.http.get(`/projects/${id}`, projectSchema);
      if (fork.import_status === 'failed')
        throw new FixproofError('service', `GitLab failed to create the fork ${name}.`);
      return /^(scheduled|started)$/.test(`${fork.import_status}`) ? undefined : this.getRepositoryUrl(fork);
    });
  }

  async listPullRequests(branch?: string) {
    const query = { state: 'opened', source_branch: branch, per_page: 100 };
    return (await this.http.listAll(`${this.api}/merge_requests`, z.array(requestSchema), query)).map(toPullRequest);
  }

  async getPullRequest(number: number) {
    const request = await this.http.get(`${this.api}/merge_requests/${number}`, requestSchema);
    const id = request.source_project_id;
    const source = id ? await this.http.get(`/projects/${id}`, projectSchema).catch(ignoreStatuses(404)) : undefined;
    return { ...toPullRequest(request), repositoryUrl: source && this.getRepositoryUrl(source) };
  }

  protected async createPullRequest({ branch, base, title, body: description, labels }: NewPullRequest) {
    const target = await this.getProject();
    const source = (await this.usesFork()) ? await this.getOwnFork() : target;
    const body = {
      source_branch: branch,
      target_branch: base,
      target_project_id: target.id,
      title: `Draft: ${title}`,
      description,
      labels: labels.join(','),
    };
    return toPullRequest(
      await this.http.send('POST', `/projects/${source.id}/merge_requests`, requestSchema, { body }),
    );
  }

  async changeLabels(number: number, { add = [], remove = [] }: { add?: string[]; remove?: string[] }) {
    const body = { add_labels: add.join(','), remove_labels: remove.join(',') };
    await this.http.send('PUT', `${this.api}/merge_requests/${number}`, z.unknown(), { body });
  }

  private toPullComment(number: number, { id, author, body, position }: z.output<typeof noteSchema>): PullComment {
    const url = `${this.location.site.url}/${this.location.path}/-/merge_requests/${number}#note_${id}`;
    const where = position?.new_path ? { path: position.new_path, line: position.new_line ?? undefined } : {};
    return { id: String(id), author: author.username, body, url, ...where };
  }

  async listComments(number: number) {
    const notes = await listNotes(this.http, `${this.api}/merge_requests/${number}`);
    return notes.filter((note) => !note.position).map((note) => this.toPullComment(number, note));
  }

  readonly discussion = createGitLabDiscussion(this.http, this.api, (number, note) => this.toPullComment(number, note));

  protected async postComment(number: number, body: string) {
    const path = `${this.api}/merge_requests/${number}/notes`;
    return this.toPullComment(number, await this.http.send('POST', path, noteSchema, { body: { body } }));
  }

  protected async updateComment(number: number, id: string, body: string) {
    await this.http.send('PUT', `${this.api}/merge_requests/${number}/notes/${id}`, z.unknown(), { body: { body } });
  }

  listChecks(sha: string) {
    return listGitLabChecks(this.http, this.api, sha);
  }

  async getRun(number: number) {
    const { sha, ref } = await this.http.get(
      `${this.api}/pipelines/${number}`,
      z.object({ sha: z.string(), ref: z.string() }),
    );
    const [, iid, kind] = /^refs\/merge-requests\/(\d+)\/(\w+)$/.exec(ref) ?? [];
    if (!iid) return { sha, branch: ref };
    const { branch } = await this.getPullRequest(Number(iid));
    return { sha: kind === 'head' ? sha : await getMergedHead(this.http, this.api, sha), branch };
  }

  protected async mergeAtCommit(number: number, sha: string) {
    const schema = z.object({ state: z.literal('merged') });
    const body = { sha, ...((await this.getProject()).squash_option === 'always' && { squash: true }) };
    await this.http.send('PUT', `${this.api}/merge_requests/${number}/merge`, schema, { body });
  }
}
