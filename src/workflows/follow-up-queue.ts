import pLimit from 'p-limit';
import type { RunState } from '../journal/state.ts';
import type { Frontend } from './engine/frontend.ts';
import { createFollowUpRequests } from './heal/follow-up.ts';
import { type RunHandle, startRun } from './launch.ts';

interface FollowUpOptions {
  onStart(handle: RunHandle): unknown;
  /** Once aborted, no queued run starts. */
  signal: AbortSignal;
}

/** Starts the heal runs that `heal.afterResolve` requests, at most `limits.parallelRuns` at a time. */
export class FollowUpQueue {
  private readonly limit = pLimit(1);

  /** Resolves when the follow-up of the finished run `state` has ended, or at once if it has none. */
  async enqueue(state: RunState, frontend: Frontend, options: FollowUpOptions): Promise<void> {
    const [request] = createFollowUpRequests(state);
    if (!request || !frontend.settings.heal.afterResolve) return;
    this.limit.concurrency = frontend.settings.limits.parallelRuns;
    await this.limit(async () => {
      if (options.signal.aborted) return;
      const handle = await startRun(request, frontend);
      await options.onStart(handle);
      await handle.finished;
    });
  }
}
