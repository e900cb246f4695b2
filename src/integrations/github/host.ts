import * as z from 'zod/mini';
import { FixproofError } from '../../common/errors.ts';
import { HttpError, ignoreStatuses } from '../../common/http/client.ts';
import { memoizeAsync } from '../../common/memoize.ts';
import { CodeHost } from '../hosts/code-host.ts';
import { sendGraphql } from '../api/graphql.ts';
import type { NewPullRequest, PullRequest } from '../hosts/pull-request.ts';
import { listGitHubChecks } from './checks.ts';
import { assertMergeStateClean, assertTokenOpensPullRequests } from './token-permissions.ts';
import { commentSchema, userSchema } from './tracker.ts';
import { createGitHubDiscussion, toPullComment } from './discussion.ts';

const repositorySchema = z.object({
  full_name: z.optional(z.string()),
  parent: z.optional(z.object({ full_name: z.string() })),
  has_issues: z.optional(z.boolean()),
  archived: z.optional(z.boolean()),
  allow_forking: z.optional(z.boolean()),
  allow_merge_commit: z.optional(z.boolean()),
  allow_squash_merge: z.optional(z.boolean()),
  permissions: z.optional(z.object({ push: z.boolean(), pull: z.optional(z.boolean()) })),
});

const fullNameSchema = z.object({ full_name: z.string() });
const linkSchema = z.object({ number: z.number(), html_url: z.string() });
const pullSchema = z.extend(linkSchema, {
  title: z.string(),
  body: z.nullish(z.string()),
  state: z.string(),
  draft: z.optional(z.boolean()),
  merged_at: z.nullish(z.string()),
  user: z.nullish(userSchema),
  labels: z._default(z.array(z.object({ name: z.string() })), []),
  head: z.object({ ref: z.string(), sha: z.string(), repo: z.nullish(fullNameSchema) }),
  base: z.object({ ref: z.string(), repo: z.nullish(fullNameSchema) }),
});

const toPullRequest = (pull: z.output<typeof pullSchema>): PullRequest => ({
  number: pull.number,
  url: pull.html_url,
  title: pull.title,
  body: pull.body ?? '',
  author: pull.user?.login ?? 'ghost',
  labels: pull.labels.map(({ name }) => name),
  draft: !!pull.draft,
  state: pull.state === 'open' ? 'open' : pull.merged_at ? 'merged' : 'closed',
  base: pull.base.ref,
  branch: pull.head.ref,
  sha: pull.head.sha,
  ref: `refs/pull/${pull.number}/head`,
  isFork: pull.head.repo?.full_name !== pull.base.repo?.full_name,
});

const FORBIDDEN_METHOD_PATTERN = /(merges|merge commits) are not allowed|must not contain merge commits/i;

const getOwner = (fullName: string) => fullName.split('/')[0];

export class GitHubHost extends CodeHost {
  protected readonly gitUser = 'x-access-token';
  readonly maxBodyLength = 65_536;
  private canReadAllChecks = true;
  private readonly api = `/repos/${this.location.path}`;
  private readonly getRepository = memoizeAsync(() => this.http.get(this.api, repositorySchema));

  readonly getLogin = memoizeAsync(async () => {
    const user = await this.http.get('/user', userSchema).catch(ignoreStatuses(403));
    if (user) return user.login;
    // An app's token has no user, but GraphQL returns the app's name.
    const schema = z.object({ viewer: userSchema });
    return (await sendGraphql(this.connection, 'query Viewer { viewer { login } }', {}, schema)).viewer.login;
  });

  override async hasWriteAccess(login: string) {
    const path = `${this.api}/collaborators/${encodeURIComponent(login)}/permission`;
    const role = await this.http.get(path, z.object({ permission: z.string() })).catch(ignoreStatuses(404));
    return role?.permission === 'admin' || role?.permission === 'write';
  }

  getTemplatePatterns() {
    // The files of a template directory have no default among them, so only one that is named so is used.
    return ['', '/(default|pull_request_template)'].flatMap((file) =>
      ['\\.github/', '', 'docs/'].map((directory) =>
        RegExp(`^${directory}pull_request_template${file}(\\.(md|txt))?$`, 'i'),
      ),
    );
  }

  /** Returns the default template in the owner's `.github` repository. */
  override async fetchHostedTemplate() {
    const query = `query Templates($owner: String!) {
      repository(owner: $owner, name: ".github") { pullRequestTemplates { body } } }`;
    const templates = z.nullable(z.array(z.object({ body: z.nullable(z.string()) })));
    const schema = z.object({ repository: z.nullable(z.object({ pullRequestTemplates: templates })) });
    const { repository } = await sendGraphql(this.connection, query, { owner: getOwner(this.location.path) }, schema);
    const [template, other] = repository?.pullRequestTemplates ?? [];
    return template?.body && !other ? { text: template.body, overridesFiles: false } : undefined;
  }

  protected async getForkParent() {
    const { parent, has_issues, full_name = this.location.path } = await this.getRepository();
    // A new fork has its issues turned off.
    return (
      parent && {
        path: parent.full_name,
        isContributorFork: !has_issues && getOwner(full_name) === (await this.getLogin()),
      }
    );
  }

  protected async isForkRequired() {
    const { permissions } = await this.getRepository();
    // For an app's token, such as that of Actions, every permission is reported as false, including `pull`.
    return permissions?.pull === true && !permissions.push;
  }

