import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod/mini';
import { getSystemErrorCode, FixproofError, getErrorMessage } from '../errors.ts';
import {
  getBackoffMs,
  createHttpError,
  HttpError,
  isUnauthenticated,
  isOutcomeUnknown,
  type HttpResponse,
  getRateLimitDelayMs,
} from './responses.ts';
import { fetchWithProxySupport } from './proxy.ts';
import { readStreamWithLimit } from '../files/read-stream.ts';
import { validate } from '../validate.ts';

export { HttpError, ignoreStatuses } from './responses.ts';

const MAX_ATTEMPTS = 4;
const MAX_RETRY_DELAY_MS = 90_000;
const TIMEOUT_MS = 60_000;
const MAX_REDIRECTS = 5;
const MAX_POLL_ATTEMPTS = 35;
const MAX_PAGES = 200;
const MAX_RESPONSE_BYTES = 64 * 2 ** 20;

export interface HttpClientOptions {
  /** The service's name in error messages. */
  name: string;
  /** The base URL of request paths. The credential is sent only to its origin. */
  base: string;
  /** Returns a base URL that replaces `base` for the credential. `probe` is a client that always uses `base`. */
  findCredentialBase?: (probe: HttpClient) => Promise<string | undefined>;
  headers?: Record<string, string>;
  /** Returns the Authorization header. If `required` is set, it may prompt the user. */
  getAuthorization(required: boolean): Promise<string | undefined>;
  /** Appended to the error message if the credential is missing or rejected. */
  advice: string;
  signal?: AbortSignal;
}

export interface HttpRequestOptions {
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  headers?: Record<string, string>;
  /** Whether the request may be retried. Defaults to true for every method except POST. */
  isIdempotent?: boolean;
}

/** A client for one service's API, with retries, rate limit handling, redirects and pagination. */
export class HttpClient {
  private readonly options: HttpClientOptions;
  private credentialBase: Promise<string | undefined> | undefined;

  constructor(options: HttpClientOptions) {
    this.options = options;
  }

  withoutCredential(): HttpClient {
    return new HttpClient({ ...this.options, getAuthorization: async () => undefined });
  }

  get<T>(path: string, schema: z.ZodMiniType<T>, query?: HttpRequestOptions['query']): Promise<T> {
    return this.send('GET', path, schema, { query });
  }

  async send<T>(method: string, path: string, schema: z.ZodMiniType<T>, request: HttpRequestOptions = {}): Promise<T> {
    return this.parseResponse(await this.sendWithRetries(method, path, request), schema);
  }

  /**
   * Fetches one page and the query string of the next. The rest of the Link URL is ignored, so it cannot change the
   * host.
   */
  async getPage<T>(path: string, schema: z.ZodMiniType<T>, query: HttpRequestOptions['query']) {
    const response = await this.sendWithRetries('GET', path, { query });
    const link = /<[^>?]*\?([^>]*)>[^<]*?;\s*rel="?next(?![\w-])/i.exec(response.headers.get('link') ?? '')?.[1];
    return { value: this.parseResponse(response, schema), next: link };
  }

  /** Fetches every item of a list that is paginated by Link headers. */
  listAll<T>(path: string, schema: z.ZodMiniType<T[]>, query: HttpRequestOptions['query']): Promise<T[]> {
    return collectPages(async (link?: string) => {
      const { value, next } = await this.getPage(path, schema, { ...query, ...parseQuery(link) });
      return { items: value, next };
    });
  }

  /** Downloads a file. It follows redirects to other origins, without sending them the credential. */
  async download(url: string, headers?: HttpRequestOptions['headers']): Promise<Buffer> {
    return (await this.sendWithRetries('GET', url, { headers: { accept: '*/*', ...headers } }, true)).bytes;
  }

