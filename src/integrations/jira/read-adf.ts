import * as z from 'zod/mini';
import { formatCodeBlock, formatTable } from '../tickets/html.ts';

/** A node of the Atlassian Document Format, in which Jira Cloud keeps long text. */
export interface AdfNode {
  type: string;
  text?: string;
  attrs?: Record<string, unknown>;
  marks?: AdfNode[];
  content?: AdfNode[];
}

export const adfSchema: z.ZodMiniType<AdfNode> = z.lazy(() =>
  z.object({
    type: z.string(),
    text: z.optional(z.string()),
    attrs: z.optional(z.record(z.string(), z.unknown())),
    marks: z.optional(z.array(adfSchema)),
    content: z.optional(z.array(adfSchema)),
  }),
);

const MARK_DELIMITERS: Record<string, string> = { code: '`', strong: '**', em: '*', strike: '~~' };

/** Returns the value of the first of `names` that the node has. */
function getAttribute({ attrs }: AdfNode, ...names: string[]): string {
  const value = names.map((name) => attrs?.[name]).find((each) => typeof each === 'string' || typeof each === 'number');
  return String(value ?? '');
}

function applyMark(text: string, mark: AdfNode): string {
  if (mark.type === 'link')
    return getAttribute(mark, 'href') === text ? text : `[${text}](${getAttribute(mark, 'href')})`;
  const delimiter = MARK_DELIMITERS[mark.type] ?? '';
  return text.trim() ? text.replace(text.trim(), (content) => `${delimiter}${content}${delimiter}`) : text;
}

export function convertAdfToMarkdown(node: AdfNode): string {
  const children = node.content ?? [];
  const joinChildren = (separator: string) => children.map(convertAdfToMarkdown).filter(Boolean).join(separator);
  const formatItems = (formatBullet: (item: AdfNode, index: number) => string) =>
    children
      .map((item, index) => formatBullet(item, index) + convertAdfToMarkdown(item).replaceAll('\n', '\n   '))
      .join('\n');
  switch (node.type) {
    case 'text':
      return (node.marks ?? [])
        .toSorted((a, b) => +(a.type === 'link') - +(b.type === 'link'))
        .reduce(applyMark, node.text ?? '');
    case 'hardBreak':
      return '\n';
    case 'rule':
      return '---';
    case 'paragraph':
    case 'taskItem':
    case 'decisionItem':
      return joinChildren('');
    case 'listItem':
      return joinChildren('\n');
    case 'heading':
      return `${'#'.repeat(Math.min(Number(getAttribute(node, 'level')) || 1, 6))} ${joinChildren('')}`;
    case 'codeBlock':
      return formatCodeBlock(children.map(({ text }) => text).join(''), getAttribute(node, 'language'));
    case 'blockquote':
    case 'panel':
      return joinChildren('\n\n').replace(/^/gm, '> ');
    case 'bulletList':
    case 'decisionList':
      return formatItems(() => '- ');
    case 'orderedList':
      return formatItems((_item, index) => `${(Number(getAttribute(node, 'order')) || 1) + index}. `);
    case 'taskList':
      return formatItems((item) =>
        item.type === 'taskList' ? '   ' : getAttribute(item, 'state') === 'DONE' ? '- [x] ' : '- [ ] ',
      );
    case 'table':
      return formatTable(children.map((row) => (row.content ?? []).map(convertAdfToMarkdown)));
    case 'media':
    case 'mediaInline':
      return `(attachment: ${getAttribute(node, 'alt', 'url', 'id')})`;
    case 'date':
      return new Date(Number(getAttribute(node, 'timestamp'))).toJSON()?.slice(0, 10) ?? '';
    default:
      // Keep the text of mentions, emoji, cards, expanders and unknown node types.
      return [getAttribute(node, 'text', 'url', 'title', 'shortName'), joinChildren('\n\n')]
        .filter(Boolean)
        .join('\n\n');
  }
}
