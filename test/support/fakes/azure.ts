// A fake Azure DevOps Server with one collection. It follows MicrosoftDocs/vsts-rest-api-specs 6.0.
import {
  ATTACHMENT_PATH,
  createBoardRoutes,
  requireFound,
  toIdentityJson,
  toListJson,
  throwResponse,
  assertApiVersion,
} from './azure-boards.ts';
import { addReply, LOGIN, createForge, createTicketStore } from './forge.ts';
import {
  FakeResponse,
  formatBasicAuthorization,
  createGuardedRoutes,
  assertOnlyKeys,
  startFakeServer,
} from './server.ts';

const COLLECTION = '/tfs/Acme';
const PROJECT = `${COLLECTION}/Big%20Widgets`;
const FORK = `widgets.${LOGIN}`;
const REPO = '/{project}/_apis/git/repositories/{repo}';
const PULL = `${REPO}/pullrequests/{number}`;
const POLICY_TYPES = { build: '0609b952-1397-4640-95ec-e00a01b2c241', merge: 'fa4e907d-c16b-4a4c-9dfa-4916e5d171ab' };
const STATUSES = { open: 'active', merged: 'completed', closed: 'abandoned' };

const toRepoJson = (name) => ({ id: `${name}-id`, name, project: { id: 'project-id', name: 'Big Widgets' } });
const toLabelsJson = ({ labels }) => labels.map((name) => ({ id: Buffer.from(name).toString('hex'), name }));
const toThreadJson = ({ id, author, body, path, line, isResolved, commentType = 'text', replies = [] }: any) => ({
  id,
  status: path && (isResolved ? 'fixed' : 'active'),
  threadContext: path ? { filePath: `/${path}`, rightFileStart: { line, offset: 1 } } : null,
  comments: [{ author, body }, ...replies].map((comment, index) => ({
    id: index + 1,
    content: comment.body,
    commentType,
    author: toIdentityJson(comment.author),
  })),
});

function assertDescriptionLength(body) {
  if (body.length > 4000)
    throwResponse(400, 'A description for a pull request must not be longer than 4000 characters.');
}

