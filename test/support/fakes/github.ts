// A fake GitHub Enterprise Server with the single repository acme/widgets.
import assert from 'node:assert/strict';
import { addReply, LOGIN, createForge, createTicketStore, groupJobsByRun } from './forge.ts';
import { handleGraphql } from './github-graphql.ts';
import { createValidatedRoutes } from './github-openapi.ts';
import { FakeResponse, paginateWithLinkHeader, PNG, startFakeServer } from './server.ts';

const REPO = '/repos/{owner}/{repo}';
const [NAME, FORK] = ['acme/widgets', `${LOGIN}/widgets`];
const APP = 'github-actions[bot]';
const CHECK_RESULTS = {
  unapproved: 'action_required',
  green: 'success',
  red: 'failure',
  pending: null,
  skipped: 'skipped',
  cancelled: 'cancelled',
};

const throwResponse = (status, message, errors?) => {
  throw new FakeResponse(status, { message, errors });
};
const throwValidationError = (error) =>
  throwResponse(422, 'Validation Failed', [{ resource: 'PullRequest', code: 'custom', ...error }]);
const requireFound = (thing) => thing ?? throwResponse(404, 'Not Found');
const paginate = (request, items) => paginateWithLinkHeader(request, items, { defaultSize: 30, maxSize: 100 });
const toUserJson = (login) => ({ login, type: login.endsWith('[bot]') ? 'Bot' : 'User' });

