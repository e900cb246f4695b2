import type { CredentialService, CredentialStore } from '../common/secrets/credentials.ts';
import { FixproofError } from '../common/errors.ts';
import { registerSecret } from '../common/secrets/known-secrets.ts';
import { isCloudProvider, type MODEL_SERVICES } from '../config/sections/models.ts';
import type { Settings } from '../config/schema.ts';
import { deriveBedrockUrl, deriveFoundryUrl, deriveVertexUrl } from './cloud/endpoints.ts';

export type HttpProviderName = (typeof MODEL_SERVICES)[number];

export interface ApiKeyAccess {
  settings: Settings;
  credentials?: CredentialStore;
}

/** The endpoint fields of a step's model settings. */
export interface ModelEndpoint {
  provider: HttpProviderName;
  baseUrl: string;
}

interface ProviderDefinition {
  label: string;
  url: string;
  urlVariable?: string;
  keyVariable?: string;
  keyIsOptional?: boolean;
  cloud?: {
    /** Builds the endpoint from `variables[0]`, if that is set. */
    deriveUrl(): string | undefined;
    exampleUrl: string;
    /** The variables that select the endpoint and the credentials. */
    variables: string[];
  };
}

export const PROVIDER_DEFINITIONS: Record<HttpProviderName, ProviderDefinition> = {
  anthropic: {
    label: 'Anthropic',
    url: 'https://api.anthropic.com',
    urlVariable: 'ANTHROPIC_BASE_URL',
    keyVariable: 'ANTHROPIC_API_KEY',
  },
  bedrock: {
    label: 'Amazon Bedrock',
    url: '',
    urlVariable: 'ANTHROPIC_BEDROCK_BASE_URL',
    keyVariable: 'AWS_BEARER_TOKEN_BEDROCK',
    keyIsOptional: true,
    cloud: {
      deriveUrl: deriveBedrockUrl,
      exampleUrl: 'https://bedrock-runtime.us-east-1.amazonaws.com',
      variables: ['REGION', 'DEFAULT_REGION', 'PROFILE', 'ACCESS_KEY_ID', 'SECRET_ACCESS_KEY', 'SESSION_TOKEN'].map(
        (name) => `AWS_${name}`,
      ),
    },
  },
  vertex: {
    label: 'Google Vertex AI',
    url: '',
    urlVariable: 'ANTHROPIC_VERTEX_BASE_URL',
    keyIsOptional: true,
    cloud: {
      deriveUrl: deriveVertexUrl,
      exampleUrl: 'https://aiplatform.googleapis.com/v1/projects/PROJECT',
      variables: [
        'CLOUD_ML_REGION',
        'ANTHROPIC_VERTEX_PROJECT_ID',
        'GOOGLE_CLOUD_PROJECT',
        'GOOGLE_APPLICATION_CREDENTIALS',
      ],
    },
  },
  foundry: {
    label: 'Microsoft Foundry',
    url: '',
    urlVariable: 'ANTHROPIC_FOUNDRY_BASE_URL',
    keyVariable: 'ANTHROPIC_FOUNDRY_API_KEY',
    cloud: {
      deriveUrl: deriveFoundryUrl,
      exampleUrl: 'https://RESOURCE.services.ai.azure.com/anthropic',
      variables: ['ANTHROPIC_FOUNDRY_RESOURCE'],
    },
  },
  openai: {
    label: 'OpenAI',
    url: 'https://api.openai.com/v1',
    urlVariable: 'OPENAI_BASE_URL',
    keyVariable: 'OPENAI_API_KEY',
  },
  groq: { label: 'Groq', url: 'https://api.groq.com/openai/v1', keyVariable: 'GROQ_API_KEY' },
  openrouter: { label: 'OpenRouter', url: 'https://openrouter.ai/api/v1', keyVariable: 'OPENROUTER_API_KEY' },
  ollama: { label: 'Ollama', url: 'http://127.0.0.1:11434/v1', keyVariable: 'OLLAMA_API_KEY', keyIsOptional: true },
  'llama.cpp': {
    label: 'llama.cpp',
    url: 'http://127.0.0.1:8080/v1',
    keyVariable: 'LLAMA_API_KEY',
    keyIsOptional: true,
  },
  compatible: { label: 'OpenAI-compatible', url: '', keyVariable: 'FIXPROOF_API_KEY', keyIsOptional: true },
};

