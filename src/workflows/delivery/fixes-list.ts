import { formatLocation, toSingleLine } from '../../common/text/format.ts';
import { listHealFixes } from '../../journal/selectors/heal.ts';
import type { RunState } from '../../journal/state.ts';
import { formatCode, formatProse } from './markdown.ts';

const MAX_LISTED_FIXES = 50;

/** Lists the failures of `heal`, or the fixed findings of `review`. Returns an empty string for `resolve`. */
export function formatFixesMarkdown(state: RunState): string {
  const rows = listHealFixes(state)
    .slice(0, MAX_LISTED_FIXES)
    .map((fix) => {
      const location = fix.path ? ` in ${formatCode(formatLocation(fix))}` : '';
      return `- ${fix.type}${location}: ${formatCode(fix.name)} (${fix.status})`;
    });
  const findings = (state.remarks ?? [])
    .filter(({ status }) => status === 'fixed')
    .map(
      (finding) =>
        `- ${finding.severity} in ${formatCode(formatLocation(finding))}: ${formatProse(toSingleLine(finding.title))}`,
    );
  return [rows, findings]
    .map((lines) => lines.join('\n'))
    .filter(Boolean)
    .join('\n\n');
}
