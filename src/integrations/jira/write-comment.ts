import { lexer, type MarkedToken, type Token } from 'marked';
import { unescapeHtml } from '../tickets/html.ts';
import type { AdfNode } from './read-adf.ts';

const asMarkedTokens = (tokens: Token[] = []) => tokens as MarkedToken[];
const createTextNodes = (value: string, marks: AdfNode[] = []): AdfNode[] =>
  value ? [{ type: 'text', text: value, marks }] : [];

function convertInlineTokens(tokens: Token[] | undefined, marks: AdfNode[] = []): AdfNode[] {
  return asMarkedTokens(tokens).flatMap((token) => {
    switch (token.type) {
      case 'strong':
      case 'em':
        return convertInlineTokens(token.tokens, [
          ...marks.filter(({ type }) => type !== token.type),
          { type: token.type },
        ]);
      case 'link':
        return convertInlineTokens(token.tokens, [...marks, { type: 'link', attrs: { href: token.href } }]);
      case 'codespan':
        // ADF allows the code mark to be combined only with a link.
        return createTextNodes(token.text, [{ type: 'code' }, ...marks.filter(({ type }) => type === 'link')]);
      case 'br':
        return [{ type: 'hardBreak' }];
      default:
        if ('tokens' in token && token.tokens) return convertInlineTokens(token.tokens, marks);
        return createTextNodes(unescapeHtml('text' in token ? token.text : token.raw), marks);
    }
  });
}

const createParagraph = (content: AdfNode[]): AdfNode => ({ type: 'paragraph', content });

/** ADF allows no heading or table in a list item, so both are always converted to paragraphs. */
function convertBlockTokens(tokens: Token[]): AdfNode[] {
  return asMarkedTokens(tokens).flatMap((token): AdfNode[] => {
    switch (token.type) {
      case 'space':
      case 'hr':
      case 'html':
      case 'def':
      case 'checkbox':
        return [];
      case 'heading':
        return [createParagraph(convertInlineTokens(token.tokens, [{ type: 'strong' }]))];
      case 'code':
        return [{ type: 'codeBlock', content: token.text ? [{ type: 'text', text: token.text }] : [] }];
      case 'blockquote':
        return convertBlockTokens(token.tokens);
      case 'table':
        return [token.header, ...token.rows].map((row) =>
          createParagraph(
            row.flatMap((cell, index) => [...createTextNodes(index ? ' · ' : ''), ...convertInlineTokens(cell.tokens)]),
          ),
        );
      case 'list': {
        const content = token.items.map((item) => {
          const children = convertBlockTokens(item.tokens);
          return {
            type: 'listItem',
            content: children[0]?.type === 'paragraph' ? children : [createParagraph([]), ...children],
          };
        });
        return [{ type: token.ordered ? 'orderedList' : 'bulletList', content }];
      }
      default:
        return [createParagraph(convertInlineTokens([token]))];
    }
  });
}

/** For Jira Cloud. */
export const convertMarkdownToAdf = (markdown: string) => ({
  type: 'doc',
  version: 1,
  content: convertBlockTokens(lexer(markdown)),
});

function formatWikiText({ text: value = '', marks = [] }: AdfNode): string {
  // Entities prevent Jira from interpreting the text as a macro, a mention or an image.
  const plain = value.replace(/[&{}[\]!|*_~^+\\]/g, (character) => `&#${character.charCodeAt(0)};`);
  return marks.reduce((inner, { type, attrs }) => {
    if (type === 'link') return `[${inner}|${String(attrs?.href).replace(/[|[\]]/g, encodeURIComponent)}]`;
    return type === 'code' ? `{{${inner}}}` : type === 'strong' ? `*${inner}*` : `_${inner}_`;
  }, plain);
}

function formatWiki(node: AdfNode, bullets: string): string {
  const joinChildren = (separator: string, inner = bullets) =>
    (node.content ?? []).map((child) => formatWiki(child, inner)).join(separator);
  if (node.type === 'text') return formatWikiText(node);
  if (node.type === 'hardBreak') return '\n';
  if (node.type === 'paragraph') return joinChildren('');
  if (node.type === 'listItem') return `${bullets} ${joinChildren('\n')}`;
  if (node.type === 'doc') return joinChildren('\n\n');
  if (node.type !== 'codeBlock') return joinChildren('\n', bullets + (node.type === 'orderedList' ? '#' : '*'));
  return `{noformat}\n${node.content?.[0]?.text?.replace(/\{(?=noformat)/gi, '{\u200b') ?? ''}\n{noformat}`;
}

/** For Jira Data Center. */
export const convertMarkdownToWiki = (markdown: string) => formatWiki(convertMarkdownToAdf(markdown), '');