/** Returns an empty string if the provider has no default endpoint and none is configured. */
export function findBaseUrl({ provider, baseUrl }: ModelEndpoint, { settings }: ApiKeyAccess): string {
  const { url: defaultUrl, urlVariable, cloud } = PROVIDER_DEFINITIONS[provider];
  const configured = provider === 'anthropic' && settings.anthropic.baseUrl;
  return (
    baseUrl.trim() ||
    (urlVariable && process.env[urlVariable]?.trim()) ||
    configured ||
    cloud?.deriveUrl() ||
    defaultUrl
  );
}

export function resolveBaseUrl({ provider, baseUrl }: ModelEndpoint, access: ApiKeyAccess): string {
  const { label, urlVariable, cloud } = PROVIDER_DEFINITIONS[provider];
  const url = findBaseUrl({ provider, baseUrl }, access);
  if (cloud && !url) {
    throw new FixproofError(
      'bad-config',
      `${label} has no endpoint. Set ${cloud.variables[0]}, or a baseUrl such as ${cloud.exampleUrl}.`,
    );
  }
  const source = urlVariable && !baseUrl.trim() ? `${urlVariable} (or baseUrl)` : `The baseUrl for ${provider}`;
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new FixproofError('bad-config', `${source} must be an http or https URL.`);
  }
  if (!new URL(url).username) return url;
  throw new FixproofError('bad-config', `${source} must not contain a user name or password.`);
}

const getCredentialService = (provider: HttpProviderName): CredentialService =>
  provider === 'anthropic' || isCloudProvider(provider) ? provider : 'openai';

/** Returns the configured or default endpoint that receives the stored key of `service` and `origin`. */
export function findEndpointByOrigin(service: string, origin: string, access: ApiKeyAccess): ModelEndpoint | undefined {
  const defaults = Object.entries(PROVIDER_DEFINITIONS).flatMap(([provider, { url }]) =>
    url ? { provider, baseUrl: '' } : [],
  );
  const compatible = { provider: 'compatible', baseUrl: `${origin}/v1` };
  return [...Object.values(access.settings.models), ...defaults, compatible]
    .filter((endpoint): endpoint is ModelEndpoint => Object.hasOwn(PROVIDER_DEFINITIONS, endpoint.provider))
    .find(
      (endpoint) =>
        getCredentialService(endpoint.provider) === service &&
        new URL(resolveBaseUrl(endpoint, access)).origin === origin,
    );
}

/** Lists the configured endpoints for which a frontend may store an API key. */
export const listCredentialEndpoints = (access: ApiKeyAccess): { service: CredentialService; url: string }[] =>
  Object.values(access.settings.models).flatMap(({ provider, baseUrl }) =>
    provider === 'vscode' || provider === 'member' || !PROVIDER_DEFINITIONS[provider].keyVariable
      ? []
      : { service: getCredentialService(provider), url: resolveBaseUrl({ provider, baseUrl }, access) },
  );

/**
 * If `canPrompt` is true, the frontend may prompt for the key. Each provider has its own variable, so none gets
 * another's key.
 */
export async function findApiKey(
  endpoint: ModelEndpoint,
  access: ApiKeyAccess,
  canPrompt: boolean,
): Promise<string | undefined> {
  const { keyVariable, keyIsOptional } = PROVIDER_DEFINITIONS[endpoint.provider];
  if (!keyVariable) return undefined;
  const kind = getCredentialService(endpoint.provider);
  const { origin } = new URL(resolveBaseUrl(endpoint, access));
  const key =
    process.env[keyVariable]?.trim() || (await access.credentials?.(kind, origin, canPrompt && !keyIsOptional));
  if (!key) return undefined;
  if (/^[ -~]+$/.test(key)) return registerSecret(key);
  throw new FixproofError(
    'bad-config',
    `${keyVariable} contains a line break or another character that is not printable ASCII.`,
  );
}
