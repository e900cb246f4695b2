import { normalizeError } from '../../common/errors.ts';
import type { CredentialService } from '../../common/secrets/credentials.ts';
import type { Settings } from '../../config/schema.ts';
import { listSites } from '../../integrations/sites/sites.ts';
import { listModels } from '../../models/list-models.ts';
import { findEndpointByOrigin, listCredentialEndpoints, PROVIDER_DEFINITIONS } from '../../models/providers.ts';

export interface SecretSlot {
  service: CredentialService;
  origin: string;
}

/** Returns the slots of the configured models and sites. */
export const listConfiguredSlots = (settings: Settings): SecretSlot[] =>
  [...listCredentialEndpoints({ settings }), ...listSites({ settings })].map(({ service, url }) => ({
    service,
    origin: new URL(url).origin,
  }));

/** Returns the name of the environment variable that is used instead of the secret in `slot`, if one is set. */
export function findOverridingVariable(settings: Settings, { service, origin }: SecretSlot): string | undefined {
  const site = listSites({ settings }).find((each) => each.service === service && new URL(each.url).origin === origin);
  const endpoint = findEndpointByOrigin(service, origin, { settings });
  const names = site?.tokenVariables ?? (endpoint ? [PROVIDER_DEFINITIONS[endpoint.provider].keyVariable] : []);
  return names.find((name) => name && process.env[name]?.trim());
}

/** Whether the model provider of `slot` refuses `key`. A provider that cannot be reached refuses nothing. */
export async function isKeyRejected(
  settings: Settings,
  { service, origin }: SecretSlot,
  key: string,
): Promise<boolean> {
  const endpoint = findEndpointByOrigin(service, origin, { settings });
  if (!endpoint) return false;
  return listModels(endpoint, { settings }, key).then(
    () => false,
    (error: unknown) => normalizeError(error).code === 'auth',
  );
}
