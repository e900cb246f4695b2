import type { CredentialStore } from '../common/secrets/credentials.ts';
import { registerSecret } from '../common/secrets/known-secrets.ts';
import { type ApiKeyAccess, listCredentialEndpoints } from '../models/providers.ts';
import { listSites } from '../integrations/sites/sites.ts';

const FORWARDED_KEYS_VARIABLE = 'FIXPROOF_HANDED_KEYS';

/** Encodes the frontend's keys for a child process, each with its origin. A vendor's variable would lose the origin. */
export async function exportForwardedKeys(access: ApiKeyAccess): Promise<Record<string, string>> {
  const keys = new URLSearchParams();
  for (const { service, url } of [...listCredentialEndpoints(access), ...listSites(access)]) {
    const { origin } = new URL(url);
    const key = await access.credentials?.(service, origin, false);
    if (key) keys.set(`${service} ${origin}`, key);
  }
  return { [FORWARDED_KEYS_VARIABLE]: keys.toString() };
}

/** Reads the forwarded keys and deletes them from `process.env`, so that no member, hook or test inherits them. */
export function consumeForwardedKeys(): CredentialStore {
  const keys = new URLSearchParams(process.env[FORWARDED_KEYS_VARIABLE]);
  delete process.env[FORWARDED_KEYS_VARIABLE];
  for (const key of keys.values()) registerSecret(key);
  return async (service, origin) => keys.get(`${service} ${origin}`) ?? undefined;
}
