import type * as vscode from 'vscode';
import type { RunState } from '../../journal/state.ts';
import type { FollowUpQueue } from '../../workflows/follow-up-queue.ts';
import { showError } from '../host/commands.ts';
import type { FrontendFactory } from '../host/frontend.ts';
import type { Panel } from '../panel/panel.ts';
import type { RunTracker } from '../runs/run-tracker.ts';

/** With `heal.afterResolve`, starts a heal run for each pull request that a run in this window opens. */
export function registerFollowUp(frontends: FrontendFactory, runs: RunTracker, panel: Panel): vscode.Disposable {
  let queue: FollowUpQueue | undefined;

  async function startFollowUp(state: RunState, isShown: () => boolean): Promise<void> {
    const [{ FollowUpQueue }, frontend] = await Promise.all([
      import('../../workflows/follow-up-queue.ts'),
      frontends.createFrontend(),
    ]);
    await (queue ??= new FollowUpQueue()).enqueue(state, frontend, {
      signal: runs.signal,
      async onStart(handle) {
        const run = runs.trackHandle(handle);
        if (isShown()) await panel.showRun(run);
      },
    });
  }

  return runs.onDidChange(({ run, before }) => {
    const hasJustEnded = before && !before.ending && run.state.ending;
    if (hasJustEnded && runs.isRunningInWindow(run))
      startFollowUp(run.state, () => panel.isShowing(run)).catch(showError);
  });
}
