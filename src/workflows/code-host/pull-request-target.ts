import { FixproofError } from '../../common/errors.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { slugify } from '../../common/text/untrusted.ts';
import type { Ticket } from '../../common/ticket.ts';
import { fetchFullHistory, fetchHead } from '../../git/ancestry.ts';
import { chooseBase } from '../../git/base-commit.ts';
import type { Repository } from '../../git/repository.ts';
import { evaluateAction } from '../../guard/policy.ts';
import type { CodeHost } from '../../integrations/hosts/code-host.ts';
import { type HostLink, parseHostLink } from '../../integrations/hosts/hosts.ts';
import { CODE_HOST_LABELS } from '../../integrations/registry.ts';
import { toWebUrl } from '../../integrations/sites/remote.ts';
import type { RunData } from '../../journal/schema/run-data.ts';
import { DEFAULT_POLICY } from '../../publish/guardrails.ts';
import type { Frontend } from '../engine/frontend.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { Halt } from '../engine/transition.ts';
import { resolveRemoteUrl } from '../project/remote-url.ts';
import { cloneWithCredential, openProjectRepository, openRepositoryHost } from '../project/service-context.ts';
import { selectGitCredential } from '../project/git-credential.ts';
import type { RunRepository } from '../../journal/schema/shared.ts';

const normalizeRepositoryUrl = (url = '') => toWebUrl(url)?.url.toLowerCase();

/** Returns `repoPath`, unless `input` links to another repository: then clones that one and returns the clone's path. */
export async function findOrCloneRepository(
  input: string,
  repoPath: string,
  frontend: Frontend,
  signal: AbortSignal,
): Promise<string> {
  const url = parseHostLink(input, frontend)?.repositoryUrl;
  if (!url) return repoPath;
  const localRepository = await openProjectRepository(repoPath, frontend, signal).catch(() => undefined);
  const localUrl = localRepository && (await resolveRemoteUrl(localRepository, frontend.settings));
  return normalizeRepositoryUrl(localUrl) === normalizeRepositoryUrl(url)
    ? repoPath
    : cloneWithCredential(url, frontend, signal);
}

/** Returns the code host for a run that starts at a pull request or a CI run. Throws a usage error if there is none. */
export async function requireHost(
  { journal, frontend, signal }: Services<'journal' | 'frontend' | 'signal'>,
  repository: Repository,
  { kind }: HostLink,
): Promise<CodeHost> {
  const subject = kind === 'pull' ? 'A pull request' : 'A CI run';
  if (journal.state.request.base !== undefined)
    throw new FixproofError('usage', `${subject} has its own base. Leave out --base.`);
  const host = await openRepositoryHost(repository, frontend, signal);
  if (host) return host;
  throw new FixproofError('usage', `${subject} needs a remote on ${CODE_HOST_LABELS}. Name yours in services.sites.`);
}

/** Creates the ticket of a run that does not start from one, with secrets redacted. */
export const createSyntheticTicket = async (
  id: string,
  title: string,
  overrides: Partial<Ticket> = {},
): Promise<Ticket> => ({
  source: 'text',
  id,
  labels: [],
  priority: null,
  url: null,
  comments: [],
  images: [],
  ...overrides,
  title: await redactSecrets(title),
  body: await redactSecrets(overrides.body ?? ''),
});

/** Returns the run data that starts at the head of pull request `number`, with its base branch's configuration. */
export async function startAtPullRequest(
  { journal, frontend, signal }: Services<'journal' | 'frontend' | 'signal'>,
  opened: Repository,
  host: CodeHost,
  number: number,
): Promise<StateWith<RunData, 'repository'>> {
  const { request } = journal.state;
  const pull = await host.getPullRequest(number);
  const { url, branch, sha, isFork, author, title, body, labels } = pull;
  const ticket = await createSyntheticTicket(`PR-${number}`, title, { source: host.service, url, body, labels });
  journal.record({ ticket, pullRequest: { url, number }, pull: { author, branch } });
  if (pull.state !== 'open') throw new Halt({ outcome: 'nothing-to-do', reason: `${url} is ${pull.state}.` });
  if (isFork && request.noSandbox) {
    throw new FixproofError(
      'usage',
      `${url} comes from a fork, whose code runs only in the sandbox. Leave out --no-sandbox.`,
    );
  }
  if (isFork && !pull.repositoryUrl)
    throw new Halt({ outcome: 'nothing-to-do', reason: `The fork behind ${url} is gone.` });

  const access = { credential: await selectGitCredential(frontend, opened.root, host), signal };
  const base = await chooseBase(opened, { base: pull.base, fetch: true, ...access });
  await fetchHead(opened, pull, access);
  const requestedBranch = `fixproof/${request.workflow}-${number}-${slugify(branch)}`;
  const isProtected =
    evaluateAction({ kind: 'push', branch, defaultBranch: pull.base }, DEFAULT_POLICY).verdict !== 'allow';
  const start = { baseCommit: sha, baseBranch: pull.base, trustedCommit: base.baseCommit };
  return {
    repository: { ...base, ...start, foreign: isFork },
    head: {
      branch,
      sha,
      forkUrl: isFork ? pull.repositoryUrl : undefined,
      divertTo: isProtected ? requestedBranch : undefined,
    },
    wantedBranch: requestedBranch,
  };
}

/** Fetches the history of a pull request and its base branch in a shallow clone, so that their merge base is known. */
export async function fetchPullRequestHistory(
  { frontend, signal, getHost }: Services<'frontend' | 'signal' | 'getHost'>,
  repository: RunRepository,
): Promise<void> {
  const { root, baseCommit, trustedCommit = baseCommit } = repository;
  const access = { credential: await selectGitCredential(frontend, root, await getHost()), signal };
  await fetchFullHistory(repository, [baseCommit, trustedCommit], access);
}
