import { c } from './c/index.ts';
import { dotnet } from './dotnet/index.ts';
import { go } from './go/index.ts';
import { java } from './java/index.ts';
import { javascript } from './javascript/index.ts';
import type { Language } from './language.ts';
import { make } from './make/index.ts';
import { php } from './php/index.ts';
import { python } from './python/index.ts';
import { ruby } from './ruby/index.ts';
import { rust } from './rust/index.ts';
import { shell } from './shell/index.ts';

/** Projects and test results are listed in this order. */
export const LANGUAGES: Language[] = [javascript, python, go, rust, java, dotnet, make, c, ruby, php, shell];

/** Returns the defined values of `select` for all languages, flattened. */
export const collectFromLanguages = <T>(select: (language: Language) => T | T[] | undefined): T[] =>
  LANGUAGES.flatMap((language) => select(language) ?? []);

/** Returns the alternation of the patterns that `select` gives for all languages. Their own flags are ignored. */
export function combineLanguagePatterns(select: (language: Language) => RegExp | undefined, flags = ''): RegExp {
  const sources = collectFromLanguages(select).map((pattern) => pattern.source);
  return new RegExp(sources.join('|'), flags);
}