export async function startAzure({ repository, ...options }: any = {}) {
  const token = 'fake-server-azure-token';
  const state = { token, canPush: true, isPrivate: true, policies: [], ...options };
  const paths = { main: `${PROJECT.slice(1)}/_git/widgets`, fork: `${PROJECT.slice(1)}/_git/${FORK}` };
  const getPullRef = (number) => `refs/pull/${number}/source`;
  const forge = createForge({ repository, paths, getPullRef, state });
  const { pulls, addPull, makeFork } = forge.controls;
  const { issues, post, ...tickets } = createTicketStore(
    (number) => `${server.url}${PROJECT}/_workitems/edit/${number}`,
  );

  const getPull = ({ params }) => requireFound(pulls.find(({ number }) => `${number}` === params.number));
  const toPullJson = (pull) => ({
    pullRequestId: pull.number,
    title: pull.title,
    description: pull.body || undefined,
    status: STATUSES[pull.state],
    mergeStatus: 'succeeded',
    isDraft: pull.draft,
    createdBy: toIdentityJson(pull.author),
    sourceRefName: pull.fromFork ? getPullRef(pull.number) : `refs/heads/${pull.branch}`,
    targetRefName: `refs/heads/${pull.base}`,
    lastMergeSourceCommit: { commitId: forge.syncPullHead(pull) },
    forkSource: pull.fromFork ? { name: `refs/heads/${pull.branch}`, repository: toRepoJson(FORK) } : undefined,
  });
  const toBuildJson = (jobs) => {
    const { run, sha, branch } = jobs[0];
    const pull = pulls.find((each) => each.branch === branch);
    const pullParameters = {
      'system.pullRequest.sourceCommitId': sha,
      'system.pullRequest.sourceBranch': `refs/heads/${branch}`,
    };
    const isPending = jobs.some((job) => job.state === 'pending');
    return {
      id: run,
      status: isPending ? 'inProgress' : 'completed',
      result: isPending ? undefined : jobs.some((job) => job.state === 'red') ? 'failed' : 'succeeded',
      sourceBranch: pull ? `refs/pull/${pull.number}/merge` : `refs/heads/${branch}`,
      sourceVersion: pull ? 'f'.repeat(40) : sha,
      parameters: pull && JSON.stringify(pullParameters),
      definition: { id: jobs[0].workflow ? 2 : 1, name: jobs[0].workflow ?? 'CI' },
      repository: { id: 'widgets-id' },
      _links: { web: { href: `${server.url}${PROJECT}/_build/results?buildId=${run}` } },
    };
  };
  const getRepository = (request) => {
    assertApiVersion(request, '6.0', 'includeParent');
    const name = request.params.repo.replace(/-id$/, '');
    const parentRepository = name === FORK && request.query.includeParent ? toRepoJson('widgets') : undefined;
    return { ...toRepoJson(name), parentRepository, isDisabled: !!state.isArchived };
  };

  function authorize({ headers, params }) {
    if (headers.authorization !== formatBasicAuthorization(`:${state.token}`))
      throw new FakeResponse(203, '<html>Sign in</html>');
    if (params.project && params.project !== 'Big Widgets') throwResponse(404, 'TF200016: The project does not exist.');
    const isKnown = [undefined, 'widgets', forge.hasFork() && FORK].includes(params.repo?.replace(/-id$/, ''));
    if (!isKnown) throwResponse(404, 'TF401019: The Git repository does not exist.');
  }

  const api = {
    ...createBoardRoutes(issues, post),
    'GET /_apis/connectionData': () => ({
      authenticatedUser: { id: toIdentityJson(LOGIN).id, properties: { Account: { $value: LOGIN } } },
    }),
    'GET /_apis/permissions/2e9eb7ed-3c0a-47d4-87c1-0ffdd275fd87/4': (request) =>
      assertApiVersion(request, '6.0', 'tokens') ??
      toListJson([state.canPush && request.query.tokens === 'repoV2/project-id/widgets-id']),
    [`GET ${REPO}`]: getRepository,
    'GET /_apis/git/repositories/{repo}': getRepository,
    'POST /{project}/_apis/git/repositories': (request) => {
      assertApiVersion(request, '6.0');
      assertOnlyKeys(request.body, 'name', 'project', 'parentRepository');
      if (forge.hasFork()) throwResponse(409, 'TF400948: A Git repository with that name already exists.');
      makeFork();
      return new FakeResponse(201, toRepoJson(request.body.name));
    },
    [`GET ${REPO}/forkSyncRequests`]: (request) =>
      assertApiVersion(request, '6.0-preview.1') ?? toListJson([{ status: 'completed' }]),
    [`GET ${REPO}/pullrequests`]: (request) => {
      assertApiVersion(request, '6.0', 'searchCriteria.status', '$top', '$skip');
      const page = pulls
        .filter((pull) => pull.state === 'open')
        .reverse()
        .slice(Number(request.query.$skip))
        .slice(0, Number(request.query.$top));
      return toListJson(
        page.map((pull) => ({ ...toPullJson(pull), description: pull.body.slice(0, 400), labels: toLabelsJson(pull) })),
      );
    },
    [`POST ${REPO}/pullrequests`]: (request) => {
      assertApiVersion(request, '6.0');
      const {
        sourceRefName,
        targetRefName,
        title,
        description: body,
        isDraft: draft,
        labels,
        workItemRefs,
        forkSource,
        ...rest
      } = request.body;
      assertOnlyKeys(rest);
      const [branch, base] = [sourceRefName, targetRefName].map((ref) => /^refs\/heads\/(.+)/.exec(ref)?.[1]);
      const fromFork = forkSource?.repository.id === `${FORK}-id`;
      assertDescriptionLength(body);
      if (!forge.getBranchTip(branch, fromFork) || !forge.getBranchTip(base))
        throwResponse(400, 'TF401398: The source or target branch no longer exists.');
      if (forge.isOpen(branch, fromFork))
        throwResponse(409, 'TF401179: An active pull request for these branches already exists.');
      const linked = { labels: labels.map(({ name }) => name), workItems: workItemRefs.map(({ id }) => id) };
      return new FakeResponse(201, toPullJson(addPull({ title, body, branch, base, draft, fromFork, ...linked })));
    },
    [`GET ${PULL}`]: (request) => assertApiVersion(request, '6.0') ?? toPullJson(getPull(request)),
    [`PATCH ${PULL}`]: (request) => {
      assertApiVersion(request, '6.0');
      if (request.body.title) {
        const { title, description: body, ...rest } = request.body;
        assertOnlyKeys(rest);
        assertDescriptionLength(body);
        return toPullJson(Object.assign(getPull(request), { title, body }));
      }
      assertOnlyKeys(request.body, 'status', 'lastMergeSourceCommit', 'completionOptions');
      const pull = getPull(request);
      if (pull.draft || pull.state !== 'open')
        throwResponse(409, 'TF401181: The pull request cannot be edited due to its state.');
      if (request.body.lastMergeSourceCommit.commitId !== forge.syncPullHead(pull))
        throwResponse(409, 'TF401192: The source branch has been modified.');
      const { mergeStrategy = 'noFastForward' } = request.body.completionOptions ?? {};
      const setting = `allow${mergeStrategy[0].toUpperCase()}${mergeStrategy.slice(1)}`;
      if (state.policies.some(({ type, settings }) => type === 'merge' && !settings[setting]))
        throwResponse(403, 'The merge strategy is not allowed by policy.');
      const queued = { ...toPullJson(pull), mergeStatus: 'queued' };
      forge.merge(pull);
      return queued;
    },
    // Each of `state.policies` is {type, settings}. Its `builds` are the commits for which it was queued.
    'GET /{project}/_apis/policy/evaluations': (request) => {
      assertApiVersion(request, '6.0-preview.1', 'artifactId');
      const number = /^vstfs:\/\/\/CodeReview\/CodeReviewId\/project-id\/(\d+)$/.exec(request.query.artifactId)?.[1];
      getPull({ params: { number } });
      return toListJson(
        state.policies.map(({ type, settings, builds }, index) => ({
          evaluationId: `${number}-${index}`,
          status: 'queued',
          configuration: { isEnabled: true, type: { id: POLICY_TYPES[type] }, settings },
          context: builds && { buildId: builds.length, lastMergeSourceCommitId: builds.at(-1) },
        })),
      );
    },
    'PATCH /{project}/_apis/policy/evaluations/{number}-{index}': (request) => {
      assertApiVersion(request, '6.0-preview.1');
      (state.policies[request.params.index].builds ??= []).push(forge.syncPullHead(getPull(request)));
      return {};
    },
    [`GET ${PULL}/labels`]: (request) =>
      assertApiVersion(request, '6.0-preview.1') ?? toListJson(toLabelsJson(getPull(request))),
    [`POST ${PULL}/labels`]: (request) => {
      assertApiVersion(request, '6.0-preview.1');
      getPull(request).labels = [...new Set([...getPull(request).labels, request.body.name])];
      return request.body;
    },
    [`DELETE ${PULL}/labels/{label}`]: (request) => {
      assertApiVersion(request, '6.0-preview.1');
      const { name } = requireFound(toLabelsJson(getPull(request)).find(({ id }) => id === request.params.label));
      getPull(request).labels = getPull(request).labels.filter((label) => label !== name);
    },
    [`GET ${PULL}/threads`]: (request) => {
      assertApiVersion(request, '6.0');
      const system = { id: 1, author: 'system', body: 'The reference was updated.', commentType: 'system' };
      return toListJson([system, ...getPull(request).comments, ...getPull(request).reviews].map(toThreadJson));
    },
    [`POST ${PULL}/threads`]: (request) => {
      assertApiVersion(request, '6.0');
      assertOnlyKeys(request.body.comments[0], 'parentCommentId', 'content', 'commentType');
      return toThreadJson(post(getPull(request), request.body.comments[0].content));
    },
    [`POST ${PULL}/threads/{thread}/comments`]: (request) => {
      assertApiVersion(request, '6.0');
      assertOnlyKeys(request.body, 'parentCommentId', 'content', 'commentType');
      const { comments, reviews } = getPull(request);
      const thread = requireFound([...comments, ...reviews].find(({ id }) => `${id}` === request.params.thread));
      addReply(thread, request.body.content);
      return toThreadJson(thread).comments.at(-1);
    },
    [`PATCH ${PULL}/threads/{thread}/comments/1`]: (request) => {
      assertApiVersion(request, '6.0');
      const comment = requireFound(getPull(request).comments.find(({ id }) => `${id}` === request.params.thread));
      return toThreadJson(Object.assign(comment, { body: request.body.content })).comments[0];
    },
    [`GET ${REPO}/commits/{sha}/statuses`]: (request) => {
      assertApiVersion(request, '6.0', 'latestOnly');
      const states = { green: 'succeeded', red: 'failed', pending: 'pending' };
      const jobs = forge.getChecks(request.params.sha).filter((job) => job.isExternal);
      return toListJson(
        jobs.map((job) => ({ state: states[job.state], description: job.log, context: { name: job.name } })),
      );
    },
    'GET /{project}/_apis/build/builds': (request) => {
      assertApiVersion(request, '6.0', 'repositoryId', 'repositoryType', 'queryOrder', '$top');
      const runs = forge.listRuns().map((jobs) => jobs.filter((job) => !job.isExternal));
      return toListJson(
        runs
          .filter((jobs) => jobs.length)
          .map(toBuildJson)
          .reverse(),
      );
    },
    'GET /{project}/_apis/build/builds/{run}': (request) =>
      assertApiVersion(request, '6.0') ?? toBuildJson(requireFound(forge.findRun(request.params.run))),
    'GET /{project}/_apis/build/builds/{run}/timeline': (request) => {
      assertApiVersion(request, '6.0');
      const toRecords = ({ id, name, state, isStage }) => {
        const result = { green: 'succeeded', red: 'failed', skipped: 'skipped' }[state] ?? null;
        const job = { id: `job-${id}`, type: 'Job', name, state: result ? 'completed' : 'inProgress', result };
        if (isStage) return [{ ...job, type: 'Stage', state: 'pending' }];
        return [job, { ...job, id: `task-${id}`, parentId: job.id, type: 'Task', name: 'Script', log: { id } }];
      };
      const jobs = requireFound(forge.findRun(request.params.run)).filter((job) => !job.isExternal);
      return { records: jobs.flatMap(toRecords) };
    },
    'GET /{project}/_apis/build/builds/{run}/logs/{log}': (request) => {
      assertApiVersion(request, '6.0');
      const lines = requireFound(forge.findCheck(request.params.log))
        .log.split('\n')
        .map((line) => `2026-01-01T00:00:00.0000000Z ${line}`);
      return request.headers.accept === 'text/plain' ? lines.join('\r\n') : toListJson(lines);
    },
  };

  const server = await startFakeServer({ ...createGuardedRoutes(COLLECTION, api, authorize), ...forge.routes });
  const remoteUrl = `${server.url}/${paths.main}`;
  forge.setAsOrigin(remoteUrl);
  const env = { AZURE_DEVOPS_ORG_URL: `${server.url}${COLLECTION}`, AZURE_DEVOPS_EXT_PAT: token };
  const imageUrl = `${server.url}${COLLECTION}/project-id${ATTACHMENT_PATH}?fileName=shot.png`;
  return { ...server, ...forge.controls, ...tickets, state, token, remoteUrl, imageUrl, env };
}
