import { redactSecrets } from '../../common/secrets/redact.ts';
import { sanitizeMarkdown } from '../../common/text/untrusted.ts';
import { CodeHost } from '../../integrations/hosts/code-host.ts';
import type { Bisection, Classification, Investigation } from '../../journal/schema/resolve.ts';
import { computeConfidence } from '../../journal/selectors/confidence.ts';
import type { Services } from '../engine/step-context.ts';
import { evaluateCriteria, formatCriteria } from './criteria.ts';
import { readPullRequestTemplate } from './find-template.ts';
import { formatFixesMarkdown } from './fixes-list.ts';
import { formatCode, formatProse } from './markdown.ts';
import { formatCommitSubject, getChangeType } from './naming.ts';
import type { DeliveryState } from './state.ts';
import { fillTemplate } from './template.ts';
import { translatePhrases } from './translate.ts';
import type { Ticket } from '../../common/ticket.ts';
import type { ChangeType } from '../../journal/constants.ts';

const MAX_LISTED_FILES = 50;

/** New work has no root cause. */
export const getCauseHeading = (classification: Classification | undefined): string =>
  ['bug', 'security', 'performance'].includes(classification?.type ?? 'bug') ? 'Root cause' : 'Context';

const formatBisection = (bisection: Bisection | null | undefined, label: string) =>
  bisection && `${label} ${bisection.commit} ${formatCode(bisection.subject)}`;

export function formatRootCause(investigation: Investigation | undefined): string {
  if (!investigation) return '';
  const evidence = investigation.evidence.map(
    ({ path, line, quote }) => `- ${formatCode(`${path}:${line}`)}: ${formatCode(quote)}`,
  );
  return `${formatProse(investigation.rootCause)}\n\n${evidence.join('\n')}`;
}

interface DraftOptions {
  /** The ticket that merging the pull request closes. */
  ticket?: Ticket;
  /** For an existing pull request: what replaces the data that only the run which opened it had. */
  rewrite?: { type: ChangeType; rootCause: string | undefined; usesTemplate: boolean };
}

/** Builds the title, body and labels of a pull request. */
export async function draftPullRequest(
  services: Services<'models' | 'loadProject'>,
  state: DeliveryState,
  host: CodeHost,
  { ticket = state.ticket, rewrite }: DraftOptions = {},
) {
  const [{ formatProofMarkdown }, { config }] = await Promise.all([
    import('../../proof/report.ts'),
    services.loadProject(),
  ]);
  const { repository, proof, change, fix, findings: investigation, review, classification, editedByPerson } = state;
  const phrases = await translatePhrases(services, {
    summary: sanitizeMarkdown(proof.summary),
    cause: getCauseHeading(classification),
    criteria: 'Acceptance criteria',
    untested: 'not tested',
    introduced: 'The test fails at this commit, and passes at its parent:',
    changes: 'Changes',
    edited: 'A maintainer edited the change.',
    uncommitted:
      'The commit “Add uncommitted work” is the author’s own. This text and the proof cover what follows it.',
    risks: 'Risks',
    noRisks: 'None found.',
    checks: 'Checks',
    repeat: 'To repeat the proof on this branch:',
    footer: rewrite
      ? 'Updated by Fixproof. The verdict comes from test runs.'
      : 'Made by Fixproof. The verdict comes from test runs; the confidence is only the model’s opinion:',
  });
  const fileLines = change.files
    .slice(0, MAX_LISTED_FILES)
    .map(({ path, additions, deletions }) => `- ${formatCode(path)} (+${additions} −${deletions})`);
  const changes = [
    formatProse(fix.changes),
    formatFixesMarkdown(state),
    editedByPerson && `_${phrases.edited}_`,
    fileLines.join('\n'),
    repository.uncommitted && `_${phrases.uncommitted}_`,
  ];
  const risks = fix.risks ?? [investigation?.risks, ...(review?.concerns ?? [])].filter(Boolean).join('\n\n');
  const proveCommand = formatCode(`fixproof prove --base ${proof.baseCommit.slice(0, 12)} --head HEAD`);
  const criteria = evaluateCriteria(classification ? ticket.body : '', review, proof);
  const template = rewrite?.usesTemplate === false ? '' : await readPullRequestTemplate(repository, host);
  const sections = fillTemplate(template, [
    {
      heading: phrases.cause,
      text: [
        rewrite ? formatProse(rewrite.rootCause ?? '') : formatRootCause(investigation),
        formatBisection(state.bisection, phrases.introduced),
      ]
        .filter(Boolean)
        .join('\n\n'),
      headingPattern: /cause|why|motivation|problem|context|descri|summary/i,
    },
    {
      heading: phrases.changes,
      text: changes.filter(Boolean).join('\n\n'),
      headingPattern: /^(?!.*breaking).*(change|what|solution|descri|summary)/i,
    },
    {
      heading: phrases.criteria,
      text: formatCriteria(criteria, phrases.untested),
      headingPattern: /acceptance|criteria/i,
    },
    { heading: phrases.risks, text: formatProse(risks) || phrases.noRisks, headingPattern: /risk|impact|breaking/i },
    {
      heading: phrases.checks,
      text: `${formatProofMarkdown(proof)}\n\n${phrases.repeat} ${proveCommand}`,
      headingPattern: /test|verif|valid|proof/i,
    },
  ]);
  const body = [
    `**${proof.verdict}**: ${phrases.summary}`,
    criteria.every(({ test }) => test) ? host.formatClosingLine(ticket) : host.formatReferenceLine(ticket),
    sections,
    `---\n${phrases.footer}${rewrite ? '' : ` ${computeConfidence(state) ?? '–'}`}`,
  ];
  const text = {
    title: await formatCommitSubject({ ...state, classification: rewrite ?? classification }, config.commit),
    body: await redactSecrets(body.filter(Boolean).join('\n\n')),
  };
  return {
    ...text,
    generated: { ...text, tree: proof.tree },
    labels: ['fixproof', getChangeType(classification)],
    ticket,
  };
}
