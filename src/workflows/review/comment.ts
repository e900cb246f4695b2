import { redactSecrets } from '../../common/secrets/redact.ts';
import { formatLocation, toSingleLine, truncateMiddle } from '../../common/text/format.ts';
import type { StoredFinding } from '../../journal/schema/review.ts';
import { listFindings } from '../../journal/selectors/findings.ts';
import type { ReviewState } from '../../journal/state.ts';
import { formatCode, formatProse, formatVerdictLine } from '../delivery/markdown.ts';
import { translatePhrases } from '../delivery/translate.ts';
import type { Services } from '../engine/step-context.ts';
import type { StateWith } from '../engine/step-journal.ts';

const MAX_LISTED_FINDINGS = 20;
const MAX_TEXT_CHARS = 400;

const formatLine = (text: string) => formatProse(toSingleLine(text, MAX_TEXT_CHARS));

const formatFindingHeading = (finding: StoredFinding) =>
  `- **${finding.severity}** ${formatCode(formatLocation(finding))}: ${formatLine(finding.title)}`;

/** Returns the visible text of the review's single comment on a pull request. `log` has one entry for each review. */
export async function formatReviewComment(
  services: Services<'models' | 'loadProject'>,
  state: StateWith<ReviewState, 'memory' | 'conclusion'>,
  log: string[],
): Promise<string> {
  const { inspection, proof, memory, conclusion } = state;
  const phrases = await translatePhrases(services, {
    heading: 'Fixproof review',
    reason: conclusion.reason,
    fixed: 'Fixed',
    unfixed: 'Not fixed',
    open: 'Not fixed',
    dismissed: 'Dismissed',
    earlier: 'Still open from earlier reviews',
    log: 'Log',
  });
  const findingItems = listFindings(state)
    .slice(0, MAX_LISTED_FINDINGS)
    .map((finding) => {
      const status = [phrases[finding.status], finding.commit?.slice(0, 7)].filter(Boolean).join(' ');
      const remedy = finding.status === 'fixed' ? '' : ` ${formatLine(finding.remedy)}`;
      return `${formatFindingHeading(finding)}\n  ${formatLine(finding.problem)}${remedy}\n  _${status}._ ${formatLine(finding.note ?? '')}`;
    });
  const earlierItems = memory.remarks
    .filter(({ status }) => status === 'unfixed')
    .slice(0, MAX_LISTED_FINDINGS)
    .map(formatFindingHeading);
  const parts = [
    `### ${phrases.heading}`,
    formatLine(phrases.reason),
    conclusion.outcome === 'delivered' && proof && formatVerdictLine(proof),
    inspection && formatProse(truncateMiddle(inspection.summary, 2 * MAX_TEXT_CHARS)),
    findingItems.join('\n'),
    earlierItems.length && `**${phrases.earlier}**\n\n${earlierItems.join('\n')}`,
    `<details><summary>${phrases.log}</summary>\n\n${log.map((entry) => `- ${formatLine(entry)}`).join('\n')}\n\n</details>`,
  ];
  return redactSecrets(parts.filter(Boolean).join('\n\n'));
}
