import { FixproofError, normalizeError } from '../../common/errors.ts';
import { redactSecrets } from '../../common/secrets/redact.ts';
import { escapeLogCommands } from '../ci/subprocess.ts';
import { runCiTask, type CiTask } from '../ci/job.ts';
import { publishReport, formatTotals } from '../ci/report.ts';
import { cleanUpOnInterrupt } from '../interrupt.ts';
import { type CommonOptions, printOutput, stripControlCharacters } from '../output.ts';

export async function run([task = 'resolve']: string[], options: CommonOptions): Promise<number> {
  cleanUpOnInterrupt();
  const report = await runCiTask(task as CiTask, options.repoPath).catch(async (error: unknown) => {
    const { code, message } = normalizeError(error);
    const note = stripControlCharacters(await redactSecrets(message));
    publishReport({ results: [], note, outputs: { outcome: 'failed' } });
    throw new FixproofError(code, escapeLogCommands(note));
  });
  publishReport(report);
  const { results, note, outputs } = report;
  const runs = results.map(({ run, outcome, prUrl }) => ({ run, outcome, prUrl }));
  const safeNote = escapeLogCommands(stripControlCharacters(note ?? ''));
  printOutput(options, { runs, note: safeNote, ...outputs }, () =>
    [safeNote, results.length && formatTotals(results)].filter(Boolean).join('\n'),
  );
  return report.exitCode;
}
