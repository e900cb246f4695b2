import ignore, { type Ignore } from 'ignore';
import { normalizeCase } from './paths.ts';

/** Patterns as in `.gitignore`, from the user's settings and the repository's configuration. */
export interface Policy {
  deny: readonly string[];
  ask: readonly string[];
  allow: readonly string[];
}

/** Memoizes compilation. `Policy` stays plain data, because it is hashed and sent to worker threads. */
const matchersByPatterns = new WeakMap<readonly string[], Ignore>();

/** Accepts `./private` and `private\keys`, which match nothing in `.gitignore` syntax. */
const normalizePattern = (pattern: string) =>
  normalizeCase(pattern.trim())
    .replace(/\\(?=[\w.])|(?<=\w)\\(?=\*|$)/g, '/')
    .replace(/^\.\//, '/');

export function matchesPatterns(patterns: readonly string[], variant: string): boolean {
  if (!patterns.length || !variant) return false;
  const matcher =
    matchersByPatterns.get(patterns) ?? ignore({ allowRelativePaths: true }).add(patterns.map(normalizePattern));
  matchersByPatterns.set(patterns, matcher);
  return matcher.ignores(variant);
}
