import pLimit from 'p-limit';
import { normalizeError } from '../../common/errors.ts';
import { loadSettings } from '../../integrations/settings.ts';
import type { Gate } from '../../journal/schema/events.ts';
import type { RunRequest } from '../../journal/schema/request.ts';
import type { RunState } from '../../journal/state.ts';
import { startBacklog } from '../../workflows/backlog.ts';
import type { Frontend } from '../../workflows/engine/frontend.ts';
import type { RunHandle } from '../../workflows/launch.ts';
import { cleanUpOnInterrupt, interruptSignal } from '../interrupt.ts';
import { type CommonOptions, isAttended, printWarning } from '../output.ts';
import { ProgressDisplay } from './progress.ts';
import { printResult, formatRunsSummary } from './run-results.ts';

export const createTerminalFrontend = async (): Promise<Frontend> => ({
  settings: await loadSettings(),
  attended: isAttended(),
  cloneCredentials: new Map(),
});

/** Displays runs, prompts at their gates, stops them on Ctrl-C and prints their results. */
export class Terminal {
  private readonly frontend: Frontend;
  private readonly options: CommonOptions;
  private readonly hasMultipleRuns: boolean;

  private readonly progress: ProgressDisplay;
  private readonly promptQueue = pLimit(1);

  constructor(frontend: Frontend, options: CommonOptions, hasMultipleRuns = false) {
    this.frontend = frontend;
    this.options = options;
    this.hasMultipleRuns = hasMultipleRuns;
    this.progress = new ProgressDisplay(hasMultipleRuns);
    cleanUpOnInterrupt();
  }

  async superviseRun(handle: RunHandle): Promise<RunState> {
    const { journal, finished } = handle;
    // If the journal cannot be written, as on a full disk, the run receives no input. Suspend it for a later resume.
    const suspendOnError = (error: unknown) => {
      printWarning(normalizeError(error).message);
      return handle.suspend();
    };
    const prompt = (gate: Gate | undefined) => {
      if (!gate || !this.frontend.attended || gate.kind === 'question') return;
      this.promptQueue(async () => {
        const { promptAtGate } = await import('./gate-prompt.ts');
        await this.progress.deferOutputDuring(() =>
          promptAtGate(journal, gate, this.progress.getPrefix(journal.state)),
        );
      }).catch(suspendOnError);
    };
    const stop = () => {
      try {
        journal.append({ type: 'stop-requested' });
      } catch (error) {
        void suspendOnError(error);
      }
    };
    const unfollow = this.progress.followJournal(journal);
    const unsubscribe = journal.subscribe((event) => event.type === 'gate-opened' && prompt(event.gate));
    interruptSignal.addEventListener('abort', stop);
    if (interruptSignal.aborted) stop();
    prompt(journal.state.gate);

    const state = await finished;
    interruptSignal.removeEventListener('abort', stop);
    unsubscribe();
    unfollow();
    // An unattended run showed no prompt, so print what the gate asks the user to approve.
    if (
      (state.gate?.kind === 'step' || state.gate?.diff) &&
      !this.frontend.attended &&
      this.options.output === 'human'
    ) {
      const { formatGate } = await import('./gate-view.ts');
      const view = await formatGate(journal, state.gate);
      if (view !== state.gate.detail) process.stderr.write(`\n${view}\n\n`);
    }
    this.progress.writeWhenIdle(() => printResult(this.options, state, this.hasMultipleRuns));
    return state;
  }
}

/** Starts `requests` concurrently, and supervises each run until it ends. */
export async function superviseRuns(
  requests: RunRequest[],
  frontend: Frontend,
  options: CommonOptions,
): Promise<RunState[]> {
  const terminal = new Terminal(frontend, options, requests.length > 1);
  const states = await startBacklog(requests, frontend, {
    onStart: (handle) => void terminal.superviseRun(handle),
    signal: interruptSignal,
  });
  if (requests.length !== 1)
    process.stderr.write(states.length ? `${formatRunsSummary(states)}\n` : 'Nothing matches.\n');
  return states;
}
