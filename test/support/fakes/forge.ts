// Shared by the fake code hosts: real repositories served by `git http-backend`, and their pull requests.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { createTempDirectory } from '../environment.ts';
import { runGit } from '../repository.ts';
import { FakeResponse } from './server.ts';

/** The account that the fake servers' tokens belong to. */
export const LOGIN = 'robin';

/** A fake server's two stores count from different values, so the ids of comments and reviews never collide. */
function createIdGenerator(initialId) {
  let lastId = initialId;
  return () => ++lastId;
}

/** Adds a comment by the token's account to the `replies` of `thread`, which is a comment or a review comment. */
export function addReply(thread, body) {
  const reply = { id: thread.id * 100 + (thread.replies?.length ?? 0), author: LOGIN, body };
  thread.replies = [...(thread.replies ?? []), reply];
  return reply;
}

/** Groups `jobs` by their `run` id. */
export const groupJobsByRun = (jobs) =>
  [...new Set(jobs.map(({ run }) => run))].map((id) => jobs.filter(({ run }) => run === id));

/** Stores tickets in a tracker-independent format. `comments` holds only those posted through the API. */
export function createTicketStore(getIssueUrl) {
  const generateId = createIdGenerator(1000);
  const issues: any[] = [];
  const comments: any[] = [];
  return {
    issues,
    comments,
    addIssue({ number = issues.length + 1, comments: initialComments = [], ...rest }: any = {}) {
      const issue = { number, title: 'A ticket', body: '', labels: [], assignees: [], state: 'open', ...rest };
      issue.comments = initialComments.map((comment) => ({ id: generateId(), author: 'reporter', ...comment }));
      issues.push(Object.assign(issue, { url: getIssueUrl(number) }));
      return issue;
    },
    post: (target, body) => {
      const comment = { id: generateId(), author: LOGIN, body, number: target.number };
      target.comments.push(comment);
      comments.push(comment);
      return comment;
    },
  };
}

async function runGitBackend(directory, request) {
  const env = {
    ...process.env,
    GIT_PROJECT_ROOT: directory,
    GIT_HTTP_EXPORT_ALL: '1',
    REMOTE_USER: LOGIN,
    REQUEST_METHOD: request.method,
    PATH_INFO: request.path.match(/\/(info\/refs|git-\w+-pack)$/)[0],
    QUERY_STRING: new URL(request.url).search.slice(1),
    CONTENT_TYPE: request.headers['content-type'] ?? '',
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'] ?? '',
    GIT_PROTOCOL: request.headers['git-protocol'] ?? '',
  };
  const child = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  child.stdin.on('error', () => {}).end(request.bytes);
  const output = await buffer(child.stdout);
  const end = output.indexOf('\r\n\r\n');
  const lines = String(output.subarray(0, end)).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  return new FakeResponse(Number.parseInt(Status, 10), output.subarray(end + 4), headers);
}

/**
 * The server runs in the test's own process, so a synchronous git command must use `bare`, never the URL.
 * `state` may be changed at any time: token, canPush, isPrivate.
 */
