import type { Language } from '../language.ts';
import { createBlockExtractor, createTestSubcommandPattern } from '../shared/harness.ts';
import { makeDetector } from './projects.ts';

const extractTestRules = createBlockExtractor(String.raw`(tests?|check)[\w-]* *:|\w*TEST\w* *[:+?]?=|\.IGNORE`);

/** Syntax that ignores a failure, filters tests or disables a command. */
const SUPPRESSION_PATTERN =
  /\|\||^\t@?-| -[kmt] |\btrue\b|exit 0|\.IGNORE|ignore|deselect|filter|skip|grep|#|\becho\b/gm;

/** A change may add to the test rules, but must not remove a word from them or add a suppression. */
function isMakefileWeakened(oldText: string, newText: string): boolean {
  const listWords = (text: string) => extractTestRules(text).match(/\S+/g) ?? [];
  const countSuppressions = (text: string) => extractTestRules(text).match(SUPPRESSION_PATTERN)?.length ?? 0;
  const newWords = new Set(listWords(newText));
  const losesWord = listWords(oldText).some((word) => !newWords.has(word));
  return oldText !== '' && (losesWord || countSuppressions(newText) > countSuppressions(oldText));
}

export const make: Language = {
  name: 'make',
  detectors: [makeDetector],
  harness: {
    weakenings: [{ filePattern: /(^|\/)(GNUm|[Mm])akefile$/, isWeakened: isMakefileWeakened }],
    ciCommandPattern: createTestSubcommandPattern(['make']),
  },
  environment: { programs: ['make'] },
};
