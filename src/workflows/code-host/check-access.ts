import type { Ticket } from '../../common/ticket.ts';
import type { CodeHost } from '../../integrations/hosts/code-host.ts';
import type { BranchState } from '../../journal/state.ts';
import { withPushRemote } from '../delivery/push.ts';
import type { Services } from '../engine/step-context.ts';
import { Halt } from '../engine/transition.ts';
import { selectGitCredential } from '../project/git-credential.ts';

type AccessServices = Services<'journal' | 'frontend' | 'signal' | 'getHost', BranchState>;

/** The host reports the account's role, but its token may have fewer permissions. */
async function checkPushAccess({ journal, frontend, signal }: AccessServices, host: CodeHost): Promise<void> {
  const { repository } = journal.state;
  if (!repository || (!repository.fork && (await host.usesFork()))) return;
  const { assertPushAccess } = await import('../../publish/push-access.ts');
  const credential = await selectGitCredential(frontend, repository.root, host);
  await assertPushAccess(withPushRemote(repository), { credential, signal });
}

/** Before any model request, checks that a pull request can be opened for `ticket`, and halts if one is already open. */
export async function checkCodeHost(services: AccessServices, ticket: Ticket): Promise<void> {
  const { journal, getHost } = services;
  const host = journal.state.request.deliver === 'pr' && (await getHost());
  if (!host) return;
  await host.assertAccess();
  // A run that starts at a pull request does not open another.
  if (journal.state.pull) return;
  const [existing] = await Promise.all([host.findPullRequest({ ticket }), checkPushAccess(services, host)]);
  if (!existing) return;
  const { url, number } = existing;
  journal.record({ pullRequest: { url, number } });
  throw new Halt({ outcome: 'nothing-to-do', reason: `A pull request for this ticket is open already: ${url}` });
}
