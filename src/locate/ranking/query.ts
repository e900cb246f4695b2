import { TermIndex } from '../catalog/term-bags.ts';
import { hashExactName, extractTerms } from '../terms.ts';

export interface TicketText {
  title: string;
  body: string;
}

const MAX_BODY_LENGTH = 40_000;
const WORD_PATTERN = /[\p{L}\p{N}_]+/gu;
/** The parts of an identifier that produce their own terms. */
const NAME_PART_PATTERN = /[A-Z]{2,}(?![a-z])|[A-Z]\p{Ll}+|\p{Ll}{2,}/gu;
/** A line of a list of versions, such as `numpy: 1.21.2`. */
const VERSION_LINE_PATTERN = /^[ *-]{0,8}[\w .-]{1,30}?(?::|==| ) {0,30}(?:v?\d+\.\d\S*|None|installed) *$/;
/** HTML comments, images and the hosts of URLs. */
const IGNORED_TEXT_PATTERN = /<!--[\s\S]{0,3000}?-->|!\[[^\]\n]{0,200}\]\([^)\n]{0,500}\)|https?:\/\/[^\s/]+/g;

/** Stop words are rare in code, so they would otherwise have a high inverse document frequency. */
const STOP_TERMS = new Set(
  extractTerms(`the an and or but if of to in on at by for from with without as is are was were be been being it its this
    that these those there here we you he she they my our your me us do does did done not no so than then when where
    which who what why how can could should would will may might must have has had get got also just only like some any
    all more very about into after before because however since while use using used see seems think expected actual
    behavior behaviour issue bug problem example following description reproduce steps version please thanks work works
    currently instead now same still even don doesn isn ve ll am try tried want need way`),
);

/** The occurrences of a term in a ticket. */
export interface TermUsage {
  /** The first word or identifier part that produced the term. */
  spelling: string;
  inTitle: number;
  inBody: number;
  /** The number of terms before its first occurrence. */
  firstPosition: number;
  /** At least one occurrence is written as code: `a_b`, `aB`, `a.b`, `b()`. */
  isName: boolean;
}

export interface TicketQuery {
  /** The title is the first line. */
  text: string;
  termIndex: TermIndex;
  /** `usages` and `weights` have one entry for each term of `termIndex`. */
  usages: TermUsage[];
  weights: number[];
  /** The term indices of each line. */
  lines: number[][];
  /** The ticket's unstemmed words, which are matched against the names that files define. */
  exactTermIndex: TermIndex;
  exactUsages: TermUsage[];
}

class TermCounter {
  readonly usages: TermUsage[] = [];
  private readonly indexByTerm = new Map<number, number>();
  private totalCount = 0;

  add(term: number, spelling: string, isTitle: boolean, isName: boolean): number {
    if (!this.indexByTerm.has(term)) {
      this.indexByTerm.set(term, this.usages.length);
      this.usages.push({ spelling, inTitle: 0, inBody: 0, firstPosition: this.totalCount, isName });
    }
    const index = this.indexByTerm.get(term)!;
    this.usages[index]![isTitle ? 'inTitle' : 'inBody']++;
    this.usages[index]!.isName ||= isName;
    this.totalCount++;
    return index;
  }

  termIndex(): TermIndex {
    return new TermIndex([...this.indexByTerm.keys()]);
  }
}

/** Early terms and title terms weigh more. The title's weight grows with `vocabularySize`. */
function computeQueryWeight({ inTitle, inBody, firstPosition, isName }: TermUsage, vocabularySize: number): number {
  const titleBoost = inTitle ? Math.max(1.3, 2.4 * (vocabularySize / 80) ** 0.45) : 1;
  return (inTitle + inBody) ** 0.45 * titleBoost * (isName ? 1.2 : 1) * (1 + firstPosition / 20) ** -0.3;
}

function normalizeTicketText({ title, body }: TicketText): string {
  const heading = title.slice(0, 1000).replace(/\s+/g, ' ').trim();
  const kept =
    body.length > MAX_BODY_LENGTH ? body.slice(0, MAX_BODY_LENGTH / 2) + body.slice(-MAX_BODY_LENGTH / 2) : body;
  const lines = kept.replace(IGNORED_TEXT_PATTERN, ' ').split(/\r\n?|\n/);
  // A ticket typed as plain text has its title as its first line too.
  if (lines[0]!.replace(/\s+/g, ' ').trim() === heading) lines.shift();
  return [heading, ...lines.filter((line) => !VERSION_LINE_PATTERN.test(line))].join('\n');
}

export function parseQuery(ticket: TicketText): TicketQuery {
  const text = normalizeTicketText(ticket);
  const [stemmed, exact] = [new TermCounter(), new TermCounter()];
  const lines = text.split('\n').map((line, number) =>
    [...line.matchAll(WORD_PATTERN)].flatMap(({ 0: word, index }) => {
      const terms = extractTerms(word);
      const before = line.slice(Math.max(0, index - 2), index);
      const after = line.slice(index + word.length, index + word.length + 2);
      const isName = terms.length > 1 || /[`.#]$/.test(before) || /^(?:[`(]|\.\w|::)/.test(after);
      exact.add(hashExactName(word), word, number === 0, isName || (/^[A-Z]/.test(word) && /\w $/.test(before)));
      const parts = terms.length > 1 ? word.match(NAME_PART_PATTERN) : undefined;
      return Array.from(terms, (term, part) => {
        const isWhole = part === terms.length - 1;
        return stemmed.add(term, (!isWhole && parts?.[part]) || word, number === 0, isName && isWhole);
      });
    }),
  );
  const termIndex = stemmed.termIndex();
  const { usages } = stemmed;
  const weights = usages.map(
    (usage, index) => computeQueryWeight(usage, usages.length) * (STOP_TERMS.has(termIndex.terms[index]!) ? 0.1 : 1),
  );
  return { text, termIndex, usages, weights, lines, exactTermIndex: exact.termIndex(), exactUsages: exact.usages };
}
