import type TurndownService from 'turndown';
import { memoizeAsync } from '../../common/memoize.ts';

/** Returns the text of a preformatted `node`, whose lines may be elements. */
function getPreformattedText(node: Node): string {
  if (node.nodeName === 'BR') return '\n';
  if (/^(SCRIPT|STYLE|#comment)$/.test(node.nodeName)) return '';
  const text = node.hasChildNodes()
    ? Array.from(node.childNodes, getPreformattedText).join('')
    : (node.textContent ?? '');
  return /^(DIV|P)$/.test(node.nodeName) && !text.endsWith('\n') ? `${text}\n` : text;
}

export function formatCodeBlock(code: string, language = ''): string {
  const maxBacktickCount = (code.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 2);
  const fence = '`'.repeat(maxBacktickCount + 1);
  return `${fence}${language}\n${code.replace(/\n$/, '')}\n${fence}`;
}

export function formatTable(rows: string[][]): string {
  const formatRow = (cells: string[]) =>
    `| ${cells
      .map((cell) =>
        cell
          .trim()
          .replace(/\s*\n\s*/g, ' ')
          .replaceAll('|', '\\|'),
      )
      .join(' | ')} |`;
  const [head = [], ...rest] = rows;
  return [head, head.map(() => '---'), ...rest].map(formatRow).join('\n');
}

async function createConverter(): Promise<TurndownService> {
  const { default: Turndown } = await import('turndown');
  const service = new Turndown({ headingStyle: 'atx', bulletListMarker: '-', hr: '---', br: '' });
  // Markdown escapes would corrupt the identifiers and paths that are used to locate the code.
  service.escape = (text) => text;
  const convertCells = (row: HTMLTableRowElement) => Array.from(row.cells, (cell) => service.turndown(cell.innerHTML));
  return service
    .remove(['script', 'style'])
    .addRule('code', {
      filter: 'pre',
      replacement: (_text, node) => `\n\n${formatCodeBlock(getPreformattedText(node))}\n\n`,
    })
    .addRule('teletype', { filter: (node) => node.nodeName === 'TT', replacement: (text) => `\`${text}\`` })
    .addRule('struck', {
      filter: (node) => /^(DEL|S|STRIKE)$/.test(node.nodeName),
      replacement: (text) => `~~${text}~~`,
    })
    .addRule('line', { filter: 'div', replacement: (text) => `\n${text}\n` })
    .addRule('table', {
      filter: 'table',
      replacement: (_text, node) => `\n\n${formatTable(Array.from((node as HTMLTableElement).rows, convertCells))}\n\n`,
    });
}

const getConverter = memoizeAsync(createConverter);

export async function convertHtmlToMarkdown(html: string): Promise<string> {
  return (await getConverter()).turndown(html).replaceAll('\u00a0', ' ');
}

/** Replaces the common HTML entities with their characters. */
export const unescapeHtml = (text: string): string =>
  text.replace(
    /&(lt|gt|quot|#39|nbsp|amp);/g,
    (entity, name: string) => ({ lt: '<', gt: '>', quot: '"', '#39': "'", nbsp: ' ', amp: '&' })[name] ?? entity,
  );
