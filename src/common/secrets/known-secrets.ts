/** Shorter values are placeholders, and masking them would damage ordinary text. */
const MIN_SECRET_LENGTH = 12;

/** Process-wide by design: a secret that one run obtains must also be masked in the output of every other run. */
const knownSecrets = new Set<string>();

/** Call it wherever a key or token is obtained, so that `value` is masked in journals, model requests and errors. */
export function registerSecret(value: string): string {
  if (value.length >= MIN_SECRET_LENGTH) knownSecrets.add(value);
  return value;
}

export function maskKnownSecrets(text: string): string {
  let masked = text;
  for (const secret of knownSecrets) masked = masked.replaceAll(secret, '[secret]');
  return masked;
}
