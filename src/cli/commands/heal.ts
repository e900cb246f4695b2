import { buildTargetRequests } from '../../operations/requests/run-requests.ts';
import { interruptSignal } from '../interrupt.ts';
import { type RunCommandOptions, toRequestFields } from '../run-options.ts';
import { getRunsExitCode } from '../terminal/run-results.ts';
import { createTerminalFrontend, superviseRuns } from '../terminal/terminal.ts';

interface HealOptions extends RunCommandOptions {
  repo?: string;
  comments?: boolean;
}

export async function run(targets: string[], options: HealOptions): Promise<number> {
  const { repo, comments, repoPath } = options;
  const frontend = await createTerminalFrontend();
  const requests = await buildTargetRequests(
    { workflow: 'heal', targets, repoUrl: repo },
    { comments, ...toRequestFields(options) },
    { frontend, repoPath, signal: interruptSignal },
  );
  return getRunsExitCode(await superviseRuns(requests, frontend, options));
}
