// Each SDK is loaded only when its provider is used.
import { FixproofError } from '../../common/errors.ts';
import type { CloudProviderName, StepModel } from '../../config/sections/models.ts';
import { createMessagesModel, getClientOptions } from '../anthropic.ts';
import type { Model } from '../model.ts';
import { getBedrockRegion, isBedrockMantle, parseVertexUrl, toBedrockModelId } from './endpoints.ts';

/** Bedrock and Vertex AI charge more for an endpoint that keeps requests in one region or geography. */
const REGIONAL_PRICE_FACTOR = 1.1;

type ModelFactory = (step: StepModel, url: string, key: string | undefined) => Promise<Model>;

const createBedrockModel: ModelFactory = async (step, url, key) => {
  const awsRegion = getBedrockRegion(url);
  if (!awsRegion && !key)
    throw new FixproofError('bad-config', `Set AWS_REGION to the region for which requests to ${url} are signed.`);
  const { AnthropicBedrock, AnthropicBedrockMantle } = await import('@anthropic-ai/bedrock-sdk');
  const options = { ...getClientOptions(step, url), awsRegion, apiKey: key ?? null };
  const model = toBedrockModelId(step.model, url);
  const client = isBedrockMantle(url) ? new AnthropicBedrockMantle(options) : new AnthropicBedrock(options);
  return createMessagesModel({ ...step, model }, client, {
    needsCacheBreakpoint: true,
    priceFactor: /\bglobal\./.test(model) ? 1 : REGIONAL_PRICE_FACTOR,
    signInAdvice: 'Run "aws sso login", or set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK.',
  });
};

const createVertexModel: ModelFactory = async (step, url) => {
  const { baseURL, region, projectId } = parseVertexUrl(url);
  const { AnthropicVertex } = await import('@anthropic-ai/vertex-sdk');
  return createMessagesModel(step, new AnthropicVertex({ ...getClientOptions(step, baseURL), region, projectId }), {
    needsCacheBreakpoint: true,
    priceFactor: region === 'global' ? 1 : REGIONAL_PRICE_FACTOR,
    signInAdvice: 'Run "gcloud auth application-default login", or set GOOGLE_APPLICATION_CREDENTIALS.',
  });
};

const createFoundryModel: ModelFactory = async (step, url, apiKey) => {
  const { AnthropicFoundry } = await import('@anthropic-ai/foundry-sdk');
  return createMessagesModel(step, new AnthropicFoundry({ ...getClientOptions(step, url), apiKey, resource: null }));
};

export const CLOUD_MODEL_FACTORIES: Record<CloudProviderName, ModelFactory> = {
  bedrock: createBedrockModel,
  vertex: createVertexModel,
  foundry: createFoundryModel,
};
