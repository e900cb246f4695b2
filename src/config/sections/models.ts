import * as z from 'zod/mini';
import { defineGroup, defineSetting } from '../define.ts';

/** The clouds that serve Anthropic's models. */
const CLOUD_PROVIDERS = ['bedrock', 'vertex', 'foundry'] as const;
export type CloudProviderName = (typeof CLOUD_PROVIDERS)[number];

export const isCloudProvider = (provider: string): provider is CloudProviderName =>
  CLOUD_PROVIDERS.some((name) => name === provider);

export const MODEL_SERVICES = [
  'anthropic',
  ...CLOUD_PROVIDERS,
  'openai',
  'groq',
  'openrouter',
  'ollama',
  'llama.cpp',
  'compatible',
] as const;

const DEFAULT_INSPECT_MODEL = 'claude-opus-5-6';
export const DEFAULT_TIMEOUT_SECONDS = 600;

const defineStepModel = (step: string, model: string) =>
  defineGroup({
    provider: defineSetting(
      z.enum([...MODEL_SERVICES, 'vscode', 'member']),
      'anthropic',
      `Who serves the model that ${step}: "compatible" is any OpenAI-compatible endpoint, "vscode" the editor’s own models, and "member" a member of the team.`,
    ),
    model: defineSetting(z.string().check(z.trim(), z.minLength(1)), model, `The model, or the member, that ${step}.`),
    baseUrl: defineSetting(z.string(), '', `The endpoint of the model that ${step}, if it is not the provider’s own.`),
    effort: defineSetting(
      z.enum(['default', 'low', 'medium', 'high', 'xhigh', 'max']),
      'default',
      `How hard the model that ${step} thinks.`,
    ),
    timeoutSeconds: defineSetting(
      z.number().check(z.positive()),
      DEFAULT_TIMEOUT_SECONDS,
      `How long the model that ${step} may take to reply.`,
    ),
  });

export const modelSettings = {
  models: defineGroup({
    classify: defineStepModel('classifies the ticket', 'claude-haiku-5-5'),
    investigate: defineStepModel('finds the root cause', 'claude-sonnet-5-6'),
    fix: defineStepModel('writes the fix', 'claude-sonnet-5-6'),
    review: defineStepModel('reviews the change', 'claude-sonnet-5-6'),
    inspect: defineStepModel('finds the defects of a pull request', DEFAULT_INSPECT_MODEL),
  }),
  anthropic: defineGroup({
    baseUrl: defineSetting(z.string(), '', 'The Messages API endpoint. ANTHROPIC_BASE_URL takes precedence.'),
  }),
};

export type StepModel = z.output<ReturnType<typeof defineStepModel>>;
export type ModelStep = keyof z.output<typeof modelSettings.models>;

type Models = z.output<typeof modelSettings.models>;

/**
 * If `models.inspect` is the default and `models.review` uses another endpoint, uses the review model for both, so that
 * code is not sent to the default provider.
 */
export function applyInspectModelDefault(models: Models): Models {
  const usesDefaultEndpoint = ({ provider, baseUrl }: StepModel) => provider === 'anthropic' && !baseUrl;
  const isDefault = usesDefaultEndpoint(models.inspect) && models.inspect.model === DEFAULT_INSPECT_MODEL;
  return isDefault && !usesDefaultEndpoint(models.review) ? { ...models, inspect: models.review } : models;
}
