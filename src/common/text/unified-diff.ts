import { structuredPatch } from 'diff';

/** Diff time is quadratic in the edit length. Above this, all lines are shown as replaced. */
const MAX_EDITS = 2000;

const prefixLines = (prefix: string, text: string) =>
  (text.match(/.*\n|.+/g) ?? []).map((line) => prefix + line.trimEnd());

/** Returns the lines of a unified diff without file headers. `hasLineNumbers` adds the `@@` header of each hunk. */
export function formatUnifiedDiff(before: string, after: string, { hasLineNumbers = true } = {}): string {
  const patch = before && structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MAX_EDITS });
  if (!patch) return [...prefixLines('-', before), ...prefixLines('+', after)].join('\n');
  return patch.hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }, index) => [
      ...(hasLineNumbers ? [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`] : index ? ['@@'] : []),
      ...lines.filter((line) => !line.startsWith('\\')),
    ])
    .join('\n');
}
