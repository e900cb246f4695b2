import { normalizeError } from '../../common/errors.ts';
import { parseRepositoryConfig } from '../../integrations/settings.ts';
import { createPolicy } from '../../guard/policy.ts';
import { isSecretOnDisk } from '../../guard/secret-files.ts';
import type { IntegrationContext } from '../../integrations/context.ts';
import { createCodeHost } from '../../integrations/hosts/hosts.ts';
import { cloneRepository } from '../../git/remote/clone.ts';
import { listRemotes, readRemoteRoles } from '../../git/remote/remotes.ts';
import { openRepository, type Repository } from '../../git/repository.ts';
import type { Frontend } from '../engine/frontend.ts';
import { loadProjectContext } from './project-context.ts';
import { selectGitCredential } from './git-credential.ts';
import { resolveRemoteUrl } from './remote-url.ts';

type ServiceAccess = Pick<Frontend, 'settings' | 'credentials' | 'cloneCredentials'>;

async function createDefaultServiceContext(remoteUrl: string | undefined, { settings, credentials }: ServiceAccess) {
  const config = await parseRepositoryConfig(undefined);
  const isSecretFile = (file: string) => isSecretOnDisk(file, process.cwd(), createPolicy(settings, config));
  return { settings, credentials, remoteUrl, config, isSecretFile };
}

/** Loads the context for listing and fetching tickets outside a run, from the configuration at HEAD. */
export async function loadServiceContext(repoPath: string, frontend: ServiceAccess): Promise<IntegrationContext> {
  try {
    const repository = await openProjectRepository(repoPath, frontend);
    return (await loadProjectContext({ ...repository, baseCommit: 'HEAD' }, frontend)).services;
  } catch (error) {
    // A ticket given as a URL or a file needs no repository.
    if (normalizeError(error).code !== 'no-repository') throw error;
    return createDefaultServiceContext(undefined, frontend);
  }
}

/** Opens the code host with the default repository configuration, for use before a base commit is chosen. */
const openCodeHost = async (remoteUrl: string | undefined, frontend: ServiceAccess, signal?: AbortSignal) =>
  createCodeHost({ ...(await createDefaultServiceContext(remoteUrl, frontend)), signal });

export const openRepositoryHost = async (repository: Repository, frontend: ServiceAccess, signal?: AbortSignal) =>
  openCodeHost(await resolveRemoteUrl(repository, frontend.settings), frontend, signal);

/**
 * Like `openRepository`, but if the remote for pushes is the user's fork of another remote, that other one is `remote`:
 * it has the tickets and the base branch, and receives the pull requests.
 */
export async function openProjectRepository(
  repoPath: string,
  frontend: ServiceAccess,
  signal?: AbortSignal,
): Promise<Repository> {
  const [opened, remotes] = await Promise.all([openRepository(repoPath), listRemotes(repoPath)]);
  if (remotes.length < 2) return opened;
  const { root } = opened;
  const roles = await readRemoteRoles(root);
  const fork = remotes.find(({ name }) => name === (roles.push ?? opened.remote?.name));
  if (!fork || fork.name === roles.base) return opened;
  const host = await openRepositoryHost({ root, remote: fork }, frontend, signal);
  // Work that needs no host must succeed offline. Other work reports the error on its next request.
  const parent = await host?.findForkParent().catch(() => signal?.throwIfAborted());
  if (!parent) return opened;
  for (const remote of remotes) {
    // An organisation's fork is often a separate project, whose changes must not be sent upstream unasked.
    if (roles.base ? remote.name !== roles.base : !parent.isContributorFork && !roles.push) continue;
    const remoteUrl = await resolveRemoteUrl({ root, remote }, frontend.settings);
    if (!parent.isAt(remoteUrl)) continue;
    return { root, remote: { name: remote.name, url: remote.url }, fork: { name: fork.name, url: fork.url } };
  }
  return opened;
}

export const getRemoteGitCredential = async (repository: Repository, frontend: ServiceAccess) =>
  selectGitCredential(frontend, repository.root, await openRepositoryHost(repository, frontend));

/** Clones `url` and returns the clone's root. A credential in `url` is added to `frontend.cloneCredentials`. */
export async function cloneWithCredential(url: string, frontend: ServiceAccess, signal: AbortSignal): Promise<string> {
  const credential = await (await openCodeHost(url, frontend))?.getGitCredential();
  const { root, urlCredential } = await cloneRepository(url, { credential, signal });
  if (urlCredential) frontend.cloneCredentials?.set(root, urlCredential);
  return root;
}
