import { marked } from 'marked';

const MENTION_PATTERN = /(?<![\w/@.+-])@fixproof(?![\w/@-]|\.\w)/i;
const QUOTING_TAG_PATTERN = /^<(\/?)(?:blockquote|q|pre|code|tt|kbd|samp|a)[\s>]/i;

/** Whether `markdown` mentions @fixproof outside quotations, code, links and HTML comments. */
export function hasFixproofMention(markdown: string): boolean {
  const html = marked.parse(markdown, { async: false }).replace(/<!--[^]*?(?:-->|$)/g, ' ');
  let depth = 0;
  return html.split(/(<[^<>]*>)/).some((piece) => {
    const quoting = QUOTING_TAG_PATTERN.exec(piece);
    if (quoting) depth = Math.max(0, depth + (quoting[1] ? -1 : 1));
    return !depth && !piece.startsWith('<') && MENTION_PATTERN.test(piece);
  });
}
