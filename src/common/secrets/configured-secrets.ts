import { type ConfiguredValue, findConfiguredValues, isConfigurationPath } from './configured-values.ts';
import type { SecretSpan } from './span.ts';

/** Maps each value to its keys. Process-wide, like the known secrets, because output does not say which file it quotes. */
const keysByValue = new Map<string, Set<string>>();

const MIN_DISTINCTIVE_LENGTH = 8;
/** A word, a short identifier, a path, an address or a phrase. Masking it everywhere would damage source code. */
const ORDINARY_TEXT_PATTERN =
  /^(?:[A-Za-z][a-z]{0,14}|[a-z]+[_A-Z][a-z]+|\.{0,2}\/[\w./-]+|(?:https?:\/\/|[a-z.]+@)?[a-z.-]+\.[a-z]+(?::\d+)?\/?|.* .*)$/;
/** What may stand between a key and its value. */
const SEPARATOR_PATTERN = /(?:[\s"'\\:=>[!-]|&[\w-]+ |value=|<!\[CDATA|\$\{\w+)*$/;
const MAX_KEY_DISTANCE = 300;

function addValues(values: ConfiguredValue[], target: Map<string, Set<string>>): void {
  for (const { key, value } of values) target.set(value, (target.get(value) ?? new Set<string>()).add(key));
}

/** Makes `redactSecrets` mask the secret values in `text`, the content of the configuration or `.env` file `path`. */
export function registerConfiguredSecrets(path: string, text: string): void {
  addValues(findConfiguredValues(path, text), keysByValue);
}

/** A diff also shows versions of a file that were never registered. */
function findValuesInDiffs(text: string): Map<string, Set<string>> {
  const found = new Map<string, Set<string>>();
  const [, ...parts] = text.split(/^(?:---|\+\+\+) "?[ab]\/(.+?)"?\t?$/m);
  for (let index = 0; index < parts.length; index += 2) {
    const [path = '', hunks = ''] = parts.slice(index, index + 2);
    if (isConfigurationPath(path)) addValues(findConfiguredValues(path, hunks.replace(/^[-+ ]/gm, '')), found);
  }
  return found;
}

function isAfterKey(text: string, start: number, keys: Set<string>): boolean {
  const preceding = text.slice(Math.max(0, start - MAX_KEY_DISTANCE), start);
  const line = preceding.slice(preceding.lastIndexOf('\n') + 1);
  const head = line.replace(SEPARATOR_PATTERN, '');
  // The password of a URL may have no user name, and a line of a block scalar has no key.
  return [...keys].some((key) => (key ? head !== line && head.endsWith(key) : /^[\d\s+-]*$|:\/\/:$/.test(line)));
}

/** Returns the ranges of configured values in `text`: anywhere if a value is distinctive, and otherwise after its key. */
export function findConfiguredSpans(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (const [value, keys] of [...keysByValue, ...findValuesInDiffs(text)]) {
    const isDistinctive = value.length >= MIN_DISTINCTIVE_LENGTH && !ORDINARY_TEXT_PATTERN.test(value);
    for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
      const end = start + value.length;
      const isWholeWord = !/\w/.test(text[end] ?? '');
      if (isDistinctive || (isWholeWord && isAfterKey(text, start, keys))) spans.push({ kind: 'password', start, end });
    }
  }
  return spans;
}
