// The endpoints of the clouds that serve Anthropic's models. A region is never guessed, since code is sent there.

const readVariable = (name: string) => process.env[name]?.trim() || undefined;

const readAwsRegion = () => readVariable('AWS_REGION') ?? readVariable('AWS_DEFAULT_REGION');

export function deriveBedrockUrl(): string | undefined {
  const region = readAwsRegion();
  return region && `https://bedrock-runtime.${region}.amazonaws.com`;
}

/** Returns the region that requests to `url` are signed for. A gateway's hostname names none. */
export const getBedrockRegion = (url: string): string | undefined =>
  /\bbedrock-[\w-]+\.([a-z]+(?:-[a-z]+)+-\d+)\./.exec(new URL(url).hostname)?.[1] ?? readAwsRegion();

export const isBedrockMantle = (url: string): boolean => /\bbedrock-mantle\./.test(new URL(url).hostname);

/** Converts Anthropic's name of a model to Bedrock's. An inference profile or an ARN is returned unchanged. */
export function toBedrockModelId(model: string, url: string): string {
  if (!model.startsWith('claude-')) return model;
  if (isBedrockMantle(url)) return `anthropic.${model}`;
  const geography = /^(us-gov|us|eu)-/.exec(getBedrockRegion(url) ?? '')?.[1] ?? 'global';
  return `${geography}.anthropic.${model}`;
}

export function deriveVertexUrl(): string | undefined {
  const region = readVariable('CLOUD_ML_REGION');
  if (region === 'global') return 'https://aiplatform.googleapis.com/v1';
  if (region === 'us' || region === 'eu') return `https://aiplatform.${region}.rep.googleapis.com/v1`;
  return region && `https://${region}-aiplatform.googleapis.com/v1`;
}

/** `url` may end in `/projects/PROJECT`, optionally followed by `/locations/REGION`. */
export function parseVertexUrl(url: string): { baseURL: string; region: string; projectId: string | undefined } {
  const [suffix = '', project, location] = /\/projects\/([^/]+)(?:\/locations\/([^/]+))?\/*$/.exec(url) ?? [];
  const host = /^(?:([\w-]+)-)?aiplatform\.(?:(\w+)\.rep\.)?googleapis\.com$/.exec(new URL(url).hostname);
  const endpointRegion = host ? (host[1] ?? host[2]) : readVariable('CLOUD_ML_REGION');
  return {
    baseURL: url.slice(0, url.length - suffix.length),
    region: location ?? endpointRegion ?? 'global',
    projectId: project ?? readVariable('ANTHROPIC_VERTEX_PROJECT_ID') ?? readVariable('GOOGLE_CLOUD_PROJECT'),
  };
}

export function deriveFoundryUrl(): string | undefined {
  const resource = readVariable('ANTHROPIC_FOUNDRY_RESOURCE');
  return resource && `https://${resource}.services.ai.azure.com/anthropic`;
}
