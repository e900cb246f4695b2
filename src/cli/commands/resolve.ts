import { FixproofError } from '../../common/errors.ts';
import { buildFollowUpRequests, buildResolveRequests } from '../../operations/requests/run-requests.ts';
import { interruptSignal } from '../interrupt.ts';
import { type RunCommandOptions, toRequestFields } from '../run-options.ts';
import { getRunsExitCode } from '../terminal/run-results.ts';
import { createTerminalFrontend, superviseRuns } from '../terminal/terminal.ts';

interface ResolveOptions extends RunCommandOptions {
  workItem?: string;
  label?: string;
  repo?: string;
  attempts?: number;
  full?: boolean;
  watch?: boolean;
}

export async function run(args: string[], options: ResolveOptions): Promise<number> {
  const { workItem, label, repo, attempts, watch, repoPath } = options;
  const inputs = workItem === undefined ? args : [...args, workItem];
  if (!inputs.length && !label) throw new FixproofError('usage', 'Name a ticket, as in: fixproof resolve "#42"');
  const frontend = await createTerminalFrontend();
  const requests = await buildResolveRequests(
    { inputs, cwd: process.cwd(), label, repoUrl: repo },
    { attempts, full: options.full, ...toRequestFields(options) },
    { frontend, repoPath, signal: interruptSignal },
  );
  const states = await superviseRuns(requests, frontend, options);
  const followUps = buildFollowUpRequests(states, frontend.settings, watch);
  return getRunsExitCode([...states, ...(followUps.length ? await superviseRuns(followUps, frontend, options) : [])]);
}
