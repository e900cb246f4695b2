import { FixproofError } from '../common/errors.ts';
import { fetchWithProxySupport } from '../common/http/proxy.ts';
import { isCloudProvider } from '../config/sections/models.ts';
import { CLAUDE_MODEL_NAMES } from './catalog.ts';
import { buildEndpointUrl } from './openai/openai.ts';
import { createStatusError } from './retry.ts';
import { type ModelEndpoint, findApiKey, type ApiKeyAccess, resolveBaseUrl } from './providers.ts';

const TIMEOUT_MS = 10_000;
const ANTHROPIC_VERSION = '2026-10-21';
const NON_CHAT_MODEL_PATTERN = /embed|whisper|tts|dall-e|moderation|realtime|transcribe|audio|image|sora|rerank|guard/i;

/** Lists the models of `endpoint`, except those that its metadata or their names show to have no tool use. */
export async function listModels(
  endpoint: ModelEndpoint,
  access: ApiKeyAccess,
  candidateKey?: string,
): Promise<string[]> {
  const [baseUrl, key] = [resolveBaseUrl(endpoint, access), candidateKey ?? (await findApiKey(endpoint, access, true))];
  // The clouds have no Models API.
  if (isCloudProvider(endpoint.provider)) return CLAUDE_MODEL_NAMES;
  const isAnthropic = endpoint.provider === 'anthropic';
  const url = isAnthropic
    ? new URL(`${baseUrl.replace(/\/+$/, '')}/v1/models?limit=1000`)
    : buildEndpointUrl(baseUrl, '/models');
  const headers = {
    ...(key && { authorization: `Bearer ${key}` }),
    ...(isAnthropic && { 'anthropic-version': ANTHROPIC_VERSION }),
  };
  const response = await fetchWithProxySupport(url, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {
    throw new FixproofError('network', `The connection to ${url.origin} failed.`);
  });
  if (!response.ok) throw createStatusError(response.status, `HTTP ${response.status} from ${url.origin}`);
  const body = (await response.json().catch(() => ({}))) as {
    data?: { id: string; supported_parameters?: string[] }[] | null;
  };
  return (body.data ?? [])
    .filter(
      ({ id, supported_parameters }) => supported_parameters?.includes('tools') ?? !NON_CHAT_MODEL_PATTERN.test(id),
    )
    .map(({ id }) => id);
}
