// What Fixproof knows of Anthropic's models. A test compares this table with the SDK's list of models.

export interface ClaudeModel {
  /** US dollars per million tokens. */
  price: [input: number, output: number, cacheRead: number];
  /** A prompt with more than `tokens` multiplies every price by `factor`. */
  longPrompt?: { tokens: number; factor: number };
  /** Defaults to 128,000. */
  maxOutputTokens?: number;
}

const CLAUDE_MODELS: Record<string, ClaudeModel> = {
  'claude-opus-5-6': { price: [4, 20, 0.2] },
  'claude-opus-5-5': { price: [4, 20, 0.2] },
  'claude-opus-5': { price: [5, 25, 0.5] },
  'claude-opus-4-8': { price: [5, 25, 0.5] },
  'claude-opus-4-7': { price: [5, 25, 0.5] },
  'claude-opus-4-6': { price: [5, 25, 0.5] },
  'claude-opus-4-5': { price: [5, 25, 0.5], maxOutputTokens: 64_000 },
  'claude-sonnet-5-6': { price: [2, 10, 0.1] },
  'claude-sonnet-5-5': { price: [2, 10, 0.1] },
  'claude-sonnet-5': { price: [2, 10, 0.2] },
  'claude-sonnet-4-6': { price: [3, 15, 0.3] },
  'claude-haiku-5-5': { price: [0.1, 0.5, 0.01], longPrompt: { tokens: 100_000, factor: 5 } },
  'claude-haiku-4-5': { price: [1, 5, 0.1], maxOutputTokens: 64_000 },
  'claude-fable-5-2': { price: [8, 40, 0.2] },
  'claude-fable-5-1': { price: [10, 50, 0.25] },
  'claude-fable-5': { price: [10, 50, 1] },
  'claude-mythos-5-2': { price: [8, 40, 0.2] },
  'claude-mythos-5-1': { price: [10, 50, 0.25] },
  'claude-mythos-5': { price: [10, 50, 1] },
};

export const CLAUDE_MODEL_NAMES = Object.keys(CLAUDE_MODELS);

const DEFAULT_MAX_OUTPUT_TOKENS = 128_000;
/** For a name that is not in the table, such as a gateway's alias. A value above the model's limit is rejected. */
const UNKNOWN_MODEL_MAX_OUTPUT_TOKENS = 32_000;

/** Removes a cloud's prefix, a date and a version from `id`: `us.anthropic.claude-haiku-4-5-20251001-v1:0`. */
export const getBaseModelName = (id: string): string =>
  id.replace(/^.*\banthropic\./, '').replace(/([-@]\d{8})?(-v\d+(:\d+)?)?$/, '');

export function findClaudeModel(id: string): ClaudeModel | undefined {
  const name = getBaseModelName(id);
  return Object.hasOwn(CLAUDE_MODELS, name) ? CLAUDE_MODELS[name] : undefined;
}

export function getMaxOutputTokens(id: string): number {
  const model = findClaudeModel(id);
  return model ? (model.maxOutputTokens ?? DEFAULT_MAX_OUTPUT_TOKENS) : UNKNOWN_MODEL_MAX_OUTPUT_TOKENS;
}
