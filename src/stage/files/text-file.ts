import { isUtf8 } from 'node:buffer';
import { windows1252fromString, windows1252toString } from '@exodus/bytes/single-byte.js';
import { isBinary } from '../../git/diff/hunks.ts';
import { FileRefusal } from './refusal.ts';

/** A decoded file. `encode(text)` returns exactly the original bytes. */
export interface TextFile {
  text: string;
  encode(text: string): Buffer;
}

const BOM = '\ufeff';

/**
 * Windows-1252 maps every byte to a character, so any legacy encoding round-trips through it. It is assumed to be the
 * actual encoding only if non-ASCII characters are isolated: other scripts, and UTF-8 with an invalid byte, produce
 * sequences of them.
 */
function decodeLegacy(bytes: Buffer): TextFile {
  const text = windows1252toString(bytes);
  const encode = (changed: string) => {
    const isWestern = !/[^\0-\x7f]{3}|[Â-ß][^\0-\x7fÀ-ÿ]/.test(text);
    for (const character of new Set(changed.match(/[^\0-\x7f]/gu))) {
      if (text.includes(character) || (isWestern && /[\xa0-\xffŒœŠšŸŽž€–—‘’“”•…™]/.test(character))) continue;
      throw new FileRefusal(`The file is not UTF-8, and its encoding may lack "${character}". Use ASCII or an escape.`);
    }
    return Buffer.from(windows1252fromString(changed));
  };
  return { text, encode };
}

function decodeCharacters(bytes: Buffer): TextFile | undefined {
  const byteOrderMark = bytes.length % 2 ? '' : bytes.toString('hex', 0, 2);
  if (byteOrderMark === 'fffe' || byteOrderMark === 'feff') {
    const toLittleEndian = (units: Buffer) => (byteOrderMark === 'feff' ? Buffer.from(units).swap16() : units);
    const text = toLittleEndian(bytes).toString('utf16le');
    return text.includes('\0')
      ? undefined
      : { text, encode: (changed) => toLittleEndian(Buffer.from(changed, 'utf16le')) };
  }
  if (isBinary(bytes)) return undefined;
  return isUtf8(bytes) ? { text: bytes.toString(), encode: (changed) => Buffer.from(changed) } : decodeLegacy(bytes);
}

/** Returns undefined for a binary file. `text` has no byte order mark, and its line endings are LF or CRLF. */
export function decodeFile(bytes: Buffer): TextFile | undefined {
  const file = decodeCharacters(bytes);
  if (!file) return undefined;
  const byteOrderMark = [BOM, 'ï»¿'].find((one) => file.text.startsWith(one)) ?? '';
  const text = file.text.slice(byteOrderMark.length);
  const endsInCr = text.includes('\r') && !text.includes('\n');
  return {
    text: endsInCr ? text.replaceAll('\r', '\n') : text,
    encode: (changed) => file.encode(byteOrderMark + (endsInCr ? changed.replace(/\r?\n/g, '\r') : changed)),
  };
}
