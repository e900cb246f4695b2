import { FixproofError, normalizeError } from '../../common/errors.ts';
import { createCodeHost } from '../../integrations/hosts/hosts.ts';
import type { Services } from '../engine/step-context.ts';
import { selectGitCredential } from '../project/git-credential.ts';
import type { ReviseState } from '../../journal/state.ts';

/** Implements `GUARDRAIL.rollback`: deletes the run's branch, locally and on the remote, unless it has a pull request. */
export async function rollBackBranch({
  journal,
  frontend,
  loadProject,
}: Services<'journal' | 'frontend' | 'loadProject', ReviseState>): Promise<void> {
  const { repository, branch, commit, pushed = false, forkUrl, pullRequest, pullRequested } = journal.state;
  if (!repository || !branch || !commit || pullRequest || branch === journal.state.localBranch?.name) return;
  // The run's signal may already be aborted, so this host does not use it.
  const host = pushed ? await createCodeHost({ ...(await loadProject()).services, signal: undefined }) : undefined;
  // The pull request may exist even though the host's response was lost, and deleting the branch would close it.
  const existing = await host?.findPullRequest({ branch }).catch((error: unknown) => {
    const { code, message } = normalizeError(error);
    if (!pullRequested || code === 'auth') return undefined;
    throw new FixproofError(code, `The branch ${branch} stays, because it may have a pull request. ${message}`);
  });
  if (existing) return journal.record({ pullRequest: { url: existing.url, number: existing.number } });
  const { removeBranch } = await import('../../publish/branch.ts');
  await removeBranch(repository, branch, commit.id, {
    pushed,
    url: forkUrl,
    credential: await selectGitCredential(frontend, repository.root, host),
  });
  journal.record({ branch: null, pushed: false, pullRequested: false });
}
