import { truncateMiddle } from '../../common/text/format.ts';
import { formatProofText } from '../../proof/report.ts';
import type { Gate } from '../../journal/schema/events.ts';
import type { Journal } from '../../journal/journal.ts';
import { openTrees } from '../../workflows/change/staged-change.ts';
import { formatDiff, formatDiffLine } from './diff-view.ts';
import { stripControlCharacters } from '../output.ts';
import { wrapText } from './style.ts';

const formatText = (text: string) => wrapText(stripControlCharacters(text));

/** Formats the data that the user needs to decide `gate`. */
export async function formatGate(journal: Journal, gate: Gate): Promise<string> {
  const { ticket, findings, proof, change, stagePath } = journal.state;
  const shown = gate.kind === 'step' ? gate.step : undefined;
  if (shown === 'intake' && ticket) {
    const { title, body } = ticket;
    return formatText(`${body.startsWith(title) ? '' : `${title}\n\n`}${truncateMiddle(body, 3000)}`.trim());
  }
  if (shown === 'investigate' && findings) {
    const evidence = findings.evidence.map(({ path, line, quote }) => `  ${path}:${line}: ${quote}`);
    const risks = findings.risks ? [`Risks: ${findings.risks}`] : [];
    return formatText(
      [findings.rootCause, ...evidence, ...(findings.plan ? [`Plan: ${findings.plan}`] : []), ...risks].join('\n'),
    );
  }
  if (shown === 'approve' && proof && change) {
    const trees = await openTrees(journal);
    const diff = await trees.runGit(['diff-tree', '-p', trees.baseTree, change.tree]);
    return `${formatDiff(diff.toString(), proof.tree === change.tree ? proof.warnings : [])}\n\n${formatText([formatProofText(proof), ...(gate.detail?.split('\n').slice(1) ?? [])].join('\n'))}\nTry it in ${stripControlCharacters(stagePath ?? '')}`;
  }
  const diffLines = gate.diff?.split('\n').map(formatDiffLine) ?? [];
  return [formatText(gate.detail ?? ''), ...diffLines].join('\n');
}
