import { type MarkdownSegment, splitMarkdownCode } from './markdown-code.ts';

const INVISIBLE_PATTERN = /[\p{Default_Ignorable_Code_Point}\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]+/gu;
const TAG_OFFSET = 0xe0000;
const MAX_SLUG_LENGTH = 40;

/**
 * Whether the invisible `run` is legitimate: emoji and several scripts use joiners or selectors, and three flags use
 * tag characters.
 */
function isPartOfGrapheme(run: string, index: number, text: string): boolean {
  const before = text.slice(Math.max(0, index - 2), index);
  if (before === '🏴') return /^[\u{e0061}-\u{e007a}]{5}\u{e007f}$/u.test(run);
  if (run === '\ufe0f' && text[index + 1] === '\u20e3') return true;
  return /^(?:[\ufe0e\ufe0f]\u200d?|[\u200c-\u200f])$/.test(run) && /[^\x00-\u024f]$|[©®]$/.test(before);
}

const removeInvisible = (text: string, onRun?: (run: string) => void) =>
  text.replace(INVISIBLE_PATTERN, (run, index: number) => {
    if (isPartOfGrapheme(run, index, text)) return run;
    onRun?.(run);
    return '';
  });

function describeInvisible(runs: string[]): string[] {
  const codePoints = Array.from(runs.join(''), (character) => character.codePointAt(0) ?? 0);
  // Tag characters mirror ASCII, and models read them as such.
  const isTag = (point: number) => point >= TAG_OFFSET + 0x20 && point < TAG_OFFSET + 0x7f;
  const tagText = codePoints.filter(isTag).map((point) => String.fromCharCode(point - TAG_OFFSET));
  const others = new Set(codePoints.filter((point) => !isTag(point)));
  const names = [...others].map((point) => `U+${point.toString(16).toUpperCase().padStart(4, '0')}`);
  return [tagText.join(''), names.length ? `Invisible characters: ${names.join(' ')}` : ''];
}