  protected async assertAcceptsPullRequests() {
    const { archived, allow_forking } = await this.getRepository();
    if (archived) throw new FixproofError('auth', `${this.location.path} is archived, so it takes no pull requests.`);
    if (allow_forking === false && (await this.isForkRequired())) {
      throw new FixproofError(
        'auth',
        `You may neither push to ${this.location.path} nor fork it. Ask for write access.`,
      );
    }
    await assertTokenOpensPullRequests(this.connection, this.location.path);
  }

  protected async ensureFork() {
    // Repeating the request returns the same fork.
    const request = { body: { default_branch_only: true }, isIdempotent: true };
    const { full_name } = await this.http.send('POST', `${this.api}/forks`, fullNameSchema, request);
    await this.http.pollUntilReady(`The fork ${full_name}`, () =>
      this.http.get(`/repos/${full_name}/commits`, z.unknown(), { per_page: 1 }).catch(ignoreStatuses(404, 409)),
    );
    return `${this.location.site.url}/${full_name}.git`;
  }

  private async getQualifiedHead(branch: string): Promise<string> {
    if (this.forkLocation) return `${getOwner(this.forkLocation.path)}:${branch}`;
    const { full_name = this.location.path } = await this.getRepository();
    return `${(await this.isForkRequired()) ? await this.getLogin() : getOwner(full_name)}:${branch}`;
  }

  async listPullRequests(branch?: string) {
    const query = { state: 'open', head: branch && (await this.getQualifiedHead(branch)), per_page: 100 };
    return (await this.http.listAll(`${this.api}/pulls`, z.array(pullSchema), query)).map(toPullRequest);
  }

  async getPullRequest(number: number) {
    const pull = await this.http.get(`${this.api}/pulls/${number}`, pullSchema);
    const name = pull.head.repo?.full_name;
    return { ...toPullRequest(pull), repositoryUrl: name && `${this.location.site.url}/${name}.git` };
  }

  protected async createPullRequest({ branch, base, title, body }: NewPullRequest) {
    const head = (await this.usesFork()) ? await this.getQualifiedHead(branch) : branch;
    const postPullRequest = (draft: boolean) =>
      this.http.send('POST', `${this.api}/pulls`, linkSchema, { body: { title, body, head, base, draft } });
    const { html_url, number } = await postPullRequest(true).catch((error: unknown) => {
      const hasNoDrafts = error instanceof HttpError && /draft pull requests are not supported/i.test(error.message);
      return hasNoDrafts ? postPullRequest(false) : Promise.reject(error);
    });
    return { url: html_url, number, branch };
  }

  protected override async labelNewPullRequest(number: number, add: string[]) {
    // A contributor who uses a fork has no permission to add labels.
    await this.changeLabels(number, { add }).catch(ignoreStatuses(403, 404));
  }

  async changeLabels(number: number, { add = [], remove = [] }: { add?: string[]; remove?: string[] }) {
    const path = `${this.api}/issues/${number}/labels`;
    if (add.length) await this.http.send('POST', path, z.unknown(), { body: { labels: add }, isIdempotent: true });
    for (const name of remove) {
      await this.http.send('DELETE', `${path}/${encodeURIComponent(name)}`, z.unknown()).catch(ignoreStatuses(404));
    }
  }

  async listComments(number: number) {
    const path = `${this.api}/issues/${number}/comments`;
    return (await this.http.listAll(path, z.array(commentSchema), { per_page: 100 })).map(toPullComment);
  }

  readonly discussion = createGitHubDiscussion(this.connection, this.location.path, (number) =>
    this.listComments(number),
  );

  protected async postComment(number: number, body: string) {
    return toPullComment(
      await this.http.send('POST', `${this.api}/issues/${number}/comments`, commentSchema, { body: { body } }),
    );
  }

  protected async updateComment(_number: number, id: string, body: string) {
    await this.http.send('PATCH', `${this.api}/issues/comments/${id}`, z.unknown(), { body: { body } });
  }

  async listChecks(sha: string) {
    const { checks, isComplete } = await listGitHubChecks(this.http, this.api, sha);
    this.canReadAllChecks = isComplete;
    return checks;
  }

  async getRun(number: number) {
    const schema = z.object({ head_sha: z.string(), head_branch: z.nullable(z.string()) });
    const run = await this.http.get(`${this.api}/actions/runs/${number}`, schema);
    return { sha: run.head_sha, branch: run.head_branch ?? '' };
  }

  protected async mergeAtCommit(number: number, sha: string) {
    if (!this.canReadAllChecks) await assertMergeStateClean(this.http, this.location.path, number);
    const { allow_merge_commit = true, allow_squash_merge = true } = await this.getRepository();
    const methods = [allow_merge_commit && 'merge', allow_squash_merge && 'squash', 'rebase'].filter(Boolean);
    for (const merge_method of methods) {
      try {
        const schema = z.object({ merged: z.literal(true) });
        await this.http.send('PUT', `${this.api}/pulls/${number}/merge`, schema, { body: { sha, merge_method } });
        return;
      } catch (error) {
        // A branch's rules can forbid a method that the repository's settings allow.
        const isForbidden = error instanceof HttpError && FORBIDDEN_METHOD_PATTERN.test(error.message);
        if (!isForbidden || merge_method === methods.at(-1)) throw error;
      }
    }
  }
}
