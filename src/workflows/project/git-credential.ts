import type { GitCredential } from '../../common/secrets/credentials.ts';
import type { CodeHost } from '../../integrations/hosts/code-host.ts';
import type { Frontend } from '../engine/frontend.ts';

/** Returns the credential for the remotes of `root`: the one from the URL that it was cloned from, or else `host`'s. */
export async function selectGitCredential(
  { cloneCredentials }: Pick<Frontend, 'cloneCredentials'>,
  root: string,
  host: CodeHost | undefined,
): Promise<GitCredential | undefined> {
  return cloneCredentials?.get(root) ?? host?.getGitCredential();
}
