// A fake GitLab server with the single project acme/tools/widgets. Names and limits follow docs.gitlab.com/api.
import { addReply, LOGIN, createForge, createTicketStore } from './forge.ts';
import {
  FakeResponse,
  createGuardedRoutes,
  paginateWithLinkHeader,
  assertOnlyKeys,
  PNG,
  startFakeServer,
} from './server.ts';

const [NAME, FORK] = ['acme/tools/widgets', `${LOGIN}/widgets`];
const [ID, FORK_ID] = [7, 8];
const UPLOAD = `/uploads/${'5e'.repeat(16)}/shot.png`;
const STATUSES = { green: 'success', red: 'failed', pending: 'running', skipped: 'skipped' };
const PROJECT = '/projects/{id}';

const throwResponse = (status, message) => {
  throw new FakeResponse(status, { message });
};
const requireFound = (thing) => thing ?? throwResponse(404, '404 Not found');
const toDiscussionId = ({ id }) => id.toString(16).padStart(40, 'd');
const splitLabels = (labels = '') => labels.split(',').filter(Boolean);

function paginate(request, items, ...filters) {
  assertOnlyKeys(request.query, 'page', 'per_page', ...filters);
  return paginateWithLinkHeader(request, items, { defaultSize: 20, maxSize: 100 });
}

