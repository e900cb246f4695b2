import { ScratchBuffer } from './scratch-buffer.ts';

/**
 * A term is a 26-bit hash of a lower-cased, stemmed word. `maxBodyLength` and `max_body_length` both give the terms
 * of `max`, `body` and `length`, then one for the whole name. Text is read as bytes, so no string is made for a word.
 */
export const TERM_BITS = 26;

const OTHER = 0;
const LOWER = 1;
const UPPER = 2;
const DIGIT = 3;
const JOINER = 4;
/** The first byte of a three-byte character, in a script without spaces between words. */
const IDEOGRAPH = 5;

const BYTE_CLASSES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (/[a-z]/.test(character)) return LOWER;
  if (/[A-Z]/.test(character)) return UPPER;
  if (/\d/.test(character)) return DIGIT;
  if (character === '_') return JOINER;
  if (byte >= 0xe3 && byte <= 0xed) return IDEOGRAPH;
  // Accented Latin, Greek, Cyrillic, Hebrew and Arabic letters take two bytes.
  return byte >= 0xc3 && byte <= 0xdf ? LOWER : OTHER;
});

const HASH_SEED = 0x811c9dc5 | 0;
const MAX_NAME_LENGTH = 80;
const MAX_STEM_LENGTH = 7;
const [D, E, G, I, N, S, Y] = Buffer.from('deginsy');

const updateHash = (hash: number, byte: number): number => Math.imul(hash ^ (byte | 0x20), 0x01000193);
const finalizeHash = (hash: number): number => Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> (32 - TERM_BITS);

/** Strips an English suffix, so that `parse`, `parses`, `parsed` and `parsing` have the same stem. */
function findStemEnd(bytes: Uint8Array, start: number, end: number): number {
  if (end - start < 4) return end;
  if ((bytes[end - 1]! | 0x20) === S && (bytes[end - 2]! | 0x20) !== S) end--;
  const last = bytes[end - 1]! | 0x20;
  const before = bytes[end - 2]! | 0x20;
  if (end - start > 5 && last === G && before === N && (bytes[end - 3]! | 0x20) === I) end -= 3;
  else if (end - start > 4 && last === D && before === E) end -= 2;
  else if (end - start > 3 && (last === E || last === Y)) end--;
  if (end - start > 3 && ((bytes[end - 1]! | 0x20) === I || bytes[end - 1] === bytes[end - 2])) end--;
  return Math.min(end, start + MAX_STEM_LENGTH);
}

/** Returns the terms of `bytes` in order. The result is a view of `buffer`, valid until its next use. */
export function scanTerms(bytes: Uint8Array, buffer = new ScratchBuffer()): Uint32Array {
  const terms = buffer.reserve(bytes.length);
  const size = bytes.length;
  let count = 0;
  let offset = 0;
  while (offset < size) {
    let kind = BYTE_CLASSES[bytes[offset]!]!;
    if (kind === OTHER) {
      offset++;
      continue;
    }
    if (kind === IDEOGRAPH) {
      terms[count++] = finalizeHash(
        Math.imul(bytes[offset]! | (bytes[offset + 1]! << 8) | (bytes[offset + 2]! << 16), HASH_SEED),
      );
      offset += 3;
      continue;
    }
    const nameStart = offset;
    const countBefore = count;
    let nameHash = HASH_SEED;
    let parts = 0;
    while (kind !== OTHER && kind !== IDEOGRAPH) {
      const start = offset;
      if (kind === JOINER) offset++;
      else {
        if (kind === DIGIT) while (offset < size && BYTE_CLASSES[bytes[offset]!] === DIGIT) offset++;
        else {
          while (offset < size && BYTE_CLASSES[bytes[offset]!] === UPPER) offset++;
          // In `HTTPServer` the last capital starts the next word.
          if (offset - start > 1 && offset < size && BYTE_CLASSES[bytes[offset]!] === LOWER) offset--;
          else while (offset < size && BYTE_CLASSES[bytes[offset]!] === LOWER) offset += bytes[offset]! < 0x80 ? 1 : 2;
          if (offset > size) offset = size;
          if (offset - start > 1) {
            let hash = HASH_SEED;
            for (let i = start, end = findStemEnd(bytes, start, offset); i < end; i++)
              hash = updateHash(hash, bytes[i]!);
            terms[count++] = finalizeHash(hash);
          }
        }
        for (let i = start; i < offset; i++) nameHash = updateHash(nameHash, bytes[i]!);
        parts++;
      }
      kind = offset < size ? BYTE_CLASSES[bytes[offset]!]! : OTHER;
    }
    if (offset - nameStart > MAX_NAME_LENGTH) count = countBefore;
    else if (parts > 1) terms[count++] = finalizeHash(nameHash);
  }
  return terms.subarray(0, count);
}

export const extractTerms = (text: string): Uint32Array => scanTerms(Buffer.from(text)).slice();

/** Returns the term for all of `name`, as opposed to the terms of its parts. */
export const hashName = (name: string): number | undefined => scanTerms(Buffer.from(name)).at(-1);

/** Hashes `name` without stemming or case folding, which distinguishes the class `Field` from the word `fields`. */
export function hashExactName(name: string): number {
  let hash = ~HASH_SEED;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return finalizeHash(hash);
}
