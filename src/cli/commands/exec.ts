import { FixproofError } from '../../common/errors.ts';
import { loadSettings } from '../../integrations/settings.ts';
import { runOnFreshStage } from '../../operations/exec.ts';
import { getSandboxStatus } from '../../sandbox/status.ts';
import { cleanUpOnInterrupt, interruptSignal } from '../interrupt.ts';
import { type CommonOptions, outputClosedSignal, printWarning } from '../output.ts';
import { askConfirmation } from '../terminal/prompt.ts';

const EXIT_KILLED = 137;
const EXIT_BROKEN_PIPE = 141;

/** Returns false if no sandbox is available and the user agrees to run without one. Throws if the user does not. */
async function shouldUseSandbox(): Promise<boolean> {
  const status = await getSandboxStatus();
  if (status.available) return true;
  const problem = `There is no sandbox here. ${status.reason}`;
  if (await askConfirmation(problem, 'Run the command with all your own access?')) return false;
  throw new FixproofError('sandbox', `${problem} The command was not run; --no-sandbox runs it without a sandbox.`);
}

export async function run(command: string[], options: CommonOptions & { sandbox: boolean }): Promise<number> {
  const settings = await loadSettings();
  const sandboxed = options.sandbox && (await shouldUseSandbox());
  // Closing stdout, as `head` does, ends the command. The stage is still removed.
  const signal = AbortSignal.any([interruptSignal, outputClosedSignal]);
  cleanUpOnInterrupt();
  try {
    const { exitCode, refused, omissions } = await runOnFreshStage(options.repoPath, command, {
      settings,
      sandboxed,
      signal,
      onOutput: (chunk, stream) => process[stream].write(chunk),
    });
    for (const { action, decision } of refused) {
      printWarning(
        `a run would ${decision.verdict === 'ask' ? 'ask first' : 'refuse this'}: ${action}. ${decision.reason}`,
      );
    }
    for (const reason of omissions) printWarning(reason);
    return exitCode ?? EXIT_KILLED;
  } catch (error) {
    if (outputClosedSignal.aborted) return EXIT_BROKEN_PIPE;
    throw error;
  }
}
