import { readFile, realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { decodeText } from '../../common/text/decode.ts';
import { FixproofError, getErrorMessage } from '../../common/errors.ts';
import { hashContent, toSingleLine } from '../../common/text/format.ts';
import type { Ticket } from '../../common/ticket.ts';
import type { IntegrationContext } from '../context.ts';
import { findImageLinks, loadImages } from './images.ts';
import { MAX_IMAGE_BYTES } from '../../common/image.ts';
import { parsePriority, parseLabelPriority } from './priority.ts';

export const MAX_TICKET_BYTES = 10_000_000;

export const createTicketTooLargeError = (source: string) =>
  new FixproofError('too-large', `${source} exceeds the ticket size limit of 10 MB.`);

const TICKET_ID_PATTERN = /^\W{0,3}([A-Z][A-Z0-9]{1,9}-\d+)\b/;

async function splitFrontMatter(text: string, source: string): Promise<[Record<string, unknown>, string]> {
  const [frontMatter, yaml = ''] = /---[ \t]*\n([^]*?)^(?:---|\.\.\.)[ \t]*$/my.exec(text) ?? [];
  // Two horizontal rules with prose between them are not front matter.
  const firstLine = /^[ \t]*[^#\s].*/m.exec(yaml)?.[0];
  if (!frontMatter || (firstLine ? !/^\s*[\w -]{1,40}:/.test(firstLine) : yaml.trim())) return [{}, text];
  const { parse } = (await import('yaml')).default;
  // Quote the title: YAML rejects `title: Crash: on start` and truncates `title: Fix #12`.
  const quoted = yaml.replace(
    /^(title[ \t]*:)[ \t]*([^\s"'|>].*)$(?!\n[ \t]+\S)/im,
    (_line, key, value) => `${key} ${JSON.stringify(value)}`,
  );
  try {
    const values = Object.entries(parse(quoted, { schema: 'failsafe', logLevel: 'error' }) ?? {});
    return [
      Object.fromEntries(values.map(([key, value]) => [key.toLowerCase(), value])),
      text.slice(frontMatter.length),
    ];
  } catch (error) {
    throw new FixproofError('bad-ticket', `The front matter of ${source} is not valid YAML: ${getErrorMessage(error)}`);
  }
}

/** Returns the value of a line such as `Priority: high` or `- **Labels:** bug, ui`. */
const findFieldValue = (text: string, name: string) =>
  new RegExp(`^[-*| \\t]{0,8}(?:${name})[* \\t]{0,4}[:|][* \\t]{0,8}([^|\\n]+)`, 'im').exec(text)?.[1];

const removeComments = (text: string) => text.replace(/<!--[^]*?(?:-->|$)/g, '');

/**
 * A leading heading becomes `title` and is removed from `body`. Otherwise the first line is `title` and stays in
 * `body`.
 */
function splitTitle(text: string): { title: string; body: string } {
  const heading = /^(?:#{1,6}[ \t]+(.+)|#(?=\p{L})(.+)|(.+)\n(?:={3,}|-{3,})[ \t]*$)/mu.exec(text);
  const before = removeComments(text.slice(0, heading?.index));
  if (!heading || before.trim()) return { title: removeComments(text).trim().split('\n', 1)[0] ?? '', body: text };
  const title = (heading[1] ?? heading[2] ?? heading[3] ?? '').replace(/ #+ *$/, '');
  const rest = `${text.slice(0, heading.index)}${text.slice(heading.index + heading[0].length)}`;
  return { title, body: title.length > 200 ? text : rest };
}

async function parseTicket(rawText: string, source: string) {
  if (rawText.includes('\0')) throw new FixproofError('bad-ticket', `${source} is not text. Save it as UTF-8.`);
  // Text is often pasted from a terminal or a web page.
  const plain = stripVTControlCharacters(rawText).replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ');
  const [fields, rest] = await splitFrontMatter(plain.trim(), source);
  const getField = (name: string) => (typeof fields[name] === 'string' && fields[name].trim()) || undefined;
  const split = splitTitle(rest.trim());
  const title = toSingleLine(getField('title') ?? split.title);
  const isBlank = !getField('title') && /^[\s#]*$/.test(removeComments(rest));
  if (!title || isBlank) throw new FixproofError('bad-ticket', `${source} is empty. Describe what should change.`);
  const body = (title === toSingleLine(split.title) ? split.body : rest).replace(/^\s*\n/, '').trimEnd();
  const labels = [fields.labels ?? fields.tags ?? findFieldValue(body, 'labels|tags') ?? []]
    .flat()
    .flatMap((label) => (typeof label === 'string' ? label.split(',') : []))
    .map((label) => label.trim())
    .filter(Boolean);
  const priority =
    parsePriority(getField('priority') ?? findFieldValue(body, 'priority|prioridad')) ?? parseLabelPriority(labels);
  return { id: getField('id'), content: { title, body, labels, priority, url: null, comments: [] } };
}

const sanitizeId = (text: string) => (text.match(/[A-Za-z0-9]+/g) ?? []).join('-').slice(0, 40).replace(/-$/, '');

export async function createTextTicket(text: string): Promise<Ticket> {
  if (Buffer.byteLength(text) > MAX_TICKET_BYTES) throw createTicketTooLargeError('The text');
  const { id, content } = await parseTicket(text, 'The ticket');
  return {
    source: 'text',
    id: sanitizeId(id ?? '') || `TEXT-${hashContent(content).slice(0, 6)}`,
    ...content,
    images: [],
  };
}

/** Returns an empty buffer unless `link` is a file in the directory of `file` or below it. */
async function readAdjacentImage(file: string, link: string): Promise<Buffer> {
  const directory = await realpath(path.dirname(file));
  const image = await realpath(path.resolve(directory, decodeURIComponent(link)));
  const stats = await stat(image);
  const isUsable = image.startsWith(directory + path.sep) && stats.isFile() && stats.size <= MAX_IMAGE_BYTES;
  return isUsable ? readFile(image) : Buffer.alloc(0);
}

export async function readFileTicket(file: string, { isSecretFile }: IntegrationContext): Promise<Ticket> {
  if (isSecretFile && [file, await realpath(file)].some(isSecretFile)) {
    throw new FixproofError(
      'bad-ticket',
      `${file} is a secret file, so it is not read as a ticket. If it is a ticket, give it a name that ends in .md.`,
    );
  }
  if ((await stat(file)).size > MAX_TICKET_BYTES) throw createTicketTooLargeError(file);
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new FixproofError('bad-ticket', `${file} cannot be read: ${getErrorMessage(error)}`);
  });
  const { id, content } = await parseTicket(decodeText(bytes, 'bad-ticket', file), file);
  const stem = path.parse(file).name;
  const explicitId =
    id ?? TICKET_ID_PATTERN.exec(stem)?.[1] ?? /^\[?([A-Z][A-Z0-9]{1,9}-\d+)[\]:]/.exec(content.title)?.[1];
  const links = findImageLinks([content.body]).filter((link) => !/^([a-z]+:|[/\\])/i.test(link));
  return {
    source: 'file',
    id: sanitizeId(explicitId ?? '') || `FILE-${sanitizeId(stem) || hashContent(stem).slice(0, 6)}`,
    ...content,
    images: await loadImages(links, (link) => readAdjacentImage(file, link)),
  };
}
