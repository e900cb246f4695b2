import type { Usage } from '../common/message.ts';
import { isCloudProvider } from '../config/sections/models.ts';
import { findClaudeModel } from './catalog.ts';

type TokenCounts = Pick<Usage, 'inputTokens' | 'cacheWriteTokens' | 'cacheReadTokens' | 'outputTokens'>;

const CACHE_WRITE_FACTOR = 1.25;

const countPromptTokens = (tokens: TokenCounts): number =>
  tokens.inputTokens + tokens.cacheWriteTokens + tokens.cacheReadTokens;

/** OpenRouter reports what each request cost. */
export const hasPrice = (provider: string, model: string): boolean =>
  provider === 'openrouter' || ((provider === 'anthropic' || isCloudProvider(provider)) && !!findClaudeModel(model));

/** The usage of one request to a model with no known price, which is counted as unpriced, not as free. */
export const createUnpricedUsage = (tokens: TokenCounts): Usage => ({
  ...tokens,
  requests: 1,
  costUsd: 0,
  unpricedRequests: 1,
});

/** Computes the usage and cost of one request to `model`. `priceFactor` is an endpoint's premium over the list price. */
export function computeUsage(model: string, tokens: TokenCounts, priceFactor = 1): Usage {
  const { price, longPrompt } = findClaudeModel(model) ?? {};
  if (!price) return createUnpricedUsage(tokens);
  const [input, output, cacheRead] = price;
  const perMillion =
    input * (tokens.inputTokens + CACHE_WRITE_FACTOR * tokens.cacheWriteTokens) +
    cacheRead * tokens.cacheReadTokens +
    output * tokens.outputTokens;
  const isLong = longPrompt && countPromptTokens(tokens) > longPrompt.tokens;
  const costUsd = (perMillion * priceFactor * (isLong ? longPrompt.factor : 1)) / 1e6;
  return { ...tokens, requests: 1, costUsd, unpricedRequests: 0 };
}
