import { setTimeout as sleep } from 'node:timers/promises';
import { type ErrorCode, FixproofError } from '../common/errors.ts';
import type { ModelReply, ModelSendOptions } from './model.ts';

const MAX_ATTEMPTS = 4;
const INITIAL_BACKOFF_MS = 500;
const MAX_RETRY_AFTER_MS = 60_000;

/** An error that a retry may resolve. */
export class TransientModelError extends FixproofError {
  readonly retryAfterMs: number;

  constructor(code: ErrorCode, message: string, retryAfterMs = 0) {
    super(code, message);
    this.retryAfterMs = retryAfterMs;
  }
}

/** Converts a provider's error response to an error. `status` is undefined for an error in mid-stream. */
export function createStatusError(status: number | undefined, message: string, headers?: Headers): FixproofError {
  if (status === 401 || status === 403)
    return new FixproofError('auth', `The model provider rejected the API key or credentials: ${message}`);
  if (status === 402 || /credit balance|insufficient_quota|spend limit/i.test(message)) {
    return new FixproofError('billing', `The model’s account cannot be charged: ${message}`);
  }
  if (
    status === 413 ||
    /(prompt|input|request|messages?|conversation) (is |are )?too long|context[ _](length|window|size)|different conversation/i.test(
      message,
    )
  ) {
    return new FixproofError('context-full', `The conversation does not fit the model’s context: ${message}`);
  }
  if (status !== undefined && status < 500 && ![408, 409, 429].includes(status)) {
    return new FixproofError('model', `The model’s service rejected the request: ${message}`);
  }
  const retryAfterMs = 1000 * (Number(headers?.get('retry-after')) || 0);
  const code = status === 429 ? 'rate-limited' : 'model';
  return new TransientModelError(code, `The model’s service is unavailable: ${message}`, retryAfterMs);
}

/** Retries `send` after a `TransientModelError`, also in mid-stream. `timeoutSeconds` applies to each attempt. */
export async function sendWithRetries(
  send: (signal: AbortSignal) => Promise<ModelReply>,
  timeoutSeconds: number,
  { signal, onText }: ModelSendOptions,
): Promise<ModelReply> {
  for (let attempt = 1; ; attempt++) {
    const timeout = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
    try {
      return await send(AbortSignal.any([signal, timeout]));
    } catch (error) {
      signal.throwIfAborted();
      if (timeout.aborted) throw new FixproofError('model', `The model did not reply within ${timeoutSeconds} s.`);
      if (
        !(error instanceof TransientModelError) ||
        attempt === MAX_ATTEMPTS ||
        error.retryAfterMs > MAX_RETRY_AFTER_MS
      )
        throw error;
      onText(`${error.message} Retrying.`);
      await sleep(error.retryAfterMs || INITIAL_BACKOFF_MS * 2 ** (attempt - 1), undefined, { signal });
    }
  }
}
