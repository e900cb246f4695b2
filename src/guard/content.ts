import { maskKnownSecrets } from '../common/secrets/known-secrets.ts';
import { findSecrets, SECRET_MASK } from '../common/secrets/redact.ts';
import { GUARDRAIL } from './guardrails.ts';
import { ALLOWED, denyAction, type PolicyDecision } from './policy.ts';

/** Enough to include the header of a private key whose body changed. */
const CONTEXT_CHARACTERS = 8000;

const countOccurrences = (part: string, text: string) => text.split(part).length - 1;

/** Returns the range of `after` that differs from `before`, with context, to limit the scan of a large file. */
function findChangedRange(before: string, after: string): [start: number, end: number] {
  const minLength = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < minLength && before[head] === after[head]) head++;
  while (head + tail < minLength && before[before.length - 1 - tail] === after[after.length - 1 - tail]) tail++;
  return [Math.max(0, head - CONTEXT_CHARACTERS), after.length - tail + CONTEXT_CHARACTERS];
}

/** Denies `after` if it adds a secret value or a mask. Values already in `before` or `moved` are allowed. */
export async function evaluateContent(
  path: string,
  before: string,
  after: string,
  moved: string[] = [],
): Promise<PolicyDecision> {
  const previousTexts = [before, ...moved];
  const masks = maskKnownSecrets(before) === before ? [SECRET_MASK] : [SECRET_MASK, '[secret]'];
  const mask = masks.find((candidate) =>
    previousTexts.every((text) => countOccurrences(candidate, after) > countOccurrences(candidate, text)),
  );
  if (mask)
    return denyAction(
      GUARDRAIL.secrets,
      `${mask} is a placeholder for a redacted value. Edit ${path} without changing or copying it.`,
    );

  const [start, end] = findChangedRange(before, after);
  const found = await findSecrets(after.slice(start, end));
  const secret = found.find(({ value }) => !previousTexts.some((text) => text.includes(value)));
  if (!secret) return ALLOWED;
  const line = countOccurrences('\n', after.slice(0, start)) + secret.line;
  return denyAction(
    GUARDRAIL.secrets,
    `Line ${line} of ${path} would contain a secret value (${secret.kind}). Read it from the environment, or use an obviously fake one such as "example-token".`,
  );
}
