// A member can read its own credentials and could copy any part of them to an answer or a file, so they are registered
// for masking.
import { registerSecret } from '../../common/secrets/known-secrets.ts';
import { listJsonLeaves } from '../adapters/user-files.ts';

const SECRET_NAME_PATTERN = /key|token|secret|passw|authorization|cookie|credential|^(refresh|access|auth)$/i;
/** The values of these keys are names of variables, not secrets. */
const VARIABLE_REFERENCE_PATTERN = /^env_/;
/** Masking `application/json` would damage ordinary code. */
const PUBLIC_HEADER_PATTERN =
  /^(accept|content-type|user-agent|(http-)?referer|x-title|(anthropic|openai)-(beta|version))$/i;
const ASSIGNMENT_PATTERN =
  /(?<![\w-])([\w-]+)["']?[ \t]*[:= ][ \t]*["']?(?=((?:Bearer |Basic )?[^\s"',;=][^\s"',;]*))/g;

function registerUrlSecrets(value: string): void {
  if (!URL.canParse(value)) return;
  const { username, password, searchParams } = new URL(value);
  registerSecret(password || username);
  for (const [name, part] of searchParams) if (SECRET_NAME_PATTERN.test(name)) registerSecret(part);
}

/** Registers `value`, and each part of it that is usable as a credential alone. */
export function registerSecretValue(value: string): void {
  registerSecret(value.trim());
  registerSecret(value.trim().replace(/^(Bearer|Basic|Token) +/i, ''));
  registerUrlSecrets(value);
  for (const [, name = '', part = ''] of value.matchAll(ASSIGNMENT_PATTERN)) {
    if (SECRET_NAME_PATTERN.test(name)) registerSecret(part.replace(/^\w+ /, ''));
  }
}

function registerHeaderSecret(name: string, value: string): void {
  if (!PUBLIC_HEADER_PATTERN.test(name.trim())) registerSecretValue(value);
}

/**
 * Registers the secrets in `settings`: values whose key matches `SECRET_NAME_PATTERN`, custom headers, and credentials
 * in URLs.
 */
export function registerConfigSecrets(settings: unknown): void {
  for (const [keys, leaf] of listJsonLeaves(settings)) {
    const [name = '', parent = ''] = keys.toReversed();
    for (const value of [leaf].flat()) {
      if (typeof value === 'object') registerConfigSecrets(value ?? {});
      if (typeof value !== 'string' || VARIABLE_REFERENCE_PATTERN.test(name) || VARIABLE_REFERENCE_PATTERN.test(parent))
        continue;
      if (/headers$/i.test(parent)) registerHeaderSecret(name, value);
      else if (/headers$/i.test(name)) {
        for (const [, header = '', text = ''] of value.matchAll(/^([^:\n]+):(.*)/gm))
          registerHeaderSecret(header, text);
      } else if (SECRET_NAME_PATTERN.test(name)) registerSecretValue(value);
      else registerUrlSecrets(value);
    }
  }
}
