import { FixproofError, getErrorMessage } from '../../common/errors.ts';
import type { ModelReply } from '../../models/model.ts';
import { createStatusError } from '../../models/retry.ts';

/** The API has no stop reasons. Copilot throws an error after a reply that was truncated or filtered. */
export function getStopReason(error: unknown): ModelReply['stop'] | undefined {
  const message = getErrorMessage(error);
  if (/^Response too long/i.test(message)) return 'cut-off';
  return /^Response got filtered/i.test(message) ? 'refused' : undefined;
}

/** Converts an error from one of the editor's models. Copilot identifies its own errors by `name`. */
export function convertLanguageModelError(error: unknown): FixproofError {
  if (error instanceof FixproofError) return error;
  const message = getErrorMessage(error);
  const { code, name } = (error ?? {}) as { code?: string; name?: string };
  if (code === 'NoPermissions') return new FixproofError('auth', `Fixproof may not use the editor’s model: ${message}`);
  if (code === 'Blocked' || name === 'ChatRateLimited')
    return new FixproofError('rate-limited', `The editor’s model is blocked for now: ${message}`);
  if (name === 'ChatQuotaExceeded' || /\b(quota|allowance)\b/i.test(message)) return createStatusError(402, message);
  return createStatusError(code === 'NotFound' ? 404 : /token limit/i.test(message) ? 413 : undefined, message);
}