export async function startGitLab({ repository, ...options }: any = {}) {
  const token = 'fake-server-gitlab-token';
  const state = { token, canPush: true, isPrivate: true, writers: [LOGIN], ...options };
  const getPullRef = (number) => `refs/merge-requests/${number}/head`;
  const forge = createForge({ repository, paths: { main: NAME, fork: FORK }, getPullRef, state });
  const { pulls, addPull, makeFork } = forge.controls;
  const { issues, post, ...tickets } = createTicketStore((number) => `${server.url}/${NAME}/-/issues/${number}`);

  const isFork = ({ params }) => params.id === `${FORK_ID}` || params.id === FORK;
  const getTarget = ({ params }) =>
    requireFound(
      { issues, merge_requests: pulls }[params.kind ?? 'merge_requests']?.find(
        ({ number }) => `${number}` === params.iid,
      ),
    );
  const toProjectJson = (fork) => ({
    id: fork ? FORK_ID : ID,
    path_with_namespace: fork ? FORK : NAME,
    ...(fork && { forked_from_project: { path_with_namespace: NAME } }),
    squash_option: state.requiresSquash ? 'always' : 'default_off',
    merge_requests_template: state.projectTemplate ?? null,
    archived: !!state.isArchived,
    import_status: fork ? 'finished' : 'none',
    merge_requests_access_level: 'enabled',
    forking_access_level: state.allowsForks === false ? 'disabled' : 'enabled',
  });
  const toCommonJson = (item) => ({
    iid: item.number,
    title: item.title,
    description: item.body || null,
    labels: item.labels,
    state: item.state === 'open' ? 'opened' : item.state,
  });
  const toIssueJson = (issue) => ({
    ...toCommonJson(issue),
    assignees: issue.assignees.map((username) => ({ username })),
    user_notes_count: issue.comments.length,
  });
  const toPullJson = (pull) => ({
    ...toCommonJson(pull),
    web_url: `${server.url}/${NAME}/-/merge_requests/${pull.number}`,
    draft: pull.draft,
    author: { username: pull.author },
    sha: forge.syncPullHead(pull),
    source_branch: pull.branch,
    target_branch: pull.base,
    source_project_id: pull.fromFork ? FORK_ID : ID,
    target_project_id: ID,
  });
  const toNoteJson = ({
    id,
    author,
    body,
    path,
    line,
    isResolved = false,
    isPrivate = false,
    system = false,
  }: any) => ({
    id,
    body,
    system,
    internal: isPrivate,
    author: { username: author },
    ...(path && { resolved: isResolved, position: { new_path: path, new_line: line } }),
  });
  /** A trigger job's `downstream` is the id of its pipeline. `isHidden` jobs are in a project that the token cannot read. */
  const toPipelineJson = (jobs) => ({
    id: jobs[0].run,
    project_id: jobs[0].isHidden ? 99 : ID,
    sha: jobs[0].sha,
    ref: jobs[0].branch,
    status:
      STATUSES[
        ['pending', 'red'].find((each) => jobs.some((job) => job.state === each && !(job.mayFail && each === 'red'))) ??
          'green'
      ],
    web_url: `${server.url}/${NAME}/-/pipelines/${jobs[0].run}`,
  });
  const toJobsJson = (request, triggers) =>
    paginate(
      request,
      requireFound(forge.findRun(request.params.run)).filter(({ isTrigger = false }) => isTrigger === triggers),
    ).map(({ id, name, state, mayFail = false, downstream }) => ({
      ...(triggers && { downstream_pipeline: downstream ? toPipelineJson(forge.findRun(downstream)) : null }),
      id,
      name,
      status: STATUSES[state],
      allow_failure: mayFail,
      web_url: `${server.url}/${NAME}/-/jobs/${id}`,
    }));
  const getNoteBody = ({ body }) =>
    assertOnlyKeys(body, 'body') ?? (body.body || throwResponse(400, 'body is missing'));

  function authorize({ headers, method, params, path }) {
    const needsToken = headers.authorization || method !== 'GET' || /\/(notes|discussions|user)$/.test(path);
    if (needsToken && headers.authorization !== `Bearer ${state.token}`) throwResponse(401, '401 Unauthorized');
    const isKnown = [undefined, NAME, `${ID}`, ...(forge.hasFork() ? [FORK, `${FORK_ID}`] : [])].includes(params.id);
    if (!isKnown || (state.isPrivate && !headers.authorization)) throwResponse(404, '404 Project Not Found');
  }

  const api = {
    'GET /user': () => ({ id: 1, username: LOGIN }),
    'GET /users': ({ query: { username } }) => [{ id: state.writers.includes(username) ? 1 : 2, username }],
    [`GET ${PROJECT}`]: (request) => toProjectJson(isFork(request)),
    [`GET ${PROJECT}/members/all/{user}`]: ({ params }) =>
      requireFound(params.user === '1' && state.canPush ? { access_level: 30 } : undefined),
    [`GET ${PROJECT}/forks`]: (request) => paginate(request, forge.hasFork() ? [toProjectJson(true)] : [], 'owned'),
    [`POST ${PROJECT}/fork`]: () => {
      if (forge.hasFork()) throwResponse(409, { name: ['has already been taken'] });
      makeFork();
      return new FakeResponse(201, { ...toProjectJson(true), import_status: 'scheduled' });
    },
    [`GET ${PROJECT}${UPLOAD}`]: () => PNG,
    [`GET ${PROJECT}/issues`]: (request) => {
      const {
        labels,
        search = '',
        scope,
        assignee_username: assignee = scope === 'assigned_to_me' && LOGIN,
      } = request.query;
      const matches = (issue) =>
        issue.state === 'open' &&
        issue.title.includes(search) &&
        splitLabels(labels).every((label) => issue.labels.includes(label)) &&
        (!assignee || issue.assignees.includes(assignee));
      const filters = ['state', 'labels', 'search', 'scope', 'assignee_username'];
      return paginate(request, issues.filter(matches).reverse(), ...filters).map(toIssueJson);
    },
    [`GET ${PROJECT}/issues/{iid}`]: ({ params }) => toIssueJson(getTarget({ params: { ...params, kind: 'issues' } })),
    [`GET ${PROJECT}/{kind}/{iid}/notes`]: (request) => {
      const { comments, reviews = [] } = getTarget(request);
      const notes = [{ id: 1, author: LOGIN, body: 'changed the description', system: true }, ...comments, ...reviews];
      return paginate(request, request.query.sort === 'asc' ? notes : notes.reverse(), 'sort').map(toNoteJson);
    },
    [`POST ${PROJECT}/{kind}/{iid}/notes`]: (request) =>
      new FakeResponse(201, toNoteJson(post(getTarget(request), getNoteBody(request)))),
    [`PUT ${PROJECT}/{kind}/{iid}/notes/{note}`]: (request) => {
      const note = requireFound(getTarget(request).comments.find(({ id }) => `${id}` === request.params.note));
      return toNoteJson(Object.assign(note, { body: getNoteBody(request) }));
    },
    [`GET ${PROJECT}/merge_requests/{iid}/discussions`]: (request) => {
      const { comments, reviews } = getTarget(request);
      const threads = [{ id: 1, author: LOGIN, body: 'added 1 commit', system: true }, ...comments, ...reviews];
      return paginate(request, threads).map(({ replies = [], ...first }) => ({
        id: toDiscussionId(first),
        individual_note: !first.path && !replies.length,
        notes: [first, ...replies.map((reply) => ({ ...first, ...reply }))].map(toNoteJson),
      }));
    },
    [`POST ${PROJECT}/merge_requests/{iid}/discussions/{discussion}/notes`]: (request) => {
      const { comments, reviews } = getTarget(request);
      const thread = [...comments, ...reviews].find((each) => toDiscussionId(each) === request.params.discussion);
      return new FakeResponse(201, toNoteJson(addReply(requireFound(thread), getNoteBody(request))));
    },
    [`GET ${PROJECT}/merge_requests`]: (request) => {
      const matches = (pull) => pull.state === 'open' && pull.branch === (request.query.source_branch ?? pull.branch);
      return paginate(request, pulls.filter(matches).reverse(), 'state', 'source_branch').map(toPullJson);
    },
    [`POST ${PROJECT}/merge_requests`]: (request) => {
      assertOnlyKeys(
        request.body,
        'source_branch',
        'target_branch',
        'target_project_id',
        'title',
        'description',
        'labels',
      );
      const { source_branch: branch, target_branch: base, title, description: body, labels } = request.body;
      const fromFork = isFork(request);
      if (!fromFork && !state.canPush) throwResponse(403, '403 Forbidden');
      if (title.length > 255) throwResponse(400, { title: ['is too long (maximum is 255 characters)'] });
      if (!forge.getBranchTip(branch, fromFork)) throwResponse(400, { source_branch: ['does not exist'] });
      if (forge.isOpen(branch, fromFork))
        throwResponse(409, ['Another open merge request already exists for this source branch']);
      const draft = title.startsWith('Draft:');
      return new FakeResponse(
        201,
        toPullJson(
          addPull({ title, body, branch, base, fromFork, draft, labels: fromFork ? [] : splitLabels(labels) }),
        ),
      );
    },
    [`GET ${PROJECT}/merge_requests/{iid}`]: (request) => {
      const jobs = forge.getChecks(getTarget(request).trialMerge);
      return { ...toPullJson(getTarget(request)), head_pipeline: jobs.length ? toPipelineJson(jobs) : null };
    },
    [`PUT ${PROJECT}/merge_requests/{iid}`]: (request) => {
      assertOnlyKeys(request.body, 'add_labels', 'remove_labels', 'title', 'description');
      const pull = getTarget(request);
      const { title, description: body } = request.body;
      if (title?.length > 255) throwResponse(400, { title: ['is too long (maximum is 255 characters)'] });
      if (title) Object.assign(pull, { title, body, draft: title.startsWith('Draft:') });
      const all = new Set([...pull.labels, ...splitLabels(request.body.add_labels)]);
      pull.labels = [...all].filter((label) => !splitLabels(request.body.remove_labels).includes(label));
      return toPullJson(pull);
    },
    [`PUT ${PROJECT}/merge_requests/{iid}/merge`]: (request) => {
      assertOnlyKeys(request.body, 'sha', 'squash');
      if (state.requiresSquash && !request.body.squash) throwResponse(422, 'Branch cannot be merged');
      const pull = getTarget(request);
      if (pull.draft || pull.state !== 'open') throwResponse(405, '405 Method Not Allowed');
      if (request.body.sha !== forge.syncPullHead(pull)) throwResponse(409, 'SHA does not match HEAD of source branch');
      forge.merge(pull);
      return toPullJson(pull);
    },
    [`GET ${PROJECT}/repository/commits/{sha}`]: ({ params }) => ({
      parent_ids: [forge.getBranchTip('main'), requireFound(pulls.find((pull) => pull.trialMerge === params.sha)).sha],
    }),
    [`GET ${PROJECT}/pipelines`]: (request) => {
      // The list omits downstream pipelines.
      const commitJobs = forge.getChecks(request.query.sha);
      const jobs = commitJobs.filter(({ run }) => !commitJobs.some(({ downstream }) => downstream === run));
      return paginate(request, jobs.length ? [toPipelineJson(jobs)] : [], 'sha');
    },
    [`GET ${PROJECT}/pipelines/{run}`]: ({ params }) => toPipelineJson(requireFound(forge.findRun(params.run))),
    [`GET ${PROJECT}/pipelines/{run}/jobs`]: (request) => toJobsJson(request, false),
    [`GET ${PROJECT}/pipelines/{run}/bridges`]: (request) => toJobsJson(request, true),
    [`GET ${PROJECT}/jobs/{job}/trace`]: ({ params }) =>
      `section_start:1767225600:step_script\r\x1b[0K\x1b[31m${requireFound(forge.findCheck(params.job)).log}\x1b[0m`,
  };

  const server = await startFakeServer({ ...createGuardedRoutes('/api/v4', api, authorize), ...forge.routes });
  const remoteUrl = `${server.url}/${NAME}.git`;
  forge.setAsOrigin(remoteUrl);
  const env = { GITLAB_HOST: server.url, GITLAB_TOKEN: token };
  return { ...server, ...forge.controls, ...tickets, state, token, remoteUrl, imageUrl: UPLOAD, env };
}
