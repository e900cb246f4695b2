import path from 'node:path';
import { toSingleLine } from '../../common/text/format.ts';
import { buildRunResult } from '../../journal/selectors/result.ts';
import { importRuns } from '../../operations/transfer/import-runs.ts';
import { EXIT } from '../exit-codes.ts';
import { type CommonOptions, printOutput, stripControlCharacters } from '../output.ts';
import { createTerminalFrontend } from '../terminal/terminal.ts';

export async function run([artifactPath = '']: string[], options: CommonOptions): Promise<number> {
  const { journals, skipped } = await importRuns(
    path.resolve(artifactPath),
    options.repoPath,
    await createTerminalFrontend(),
  );
  for (const { state } of journals) {
    printOutput(options, buildRunResult(state), ({ run, ticket, reason = '' }) =>
      [toSingleLine(`${ticket?.id}: ${ticket?.title}`), toSingleLine(reason), `To go on: fixproof resume ${run}`].join(
        '\n',
      ),
    );
  }
  for (const { reason } of skipped) process.stderr.write(`Not imported: ${stripControlCharacters(reason)}\n`);
  return skipped.some(({ isError }) => isError) ? EXIT.badInput : EXIT.ok;
}