/** Markup whose text is not rendered. The last group of each pattern is that text. */
const HIDDEN_MARKUP_PATTERNS = [
  /<!--(?:-?>|([^]*?)(?:-->|$))/g,
  /^ {0,3}<(?:\?(?!php|xml)|!\[CDATA\[)([^]*?)(?:\?>|\]\]>|(?![^]))/gm,
  /<(\w+)\b[^<>]{0,300}?(?:\shidden(?=[\s=>])|display:\s*none|visibility:\s*hidden|(?:font-size|opacity):\s*0(?![.\d]))[^<>]{0,300}>([^]*?)(?:<\/\1>|$)/gi,
  /^ {0,3}\[[^\]\n]{1,999}\]:[ \t]*(?:#|<>)[ \t]+["'(](.*)["')][ \t]*$/gm,
  /(?<=!\[)([^[\]\n]{80,})(?=\]\()/g,
  /\s(?:alt|title)=(["'])((?:(?!\1)[^<>]){80,})\1/g,
  / "(?<=\]\([^\s()]{1,500} ")([^"\n]{1,2000})"(?=\))/g,
];

/** A link definition is rendered only where its label is used. */
const LINK_DEFINITION_PATTERN =
  /(?<=(?<![^])|\n\r?\n)^ {0,3}(\[[^\]\n]{1,999}\]):[ \t]*\S+(?:[ \t]+["'(].*["')])?[ \t]*$/gm;

/** Splits `text` into what a rendered ticket shows and what only a model would read. */
export function splitHiddenText(text: string): { visible: string; hidden: string[] } {
  const runs: string[] = [];
  const hidden: string[] = [];
  const extractHidden = (...match: unknown[]) => {
    const content = match.at(-3);
    if (typeof content === 'string') hidden.push(content.trim());
    return '';
  };
  const plain = removeInvisible(text.replace(/^\ufeff/, ''), (run) => runs.push(run));
  const used = new Set(plain.toLowerCase().match(/\[[^[\]\n]+\](?!:)/g));
  const getVisibleText = (prose: string) =>
    HIDDEN_MARKUP_PATTERNS.reduce((rest, pattern) => rest.replace(pattern, extractHidden), prose).replace(
      LINK_DEFINITION_PATTERN,
      (line, label: string) => (used.has(label.toLowerCase()) ? line : extractHidden(line, 0, prose)),
    );
  const visible = splitMarkdownCode(plain)
    .map((segment) => (segment.kind === 'prose' ? getVisibleText(segment.text) : segment.text))
    .join('');
  return { visible, hidden: [...hidden, ...describeInvisible(runs)].filter(Boolean) };
}

/** Code hosts detect mentions and references after unescaping, so only an inserted character disables them. */
const ZERO_WIDTH_SPACE = '\u200b';
const CLOSING_KEYWORD_PATTERN = String.raw`\b(?:clos|fix|resolv|implement|complet)[a-z]{0,3}:?\s{1,9}(?:issues?\s)?`;
const CLOSING_REFERENCE_PATTERN = new RegExp(
  String.raw`(${CLOSING_KEYWORD_PATTERN}(?:[\w./-]{0,200}#(?=\d)|[a-z]\w{1,9}-(?=\d)|https?:))`,
  'gi',
);
const SKIP_CI_PATTERN =
  /\[((?:skip|no)[ _-](?:ci|actions|azp|azurepipelines|azpipelines)|(?:ci|actions|azp|azurepipelines|azpipelines)[ _-]skip)\]/gi;

/** A squash merge copies the description into a commit message, where these directives apply even inside code. */
const escapeCommitDirectives = (text: string) =>
  text.replace(CLOSING_REFERENCE_PATTERN, `$1${ZERO_WIDTH_SPACE}`).replace(SKIP_CI_PATTERN, '($1)');

function escapeProse(text: string): string {
  return text
    .replace(/^[ \t]{4,}|^ {0,3}\t[ \t]*/gm, '   ')
    .replace(/^( *)\* /gm, '$1- ')
    .replace(/[\\`*[\]|~$]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&')
    .replace(/@(?=\S)|[#!%&](?=\d)|GH-(?=\d)|:(?=\/\/)|www(?=\.)/gi, `$&${ZERO_WIDTH_SPACE}`)
    .replace(/[&<>]/g, (character) => ({ '&': '&amp;', '<': '&lt;' })[character] ?? '&gt;')
    .replace(/^( *(?:(?:[-+]|\d+[.)]) +){0,10})(#|=+[ \t]*$|:?-[- \t:]*$)/gm, '$1\\$2')
    .replace(/^( *)\//gm, `$1${ZERO_WIDTH_SPACE}/`); // GitLab's quick actions
}

function escapeSegment(segment: MarkdownSegment): string {
  if (segment.kind !== 'block') return segment.kind === 'span' ? segment.text : escapeProse(segment.text);
  // Write a new fence that is always closed, and omit any language that a code host renders or applies.
  const maxBacktickCount = (segment.body.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 2);
  const fence = '`'.repeat(maxBacktickCount + 1);
  const isPlain = /^(?!mermaid|math|suggestion|geojson|topojson|stl|plantuml|glql)[a-z\d+]{1,12}$/.test(segment.info);
  return `${fence}${isPlain ? segment.info : ''}\n${segment.body}\n${fence}`;
}

/**
 * Sanitizes `text` for a pull request or a comment. Keeps paragraphs, lists and code, and disables all other markup.
 */
export function sanitizeMarkdown(text: string): string {
  const plain = removeInvisible(text).replace(/\r\n?|[\u2028\u2029]/g, '\n');
  return splitMarkdownCode(escapeCommitDirectives(plain)).map(escapeSegment).join('');
}

/**
 * Sanitizes `text` to one line for a commit message or a title. These have no escapes, so active characters are
 * replaced with homoglyphs. Each of `allowedReferences`, such as `#42`, is kept where it is a whole word.
 */
export function sanitizeLine(text: string, allowedReferences: string[] = []): string {
  const restoreAllowed = (word: string) =>
    allowedReferences.find((reference) => reference === word.replace('＃', '#').replace('\u2011', '-')) ?? word;
  return removeInvisible(text)
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/(?<![a-z\d])@(?=\w)/gi, '＠')
    .replace(/#(?=\d)/g, '＃')
    .replace(new RegExp(String.raw`(GH|${CLOSING_KEYWORD_PATTERN}[a-z]\w{1,9})-(?=\d)`, 'gi'), '$1\u2011')
    .replace(/:(?=\/\/\S{1,300}\/(?:issues|pull|merge_requests|work_items)\/\d)/g, '：')
    .replace(SKIP_CI_PATTERN, '($1)')
    .replace(/\*{3}(NO_CI)\*{3}/gi, '$1')
    .replace(/(^[a-z-]+-by|skip-checks) ?:/gi, '$1')
    .replace(/(?<![\w./-])[\w./-]{0,200}[＃\u2011]\d+/g, restoreAllowed);
}

/** Converts `text` to lower-case words and hyphens, for a branch name. */
export function slugify(text: string): string {
  const plain = removeInvisible(text).normalize('NFKD').toLowerCase().replaceAll('ß', 'ss');
  const fullSlug = (plain.replace(/[\p{M}'’]/gu, '').match(/[a-z\d]+/g) ?? ['change']).join('-');
  if (fullSlug.length <= MAX_SLUG_LENGTH) return fullSlug;
  const lastBreak = fullSlug.lastIndexOf('-', MAX_SLUG_LENGTH);
  return fullSlug.slice(0, lastBreak > 0 ? lastBreak : MAX_SLUG_LENGTH);
}
