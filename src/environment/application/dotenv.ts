import { parseEnv } from 'node:util';
import { decodeLeniently } from '../../common/text/decode.ts';
import { hashContent } from '../../common/text/format.ts';
import type { Variables } from '../../sandbox/command-environment.ts';
import { findUrlServer } from './connections.ts';

const SECRET_NAME_PATTERN = /secret|pass|pwd|token|key|salt|pepper|credential|private|auth|sign|seed|(^|_)(pin|otp)/i;

/** Values that every application has, and that therefore disclose nothing. */
const COMMON_VALUE_PATTERN = new RegExp(
  `^(${[
    'true|false|yes|no|on|off|null|none',
    'local|dev|development|test|testing|staging|production|debug|info|warn|warning|error',
    'postgres(ql)?|pgsql|mysql|mariadb|sqlite3?|redis|root|admin|user|app|db|smtp|log|file|sync|array|utc',
    String.raw`\d{1,5}`,
    String.raw`(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?(/|/api(/v\d)?)?`,
    String.raw`(admin|info|test|user|no-?reply)@example\.(com|org)`,
  ].join('|')})?$`,
  'i',
);

/** An instruction to the reader of an example file, such as `your-api-key`. */
const INSTRUCTION_PATTERN = /^$|^<.*>$|^your[-_ ]|[-_ ]here$|x{4}|\.\.\./i;

/** Expands `$NAME`, `${NAME}`, `${NAME:-default}` and `${NAME?message}`, as Compose and dotenv libraries do. */
export const expandVariables = (text: string, variables: Variables, isUnsetKept = false): string =>
  text.replace(
    /\$(?:\{(\w+)(?::?-([^}]*)|:?\?[^}]*)?}|([A-Z_]\w*))/g,
    (reference, braced?: string, fallback?: string, bare?: string) =>
      variables[braced ?? bare ?? ''] || (fallback ?? (isUnsetKept ? reference : '')),
  );

export function parseDotenv(bytes: Uint8Array): Variables {
  const parsed = parseEnv(decodeLeniently(bytes).replace(/\r\n?/g, '\n')) as Variables;
  const entries = Object.entries(parsed).filter(
    ([name, value]) => /^[A-Za-z_][\w.]*$/.test(name) && !value.includes('\0'),
  );
  return Object.fromEntries(entries.map(([name, value]) => [name, expandVariables(value, parsed, true)]));
}

export function formatDotenv(variables: Variables): string {
  const quoteValue = (value: string) =>
    /^[\w./:@,+=?&%-]*$/.test(value) ? value : value.includes("'") ? `"${value}"` : `'${value}'`;
  return Object.entries(variables)
    .map(([name, value]) => `${name}=${quoteValue(value)}\n`)
    .join('');
}

export const filterVariables = (variables: Variables, isKept: (name: string, value: string) => boolean): Variables =>
  Object.fromEntries(Object.entries(variables).filter(([name, value]) => isKept(name, value)));

export const isInstruction = (value: string): boolean => INSTRUCTION_PATTERN.test(value);

/** Whether `value` could disclose something. A short number does so only under a name such as `PIN`. */
export const isPrivateValue = (name: string, value: string): boolean =>
  !COMMON_VALUE_PATTERN.test(value) || (SECRET_NAME_PATTERN.test(name) && /^\d{4,}$/.test(value));

/** Returns a value of the same type as `value` that shares nothing else with it. */
function createPlaceholder(name: string, value: string): string {
  const server = findUrlServer(value);
  if (server) return `${value.split('://')[0]}://${server === 'redis' ? 'localhost' : 'app:placeholder@localhost/app'}`;
  if (/^https?:\/\//.test(value)) return 'http://localhost';
  if (/^[^\s@:]+@[^\s@]+$/.test(value)) return `${name.toLowerCase()}@example.com`;
  if (/^\d+$/.test(value)) return '1'.repeat(Math.min(value.length, 9));
  if (/^(\[.*]|\{.*})$/s.test(value)) return `${value[0]}${value.at(-1)}`;
  if (/(HOST|SERVER)$/.test(name)) return 'localhost';
  // Keys often need 32 bytes, and bcrypt limits a password's length.
  return SECRET_NAME_PATTERN.test(name) ? hashContent(name).repeat(/pass/i.test(name) ? 1 : 2) : 'placeholder';
}

/** Replaces every value that is not on the allow list, so that a committed `.env` can serve as an example. */
export const replacePrivateValues = (variables: Variables): Variables =>
  Object.fromEntries(
    Object.entries(variables).map(([name, value]) => [
      name,
      isPrivateValue(name, value) ? createPlaceholder(name, value) : value,
    ]),
  );
