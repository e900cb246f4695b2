import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { type ErrorCode, FixproofError } from '../errors.ts';

const createDecoder = (bytes: Uint8Array, fatal: boolean) =>
  new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal });

/**
 * Decodes UTF-8, or UTF-16 with a byte order mark. Throws an error with `code` that names `source` on invalid bytes.
 */
export function decodeText(bytes: Uint8Array, code: ErrorCode, source: string): string {
  try {
    return createDecoder(bytes, true).decode(bytes);
  } catch {
    throw new FixproofError(code, `${source} is not UTF-8 or UTF-16 text. Save it as UTF-8.`);
  }
}

/** Replaces invalid bytes instead of throwing. Use it for prose that only a model reads. */
export const decodeLeniently = (bytes: Uint8Array): string => createDecoder(bytes, false).decode(bytes);

/** Converts text with a byte order mark to UTF-8 without one. Returns other `bytes` unchanged. */
export const convertToUtf8 = (bytes: Buffer): Buffer =>
  getBOMEncoding(bytes) ? Buffer.from(decodeLeniently(bytes)) : bytes;
