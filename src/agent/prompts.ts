import type { MessageBlock } from '../common/message.ts';
import { formatLocation, truncateMiddle } from '../common/text/format.ts';
import type { Ticket } from '../common/ticket.ts';
import { splitHiddenText } from '../common/text/untrusted.ts';
import type { HealFailure } from '../journal/schema/heal.ts';
import type { Investigation } from '../journal/schema/resolve.ts';
import type { ReviewFinding } from '../journal/schema/review.ts';
import type { RunData } from '../journal/schema/run-data.ts';
import type { ChangeRequest } from '../journal/schema/revise.ts';

const MAX_BODY_CHARS = 30_000;
const MAX_COMMENT_CHARS = 4000;
const MAX_DISCUSSION_CHARS = 20_000;
const MAX_FAILURES_CHARS = 30_000;

/** Wraps `content` in `tag`, escaping any closing tag in it. Returns '' if `content` is blank. */
export function wrapInTag(tag: string, content = ''): string {
  const escaped = content.trim().replace(new RegExp(`</(?=\\s*${tag})`, 'gi'), '<\\/');
  return escaped && `<${tag}>\n${escaped}\n</${tag}>`;
}

export function buildSection(tag: string, content: string | undefined): MessageBlock[] {
  const text = wrapInTag(tag, content);
  return text ? [{ type: 'text', text }] : [];
}

/** The model gets only what a reader sees: HTML comments and invisible characters are removed. */
export const getVisibleText = (text: string): string =>
  splitHiddenText(text)
    .visible.replace(/\r\n/g, '\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();

/** Formats `comments`. Above `MAX_DISCUSSION_CHARS`, whole comments are omitted from the middle. */
function formatDiscussion(comments: Ticket['comments']): string {
  const formatted = comments.map(
    ({ author, body }) => `Comment by ${author}: ${truncateMiddle(getVisibleText(body), MAX_COMMENT_CHARS)}`,
  );
  const takeWithinBudget = (texts: string[], remainingChars: number) =>
    texts.filter((text) => (remainingChars -= text.length + 2) >= 0);
  const latest = takeWithinBudget(formatted.toReversed(), MAX_DISCUSSION_CHARS / 2).reverse();
  const first = takeWithinBudget(
    formatted.slice(0, formatted.length - latest.length),
    MAX_DISCUSSION_CHARS - latest.join('\n\n').length,
  );
  const omittedCount = formatted.length - first.length - latest.length;
  return [
    ...first,
    ...(omittedCount ? [`[… ${omittedCount} of the ${formatted.length} comments are left out here …]`] : []),
    ...latest,
  ].join('\n\n');
}

/** Formats comments that were posted after the conversation began. */
export const formatNewComments = (comments: Ticket['comments']): string =>
  wrapInTag('ticket', formatDiscussion(comments));

function formatTicket({ title, body, labels, comments, url }: Ticket): string {
  return [
    body.trimStart().startsWith(title) ? '' : getVisibleText(title),
    url,
    labels.length ? `Labels: ${labels.join(', ')}` : '',
    truncateMiddle(getVisibleText(body), MAX_BODY_CHARS),
    formatDiscussion(comments),
  ]
    .filter(Boolean)
    .join('\n');
}

export function buildTicketBlocks({ ticket, guidance }: RunData, { images }: { images: boolean }): MessageBlock[] {
  if (!ticket) return [];
  return [
    ...buildSection('ticket', formatTicket(ticket)),
    ...(images ? ticket.images.map((image): MessageBlock => ({ type: 'image', ...image })) : []),
    ...buildSection('maintainer', guidance?.join('\n')),
  ];
}

export function buildInvestigationBlocks(investigation: Investigation | undefined): MessageBlock[] {
  if (!investigation) return [];
  const evidence = investigation.evidence.map(({ path, line, quote }) => `${path}:${line}: ${quote}`);
  return buildSection(
    'findings',
    [
      investigation.rootCause,
      ...evidence,
      investigation.plan && `Plan: ${investigation.plan}`,
      investigation.risks,
    ].join('\n'),
  );
}

export function buildFindingBlocks(findings: ReviewFinding[] = []): MessageBlock[] {
  const entries = findings.map(
    ({ path, line, bug, title, problem, remedy }) =>
      `${path}:${line}${bug ? ' (bug)' : ''}: ${title}\n${problem}\nRemedy: ${remedy}`,
  );
  return buildSection('to-fix', entries.join('\n\n'));
}

export function buildFailureBlocks(failures: HealFailure[] = []): MessageBlock[] {
  const sourcePrefixes = { local: '', ci: 'Only in CI: ', reviewer: 'A reviewer asks: ' };
  const entries = failures.map(
    ({ source, name, path, line, message }) =>
      `${sourcePrefixes[source]}${name}${path ? ` (${[path, line].filter(Boolean).join(':')})` : ''}\n${message}`,
  );
  return buildSection('to-fix', truncateMiddle([...new Set(entries)].join('\n\n'), MAX_FAILURES_CHARS));
}

export function formatChangeRequest({ author, text, context, ...location }: ChangeRequest): string {
  const heading = `From ${author}${location.path ? `, on ${formatLocation(location)}` : ''}:`;
  return [context && `Also in this thread:\n${context}`, heading, text].filter(Boolean).join('\n');
}

/** Lists the `requests` that the author says the change fulfils. */
export const buildFixedRequestBlocks = (requests: ChangeRequest[] = []): MessageBlock[] =>
  buildSection(
    'requests-to-fulfil-which-override-the-ticket',
    requests
      .filter(({ status }) => status === 'fixed')
      .map(formatChangeRequest)
      .join('\n\n'),
  );
