import { maskKnownSecrets } from './known-secrets.ts';

/** A syntax error in every language, so it can be detected if a model copies it into code. */
export const SECRET_MASK = '[secret hidden]';

export interface FoundSecret {
  kind: string;
  /** 1-based. */
  line: number;
  value: string;
}

const scanText = async (text: string, options?: { includeConfigured: boolean }) =>
  (await import('./scanner.ts')).scanForSecrets(text, options);

const findLineBreaks = (text: string) => text.match(/\r?\n/g) ?? [];

/** Masks every secret value, and preserves line numbers. */
export async function redactSecrets(original: string): Promise<string> {
  const text = maskKnownSecrets(original);
  let redacted = '';
  let offset = 0;
  for (const { start, end } of await scanText(text, { includeConfigured: true })) {
    redacted += text.slice(offset, start) + SECRET_MASK + findLineBreaks(text.slice(start, end)).join('');
    offset = end;
  }
  return redacted + text.slice(offset);
}

export async function findSecrets(text: string): Promise<FoundSecret[]> {
  let line = 1;
  let offset = 0;
  const secrets = (await scanText(text)).map(({ kind, start, end }) => {
    line += findLineBreaks(text.slice(offset, start)).length;
    offset = start;
    return { kind, line, value: text.slice(start, end) };
  });
  if (maskKnownSecrets(text) === text) return secrets;
  const known = text.split('\n').flatMap((value, index) => {
    const isNew = maskKnownSecrets(value) !== value && !secrets.some((secret) => secret.line === index + 1);
    return isNew ? { kind: 'credential', line: index + 1, value } : [];
  });
  return [...secrets, ...known].sort((a, b) => a.line - b.line);
}
