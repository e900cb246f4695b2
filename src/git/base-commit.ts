import { FixproofError, getErrorMessage } from '../common/errors.ts';
import { runGit } from './command.ts';
import { withLock } from '../common/files/lock.ts';
import { fetchMissingObjects, resolveRevision } from './objects.ts';
import { findPromisorRemote } from './remote/remotes.ts';
import { type RemoteAccess, listRemoteBranches, type RemoteBranches, withUserGit } from './remote/client.ts';
import type { Repository, RepositoryBase, RepositoryWithBase } from './types.ts';

interface BaseOptions extends RemoteAccess {
  base?: string;
  /** If false, the remote is not contacted: `base` is resolved locally, and defaults to HEAD. */
  fetch: boolean;
}

/** The refs of the local repository. `remote` holds the remote-tracking refs as of the last fetch. */
interface LocalRefs {
  current?: string;
  /** Maps each local branch to its upstream branch on the remote. */
  upstreams: Map<string, string | undefined>;
  remote: RemoteBranches;
}

/** The idle timeout for listing remote branches when the base is local and the remote-tracking refs are a fallback. */
const OPTIONAL_QUERY_TIMEOUT_MS = 10_000;

/** Fetches only the given refspecs, regardless of the user's git configuration. */
export const FETCH_FLAGS = [
  '--progress',
  '--no-tags',
  '--no-prune',
  '--no-write-fetch-head',
  '--recurse-submodules=no',
  '--refmap=',
];

const stripPrefix = (prefix: string, text: string) => (text.startsWith(prefix) ? text.slice(prefix.length) : undefined);

async function readRefs({ root, remote }: Repository): Promise<LocalRefs> {
  const tracking = `refs/remotes/${remote?.name}/`;
  const format = '--format=%(HEAD)%09%(refname)%09%(objectname)%09%(symref)%09%(upstream)';
  const localRefs: LocalRefs = { upstreams: new Map(), remote: { tips: new Map() } };
  for (const line of (await runGit(root, ['for-each-ref', format, 'refs/heads/', tracking])).split('\n')) {
    const [headMarker, ref = '', id = '', target = '', upstream = ''] = line.split('\t');
    const [local, tracked] = [stripPrefix('refs/heads/', ref), stripPrefix(tracking, ref)];
    if (headMarker === '*') localRefs.current = local;
    if (local) localRefs.upstreams.set(local, stripPrefix(tracking, upstream));
    else if (tracked === 'HEAD') localRefs.remote.defaultBranch = stripPrefix(tracking, target);
    else if (tracked) localRefs.remote.tips.set(tracked, id);
  }
  return localRefs;
}

/** Falls back to other branches if the remote has no default branch, or its default branch was never pushed. */
function findDefaultBranch({ tips, defaultBranch }: RemoteBranches, localRefs: LocalRefs): string | undefined {
  const candidates = [
    defaultBranch,
    localRefs.remote.defaultBranch,
    'main',
    'master',
    localRefs.current,
    ...tips.keys(),
  ];
  return candidates.find((name) => name !== undefined && tips.has(name));
}

function findRemoteBranch(base: string, remoteName: string, { tips }: RemoteBranches): string | undefined {
  const prefixes = ['', `${remoteName}/`, 'refs/heads/', `refs/remotes/${remoteName}/`];
  return prefixes.map((prefix) => stripPrefix(prefix, base)).find((name) => name !== undefined && tips.has(name));
}