/** With `repository`, serves a copy of it over HTTP and becomes its origin. `state` may be changed at any time. */
export async function startGitHub({ repository, ...options }: any = {}) {
  const token = options.isFineGrained ? 'github_pat_fake-server' : 'fake-server-github-token';
  const state = { token, canPush: true, isPrivate: true, hasDrafts: true, isApp: false, writers: [LOGIN], ...options };
  const forge = createForge({
    repository,
    paths: { main: NAME, fork: FORK },
    getPullRef: (n) => `refs/pull/${n}/head`,
    state,
  });
  const { pulls, addPull, makeFork } = forge.controls;
  const { issues, post, ...tickets } = createTicketStore((number) => `${server.url}/${NAME}/issues/${number}`);

  const findByNumber = (list, number) => requireFound(list.find((item) => item.number === Number(number)));
  const getTarget = ({ params }) => findByNumber([...issues, ...pulls], params.issue_number);
  const getPull = ({ params }) => findByNumber(pulls, params.pull_number);
  const getWebUrl = (item) => item.url ?? `${server.url}/${NAME}/pull/${item.number}`;
  const toLabelsJson = (labels) => labels.map((name) => ({ name }));
  const toRepoJson = (name) => ({ full_name: name, clone_url: `${server.url}/${name}.git`, default_branch: 'main' });
  const toCommonJson = (item) => ({
    number: item.number,
    title: item.title,
    body: item.body || null,
    state: item.state === 'open' ? 'open' : 'closed',
    html_url: getWebUrl(item),
    labels: toLabelsJson(item.labels),
    user: toUserJson(item.author ?? 'reporter'),
  });
  const toIssueJson = (item) => ({
    ...toCommonJson(item),
    body_html: item.html,
    assignees: item.assignees?.map(toUserJson),
    comments: item.comments.length,
    pull_request: item.branch && {},
  });
  const toPullJson = (pull) => ({
    ...toCommonJson(pull),
    draft: pull.draft,
    merged_at: pull.state === 'merged' ? '2026-01-01T00:00:00Z' : null,
    head: {
      ref: pull.branch,
      sha: forge.syncPullHead(pull),
      repo: toRepoJson(pull.fromFork ? `${pull.author}/widgets` : NAME),
    },
    base: { ref: pull.base, repo: toRepoJson(NAME) },
  });
  const toCommentJson = (item, { id, author, body }) => ({
    id,
    body,
    user: toUserJson(author),
    html_url: `${getWebUrl(item)}#issuecomment-${id}`,
  });
  const getValidatedBody = ({ body: { body = '' } }) =>
    body.length > 65_536 ? throwValidationError({ message: 'body is too long (maximum is 65536 characters)' }) : body;
  const toProgressJson = (jobs) => {
    const worst =
      ['unapproved', 'pending', 'red', 'cancelled'].find((each) => jobs.some((job) => job.state === each)) ??
      (jobs.some((job) => job.state === 'green') ? 'green' : 'skipped');
    return { status: worst === 'pending' ? 'in_progress' : 'completed', conclusion: CHECK_RESULTS[worst] };
  };
  const toRunJson = (jobs) => ({
    id: jobs[0].run,
    name: 'CI',
    path: `.github/workflows/${jobs[0].workflow ?? 'ci.yml'}`,
    html_url: `${server.url}/${NAME}/actions/runs/${jobs[0].run}`,
    head_sha: jobs[0].sha,
    head_branch: jobs[0].branch,
    ...toProgressJson(jobs),
  });
  const toJobJson = (job) => ({
    id: job.id,
    name: job.name,
    html_url: `${server.url}/${NAME}/actions/runs/${job.run}/job/${job.id}`,
    ...toProgressJson([job]),
  });
  const isStartedJob = (job) => !job.isExternal && !job.isUnstarted && job.state !== 'unapproved';
  const rejectToken = () => throwResponse(403, 'Resource not accessible by personal access token');
  const assertCanLabel = () => state.canPush || throwResponse(403, 'Must have admin rights to Repository.');

  function authorize({ headers, method, params }) {
    if (!headers['user-agent']) throwResponse(403, 'Please make sure your request has a User-Agent header');
    if (headers.authorization && headers.authorization !== `Bearer ${state.token}`)
      throwResponse(401, 'Bad credentials');
    if (!headers.authorization && state.isPrivate) throwResponse(404, 'Not Found');
    if (!headers.authorization && method !== 'GET') throwResponse(401, 'Requires authentication');
    const name = params.owner && `${params.owner}/${params.repo}`.toLowerCase();
    if (name && name !== NAME && !(name === FORK && forge.hasFork())) throwResponse(404, 'Not Found');
  }

  const api = {
    'GET /user': () => (state.isApp ? throwResponse(403, 'Resource not accessible by integration') : { login: LOGIN }),
    [`GET ${REPO}`]: ({ params }) => ({
      ...toRepoJson(NAME),
      ...(params.owner === LOGIN && {
        ...toRepoJson(FORK),
        parent: toRepoJson(NAME),
        has_issues: !!state.forkHasIssues,
      }),
      archived: !!state.isArchived,
      allow_forking: state.allowsForks ?? true,
      allow_squash_merge: true,
      permissions: { pull: !state.isApp, push: !state.isApp && state.canPush },
    }),
    [`POST ${REPO}/forks`]: () => makeFork() ?? toRepoJson(FORK),
    [`GET ${REPO}/commits`]: () => [{ sha: forge.getBranchTip('main') }],
    [`GET ${REPO}/collaborators/{username}/permission`]: ({ params }) => ({
      permission: state.writers.includes(params.username) ? 'write' : 'read',
    }),
    [`GET ${REPO}/issues`]: (request) => {
      const { labels, assignee } = request.query;
      const matches = (item) =>
        item.state === 'open' &&
        (labels?.split(',') ?? []).every((label) => item.labels.includes(label)) &&
        (!assignee || item.assignees?.includes(assignee));
      return paginate(request, [...issues, ...pulls].filter(matches).reverse()).map(toIssueJson);
    },
    'GET /search/issues': (request) => {
      const terms = request.query.q.match(/(\w+:)?("[^"]*"|\S+)/g).map((term) => term.replaceAll('"', ''));
      if (!terms.includes('is:issue')) throwResponse(422, "Query must include 'is:issue' or 'is:pull-request'");
      const listSearchTerms = (issue) => [
        `repo:${NAME}`,
        'is:issue',
        `is:${issue.state}`,
        ...issue.title.split(' '),
        ...issue.labels.map((label) => `label:${label}`),
        ...issue.assignees.map((login) => `assignee:${login === LOGIN ? '@me' : login}`),
      ];
      const all = issues.filter((issue) => terms.every((term) => listSearchTerms(issue).includes(term)));
      return {
        total_count: all.length,
        items: paginate(request, all).map((issue) => ({ ...toIssueJson(issue), body: issue.body })),
      };
    },
    [`GET ${REPO}/issues/{issue_number}`]: (request) => toIssueJson(getTarget(request)),
    [`GET ${REPO}/issues/{issue_number}/comments`]: (request) =>
      paginate(request, getTarget(request).comments).map((comment) => toCommentJson(getTarget(request), comment)),
    [`POST ${REPO}/issues/{issue_number}/comments`]: (request) => {
      const comment = post(getTarget(request), getValidatedBody(request));
      return toCommentJson(getTarget(request), Object.assign(comment, state.isApp && { author: APP }));
    },
    [`PATCH ${REPO}/issues/comments/{comment_id}`]: (request) => {
      const isRequestedComment = ({ id }) => id === Number(request.params.comment_id);
      const item = requireFound([...issues, ...pulls].find(({ comments }) => comments.some(isRequestedComment)));
      return toCommentJson(
        item,
        Object.assign(item.comments.find(isRequestedComment), { body: getValidatedBody(request) }),
      );
    },
    [`POST ${REPO}/issues/{issue_number}/labels`]: (request) =>
      assertCanLabel() &&
      toLabelsJson((getTarget(request).labels = [...new Set([...getTarget(request).labels, ...request.body.labels])])),
    [`DELETE ${REPO}/issues/{issue_number}/labels/{name}`]: (request) => {
      const { labels } = assertCanLabel() && getTarget(request);
      if (!labels.includes(request.params.name)) throwResponse(404, 'Label does not exist');
      labels.splice(labels.indexOf(request.params.name), 1);
      return toLabelsJson(labels);
    },
    [`GET ${REPO}/pulls`]: (request) => {
      const { head } = request.query;
      // GitHub ignores a head that names no owner.
      const matches = (pull) =>
        !head?.includes(':') || head === `${pull.fromFork ? pull.author : 'acme'}:${pull.branch}`;
      return paginate(request, pulls.filter((pull) => pull.state === 'open' && matches(pull)).reverse()).map(
        toPullJson,
      );
    },
    [`POST ${REPO}/pulls`]: (request) => {
      if (state.canWritePulls === false) rejectToken();
      const { title, head, base, draft = false } = request.body;
      const [branch, fromFork] = [head.split(':').at(-1), head.startsWith(`${LOGIN}:`)];
      if (draft && !state.hasDrafts)
        throwValidationError({ message: 'Draft pull requests are not supported in this repository.' });
      if (!title || title.length > 256) throwValidationError({ field: 'title', code: 'invalid' });
      if (!forge.getBranchTip(base)) throwValidationError({ field: 'base', code: 'invalid' });
      if (!forge.getBranchTip(branch, fromFork)) throwValidationError({ field: 'head', code: 'invalid' });
      if (forge.getBranchTip(branch, fromFork) === forge.getBranchTip(base))
        throwValidationError({ message: `No commits between ${base} and ${branch}` });
      if (forge.isOpen(branch, fromFork)) {
        throwValidationError({ message: `A pull request already exists for ${head}.` });
      }
      return toPullJson(addPull({ title, body: getValidatedBody(request), branch, base, draft, fromFork }));
    },
    [`GET ${REPO}/pulls/{pull_number}`]: (request) => {
      const pull = toPullJson(getPull(request));
      const isClean = forge.getChecks(pull.head.sha).every((job) => job.state === 'green');
      return { ...pull, mergeable_state: isClean ? 'clean' : 'unstable' };
    },
    [`PATCH ${REPO}/pulls/{pull_number}`]: (request) => {
      const { title } = request.body;
      if (!title || title.length > 256) throwValidationError({ field: 'title', code: 'invalid' });
      return toPullJson(Object.assign(getPull(request), { title, body: getValidatedBody(request) }));
    },
    // Only the first comment of a thread on a line can be replied to.
    [`POST ${REPO}/pulls/{pull_number}/comments/{comment_id}/replies`]: (request) => {
      const thread = getPull(request).reviews.find(({ id, path }) => path && `${id}` === request.params.comment_id);
      return toCommentJson(getPull(request), addReply(requireFound(thread), getValidatedBody(request)));
    },
    [`GET ${REPO}/pulls/{pull_number}/reviews`]: (request) =>
      paginate(
        request,
        getPull(request).reviews.filter(({ path }) => !path),
      ).map((review) => ({
        ...toCommentJson(getPull(request), review),
        state: review.state ?? 'COMMENTED',
      })),
    [`PUT ${REPO}/pulls/{pull_number}/merge`]: (request) => {
      const pull = getPull(request);
      if (pull.draft || pull.state !== 'open') throwResponse(405, 'Pull Request is not mergeable');
      if ((request.body.sha ?? forge.syncPullHead(pull)) !== forge.syncPullHead(pull))
        throwResponse(409, 'Head branch was modified. Review and try the merge again.');
      if (state.requiresSquash && request.body.merge_method !== 'squash')
        throwResponse(405, 'Merge commits are not allowed on this repository.');
      return { merged: true, sha: forge.merge(pull) };
    },
    [`GET ${REPO}/commits/{ref}/check-runs`]: (request) => {
      if (state.isFineGrained) rejectToken();
      const jobs = paginate(request, forge.getChecks(request.params.ref).filter(isStartedJob));
      return {
        check_runs: jobs.map((job) => ({
          ...toJobJson(job),
          app: { slug: job.app ?? 'github-actions', owner: toUserJson('github') },
        })),
      };
    },
    [`GET ${REPO}/actions/runs/{run_id}/jobs`]: (request) => ({
      jobs: paginate(request, requireFound(forge.findRun(request.params.run_id)).filter(isStartedJob)).map(toJobJson),
    }),
    [`GET ${REPO}/commits/{ref}/status`]: (request) => ({
      // GitHub reports "pending" for a commit with no statuses.
      state: 'pending',
      statuses: paginate(
        request,
        forge.getChecks(request.params.ref).filter((job) => job.isExternal),
      ).map((job) => ({
        context: job.name,
        state: CHECK_RESULTS[job.state] ?? 'pending',
        description: job.log,
      })),
    }),
    [`GET ${REPO}/actions/runs`]: ({ query }) => {
      const jobs = forge.getChecks(query.head_sha).filter((job) => !job.isExternal && !job.app);
      return { workflow_runs: groupJobsByRun(jobs).map(toRunJson) };
    },
    [`GET ${REPO}/actions/runs/{run_id}`]: ({ params }) => toRunJson(requireFound(forge.findRun(params.run_id))),
    [`GET ${REPO}/actions/jobs/{job_id}/logs`]: ({ params }) =>
      new FakeResponse(302, '', { location: `${storage.url}/logs/${requireFound(forge.findCheck(params.job_id)).id}` }),
  };

  const serveUnauthenticated = (request, content) => assert.equal(request.headers.authorization, undefined) ?? content;
  const storage = await startFakeServer({
    'GET /logs/{id}': (request) =>
      serveUnauthenticated(
        request,
        forge.findCheck(request.params.id).log.replace(/^/gm, '2026-01-01T00:00:00.0000000Z '),
      ),
    'GET /image': (request) => serveUnauthenticated(request, PNG),
  });
  const server = await startFakeServer(
    {
      ...createValidatedRoutes(api, authorize),
      ...forge.routes,
      'POST /api/graphql': (request) =>
        authorize(request) ?? handleGraphql(request, state.isApp ? APP : LOGIN, pulls, state),
      'GET /user-attachments/assets/{id}': (request) =>
        authorize(request) ?? new FakeResponse(302, '', { location: `${storage.url}/image` }),
    },
    new FakeResponse(
      403,
      { message: 'API rate limit exceeded' },
      { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' },
    ),
  );
  const remoteUrl = `${server.url}/${NAME}.git`;
  forge.setAsOrigin(remoteUrl);

  return {
    ...server,
    ...forge.controls,
    ...tickets,
    state,
    token,
    remoteUrl,
    imageUrl: `${server.url}/user-attachments/assets/0a1b2c`,
    env: { GITHUB_SERVER_URL: server.url, GITHUB_API_URL: `${server.url}/api/v3`, GITHUB_TOKEN: token },
    close: () => Promise.all([server.close(), storage.close()]),
  };
}
