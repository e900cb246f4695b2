import { createReadStream, type Stats, statSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { decodeText } from '../../common/text/decode.ts';
import { FixproofError } from '../../common/errors.ts';
import { readStreamWithLimit } from '../../common/files/read-stream.ts';
import { toSingleLine } from '../../common/text/format.ts';
import { MAX_TICKET_BYTES, createTicketTooLargeError } from './local-ticket.ts';
import { isSchemelessUrl } from '../sites/urls.ts';

function tryStat(file: string): Stats | undefined {
  try {
    return statSync(file);
  } catch {
    // Plain text is often too long for a file name, or has characters that are invalid in one.
    return undefined;
  }
}

/** `bug.md`, `issues/12` and `./my notes.txt` name files; `Fix the typo in README.md` is a sentence. */
function isFileLike(input: string): boolean {
  if (/\n|:\/\/|#\d+$|^<.*>$/.test(input)) return false;
  if (!/\s/.test(input)) return /^[ -~]*[/\\][ -~]*$|^[.~]*[/\\]|\.[a-z][a-z\d]{0,7}$/i.test(input);
  if (!/\.(md|markdown|txt)$/i.test(input)) return false;
  const wordCount = input.split(/\s+/).length;
  if (/^\S*[/\\]/.test(input)) return wordCount <= 3 || /^([.~]*|[a-z]:)[/\\]/i.test(input);
  return wordCount === 2 && !/^(fix|update|add|remove|delete|improve|translate|rewrite)\s/i.test(input);
}

async function readTicketStream(stream: Readable, source: string): Promise<string> {
  const bytes = await readStreamWithLimit(stream, MAX_TICKET_BYTES);
  if (!bytes) throw createTicketTooLargeError(source);
  const text = decodeText(bytes, 'bad-ticket', source);
  if (!text.trim()) throw new FixproofError('bad-ticket', `${source} is empty. Describe what should change.`);
  return text;
}

/**
 * Returns the absolute path that `input` names, or undefined for plain text. Throws if `input` looks like a path but no
 * file exists.
 */
export function resolveTicketFile(input: string, cwd: string): string | undefined {
  const expandedInput = input.startsWith('file://') ? fileURLToPath(input) : input.replace(/^~(?=[/\\])/, os.homedir());
  const file = path.resolve(cwd, expandedInput);
  const stats = input ? tryStat(file) : undefined;
  if (stats?.isDirectory()) throw new FixproofError('bad-ticket', `${file} is a directory, not a ticket file.`);
  if (stats) return file;
  if (!isFileLike(expandedInput)) return undefined;
  throw new FixproofError(
    'bad-ticket',
    `There is no file ${toSingleLine(file, 500)}. If you meant plain text, write a whole sentence.`,
  );
}

/**
 * Makes `input` independent of `cwd` and of this process: a file becomes its absolute path, and a pipe becomes its
 * text.
 */
export async function resolveTicketInput(input: string, cwd: string): Promise<string> {
  if (input === '-') return readTicketStream(process.stdin, 'Standard input');
  const expandedInput = input.trim();
  // Distinguishing a schemeless URL from a mistyped path requires the configured sites, so `fetchTicket` does it.
  if (isSchemelessUrl(expandedInput) && !tryStat(path.resolve(cwd, expandedInput))) return input;
  const file = resolveTicketFile(expandedInput, cwd);
  if (!file) return input;
  return tryStat(file)?.isFile() ? file : readTicketStream(createReadStream(file), file);
}
