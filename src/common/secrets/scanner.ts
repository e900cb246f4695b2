import { lintSource } from '@secretlint/core';
import { rules as preset } from '@secretlint/secretlint-rule-preset-recommend';
import { findConfiguredSpans } from './configured-secrets.ts';
import type { SecretSpan } from './span.ts';

// Without the comment filter, a `secretlint-disable` in the text has no effect.
const rules = preset
  .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
  .map((rule) => ({ id: rule.meta.id.replace('@secretlint/secretlint-rule-', ''), rule }));

/** Placeholder passwords that documentation and tests use in URLs. */
const PLACEHOLDER_PASSWORD_PATTERN =
  /^(?:my|db|your|test|pass(?:word|wd)?|pwd?|secret|user|admin|root|postgres|mysql|guest|example|fake|foo|bar|x|[-_])+$/i;

/** Runs secretlint's recommended rules, and adjusts each reported range to cover exactly the secret value. */
async function findPresetSpans(content: string): Promise<SecretSpan[]> {
  const { messages } = await lintSource({
    // This file name enables the rule for npm's `_authToken=`.
    source: { content, filePath: '.npmrc', contentType: 'text' },
    options: { config: { rules }, noPhysicFilePath: true },
  });
  return messages.flatMap(({ ruleId: kind, range: [start, end], data }) => {
    const matchedText = content.slice(start, end);
    const key = (data as { KEY?: string } | undefined)?.KEY;
    // The AWS rule's range starts at the variable's name and ends in the middle of the key.
    const keyIndex = kind === 'aws' && key ? content.indexOf(key, start) : -1;
    if (key && keyIndex >= 0) return { kind, start: keyIndex, end: keyIndex + key.length };
    if (kind === 'npm' && !matchedText.startsWith('npm_')) {
      const [, value] = /^_authToken=([\w+/=.-]{8,})/.exec(content.slice(start, end + 11)) ?? [];
      return value ? { kind, start: start + 11, end: start + 11 + value.length } : [];
    }
    const [from, to] = /^[\w+:]+:\/\/[^:/]+:([^@]+)@/d.exec(matchedText)?.indices?.[1] ?? [0, matchedText.length];
    return PLACEHOLDER_PASSWORD_PATTERN.test(matchedText.slice(from, to))
      ? []
      : { kind, start: start + from, end: start + to };
  });
}

/** Matches `your-key-here`, `xxxxxxxx`, `abcdef123456` and the sample token of jwt.io. */
const PLACEHOLDER_PATTERN =
  /example|sample|dummy|fake|placeholder|changeme|your[-_]|(.)\1{5}|abcdef|123456|eyJzdWIiOiIxMjM0NTY3ODkw/i;
const isNotPlaceholder = (value: string) => !PLACEHOLDER_PATTERN.test(value);

