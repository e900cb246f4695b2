import { FixproofError } from '../../common/errors.ts';
import { buildTargetRequests } from '../../operations/requests/run-requests.ts';
import { interruptSignal } from '../interrupt.ts';
import { type RunCommandOptions, toRequestFields } from '../run-options.ts';
import { getRunsExitCode } from '../terminal/run-results.ts';
import { createTerminalFrontend, superviseRuns } from '../terminal/terminal.ts';

export async function run([target = '', instruction]: string[], options: RunCommandOptions): Promise<number> {
  if (!target.trim()) throw new FixproofError('usage', 'Name a pull request, as in: fixproof revise 101');
  const frontend = await createTerminalFrontend();
  const requests = await buildTargetRequests(
    { workflow: 'revise', targets: [target] },
    { instruction, ...toRequestFields(options) },
    { frontend, repoPath: options.repoPath, signal: interruptSignal },
  );
  return getRunsExitCode(await superviseRuns(requests, frontend, options));
}