async function fetchTip(
  root: string,
  remoteName: string,
  branch: string,
  tip: string,
  access: RemoteAccess,
): Promise<string> {
  const tracking = `refs/remotes/${remoteName}/${branch}`;
  const fetch = () =>
    withUserGit(root, `fetch ${branch} from ${remoteName}`, access, (client) =>
      client.raw(['fetch', ...FETCH_FLAGS, '--', remoteName, `+refs/heads/${branch}:${tracking}`]),
    );
  const fetchUnlessDone = async () => {
    if ((await resolveRevision(root, tracking, 'commit')) === tip) return tip;
    await fetch().catch((error: unknown) => {
      // Retry once: the editor's background fetch may have updated the ref concurrently.
      if (!/cannot lock ref|\.lock'/.test(getErrorMessage(error))) throw error;
      return fetch();
    });
    return runGit(root, ['rev-parse', '--verify', tracking]);
  };
  return withLock(`fetch ${root}`, fetchUnlessDone, access.signal);
}

function createUnknownRevisionError(root: string, base: string): FixproofError {
  return base === 'HEAD'
    ? new FixproofError('no-repository', `${root} has no commit yet. Commit your files, then try again.`)
    : new FixproofError('usage', `There is no branch, tag or commit "${base}". List the branches with: git branch -a`);
}

/** Resolves `base` without fetching. `baseBranch` is the remote branch that the commit belongs to. */
async function resolveLocalBase(
  { root, remote }: Repository,
  base: string,
  localRefs: LocalRefs,
  branches: RemoteBranches,
): Promise<RepositoryBase> {
  const tracked = remote && findRemoteBranch(base, remote.name, localRefs.remote);
  const baseCommit = (await resolveRevision(root, base, 'commit')) ?? (tracked && localRefs.remote.tips.get(tracked));
  if (!baseCommit) throw createUnknownRevisionError(root, base);
  const local = base === 'HEAD' ? localRefs.current : localRefs.upstreams.has(base) ? base : undefined;
  if (!remote) return { baseCommit, baseBranch: local, unpushed: 0 };

  const fallback = findDefaultBranch(branches, localRefs);
  const branchesAtCommit = local
    ? []
    : [fallback ?? '', ...branches.tips.keys()].filter((name) => branches.tips.get(name) === baseCommit);
  const candidates = [local, local && localRefs.upstreams.get(local), tracked, ...branchesAtCommit];
  const baseBranch = candidates.find((name) => name && branches.tips.has(name)) ?? fallback ?? local;
  const published = [...new Set(branches.tips.values())];
  if (published.includes(baseCommit)) return { baseCommit, baseBranch, unpushed: 0 };
  // The last fetched tip of a branch counts as pushed, unless the branch has since been deleted from the remote.
  for (const [name, id] of localRefs.remote.tips) if (branches.tips.has(name)) published.push(id);
  const input = published.map((id) => `^${id}\n`).join('');
  const unpushed = await runGit(root, ['rev-list', '--count', '--ignore-missing', baseCommit, '--stdin'], { input });
  return { baseCommit, baseBranch, unpushed: Number(unpushed) };
}

async function findBase(repository: Repository, { base, fetch, ...access }: BaseOptions): Promise<RepositoryBase> {
  const { root, remote } = repository;
  const localRefsPromise = readRefs(repository);
  if (!fetch || !remote)
    return resolveLocalBase(repository, base ?? 'HEAD', await localRefsPromise, (await localRefsPromise).remote);

  const isLocal = base !== undefined && /^HEAD([~^].*)?$|^[0-9a-f]{40,}$/.test(base);
  const branchesPromise = listRemoteBranches(root, remote.name, {
    ...access,
    ...(isLocal && { idleTimeoutMs: OPTIONAL_QUERY_TIMEOUT_MS }),
  });
  const [localRefs, branches] = await Promise.all([
    localRefsPromise,
    branchesPromise.catch(async (error: unknown) => {
      if (!(error instanceof FixproofError)) throw error;
      if (isLocal) return (await localRefsPromise).remote;
      throw new FixproofError(
        error.code,
        `${error.message}\nTo start from your checked-out commit instead, use --base HEAD, or "Resolve Issue from My Current Branch" in the editor.`,
      );
    }),
  ]);
  const baseBranch =
    base === undefined ? findDefaultBranch(branches, localRefs) : findRemoteBranch(base, remote.name, branches);
  const tip = baseBranch && branches.tips.get(baseBranch);
  if (!tip || isLocal) return resolveLocalBase(repository, base ?? 'HEAD', localRefs, branches);
  const isCurrent = localRefs.remote.tips.get(baseBranch) === tip;
  return {
    baseCommit: isCurrent ? tip : await fetchTip(root, remote.name, baseBranch, tip, access),
    baseBranch,
    unpushed: 0,
  };
}

/** Returns the commit that a run starts from, and the branch that its pull request targets. */
export async function chooseBase(repository: Repository, options: BaseOptions): Promise<RepositoryWithBase> {
  const { root, remote } = repository;
  const base = options.base?.trim().replace(/^(@|head)$/i, 'HEAD') || undefined;
  const [found, promisor] = await Promise.all([
    findBase(repository, { ...options, base }),
    remote && findPromisorRemote(root),
  ]);
  if (promisor) await fetchMissingObjects(root, found.baseCommit, promisor, options);
  return { root, ...(remote && { remote }), ...found };
}
