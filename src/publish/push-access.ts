import { normalizeError } from '../common/errors.ts';
import { type RemoteAccess, withUserGit } from '../git/remote/client.ts';
import type { RepositoryWithBase } from '../git/types.ts';

/**
 * Throws if the remote rejects a push by the token and by the user's credential helper. A dry run authenticates and
 * sends nothing. SSH remotes are skipped: they use no token, and each connection may need the user's hardware key.
 */
export async function assertPushAccess({ root, remote, baseCommit }: RepositoryWithBase, access: RemoteAccess) {
  if (!remote || !/^https?:/i.test(remote.url)) return;
  const args = ['push', '--dry-run', '--no-follow-tags', '--recurse-submodules=no', '--', remote.url];
  await withUserGit(root, `push to ${remote.url}`, access, (client) =>
    client.raw([...args, `${baseCommit}:refs/heads/fixproof-access-check`]),
  ).catch((error: unknown) => {
    access.signal?.throwIfAborted();
    if (normalizeError(error).code === 'auth') throw error;
  });
}
