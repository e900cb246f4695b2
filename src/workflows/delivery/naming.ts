import { redactSecrets } from '../../common/secrets/redact.ts';
import { toSingleLine } from '../../common/text/format.ts';
import { sanitizeLine, slugify } from '../../common/text/untrusted.ts';
import type { Ticket } from '../../common/ticket.ts';
import type { ChangeType } from '../../journal/constants.ts';
import type { Classification } from '../../journal/schema/resolve.ts';
import type { FixSummary, RunRepository } from '../../journal/schema/shared.ts';
import { getTicketNumber, getTrackerId, listOwnReferences } from './ticket-reference.ts';

const MAX_SUBJECT_CHARS = 100;
const DEFAULT_BRANCH_TEMPLATE = '{prefix}/{id}-{slug}';
const DEFAULT_SUBJECT_TEMPLATE = '{type}: {title}';

const NAMES_BY_CHANGE_TYPE: Record<ChangeType, { prefix: string; type: string }> = {
  security: { prefix: 'security', type: 'fix' },
  bug: { prefix: 'fix', type: 'fix' },
  performance: { prefix: 'perf', type: 'perf' },
  feature: { prefix: 'feat', type: 'feat' },
  refactor: { prefix: 'refactor', type: 'refactor' },
  docs: { prefix: 'docs', type: 'docs' },
  chore: { prefix: 'chore', type: 'chore' },
};

/** The values from which branch names and commit messages are built. */
interface NamingInput {
  ticket: Pick<Ticket, 'id' | 'title' | 'url'>;
  fix: FixSummary;
  classification?: Pick<Classification, 'type'>;
  repository?: Pick<RunRepository, 'remote'>;
}

const sanitizeCommitText = async (text: string, { ticket, repository }: NamingInput): Promise<string> =>
  sanitizeLine(await redactSecrets(text), listOwnReferences(ticket, repository?.remote?.url));

/** `review` and `heal` have no `classification`, and their changes count as bug fixes. */
export const getChangeType = (classification: NamingInput['classification']): ChangeType =>
  classification?.type ?? 'bug';

function expandNameTemplate(template: string, { ticket, fix, classification, repository }: NamingInput): string {
  // Models often add a Conventional Commits prefix to the title.
  const title = fix.title.replace(/^(fix|feat|perf|refactor|docs|chore)(\(.*?\))?!?:\s*/i, '');
  const values: Record<string, string> = {
    ...NAMES_BY_CHANGE_TYPE[getChangeType(classification)],
    id: getTrackerId(ticket),
    number: getTicketNumber(ticket, repository?.remote?.url) ?? '',
    title,
    slug: slugify(/[a-z]{3}/i.test(ticket.title) ? ticket.title : title),
  };
  return template.replace(/\{(\w+)\}/g, (placeholder, name: string) => values[name] ?? placeholder);
}

/** Keeps only the characters that every git version accepts in a branch name, and `#` before the ticket's number. */
const sanitizeBranchName = (name: string, { ticket, repository }: NamingInput): string =>
  name
    .replace(/#(\d*)/g, (reference, number) =>
      number === getTicketNumber(ticket, repository?.remote?.url) ? reference : `-${number}`,
    )
    .split('/')
    .map((part) => part.replace(/\.lock$|\.{2,}|[^\w.#]+/g, '-').replace(/^[-.]+|[-.]+$/g, ''))
    .filter(Boolean)
    .join('/');

/** Uses the repository's `template`, or else the name that the model proposed, or else the default template. */
export async function chooseBranchName(input: NamingInput, template: string | undefined): Promise<string> {
  const proposedName = sanitizeBranchName(input.fix.branch ?? '', input).slice(0, MAX_SUBJECT_CHARS);
  const name = template
    ? expandNameTemplate(template, input)
    : proposedName || expandNameTemplate(DEFAULT_BRANCH_TEMPLATE, input);
  return sanitizeBranchName(await redactSecrets(name), input);
}

/** Uses the repository's `template`, or else the subject that the model proposed, or else the default template. */
export async function formatCommitSubject(input: NamingInput, template: string | undefined): Promise<string> {
  const subject = template
    ? expandNameTemplate(template, input)
    : input.fix.subject || expandNameTemplate(DEFAULT_SUBJECT_TEMPLATE, input);
  return toSingleLine(await sanitizeCommitText(subject, input), MAX_SUBJECT_CHARS);
}

const wrapCommitBody = (text: string): string =>
  // Git removes a line that starts with `#` as a comment when the user edits the commit.
  text.replace(/(.{1,72})(?: +(?![ #])|$)|(.{73,}?)(?: +(?![ #])|$)/g, '$1$2\n').trimEnd();

export async function formatCommitMessage(input: NamingInput, subjectTemplate: string | undefined): Promise<string> {
  const { url } = input.ticket;
  // Only the user can sign off or name a co-author.
  const changes = input.fix.changes.replace(/^[ \t]*[a-z-]+-by:.*$/gim, '');
  const body = wrapCommitBody(await sanitizeCommitText(changes, input));
  return [await formatCommitSubject(input, subjectTemplate), body, url && `Refs: ${url}`].filter(Boolean).join('\n\n');
}
