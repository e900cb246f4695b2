// Classifies an HTTP response as a success, a rate limit or an error.
import { type ErrorCode, FixproofError } from '../errors.ts';
import { toSingleLine } from '../text/format.ts';

const INITIAL_BACKOFF_MS = 250;

export interface HttpResponse {
  status: number;
  headers: Headers;
  bytes: Buffer;
}

export class HttpError extends FixproofError {
  /** 0 if no response was received. */
  readonly status: number;

  constructor(code: ErrorCode, message: string, status: number) {
    super(code, message);
    this.status = status;
  }
}

/** Whether the failed request may still have taken effect on the server. */
export const isOutcomeUnknown = (error: unknown) =>
  error instanceof HttpError && (error.status === 0 || error.status >= 500);

/** Creates a `catch` handler that returns undefined for `statuses` and rethrows every other error. */
export const ignoreStatuses =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!(error instanceof HttpError && error.code !== 'rate-limited' && statuses.includes(error.status))) throw error;
  };

/** For an invalid token, Azure DevOps returns 203 with a sign-in page, and Jira responds as to an anonymous request. */
export const isUnauthenticated = ({ status, headers }: HttpResponse) =>
  status === 203 || /FAILED|DENIED/.test(headers.get('x-seraph-loginreason') ?? '');

export const getBackoffMs = (attempt: number) => INITIAL_BACKOFF_MS * 2 ** (attempt - 1) * (1 + Math.random() / 2);

/** Returns the delay that a rate limit requires, or undefined if the response is not a rate limit. */
export function getRateLimitDelayMs({ status, headers, bytes }: HttpResponse, attempt: number): number | undefined {
  const retryAfter = headers.get('retry-after');
  const isQuotaExhausted = headers.get('x-ratelimit-remaining') === '0';
  const isRateLimited =
    status === 429 ||
    (status === 403 && (isQuotaExhausted || retryAfter || /rate limit/i.test(String(bytes)))) ||
    (status === 400 && bytes.includes('"RATELIMITED"'));
  if (!isRateLimited) return undefined;
  const resetSeconds = Number(headers.get('ratelimit-reset') ?? (isQuotaExhausted && headers.get('x-ratelimit-reset')));
  const resetTime = resetSeconds * 1000 || Number(headers.get('x-ratelimit-requests-reset'));
  const requestedDelayMs = retryAfter
    ? Number(retryAfter) * 1000 || Date.parse(retryAfter) - Date.now()
    : resetTime && resetTime - Date.now();
  // GitHub requires 60 seconds if its secondary rate limit specifies no delay.
  return Math.max(requestedDelayMs || (status === 403 && !retryAfter ? 60_000 : 0), getBackoffMs(attempt));
}

/** Extracts the error messages from a JSON body. Each service uses different fields for them. */
function extractErrorText(bytes: Buffer): string {
  const collectStrings = (value: unknown): string[] => {
    if (typeof value === 'string') return [value];
    if (!value || typeof value !== 'object') return [];
    const { message, errors, errorMessages, error, error_description } = value as Record<string, unknown>;
    const knownFields = [message, errorMessages, errors, error_description ?? error].filter(Boolean);
    return (knownFields.length ? knownFields : Object.values(value)).flatMap(collectStrings);
  };
  try {
    return toSingleLine(collectStrings(JSON.parse(String(bytes))).join('; '), 400);
  } catch {
    return '';
  }
}

export function createHttpError(
  response: HttpResponse,
  url: URL,
  isAuthenticated: boolean,
  { name, advice }: { name: string; advice: string },
): HttpError {
  const { bytes, headers } = response;
  const status = isUnauthenticated(response) ? 401 : response.status;
  const detail = [status, extractErrorText(bytes)].filter(Boolean).join(': ');
  const createError = (code: ErrorCode, message: string) => new HttpError(code, message, status);
  if (status === 404 || status === 410) {
    const hint = isAuthenticated
      ? 'Check the name, and that the token has access to it.'
      : `It may be private. ${advice}`;
    return createError('not-found', `${name} has no resource at ${url.pathname} (${detail}). ${hint}`);
  }
  if (status > 403 || status === 400 || status === 402) {
    return createError('service', `${name} ${status < 500 ? 'refused' : 'failed at'} ${url.pathname} (${detail}).`);
  }
  if (headers.has('location')) {
    const target = new URL(headers.get('location') ?? '', url).origin;
    return createError('auth', `${name} redirected to ${target}, probably to sign in. ${advice}`);
  }
  if (!isAuthenticated) return createError('auth', `${name} needs a token (${detail}). ${advice}`);
  const problem = status === 403 ? `lacks the permission for ${url.pathname}` : 'is wrong or has expired';
  return createError('auth', `The ${name} token ${problem} (${detail}). ${advice}`);
}
