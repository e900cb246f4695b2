import { redactSecrets } from '../../common/secrets/redact.ts';
import type { RunOutcome } from '../../journal/constants.ts';
import type { ResolveState } from '../../journal/state.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';
import { formatCode, formatProse, formatVerdictLine } from './markdown.ts';
import { formatRootCause, getCauseHeading } from './pull-request.ts';
import { translatePhrases } from './translate.ts';

const OPENING_BY_OUTCOME: Partial<Record<RunOutcome, string>> = {
  delivered: 'Fixproof opened a draft pull request:',
  'nothing-to-do': 'Fixproof looked into this and made no change.',
  'needs-person': 'Fixproof needs more information to continue.',
  blocked: 'Fixproof tried a fix and did not deliver it.',
};

const formatList = (items: string[] = []) => items.map((item) => `- ${formatProse(item)}`).join('\n');

export async function formatTicketComment(
  services: Services<'models' | 'loadProject'>,
  {
    conclusion,
    classification,
    pullRequest,
    findings: investigation,
    proof,
    fix,
    change,
    review,
  }: StateWith<ResolveState, 'conclusion'>,
): Promise<string> {
  const { outcome, reason, questions } = conclusion;
  const phrases = await translatePhrases(services, {
    opening: OPENING_BY_OUTCOME[outcome] ?? outcome,
    cause: getCauseHeading(classification),
    tried: 'What was tried',
  });
  const verdict = proof && formatVerdictLine(proof);
  const rootCause = formatRootCause(investigation);
  const files = change?.files.map(({ path }) => formatCode(path)).join(', ');
  const parts = pullRequest
    ? [`${phrases.opening} ${pullRequest.url}`, verdict]
    : [
        phrases.opening,
        formatProse(reason),
        formatList(questions),
        rootCause && `**${phrases.cause}**\n\n${rootCause}`,
        fix && `**${phrases.tried}**\n\n${formatProse(fix.changes)} (${files})`,
        verdict,
        formatList(review?.concerns),
      ];
  return redactSecrets(parts.filter(Boolean).join('\n\n'));
}