/** Common parts of short test passwords, such as `P@ssw0rd123!` and `abc123def456`. */
const COMMON_PASSWORD_PART_PATTERN = /p[a@4]ss(w[o0]rd)?|s[e3]cr[e3]t|abc123|a1b2c3/gi;
/** Matches a variable reference, a URL, a wallet address, a date format or a hash. */
const NON_SECRET_PATTERN =
  /\$\{\w+[}:.]|\$\(\w+[ )]|\{\{\w|%\(\w+\)|:\/\/|^0x[\da-fA-F]{40}$|^[yY]{4}-MM|^(\$2[aby]\$|\$argon2|pbkdf2_|sha\d+-)/;

/** Words and identifiers have long runs of one character class. Generated values have short runs. */
function isRandomLooking(value: string): boolean {
  if (PLACEHOLDER_PATTERN.test(value) || NON_SECRET_PATTERN.test(value)) return false;
  if (/^[\da-f-]{24,}$/i.test(value)) return /\d/.test(value) && /[a-f]/i.test(value);
  const rest = value.length <= 16 ? value.replace(COMMON_PASSWORD_PART_PATTERN, '') : value;
  const runs = rest.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const pronounceableLength = runs
    .filter((run) => /^(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{3,}$/i.test(run))
    .join('').length;
  const totalLength = runs.join('').length;
  return (
    runs.length >= 4 && totalLength >= 10 && pronounceableLength / totalLength < 0.66 && totalLength / runs.length < 4.5
  );
}

const SECRET_NAME_PATTERN = String.raw`(?:pass(?:word|wd|phrase)|pwd|[_.]pass|secret|(?<!(?:public[_-]?key|page|continuation)[_-]?)token|credentials?|(?:api|access|account|private|secret|signing|encryption|master|auth|app|license)[_.-]?key(?:_base)?)`;
const QUALIFIER_PATTERN = '(?:[_.-](?:prod|production|staging|live|dev|old|new|v?\\d))?';
const ASSIGNMENT_PATTERN = String.raw`[\\"'\]]{0,3}(?:[ \t]*:[ \t]*&?(?:str|string))?[ \t]{0,40}(?::=|=>|[:=>])[ \t]{0,40}`;

/** Rules for secrets that the preset misses. The last group that matched is the secret value. */
const ADDITIONAL_RULES: [kind: string, pattern: RegExp, isSecret?: (value: string) => boolean][] = [
  ['aws', /\b((?:AKIA|ASIA)[A-Z2-7\d]{16})\b/dg, (value) => !value.endsWith('EXAMPLE')],
  ['google', /\b(AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{50,})/dg],
  ['anthropic', /\b(sk-ant-[a-z]+\d\d-[\w-]{32,})/dg, isRandomLooking],
  ['openai', /\b(sk-[\w-]{40,300})/dg, isRandomLooking],
  ['token', /\b(do[opr]_v1_[\da-f]{64}|ATATT3[\w=-]{100,300}|whsec_[\w+/]{32,100})/dg, isNotPlaceholder],
  ['privatekey', /\b(AGE-SECRET-KEY-1[A-Z\d]{58})/dg],
  ['webhook', /discord(?:app)?\.com\/api\/webhooks\/\d{1,30}\/([\w-]{60,100})/dg, isRandomLooking],
  ['pypi', /\b(pypi-AgE[\w-]{50,})/dg],
  ['jwt', /(?<![\w-])(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,})/dg, isNotPlaceholder],
  // Also matches a key that is encrypted, truncated, indented, or quoted line by line.
  [
    'privatekey',
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s+(?:Proc-Type|DEK-Info|Version|Comment):.{0,100}){0,3}(?:\\[rn]|[\s"'+,>#*]){0,200}([A-Za-z\d+/]{40}(?:(?:\\[rn]|[\s"'+,>#*]){0,200}[A-Za-z\d+/=]{16,}){0,400}(?:(?:\\[rn]|\s){1,200}[A-Za-z\d+/=]{1,15}(?=(?:\\[rn]|\s){1,200}-----END))?)/dg,
  ],
  ['password', /:\/\/[^\s:/@]{0,100}:([^\s/@]{10,200})@/dg, isRandomLooking],
  ['authorization', /\b(?:Bearer|[Aa]uthorization: [Tt]oken) ([\w+/.~-]{16,2000}={0,2})/dg, isRandomLooking],
  // On a command line, in `.netrc`, in a cookie, in a signed URL or in Docker's settings.
  [
    'password',
    /(?:(?:--(?:token|password|api-key)|\blogin \S{1,100} password) ["']?| (?:-u|--user) ["']?[\w.@-]{1,100}:|\bsession_?id=|[?&](?:sig|X-Amz-Signature)=|"auth": ?")([\w+/%!~-]{16,500}={0,2})/dgi,
    isRandomLooking,
  ],
  // `STRIPE_KEY=…`: an upper-case `_KEY` variable with a long random value is almost always a secret.
  [
    'password',
    /(?<!PUBLIC|PUBLISHABLE|SITE|CACHE|IDEMPOTENCY|STORAGE|GPG)_KEY["']?[ \t]{0,40}[:=][ \t]{0,40}["']?([\w+/-]{24,500}={0,2})(?![\w(.[])/dg,
    isRandomLooking,
  ],
  // `define('DB_PASSWORD', '…')`, `getenv("API_KEY", "…")` and `<add key="ApiKey" value="…">`.
  [
    'password',
    new RegExp(String.raw`${SECRET_NAME_PATTERN}["'](?:, ?| value=)["']([^\s"'\\]{16,500})["']`, 'dgi'),
    isRandomLooking,
  ],
  [
    'authorization',
    /\bBasic ([A-Za-z\d+/]{16,2000}={0,2})/dg,
    (value) => isRandomLooking(/^[ -~]*?:([ -~]+)$/.exec(Buffer.from(value, 'base64').toString())?.[1] ?? ''),
  ],
  [
    'password',
    new RegExp(
      String.raw`${SECRET_NAME_PATTERN}${QUALIFIER_PATTERN}${ASSIGNMENT_PATTERN}(?:[bur]?\\?["'\x60]([^\s"'\x60\\]{10,500})\\?["'\x60]|([\w+/!@#%^*~-]{10,500}={0,2})(?![\w(.[$&?])|([\w+/!@#%^*~$&?=-]{10,500})(?=[ \t]*(?:\r?\n|$)))`,
      'dgi',
    ),
    isRandomLooking,
  ],
];

function findAdditionalSpans(text: string): SecretSpan[] {
  return ADDITIONAL_RULES.flatMap(([kind, pattern, isSecret]) =>
    [...text.matchAll(pattern)].flatMap(({ indices }) => {
      const [start, end] = indices?.findLast(Boolean) ?? [0, 0];
      return isSecret?.(text.slice(start, end)) === false ? [] : { kind, start, end };
    }),
  );
}

/** Returns the ranges of the secrets in `text`, sorted, with overlapping ranges merged. */
export async function scanForSecrets(text: string, { includeConfigured = false } = {}): Promise<SecretSpan[]> {
  const found = [
    ...(await findPresetSpans(text)),
    ...findAdditionalSpans(text),
    ...(includeConfigured ? findConfiguredSpans(text) : []),
  ];
  const spans: SecretSpan[] = [];
  for (const span of found.sort((a, b) => a.start - b.start)) {
    const last = spans.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else spans.push(span);
  }
  return spans;
}
