import type { Settings } from '../../config/schema.ts';
import type { Repository } from '../../git/types.ts';
import { findRemoteLocation } from '../../integrations/sites/remote.ts';

/** Returns the URL by which a known code host names `remote`, which differs if it uses an SSH alias or `insteadOf`. */
export async function resolveRemoteUrl({ root, remote }: Repository, settings: Settings): Promise<string | undefined> {
  const isKnown = (remoteUrl: string) => findRemoteLocation({ settings, remoteUrl });
  if (!remote || isKnown(remote.url)) return remote?.url;
  const { listAlternateUrls } = await import('../../git/remote/aliases.ts');
  return (await listAlternateUrls(root, remote)).find(isKnown) ?? remote.url;
}