  /**
   * Calls `create` unless `find` returns a value. If the outcome of `create` is unknown, calls `find` again before
   * retrying.
   */
  async createOnce<T>(find: () => Promise<T | undefined>, create: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      const existing = await find();
      if (existing !== undefined) return existing;
      try {
        return await create();
      } catch (error) {
        if (!isOutcomeUnknown(error) || attempt === MAX_ATTEMPTS) throw error;
        await this.sleep(2 * getBackoffMs(attempt));
      }
    }
  }

  /** Calls `poll` until it returns a value. `description` names the background operation in the timeout error. */
  async pollUntilReady<T>(description: string, poll: () => Promise<T | undefined>): Promise<T> {
    for (let attempt = 1; attempt <= MAX_POLL_ATTEMPTS; attempt++) {
      const result = await poll();
      if (result !== undefined) return result;
      await this.sleep(Math.min(getBackoffMs(attempt), 10_000));
    }
    throw new FixproofError(
      'service',
      `${description} is not ready on ${this.options.name} after ${MAX_POLL_ATTEMPTS} polls (about 5 minutes). Try again.`,
    );
  }

  private sleep(ms: number): Promise<void> {
    const { signal } = this.options;
    return sleep(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
  }

  private parseResponse<T>({ bytes }: HttpResponse, schema: z.ZodMiniType<T>): T {
    const source = `${this.options.name} sent an unexpected response`;
    let value: unknown;
    try {
      value = bytes.length ? JSON.parse(new TextDecoder().decode(bytes)) : undefined;
    } catch {
      throw new FixproofError('service', `${source}: it is not JSON. Check that ${this.options.base} is its API URL.`);
    }
    return validate(schema, value, 'service', source);
  }

  private async resolveBase(authorization: string | undefined): Promise<string> {
    const { findCredentialBase, ...options } = this.options;
    if (authorization) this.credentialBase ??= findCredentialBase?.(new HttpClient(options));
    return (await this.credentialBase) ?? options.base;
  }

  private async sendWithRetries(
    method: string,
    path: string,
    request: HttpRequestOptions,
    isDownload = false,
  ): Promise<HttpResponse> {
    const { name } = this.options;
    const query = Object.entries(request.query ?? {}).filter(([, value]) => value !== undefined);
    const isIdempotent = request.isIdempotent ?? method !== 'POST';
    let authorization = await this.options.getAuthorization(method !== 'GET');

    for (let attempt = 1; ; attempt++) {
      const url = new URL(/^https?:/.test(path) ? path : `${await this.resolveBase(authorization)}${path}`);
      if (query.length) url.search = query.map(([key, value]) => `${key}=${encodeURIComponent(`${value}`)}`).join('&');
      try {
        const response = await this.followRedirects(method, url, request, authorization, isDownload);
        if (response.status < 300 && !isUnauthenticated(response)) return response;
        const delayMs = getRateLimitDelayMs(response, attempt);
        if (delayMs === undefined) {
          const error = createHttpError(response, url, !!authorization, this.options);
          // A service reports a private resource as missing to an anonymous request, so retry with a token.
          const mayBePrivate = !authorization && !isDownload && response.status < 500;
          if (!mayBePrivate || !(authorization = await this.options.getAuthorization(true))) throw error;
        } else if (delayMs > MAX_RETRY_DELAY_MS || attempt >= MAX_ATTEMPTS) {
          const advice = authorization ? '' : ` A token raises the limit. ${this.options.advice}`;
          const message = `${name}’s rate limit is reached. Try again in ${Math.ceil(delayMs / 60_000)} min.${advice}`;
          throw new HttpError('rate-limited', message, response.status);
        } else await this.sleep(delayMs);
      } catch (error) {
        if (!isIdempotent || !isOutcomeUnknown(error) || attempt >= MAX_ATTEMPTS) throw error;
        await this.sleep(getBackoffMs(attempt));
      }
    }
  }

  private async followRedirects(
    method: string,
    start: URL,
    request: HttpRequestOptions,
    authorization: string | undefined,
    allowsCrossOrigin: boolean,
  ) {
    const baseOrigin = new URL(await this.resolveBase(authorization)).origin;
    let url = start;
    let hasLeftOrigin = false;
    for (let redirectCount = 0; ; redirectCount++) {
      hasLeftOrigin ||= url.origin !== baseOrigin;
      const response = await this.fetchResponse(url, {
        method,
        body: request.body === undefined ? undefined : JSON.stringify(request.body),
        headers: {
          accept: 'application/json',
          'user-agent': 'fixproof',
          ...(request.body !== undefined && { 'content-type': 'application/json' }),
          ...this.options.headers,
          ...request.headers,
          ...(authorization && !hasLeftOrigin && { authorization }),
        },
      });
      const location = response.headers.get('location');
      const redirectStatuses = method === 'GET' ? [301, 302, 303, 307, 308] : [307, 308];
      if (!location || !redirectStatuses.includes(response.status) || redirectCount === MAX_REDIRECTS) return response;
      url = new URL(location, url);
      if (url.origin !== baseOrigin && !allowsCrossOrigin) return response;
    }
  }

  private async fetchResponse(url: URL, init: RequestInit): Promise<HttpResponse> {
    const { name, signal } = this.options;
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const combinedSignal = signal ? AbortSignal.any([signal, timeout]) : timeout;
      const { status, headers, body } = await fetchWithProxySupport(url, {
        ...init,
        redirect: 'manual',
        signal: combinedSignal,
      });
      const bytes = await readStreamWithLimit((body ?? []) as AsyncIterable<Uint8Array>, MAX_RESPONSE_BYTES);
      if (!bytes)
        throw new FixproofError('too-large', `${name} sent a response larger than ${MAX_RESPONSE_BYTES / 2 ** 20} MB.`);
      return { status, headers, bytes };
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof FixproofError) throw error;
      const cause = (error as Error).cause ?? error;
      const reason = timeout.aborted
        ? `timed out after ${TIMEOUT_MS / 1000} seconds`
        : getErrorMessage(cause) || getSystemErrorCode(cause);
      const advice = /certificate/i.test(`${reason}`)
        ? 'Set NODE_EXTRA_CA_CERTS to your organisation’s certificate file.'
        : 'Check the network, and HTTPS_PROXY if you need a proxy.';
      throw new HttpError('network', `${name} could not be reached at ${url.origin} (${reason}). ${advice}`, 0);
    }
  }
}

export const parseQuery = (search: string | undefined) => Object.fromEntries(new URLSearchParams(search));

/** Calls `fetchPage` until it returns no `next` cursor. An empty page does not end the list. */
export async function collectPages<T, Cursor>(
  fetchPage: (cursor?: Cursor) => Promise<{ items: T[]; next?: Cursor | null }>,
): Promise<T[]> {
  const allItems: T[] = [];
  let cursor: Cursor | undefined;
  for (let count = 0; count < MAX_PAGES; count++) {
    const { items, next } = await fetchPage(cursor);
    allItems.push(...items);
    if (next == null || next === cursor) return allItems;
    cursor = next;
  }
  throw new FixproofError('too-large', `The list exceeds the limit of ${MAX_PAGES} pages.`);
}