export function createForge({ repository, paths, getPullRef, state }) {
  const directory = createTempDirectory('forge');
  const [bare, fork] = [path.join(directory, 'bare'), path.join(directory, 'fork')];
  if (repository) runGit(directory, 'clone', '--bare', '--no-hardlinks', repository, bare);
  const generateId = createIdGenerator(100_000);
  const pulls: any[] = [];
  const checks = new Map();

  function getBranchTip(branch, inFork = false) {
    try {
      return runGit(inFork ? fork : bare, 'rev-parse', '--verify', `refs/heads/${branch}`);
    } catch {
      return undefined;
    }
  }

  /** Updates the pull request's ref to the tip of its branch, as a code host does, and returns that commit. */
  function syncPullHead(pull) {
    const tip = getBranchTip(pull.branch, pull.fromFork) ?? pull.sha ?? '0'.repeat(40);
    if (tip !== pull.sha && /[^0]/.test(tip)) {
      runGit(bare, 'fetch', pull.fromFork ? fork : bare, `+refs/heads/${pull.branch}:${getPullRef(pull.number)}`);
    }
    return (pull.sha = tip);
  }

  function serveGit(request) {
    const inFork = request.path.startsWith(`/${paths.fork}`);
    const isPush = /git-receive-pack/.test(request.url);
    const pair = Buffer.from(request.headers.authorization?.replace(/^Basic /i, '') ?? '', 'base64');
    const isSignedIn = String(pair).endsWith(`:${state.token}`);
    if (!isSignedIn && (isPush || state.isPrivate || pair.length)) {
      return new FakeResponse(401, 'Authentication failed', { 'www-authenticate': 'Basic realm="git"' });
    }
    if (isPush && (state.isTokenReadOnly || (!inFork && !state.canPush)))
      return new FakeResponse(403, 'Permission denied');
    if (!isPush) pulls.forEach(syncPullHead);
    return runGitBackend(inFork ? fork : bare, request);
  }

  const gitRoutes = Object.values<string>(paths).flatMap((name) =>
    [name, `${name}.git`].flatMap((prefix) => [`GET /${prefix}/info/refs`, `POST /${prefix}/git-{verb}-pack`]),
  );

  return {
    routes: Object.fromEntries(gitRoutes.map((name) => [name, serveGit])),
    getBranchTip,
    syncPullHead,
    isOpen: (branch, fromFork) =>
      pulls.some((pull) => pull.state === 'open' && pull.branch === branch && pull.fromFork === fromFork),
    listRuns: () => groupJobsByRun([...checks.values()].flat()),
    hasFork: () => fs.existsSync(fork),
    getChecks: (sha) => checks.get(sha) ?? [],
    findCheck: (id) => [...checks.values()].flat().find((check) => check.id === Number(id)),
    /** Sets `url` as the repository's origin, as if it had been cloned from there. */
    setAsOrigin(url) {
      if (!repository) return;
      runGit(repository, 'config', 'remote.origin.url', url);
      runGit(repository, 'config', 'remote.origin.fetch', '+refs/heads/*:refs/remotes/origin/*');
      runGit(repository, 'fetch', bare, '+refs/heads/*:refs/remotes/origin/*');
      runGit(repository, 'remote', 'set-head', 'origin', runGit(bare, 'symbolic-ref', '--short', 'HEAD'));
    },
    /** The members that each fake code host exposes to tests. */
    controls: {
      bare,
      fork,
      pulls,
      makeFork: () => {
        if (!fs.existsSync(fork)) runGit(directory, 'clone', '--bare', bare, fork);
      },
      /** Each of `reviews` is a review comment: {author, body, path?, line?, isResolved?, state?, replies?}. */
      addPull: ({ reviews = [], ...rest }: any) => {
        const pull = { number: 101 + pulls.length, title: 'A change', body: '', base: 'main', author: LOGIN };
        Object.assign(pull, { labels: [], draft: false, fromFork: false, state: 'open', comments: [] }, rest, {
          reviews: reviews.map((review) => ({ id: generateId(), ...review })),
        });
        pulls.push(pull);
        return pull as any;
      },
      /**
       * Each job is {name, state: 'pending' | 'green' | 'red', log?, run?, workflow?}. Returns the default `run` id.
       */
      setChecks(sha, jobs, branch = 'main') {
        const run = generateId();
        checks.set(
          sha,
          jobs.map((job) => ({ id: generateId(), run, sha, branch, log: '', ...job })),
        );
        return run;
      },
    },
    findRun: (id) => groupJobsByRun([...checks.values()].flat()).find(([job]) => job?.run === Number(id)),
    merge(pull) {
      const tree = runGit(bare, 'merge-tree', '--write-tree', pull.base, syncPullHead(pull));
      const commit = runGit(bare, 'commit-tree', tree, '-p', pull.base, '-p', pull.sha, '-m', pull.title);
      runGit(bare, 'update-ref', `refs/heads/${pull.base}`, commit);
      pull.state = 'merged';
      return commit;
    },
  };
}
