import { stripVTControlCharacters } from 'node:util';
import { findNodeAtLocation, getNodeValue, type Node, type ParseError, parseTree } from 'jsonc-parser';
import { encodeImage } from '../../common/image.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { formatCount, truncateMiddle } from '../../common/text/format.ts';
import type { EncodedImage } from '../../common/ticket.ts';
import type { LineRange } from './excerpt.ts';
import { FileRefusal } from './refusal.ts';
import { editText } from './splice.ts';

const MAX_CHARACTERS = 50_000;
const MAX_OUTPUT_CHARACTERS = 600;
const MAX_IMAGES = 3;

interface CellOutput {
  text?: unknown;
  ename?: string;
  evalue?: string;
  data?: Record<string, unknown>;
}

interface Cell {
  type: string;
  source: string;
  sourceNode: Node;
  outputs: (CellOutput | null)[];
}

/** The notebook format stores multi-line text as a string or as an array of lines. */
const joinText = (value: unknown): string =>
  [value]
    .flat()
    .filter((part) => typeof part === 'string')
    .join('');

/** Returns undefined unless `text` is a notebook of format 4. */
function parseCells(text: string): Cell[] | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors);
  const cells = root && !errors.length ? findNodeAtLocation(root, ['cells']) : undefined;
  return cells?.children?.flatMap((node) => {
    const sourceNode = findNodeAtLocation(node, ['source']);
    if (!sourceNode) return [];
    const { cell_type: type, source, outputs } = getNodeValue(node) as Record<string, unknown>;
    return { type: String(type), source: joinText(source), sourceNode, outputs: Array.isArray(outputs) ? outputs : [] };
  });
}

const getImageData = (output: CellOutput | null) =>
  joinText(output?.data?.['image/png'] ?? output?.data?.['image/jpeg']);

async function formatOutput(output: CellOutput | null): Promise<string> {
  if (getImageData(output)) return '[output: an image; read only this cell to see it]';
  const text = output?.ename
    ? `${output.ename}: ${output.evalue}`
    : joinText(output?.text ?? output?.data?.['text/plain']);
  return `[output] ${truncateMiddle(await redactSecrets(stripVTControlCharacters(text).trim()), MAX_OUTPUT_CHARACTERS)}`;
}

/** Formats the cells in `range`. A single cell comes with its images. Returns undefined if `text` is no notebook. */
export async function formatNotebook(
  text: string,
  range: LineRange,
): Promise<{ text: string; images: EncodedImage[] } | undefined> {
  const cells = parseCells(text);
  if (!cells?.length) return undefined;
  const requestedCell = Math.floor(range.from ?? 1);
  const from = Math.max(1, requestedCell < 0 ? cells.length + 1 + requestedCell : requestedCell);
  const selected = cells.slice(from - 1, range.to);
  const count = formatCount(cells.length, 'cell');
  if (!selected.length) throw new FileRefusal(`The notebook has ${count}; \`from\` and \`to\` count cells.`);

  const images = (selected.length === 1 ? (selected[0] as Cell).outputs : [])
    .flatMap((output) => encodeImage(Buffer.from(getImageData(output), 'base64')))
    .slice(0, MAX_IMAGES);
  const parts: string[] = [];
  let remainingLength = MAX_CHARACTERS;
  for (const { type, source, outputs } of selected) {
    const shownOutputs = outputs.filter((output) => !images.length || !getImageData(output)).slice(0, 5);
    const code = truncateMiddle(await redactSecrets(source.trimEnd()), MAX_CHARACTERS);
    const part = [
      `[cell ${from + parts.length}, ${type}]`,
      code,
      ...(await Promise.all(shownOutputs.map(formatOutput))),
    ].join('\n');
    if ((remainingLength -= part.length) < 0 && parts.length) break;
    parts.push(part);
  }
  if (parts.length < cells.length) parts.push(`[${count} in all; \`from\` and \`to\` count cells]`);
  return { text: parts.join('\n'), images };
}

/** Encodes `source` with the layout of the JSON value `original`. */
function encodeSource(source: string, original: string): string {
  if (!original.startsWith('[')) return JSON.stringify(source);
  const [, opening = '', closing = ''] = /^\[(\s*)(?:[^]*\S)?(\s*)\]$/.exec(original) ?? [];
  const lines = source.match(/[^\n]*\n|[^\n]+/g) ?? [];
  return lines.length ? `[${opening}${lines.map((line) => JSON.stringify(line)).join(`,${opening}`)}${closing}]` : '[]';
}

/**
 * Replaces `old` in the source of one cell, and keeps every other byte. Returns undefined if no cell contains `old`,
 * which may then refer to the JSON itself.
 */
export function editNotebook(
  text: string,
  old: string,
  replacement: string,
): { text: string; cellNumber: number } | undefined {
  const cells = parseCells(text) ?? [];
  const cellNumbers = cells.flatMap(({ source }, index) => (old && source.includes(old) ? index + 1 : []));
  if (cellNumbers.length > 1)
    throw new FileRefusal(`That text is in cells ${cellNumbers.join(', ')}. Include more of the cell.`);
  const [cellNumber] = cellNumbers;
  if (!cellNumber) return undefined;
  const { source, sourceNode } = cells[cellNumber - 1] as Cell;
  const [start, end] = [sourceNode.offset, sourceNode.offset + sourceNode.length];
  const encoded = encodeSource(editText(source, old, replacement).text, text.slice(start, end));
  return { text: text.slice(0, start) + encoded + text.slice(end), cellNumber };
}
